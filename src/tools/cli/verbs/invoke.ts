import { invoke } from "../../stack/deployed/invoke";
import type { Invocation } from "../../stack/deployed/invocation";
import { hasLongNumber, JsonText } from "../../stack/deployed/json-text";
import { fail, say } from "../shared/terminal";
import { UsageError } from "../shared/usage";
import { onStack, type StackFlags } from "../shared/on-stack";
import { maskedBytes, showBytes, showJson } from "../shared/masked-output";

export interface InvokeFlags extends StackFlags {
  data?: string;
}

export async function invokeFunction(name: string, flags: InvokeFlags): Promise<void> {
  const data = flags.data === undefined ? undefined : parseData(flags.data);
  await onStack(flags, async (stack) => {
    const { result, leftover } = await invoke(stack, name, data);
    if (flags.json) showInvocation(result);
    else showBytes(bytesOf(result));
    if (leftover) fail(leftover);
    if (result.ok) return;
    say(result.status ? `It answered ${result.status}.` : "The job failed.");
    process.exitCode = 1;
  });
}

function bytesOf({ output, base64 }: Invocation): Buffer {
  return base64 === undefined ? Buffer.from(output) : Buffer.from(base64, "base64");
}

function showInvocation(result: Invocation): void {
  const base64 = result.base64 && maskedBytes(bytesOf(result)).toString("base64");
  // Parsed, a long number would be printed as another. `output` has it as it came.
  const parsedText = result.status ? result.output : result.output.trimEnd().split("\n").at(-1)!;
  const isRounded = result.json !== undefined && hasLongNumber(parsedText);
  if (isRounded) say('The result has a number that is too long for "json", so read it from "output".');
  showJson({ ...result, base64, json: isRounded ? undefined : result.json });
}

function parseData(text: string): JsonText {
  try {
    // What `$(cat event.json)` gives may start with a BOM, which trim takes.
    return new JsonText(text.trim());
  } catch {
    throw new UsageError("--data is not JSON.", { next: `Quote it for the shell, as in --data '{"id": 7}'.` });
  }
}
