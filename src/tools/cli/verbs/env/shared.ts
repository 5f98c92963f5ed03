import { formatDuration } from "../../../../base/duration";
import { Deployment } from "../../../testing/deployment";
import { INLINE_PROJECT, readProject } from "../../../stack/project";
import { type Interrupts, Pulumi } from "../../../stack/pulumi";
import { checkName, environments, expiryAfter, findEnvironment, type Registered } from "../../../testing/registry";
import { ThrowawayStack } from "../../../testing/stack";
import { ScratchProject } from "../../../testing/scratch";
import { type ConfigFlags, configOptions } from "../../shared/flags";
import { catchInterrupts, INTERRUPTED } from "../../shared/interrupts";
import { fail, print, printJson, printTable, relay, say } from "../../shared/terminal";
import { checkUsage } from "../../shared/usage";

export interface EnvFlags {
  cwd: string;
  json?: boolean;
  inline?: boolean;
}

export interface UpFlags extends EnvFlags, ConfigFlags {
  ttl?: string;
  secretsProvider?: string;
  showSecrets?: boolean;
}

export interface SweepFlags extends EnvFlags {
  dryRun?: boolean;
}

export async function up(name: string, flags: UpFlags): Promise<void> {
  const { cwd: dir, ttl, secretsProvider, showSecrets = false } = flags;
  checkUsage(() => checkName(name));
  if (ttl !== undefined) checkUsage(() => expiryAfter(ttl));
  const options = { ...configOptions(flags), dir, remote: { name, ttl, secretsProvider }, onOutput: relay };
  const deployment = await Deployment.open(options, interruptible());
  try {
    const outputs = await deployment.upOrUndo(() => deployment.stack.outputs({ showSecrets }));
    if (flags.json) return printJson({ name, expires: deployment.expires, outputs });
    say(`"${name}" is up, and expires at ${deployment.expires?.toISOString()}.`);
    printTable(
      Object.entries(outputs).map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
    );
  } finally {
    deployment.close();
  }
}

export function down(name: string, flags: EnvFlags): Promise<void> {
  checkUsage(() => checkName(name));
  return inScratchProject(flags, async (scratch) => {
    const found = await findEnvironment(scratch, name);
    if (found) await destroy(scratch, found);
    if (flags.json) printJson({ name, destroyed: found !== undefined });
    else print(found ? `Destroyed "${name}".` : `There is no environment "${name}".`);
  });
}

export function ls(flags: EnvFlags): Promise<void> {
  return inScratchProject(flags, async (scratch) => {
    const found: Registered[] = [];
    for await (const environment of environments(scratch, passBy)) found.push(environment);
    if (flags.json) {
      return printJson(
        found.map((one) => ({ name: one.name, expires: one.expires ?? null, expired: hasExpired(one) })),
      );
    }
    if (found.length === 0) return say("There are no environments.");
    const rows = found.map(({ name, expires }) => [name, expires?.toISOString() ?? "never", timeLeft(expires)]);
    printTable([["NAME", "EXPIRES", "LEFT"], ...rows]);
  });
}

export function sweep(flags: SweepFlags): Promise<void> {
  return inScratchProject(flags, async (scratch, { cancel }) => {
    const results: { name: string; expires?: Date; destroyed: boolean }[] = [];
    for await (const environment of environments(scratch, passBy)) {
      if (cancel.aborted) break;
      if (!hasExpired(environment)) continue;
      const { name, expires } = environment;
      const destroyed = !flags.dryRun && (await tryToDestroy(scratch, environment));
      results.push({ name, expires, destroyed });
      const verb = flags.dryRun ? "Would destroy" : destroyed ? "Destroyed" : "Could not destroy";
      (flags.json ? say : print)(`${verb} "${name}", which expired at ${expires?.toISOString()}.`);
    }
    if (flags.json) printJson(results);
    else if (results.length === 0 && !cancel.aborted) say("No environment has expired.");
  });
}

function hasExpired({ expires }: Registered): boolean {
  return expires !== undefined && expires.getTime() <= Date.now();
}

function timeLeft(expires?: Date): string {
  if (!expires) return "";
  const ms = expires.getTime() - Date.now();
  if (ms <= 0) return "expired";
  return ms < 3_600_000 ? formatDuration(ms) : `${Math.round(ms / 3_600_000)}h`;
}

function destroy(scratch: ScratchProject, { name, id }: Registered): Promise<void> {
  return new ThrowawayStack(scratch, name, id, relay).destroy();
}

/** One environment that is stuck must not keep the others alive. */
async function tryToDestroy(scratch: ScratchProject, environment: Registered): Promise<boolean> {
  try {
    await destroy(scratch, environment);
    return true;
  } catch (error) {
    fail(error);
    return false;
  }
}

function passBy(name: string, error: Error): void {
  fail(error);
  say(`Could not read "${name}", so it is left out.`);
}

function interruptible(): Interrupts {
  const interrupts = catchInterrupts();
  interrupts.cancel.addEventListener("abort", () => (process.exitCode = INTERRUPTED));
  return interrupts;
}

async function inScratchProject(
  { cwd, inline }: EnvFlags,
  work: (scratch: ScratchProject, interrupts: Interrupts) => Promise<void>,
): Promise<void> {
  const interrupts = interruptible();
  // An inline program uses the backend of the folder that it runs in.
  if (inline) process.chdir(cwd);
  const project = inline ? { name: INLINE_PROJECT } : readProject(cwd);
  const scratch = await ScratchProject.remote(project, new Pulumi(process.env, interrupts));
  try {
    await work(scratch, interrupts);
  } finally {
    scratch.remove();
  }
}
