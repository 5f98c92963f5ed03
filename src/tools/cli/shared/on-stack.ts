import { Problem } from "../../../base/problem";
import { Deployed, WrongName } from "../../stack/deployed";
import { Pulumi } from "../../stack/pulumi";
import { settingsOfStack } from "../../stack/settings";
import { Stack } from "../../stack/stack";
import { findSession } from "./dev-session";
import type { FlagsOf, stackVerb } from "./flags";
import { catchInterrupts, INTERRUPTED } from "./interrupts";
import { unreadableStack } from "./settings";
import { fail, say } from "./terminal";
import { UsageError } from "./usage";

/** Runs a verb on the stack that the flags name, or else the running `dev`, or else the selected one.
 *  After Ctrl-C the verb cleans up, and a second one ends the process. */
export async function onStack(
  flags: FlagsOf<typeof stackVerb>,
  verb: (stack: Deployed, isDev: boolean) => Promise<void>,
): Promise<void> {
  const session = flags.stack === undefined ? await findSession(".") : undefined;
  const stack = session?.stack ?? new Stack(new Pulumi(process.env), ".", flags.stack);
  const [resources, settings] = await Promise.all([stack.resources(), settingsOfStack(stack)]).catch(
    (error: unknown) => {
      const noDev = session || flags.stack ? "" : "no dev is running in this folder, and Pulumi ";
      const which = flags.stack ? `stack "${flags.stack}"` : "selected stack";
      throw unreadableStack(`${noDev}cannot read the ${which}.`, error);
    },
  );

  // Somebody who takes a dev that has ended for running must see that this is the real thing.
  const selected = resources[0]?.urn.split("::")[0]!.replace("urn:pulumi:", "");
  if (flags.stack === undefined && selected)
    say(session ? "On the running dev." : `On the selected stack, ${selected}.`);

  const { cancel, abandon } = catchInterrupts();
  abandon.addEventListener("abort", () => {
    say('Stopped without cleaning up. A function or job whose name starts with "pulumi-sless-" may be left.');
    process.exit(INTERRUPTED);
  });
  try {
    await verb(new Deployed(resources, settings, cancel, say), session !== undefined);
  } catch (error) {
    if (error instanceof WrongName) throw new UsageError(error.message, error);
    if (cancel.aborted) process.exitCode = INTERRUPTED;
    const errors: unknown[] = error instanceof AggregateError ? error.errors : [error];
    errors.filter((one) => !cancel.aborted || one instanceof Problem).forEach(fail);
  }
}
