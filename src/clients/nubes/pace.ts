// When to poll an operation. The catalogue does not say how long one takes, so the one before it stands in.
import { informedSchedule, operationSchedule, type Schedule } from "../../base/http/schedule";

const SOONEST_MS = 250;
/** An operation may be far shorter than the one before, or fail at once. */
const LATEST_MS = 15_000;

export interface Polling {
  /** From the operation's start to its first poll. */
  firstMs: number;
  /** Counts from the first poll. */
  schedule: Schedule;
}

/** Saves the polls of an operation's first half, and spends them where it is likely to end. */
export class Pace {
  private lastMs?: number;

  next(): Polling {
    if (this.lastMs === undefined) return { firstMs: SOONEST_MS, schedule: operationSchedule };
    const firstMs = Math.min(Math.max(this.lastMs / 2, SOONEST_MS), LATEST_MS);
    return { firstMs, schedule: (waitedMs) => informedSchedule(firstMs + waitedMs) };
  }

  /** An operation ended between two polls, this long after its start. */
  note(runningMs: number, endedMs: number): void {
    this.lastMs = (runningMs + endedMs) / 2;
  }
}

const paces = new Map<string, Pace>();

export function paceOf(endpoint: string): Pace {
  if (!paces.has(endpoint)) paces.set(endpoint, new Pace());
  return paces.get(endpoint)!;
}
