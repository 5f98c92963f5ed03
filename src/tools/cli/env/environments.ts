// What the verbs of `env` share.
import { INLINE_PROJECT, readProject } from "../../stack/project";
import { type Interrupts, Pulumi } from "../../stack/pulumi";
import { environments, type RemoteEnvironment } from "../../testing/registry";
import { ScratchProject } from "../../testing/scratch";
import { ThrowawayStack } from "../../testing/stack";
import { catchInterrupts, INTERRUPTED } from "../shared/interrupts";
import { fail, relay, say } from "../shared/terminal";

export function hasExpired({ expires }: RemoteEnvironment): boolean {
  return expires !== undefined && expires.getTime() <= Date.now();
}

export function destroy(scratch: ScratchProject, { name, id }: RemoteEnvironment): Promise<void> {
  return new ThrowawayStack(scratch, name, id, relay).destroy();
}

/** One that cannot be read fails the command, but not before the others are done. */
export function readableEnvironments(scratch: ScratchProject): AsyncIterable<RemoteEnvironment> {
  return environments(scratch, (name, error) => {
    fail(error);
    say(`Could not read "${name}", so it is left out.`);
  });
}

export function interruptible(): Interrupts {
  const interrupts = catchInterrupts();
  interrupts.cancel.addEventListener("abort", () => (process.exitCode = INTERRUPTED));
  return interrupts;
}

export async function inScratchProject(
  inline: boolean | undefined,
  work: (scratch: ScratchProject, interrupts: Interrupts) => Promise<void>,
): Promise<void> {
  const interrupts = interruptible();
  const project = inline ? { name: INLINE_PROJECT } : readProject(".");
  const scratch = await ScratchProject.remote(project, new Pulumi(process.env, interrupts));
  try {
    await work(scratch, interrupts);
  } finally {
    scratch.remove();
  }
}
