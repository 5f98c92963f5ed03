/** The pause before the next look, given how long we have waited so far. */
export type Schedule = (waitedMs: number) => number;

const growing =
  (share: number, minMs: number, maxMs: number): Schedule =>
  (waitedMs) =>
    Math.min(Math.max(waitedMs * share, minMs), maxMs);

/** For a Nubes operation, which may take a second or minutes. */
export const operationSchedule: Schedule = growing(0.4, 800, 4000);

/** For what holds up a deployment on sless: a build, a job, a pod. Its API answers from a cache, so a look is cheap. */
export const workloadSchedule: Schedule = growing(0.08, 100, 1000);

/** For what usually takes seconds: a finalizer, a lock, a read that lags. */
export const quickSchedule: Schedule = growing(0.15, 100, 3000);

/** For a refusal or an outage. The jitter keeps several processes from trying in step. */
export const backoff: Schedule = (waitedMs) => growing(0.7, 200, 20_000)(waitedMs) * (0.5 + Math.random());
