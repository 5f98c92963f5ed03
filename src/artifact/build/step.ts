// The argument `build`: the team's own command, which makes some of what goes up.
import { posix } from "node:path";
import { patternFor } from "../../pod/protocol/messages";

export interface BuildStep {
  command: string;
  /** The folders or files that it makes, from the function's folder. */
  output: string | string[];
}

/** With forward slashes, and with none at the end. */
export function outputsOf(step?: BuildStep | false): string[] {
  const written = step ? [step.output].flat() : [];
  return written.map((path) => posix.normalize(path.trim().replaceAll("\\", "/")).replace(/(?<=.)\/$/, ""));
}

/** The lines that bring its outputs back, which git usually ignores. */
export const linesFor = (step?: BuildStep | false): string[] => outputsOf(step).map((path) => `!${patternFor(path)}`);
