import { CommandError, LocalWorkspace, type PulumiFn, Stack } from "@pulumi/pulumi/automation";
import { Mutex } from "async-mutex";
import { PulumiError } from "./pulumi";
import type { Workspace } from "./workspace";

/** The SDK catches a program's errors with handlers on the whole process, so one's failure would fail all that run. */
const turns = new Mutex();

/** Deploys a program that runs in this process. The Automation API serves it to the engine. */
export async function upInline(
  workspace: Workspace,
  name: string,
  program: () => unknown,
  onOutput?: (text: string) => void,
): Promise<void> {
  // These are laid over the shell's variables, and one that is undefined hides the shell's.
  const envVars = { ...workspace.pulumi.env, PULUMI_SKIP_UPDATE_CHECK: "true" } as Record<string, string>;
  const stack = await Stack.select(name, await LocalWorkspace.create({ workDir: workspace.dir, envVars }));

  let output = "";
  const collect = (text: string): void => {
    output += text;
    onOutput?.(text);
  };
  try {
    await turns.runExclusive(() =>
      stack.up({
        program: (async () => program()) as PulumiFn,
        color: "never",
        suppressProgress: true,
        onOutput: collect,
        onError: collect,
      }),
    );
  } catch (error) {
    // The Automation API's own message has the output twice, among its internals.
    if (error instanceof CommandError && output) throw new PulumiError("pulumi up failed.", output.trim(), !!onOutput);
    throw error;
  }
}
