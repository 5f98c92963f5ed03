import { formatDuration } from "../../../../base/duration";
import { isSuccess, type Reply } from "../../../../base/http/send";
import type { Json } from "../../../../clients/nubes/wire";
import { encode, type WorkloadKind } from "../../../../clients/sless/wire";
import { confirmed, fixable, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { archive, LARGE_MIB } from "./handler";
import { describe, namesIn, type Probe } from "./probe";
import type { Throwaways } from "./throwaways";

/** Uploads a function's first code, by whichever path and part take it. Returns whether any did. */
export async function probeUpload(probe: Probe, name: string): Promise<boolean> {
  const { findings } = probe;
  const zip = archive();
  let reply!: Reply;
  const upload = async (changes: object): Promise<Reply> =>
    (reply = await probe.upload("function", name, zip, changes));

  const hasPath = await probe.search(
    "uploadPath",
    async (changes) => ![404, 405].includes((await upload(changes)).status),
  );
  findings.note("A10", probe.outcome("uploadPath", hasPath, "the path"));
  if (!hasPath) return false;
  if (!isSuccess(reply) && ![400, 422].includes(reply.status)) throw probe.api().refusal("uploading the code", reply);

  const first = reply;
  const takesPart = async (changes: object): Promise<boolean> => isSuccess(await upload(changes));
  const hasPart = isSuccess(first) || (await probe.search("uploadPart", takesPart, () => namesIn(first)));
  findings.note(
    "A10",
    probe.outcome("uploadPart", hasPart, hasPart ? "the part" : `an upload gives ${describe(first)}: the part`),
  );
  return hasPart;
}

/** Waits for a first build. Undefined, with a finding, unless it ends well. */
export async function built(probe: Probe, kind: WorkloadKind, name: string): Promise<Json | undefined> {
  const { findings, pace } = probe;
  let live: Json | undefined;
  const ended = await probe.watch(pace.buildMs, async () => {
    live = await probe.raw(kind, name);
    return live?.phase === "Ready" || live?.phase === "Failed";
  });
  if (live?.phase === "Ready") return live;
  if (ended) findings.note("A23", unfixable(`the build of a ${kind} failed: ${String(live?.message ?? "no message")}`));
  else
    findings.note(
      "A22",
      fixable(`a ${kind} is still ${String(live?.phase)} after ${formatDuration(pace.buildMs)}`, "timeouts"),
    );
  return undefined;
}

/** Uploads a service with a dependency, and with padding unless that is refused. Returns what was uploaded. */
export async function uploadLarge(probe: Probe, name: string): Promise<Uint8Array> {
  let zip = archive({ dependency: true, large: true });
  let reply = await probe.upload("service", name, zip);
  if (reply.status === 413) {
    probe.findings.note(
      "A23",
      unfixable(`${LARGE_MIB} MiB gives 413. The platform's admin can raise the ingress's body size`),
    );
    zip = archive({ dependency: true });
    reply = await probe.upload("service", name, zip);
  }
  if (!isSuccess(reply)) throw probe.api().refusal("uploading the code", reply);
  return zip;
}

const isRebuilding = (now: Json | undefined, before: Json): boolean =>
  now !== undefined && (now.phase !== before.phase || now.last_built_at !== before.last_built_at);

export async function probeSecondUpload(probe: Probe, name: string, before: Json, zip: Uint8Array): Promise<Verdict> {
  const reply = await probe.upload("service", name, zip);
  if (!isSuccess(reply)) throw probe.api().refusal("uploading the code again", reply);
  const isNew = await probe.watch(2 * probe.pace.quietMs, async () => {
    const now = await probe.raw("service", name);
    return isRebuilding(now, before) || now?.s3_key !== before.s3_key;
  });
  if (isNew) return confirmed();
  if (!before.s3_key) return notChecked("no build was seen to start, and there is no s3_key to compare");
  return unfixable(
    "the same code starts none, so adopting, a new runtime or retrying a build needs a change to a file",
  );
}

/** Sends a built function's spec with other memory and without its variables. */
export async function probePut(probe: Probe, objects: Throwaways, name: string, before: Json): Promise<Verdict> {
  const { findings, pace } = probe;
  const envField = probe.valueOf("envField");
  const memoryMb = objects.workload.memoryMb + 32;
  const body = { ...encode({ ...objects.workload, name, memoryMb }, probe.settings), [envField]: undefined };
  const api = probe.api();
  const reply = await api.request("PUT", api.pathOf("function", name), body);
  if ([404, 405].includes(reply.status)) {
    findings.note("A9", unfixable(`PUT on a function gives ${describe(reply)}, so only its code can be changed`));
    return notChecked("functions have no PUT");
  }
  if (!isSuccess(reply)) throw api.refusal("updating the function", reply);

  const after = await probe.watch(2 * pace.quietMs, async () => {
    const now = await probe.raw("function", name);
    return now?.memory_mb === memoryMb && now;
  });
  if (!after) return unfixable("it is accepted, and the memory stays as it was");
  if (Object.keys(after[envField] ?? {}).length > 0) findings.note("A20", tolerated("it keeps a field that it omits"));
  const rebuilds = await probe.watch(pace.quietMs, async () => isRebuilding(await probe.raw("function", name), before));
  return rebuilds ? tolerated("it starts a build") : confirmed();
}

export async function probeSource(probe: Probe, name: string): Promise<Verdict> {
  const api = probe.api();
  const { status, json } = await api.request("GET", `${api.pathOf("function", name)}/source`);
  return Array.isArray(json) ? confirmed() : tolerated(`it gives ${status} and no list`);
}
