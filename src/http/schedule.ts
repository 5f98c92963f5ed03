/** The pause before the next look, given how long we have waited so far. */
export type Schedule = (waitedMs: number) => number;

const growing =
  (share: number, minMs: number, maxMs: number): Schedule =>
  (waitedMs) =>
    Math.min(Math.max(waitedMs * share, minMs), maxMs);

/**
 * For a Nubes operation. A pause is a share of the time spent, so a short operation is noticed at once,
 * while one of three minutes takes fewer polls than a look every five seconds.
 */
export const operationSchedule: Schedule = growing(0.2, 250, 20_000);

/** For what usually takes seconds: a build, a pod, a finalizer, a lock. */
export const quickSchedule: Schedule = growing(0.1, 80, 5000);

/** For a refusal or an outage. The jitter keeps several processes from trying in step. */
export const backoff: Schedule = (waitedMs) => growing(0.7, 200, 20_000)(waitedMs) * (0.5 + Math.random());
