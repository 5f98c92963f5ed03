// The shipped schedules on a virtual clock. Replies take no time, which is the case with the most polls.
import { Pace, type Polling } from "../../src/clients/nubes/pace";

export function follow({ firstMs, schedule }: Polling, durationMs: number) {
  let [polls, runningMs, seenMs] = [1, 0, firstMs];
  for (; seenMs < durationMs; polls++) [runningMs, seenMs] = [seenMs, seenMs + schedule(seenMs - firstMs)];
  return { polls, runningMs, seenMs, lateMs: seenMs - durationMs };
}

/** One run's Nubes operations, in turn. */
export function followOperations(durationsMs: number[]) {
  const pace = new Pace();
  return durationsMs.map((durationMs) => {
    const seen = follow(pace.next(), durationMs);
    pace.note(seen.runningMs, seen.seenMs);
    return seen;
  });
}
