import { LocalWorkspace, type PulumiFn, Stack } from "@pulumi/pulumi/automation";
import { Mutex } from "async-mutex";
import type { Pulumi, Variables } from "./pulumi";

/** The SDK catches a program's errors with handlers on the whole process, so one's failure would fail all that run. */
const turns = new Mutex();

/**
 * Deploys a program that runs in this process. The Automation API serves it to the engine, and runs its commands
 * through `pulumi`. It selects the stack, so `dir` must not be a user's project.
 */
export async function upInline(
  { pulumi, dir, name }: { pulumi: Pulumi; dir: string; name: string },
  program: () => unknown,
  options: { onOutput?: (text: string) => void; refresh: boolean },
): Promise<void> {
  // The SDK takes a command of one's own, though its types hide the one method that it calls.
  const pulumiCommand = {
    command: "pulumi",
    version: await pulumi.checkVersion(),
    async run(args: string[], cwd: string, env: Variables, print?: (text: string) => void) {
      return { stdout: await pulumi.with(env).run(args, { cwd, onOutput: print }), stderr: "", code: 0 };
    },
  };
  const stack = await Stack.select(name, await LocalWorkspace.create({ workDir: dir, pulumiCommand }));
  await turns.runExclusive(() =>
    stack.up({ program: (async () => program()) as PulumiFn, suppressProgress: true, ...options }),
  );
}
