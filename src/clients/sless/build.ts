import { NotYet } from "../../base/http/deadline";
import { backoff, type Schedule, workloadSchedule } from "../../base/http/schedule";
import { isSuccess, type Reply } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { isOutage, quote, saysNotFound, type SlessApi } from "./api";
import { TEXTS, WAITS } from "./assumptions";
import { mustGet } from "./objects";
import type { SlessObject, WorkloadKind } from "./wire";

const hasEnded = (workload: SlessObject): boolean => workload.phase === "Ready" || workload.phase === "Failed";

/** Uploads code, and returns the workload once the build of this very upload has ended, well or badly. */
export async function build(
  api: SlessApi,
  kind: WorkloadKind,
  live: SlessObject,
  zip: Uint8Array,
  schedule?: Schedule,
): Promise<SlessObject> {
  // A build that is under way could not be told from ours.
  const underWay = !hasEnded(live) && (live.phase === "Building" || live.s3Key !== undefined);
  const before = underWay ? await awaitBuild(api, kind, live.name) : live;
  await upload(api, kind, before, zip);
  return awaitBuild(api, kind, live.name, before, schedule);
}

/** Waits for a build to end. An upload leaves the phase alone, so a result like `previous` is not yet news (A22). */
export function awaitBuild(
  api: SlessApi,
  kind: WorkloadKind,
  name: string,
  previous?: SlessObject,
  schedule: Schedule = workloadSchedule,
): Promise<SlessObject> {
  let isNew = previous === undefined;
  return api.deadline.until(
    `the build of "${name}"`,
    async (waitedMs) => {
      const now = await mustGet(api, kind, name);
      const showsUpload = now.s3Key === undefined || now.s3Key !== previous?.s3Key;
      isNew ||= !hasEnded(now) || now.lastBuiltAt !== previous?.lastBuiltAt;
      isNew ||= showsUpload && (now.phase !== previous?.phase || now.message !== previous?.message);
      if (isNew && hasEnded(now)) return now;

      const said = now.message && `sless said: ${now.message}`;
      if (isNew) return new NotYet(`its phase is ${now.phase ?? "not set"}`, { said });
      const why = `no new build has started, and the phase ${now.phase} is that of the previous one`;
      const next = "Check that the operator is running, and run `pulumi up` again.";
      if (waitedMs > WAITS.buildStartMs) throw new Problem(`the code was uploaded, but ${why}.`, { said, next });
      return new NotYet(why, { said, next });
    },
    schedule,
  );
}

export function buildFailure(workload: SlessObject): Problem {
  return new Problem(`the build of "${workload.name}" failed.`, {
    said: `sless said: ${workload.message ?? "nothing"}`,
    next: TEXTS.registryOutage.test(workload.message ?? "")
      ? "This is an outage of the image registry, not a fault in the code. The next `pulumi up` builds again."
      : "Correct the code or its dependencies. The next `pulumi up` builds again.",
  });
}

/** `before` is the workload as it is now, with no build under way. */
export async function upload(api: SlessApi, kind: WorkloadKind, before: SlessObject, zip: Uint8Array): Promise<void> {
  const landed = async (): Promise<true | undefined> => {
    const now = await api.get(kind, before.name);
    return (now && (now.s3Key !== before.s3Key || now.phase !== before.phase)) || undefined;
  };
  const attempt = async (waitedMs: number): Promise<true | NotYet> => {
    const reply = await api.upload(kind, before.name, zip);
    if (isSuccess(reply)) return true;
    if (saysNotFound(reply) && waitedMs < WAITS.cacheLagMs) return new NotYet(`sless does not see the ${kind} yet`);
    if (!isOutage(reply)) throw uploadRefusal(api, reply, zip);
    const lagMs = reply.status === 503 ? 0 : WAITS.cacheLagMs / 2;
    return (
      (await api.deadline.within(lagMs, "the upload to show", landed)) ??
      new NotYet("sless is not answering", { said: quote(reply) })
    );
  };
  await api.deadline.until("sless to accept the code", attempt, backoff);
}

function uploadRefusal(api: SlessApi, reply: Reply, zip: Uint8Array): Problem {
  if (reply.status === 413) {
    return new Problem(`the platform refused an archive of ${(zip.length / 2 ** 20).toFixed(1)} MiB as too large.`, {
      next: "Leave files out with `exclude`, or ask the platform's admin to raise the ingress's body size.",
    });
  }
  const refusal = api.refusal("uploading the code", reply);
  if (reply.status === 400) return refusal.advise("If it names a form field, set sless:uploadPart to that name.");
  if (reply.status !== 404 || /(function|service) not found/.test(reply.text)) return refusal;
  return refusal.advise(
    "The upload's path is an assumption: set sless:uploadPath. `pulumi-sless doctor --write` looks for it.",
  );
}
