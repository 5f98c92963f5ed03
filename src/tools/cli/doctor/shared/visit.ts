import { formatDuration } from "../../../../base/duration";
import { Problem } from "../../../../base/problem";
import type { Findings } from "./findings";
import type { Pace } from "./pace";

/** What all the probes of one run share. */
export interface Visit {
  findings: Findings;
  pace: Pace;
  signal: AbortSignal;
  progress(line: string): void;
  write?: boolean;
  runtime?: string;
}

/** A function that throws once the run is interrupted, or `limitMs` from now. Each request calls it first. */
export function timeLimit(limitMs: number, signal?: AbortSignal): () => void {
  const endsAt = performance.now() + limitMs;
  return () => {
    if (signal?.aborted) throw new Problem("interrupted");
    if (performance.now() > endsAt) throw new Problem(`the API is so slow that ${formatDuration(limitMs)} ran out`);
  };
}
