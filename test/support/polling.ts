// The shipped schedules on a virtual clock. Replies take no time, which is the case with the most polls.
import { operationSchedule, type Schedule } from "../../src/base/http/schedule";
import { FIRST_POLL_MS } from "../../src/clients/nubes/operation";

export function follow({ firstMs, schedule }: { firstMs: number; schedule: Schedule }, durationMs: number) {
  let [polls, seenMs] = [1, firstMs];
  for (; seenMs < durationMs; polls++) seenMs += schedule(seenMs - firstMs);
  return { polls, lateMs: seenMs - durationMs };
}

export const followOperations = (durationsMs: number[]) =>
  durationsMs.map((ms) => follow({ firstMs: FIRST_POLL_MS, schedule: operationSchedule }, ms));
