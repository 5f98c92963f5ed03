// The pod's side of `pulumi-sless run`.
import { runToEnd } from "../../command/run";
import { lastLine, outputLine, type RunRequest } from "../../protocol/command";
import type { WrapperSettings } from "../../protocol/wrapper";
import { hasHash } from "./questions";

/** The job succeeds whatever the command's code is. That is in its last line. */
export async function runRequested(
  settings: WrapperSettings,
  { id, key, argv, timeoutSec }: RunRequest,
): Promise<void> {
  if (!hasHash(key, settings.keyHash)) throw new Error("Nothing was run: the request lacks this function's key.");
  const { prelude } = settings;
  let pieces = 0;
  const ending = await runToEnd(prelude ? ["/bin/sh", "-c", `${prelude}\nexec "$@"`, "sh", ...argv] : argv, {
    timeoutSec,
    emit(descriptor, bytes) {
      pieces++;
      process.stdout.write(outputLine(id, descriptor, bytes));
    },
  });
  await new Promise((written) => process.stdout.write(lastLine(id, ending, pieces), written));
}
