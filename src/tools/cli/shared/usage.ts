import { Problem } from "../../../base/problem";

/** The exit code. Commander's own is 1, which CI could not tell from a failed deployment. */
export const USAGE_ERROR = 2;

/** A malformed argument that a verb finds, where the grammar cannot. */
export class UsageError extends Problem {}

/** Runs a check of arguments that knows nothing of the command line. */
export function checkUsage(check: () => unknown): void {
  try {
    check();
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}
