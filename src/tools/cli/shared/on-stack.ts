import { Problem } from "../../../base/problem";
import { Deployed, WrongName } from "../../stack/deployed";
import { Pulumi, PulumiError } from "../../stack/pulumi";
import { settingsOfStack } from "../../stack/settings";
import { openStack } from "../../stack/stack";
import { findSession } from "./dev-session";
import { catchInterrupts, INTERRUPTED } from "./interrupts";
import { fail, say } from "./terminal";
import { UsageError } from "./usage";

export interface StackFlags {
  stack?: string;
  cwd?: string;
  json?: boolean;
}

/** Runs a verb on the stack that the flags name, or else the running `dev`, or else the selected one.
 *  After Ctrl-C the verb cleans up, and a second one ends the process. */
export async function onStack(
  flags: StackFlags,
  verb: (stack: Deployed, isDev: boolean) => Promise<void>,
): Promise<void> {
  if (flags.stack?.trim() === "")
    throw new UsageError("--stack is empty.", { next: "Name a stack, or leave the flag out." });
  const session = flags.stack === undefined ? await findSession(flags.cwd ?? ".") : undefined;
  const stack = session?.stack ?? openStack(flags, new Pulumi(process.env));
  const [resources, settings] = await Promise.all([stack.resources(), settingsOfStack(stack)]).catch(
    (error: unknown) => {
      const noDev = session || flags.stack ? "" : "no dev is running in this folder, and Pulumi ";
      throw new Problem(`${noDev}cannot read the ${flags.stack ? `stack "${flags.stack}"` : "selected stack"}.`, {
        said: error instanceof PulumiError ? error.output : (error as Error).message,
        next: "Run this in the project's folder (or give --cwd), logged in, with PULUMI_CONFIG_PASSPHRASE if it has one.",
      });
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
