import { randomInt } from "node:crypto";
import { NotYet } from "../../base/http/deadline";
import { workloadSchedule } from "../../base/http/schedule";
import { Problem } from "../../base/problem";
import { keepLikelySecret } from "../../base/redact";
import { RUN_KEY_VARIABLE } from "../../pod/protocol/run-key";
import type { SlessApi } from "./api";
import { JOB_SUCCEEDED, WAITS, workloadNamespace } from "./assumptions";
import { awaitBuild, buildFailure } from "./build";
import { createObject, deleteObject, mustGet, readBack } from "./objects";
import type { SlessObject } from "./wire";
import { programVariables } from "./workload";

export function hasSucceeded(job: { phase?: string }): boolean {
  return JOB_SUCCEEDED.test(job.phase ?? "");
}

export function hasFailed(job: { phase?: string }): boolean {
  return job.phase === "Failed";
}

/** The server takes a job for any name, so a missing or unbuilt function is caught here. */
export async function requireRunnable(api: SlessApi, name: string): Promise<SlessObject> {
  const found = await mustGet(api, "function", name);
  const target = found.phase === "Ready" ? found : await awaitBuild(api, "function", name);
  maskVariables(target);
  if (target.phase !== "Ready") throw buildFailure(target);
  return target;
}

/** For before a function's output is quoted. It may have secrets that we were not told of, as another stack's does. */
export function maskVariables(target?: SlessObject): void {
  const variables = Object.entries({ ...target?.env, ...(target && programVariables(target)) });
  keepLikelySecret(variables.flatMap(([key, value]) => (/pass|secret|token|key/i.test(key) ? [value] : [])));
}

/**
 * A job's event as sless is given it, with the key that `target` asks for if it is a runner. The text probably reaches
 * the pod in a variable or an argument, where Kubernetes expands `$$` and `$(NAME)`, so JSON's escape stands for that `$`.
 */
export function eventJsonOf(event: unknown, target?: SlessObject): string | undefined {
  const runKey = target?.env?.[RUN_KEY_VARIABLE];
  const json = JSON.stringify(runKey ? { ...(event as object), runKey } : event) as string | undefined;
  return json?.replace(/\$(?=[$(])/g, "\\u0024");
}

/**
 * Waits for a job to end. Only the phase decides: the message is whatever the pod printed.
 * `seen` is for a caller that keeps the run in a stack's state.
 */
export function awaitJob(api: SlessApi, name: string, seen?: (job: SlessObject) => void): Promise<SlessObject> {
  const look = async (): Promise<SlessObject | NotYet> => {
    const job = await mustGet(api, "job", name);
    seen?.(job);
    if (hasSucceeded(job) || hasFailed(job)) return job;
    return new NotYet(`its phase is ${job.phase ?? "not set"}`, {
      next: logHint(api, name) + (seen ? " The next `pulumi up` waits for this same run." : ""),
    });
  };
  return api.deadline.until(`the job "${name}" to end`, look, workloadSchedule);
}

/** Runs a function in a job that no stack holds, and returns that job once it has ended, well or badly. */
export async function runOnce(
  api: SlessApi,
  job: { name: string; function: string },
  event: unknown,
): Promise<SlessObject> {
  const target = await requireRunnable(api, job.function);
  if (await api.get("job", job.name)) {
    // A run that was cut short has left it. Its pod would outlive a delete, and its work might land after ours.
    await api.deadline.within(WAITS.leftoverJobMs, `the earlier job "${job.name}" to end`, async () => {
      const left = await api.get("job", job.name);
      return !left || hasSucceeded(left) || hasFailed(left) || undefined;
    });
    await deleteObject(api, "job", job.name);
  }
  const spec = { ...job, runId: randomInt(1, 2 ** 31), eventJson: eventJsonOf(event, target) };
  await createObject(api, "job", spec);
  await readBack(api, "job", spec);
  return awaitJob(api, job.name);
}

export function jobFailure(api: SlessApi, job: SlessObject): Problem {
  return new Problem(`the job "${job.name}" failed.`, {
    said: `sless said: ${job.message ?? "nothing"}`,
    fromUserCode: true,
    next: `${logHint(api, job.name)} The next \`pulumi up\` runs it again.`,
  });
}

/** The server's own hint names a label that may match no pod. */
function logHint(api: SlessApi, name: string): string {
  return `Its log, unless the pods are gone: \`kubectl -n ${workloadNamespace(api.namespace)} logs -l functionjob=${name}\`.`;
}
