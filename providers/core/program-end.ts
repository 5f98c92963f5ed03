// Runs in the program. Pulumi has no event for "all resources are declared", and a program may go on declaring them
// after any `await`.
import { once } from "node:events";

/** The `pulumi` command gives a program a process of its own. An inline program shares that of its caller. */
const hasOwnProcess = (): boolean => process.argv.includes("--monitor");

/** For a process that never falls idle: that of an inline program, or one that holds a connection open. */
const PATIENCE_MS = { inline: 10_000, ownProcess: 600_000 };

/** Resolves once the program has nothing left to do but wait for this. */
export async function programEnd(): Promise<void> {
  const signal = AbortSignal.timeout(PATIENCE_MS[hasOwnProcess() ? "ownProcess" : "inline"]);
  await once(process, "beforeExit", { signal }).catch(() => {});
}
