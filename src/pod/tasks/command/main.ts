// The handler of a Node or Go function whose `command` runs to its end. scripts/build.mjs bundles it.
// The Python wrapper's task/ does the same.
import { runToEnd, type RunOptions } from "../../command/run";
import { type Task, TIMEOUT_VARIABLE } from "../../protocol/command";
import { requireRunKey } from "../../protocol/run-key";

export function handlerFor({ kind, command }: Task): (event: unknown) => Promise<string> {
  const limit = Number(process.env[TIMEOUT_VARIABLE]);

  async function run(options: Partial<RunOptions> = {}): Promise<void> {
    // Two streams reach the pod's log in any order, and the cause of a failure must stand at its end.
    const { code, timedOut } = await runToEnd(["/bin/sh", "-ec", `exec 2>&1; ${command}`], {
      timeoutSec: limit,
      emit: (_, bytes) => process.stderr.write(bytes),
      ...options,
    });
    options.signal?.throwIfAborted();
    if (timedOut) throw new Error(`The command was ended, since timeoutSec (${limit}) ran out.`);
    const hint = code === 137 ? " It was killed, as happens when it needs more than memoryMb." : "";
    if (code !== 0) throw new Error(`The command exited with code ${code}.${hint}`);
  }

  if (kind === "schedule") return () => run().then(() => "Done");
  return async (event) => {
    requireRunKey(event);
    try {
      await (await import("./alone.js")).runAlone(limit, run);
      return "Migrated";
    } catch (error) {
      await new Promise((written) => process.stderr.write(`\n${(error as Error).message}\n`, written));
      // What the platform's runtime makes of a thrown error is not known; a pod that exits with 1 has surely failed.
      process.exit(1);
    }
  };
}
