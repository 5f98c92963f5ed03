// Runs a program of the deploying machine, such as go or uv.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { shorten } from "../../base/redact";
import { SourceError } from "../files/error";

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const MAX_SHOWN_LENGTH = 4000;

export interface ToolCall {
  cwd: string;
  env?: Record<string, string>;
  /** The message for a machine that lacks the program. */
  ifMissing: string;
  /** The message for a failure, given what the program said. */
  ifFailed(said: string): string;
}

/** Returns its standard output. */
export async function runTool(program: string, args: string[], call: ToolCall): Promise<string> {
  const options = { cwd: call.cwd, env: { ...process.env, NO_COLOR: "1", ...call.env }, maxBuffer: MAX_OUTPUT_BYTES };
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    const { code, stdout, stderr, message } = error as NodeJS.ErrnoException & { stdout?: string; stderr?: string };
    if (code === "ENOENT") throw new SourceError("sourceDir", call.ifMissing);
    const said = (stderr?.trim() || stdout?.trim() || message).replace(/(?<=:\/\/)[^\s/@]+@/g, "");
    throw new SourceError("sourceDir", call.ifFailed(shorten(said, MAX_SHOWN_LENGTH)));
  }
}
