import type { Invocation } from "../../stack/deployed/invocation";
import { hasLongNumber, JsonText } from "../../stack/deployed/json-text";
import { stackVerb, type Verb } from "../shared/flags";
import { maskedBytes, showBytes, showJson } from "../shared/masked-output";
import { fail, say } from "../shared/terminal";
import { UsageError } from "../shared/usage";

const NOTES = `
Without --data it sends a GET. A private function is sent its token.

A file or a pipe gets the reply's very bytes, but for a secret of the stack, which
is masked, with a note on standard error.

--json prints { ok, status, output, json }, and base64 if the reply is not UTF-8.

Exit code: 1 for a status from 400 up, or a failed job.`;

export const invoke: Verb = stackVerb("invoke")
  .description("call a function at its URL, or run one that has none in a job")
  .argument("<function>", "its name in the program")
  .option("-d, --data <json>", "the body of a POST, or the job's event", parseData)
  .addHelpText("after", NOTES)
  .action(async (name, { data, ...flags }) => {
    const { onStack } = await import("../shared/on-stack.js");
    const { invoke } = await import("../../stack/deployed/invoke.js");
    await onStack(flags, async (stack) => {
      const { result, leftover } = await invoke(stack, name, data);
      if (flags.json) showInvocation(result);
      else showBytes(bytesOf(result));
      if (leftover) fail(leftover);
      if (result.ok) return;
      say(result.status ? `It answered ${result.status}.` : "The job failed.");
      process.exitCode = 1;
    });
  });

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
