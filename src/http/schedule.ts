/** The pause before the next look, given how long we have waited so far. */
export type Schedule = (waitedMs: number) => number;

const growing =
  (share: number, minMs: number, maxMs: number): Schedule =>
  (waitedMs) =>
    Math.min(Math.max(waitedMs * share, minMs), maxMs);

/** From the start of a Nubes operation to its first poll. */
export const FIRST_POLL_MS = 250;

/**
 * For a Nubes operation. Over three minutes it polls no more than a look every five seconds would,
 * but sooner: a short operation is seen within a second or so, and the cap keeps a long one from being seen much later.
 */
export const operationSchedule: Schedule = growing(0.25, 600, 8000);

/** For what usually takes seconds: a build, a pod, a finalizer, a lock. */
export const quickSchedule: Schedule = growing(0.15, 100, 3000);

/** For a refusal or an outage. The jitter keeps several processes from trying in step. */
export const backoff: Schedule = (waitedMs) => growing(0.7, 200, 20_000)(waitedMs) * (0.5 + Math.random());
