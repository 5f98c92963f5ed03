// What the verbs that take a command after `--` share.
import { UsageError } from "./usage";

/** Without the `--`, a flag of the command could be taken for one of ours. */
export function requireDashes(command: string[], example: string): void {
  if (command.length === 0 || process.argv.at(-command.length - 1) === "--") return;
  throw new UsageError("the command must follow `--`.", { next: `Write it as in: pulumi-sless ${example}` });
}

/** The same words that empty a table under `dev` would, once that has ended, empty it in the selected stack. */
export async function refuseIfMeantForDev({ stack }: { stack?: string }, what: string): Promise<void> {
  const { findSession, hasRunDev } = await import("./dev-session.js");
  if (stack !== undefined || !hasRunDev(".") || (await findSession("."))) return;
  throw new UsageError(`dev is not running in this project, so ${what} the selected stack.`, {
    next: "Nothing was run. Start dev, or name the stack with --stack.",
  });
}
