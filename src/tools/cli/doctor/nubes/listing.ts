// What the account's instances of any service show.
import { z } from "zod";
import { isSuccess } from "../../../../base/http/send";
import * as wire from "../../../../clients/nubes/wire";
import { type Findings, confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import type { Reader } from "./reader";

const PAGE_SIZE = 100;
const STATUSES = ["running", "suspended", "not created", "deleted"];

const page = z.object({ results: z.array(wire.instance), total: z.number().nullish() });

/** Returns the account's instances that are not deleted. */
export async function probeListing(findings: Findings, api: () => Reader): Promise<wire.Instance[]> {
  const reply = await api().call("/instances", { query: { pageSize: String(PAGE_SIZE) } });
  if (!isSuccess(reply)) throw api().refusal("listing instances", reply);
  const { results, total } = wire.decode(page, reply.json);
  if (results.length < Math.min(total ?? 0, PAGE_SIZE))
    findings.note("N3", tolerated(`a page has ${results.length} rows`));
  const rows = results.length < (total ?? 0) ? await api().listInstances("") : results;
  const live = rows.filter((row) => !row.isDeleted);
  const [sample] = live;
  if (!sample) {
    findings.note("N3", confirmed("the account has none to search for"));
    return live;
  }

  const unknown = new Set(rows.map((row) => row.status).filter((status) => !STATUSES.includes(status)));
  findings.note("N9", unknown.size > 0 ? tolerated(`there is also "${[...unknown].join('", "')}"`) : confirmed());
  const names = new Set(live.map((row) => row.name.toLowerCase()));
  const isReused = rows.some((row) => row.isDeleted && names.has(row.name.toLowerCase()));
  findings.note(
    "N16",
    isReused ? tolerated("one's name has been used again") : notChecked("no name has been used twice"),
  );

  const operationUid = live.find((row) => row.lastOperationUid && !row.isShell)?.lastOperationUid;
  await Promise.all([
    findings.check("N3", () => probeSearch(api(), sample)),
    findings.check("N8", () => probeDescription(api(), sample)),
    operationUid && findings.check("N15", () => probeOperation(api(), operationUid)),
  ]);
  return live;
}

async function probeSearch(api: Reader, { uid, name, serviceId }: wire.Instance): Promise<Verdict> {
  const finds = async (text: string): Promise<boolean> =>
    (await api.listInstances(text, serviceId)).some((row) => row.uid === uid);
  if (await finds(name.slice(0, -1).toUpperCase())) return confirmed();
  if (await finds(name)) return tolerated("a search needs the exact name, so a name with a counter is not found again");
  return unfixable(`a search for "${name}" does not find that instance`);
}

async function probeDescription(api: Reader, { uid }: wire.Instance): Promise<Verdict> {
  const reply = await api.call(`/instances/${uid}`);
  const instance = wire.isJson(reply.json) && reply.json.instance;
  if (!wire.isJson(instance)) {
    // A body that is no error may hold a secret, so it is not quoted.
    if (isSuccess(reply)) return unfixable("an instance does not come as `instance`");
    throw api.refusal("reading an instance", reply);
  }
  return "descr" in instance
    ? confirmed()
    : tolerated("there is no `descr`, so only a generated name marks one as a stack's own");
}

async function probeOperation(api: Reader, uid: string): Promise<Verdict> {
  const phase = (await api.getOperation(uid))?.phase;
  if (phase === "succeeded" || phase === "failed") return confirmed();
  return notChecked(`the latest one is ${phase === "draft" ? "a draft" : (phase ?? "not on record")}`);
}
