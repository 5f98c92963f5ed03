import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Project } from "../support/project";
import type { Dice } from "./dice";

export interface Kill {
  /** The write that the cloud must have seen, counted from the command's start. */
  atWrite: number;
  delayMs: number;
}

/** One kill among about this many writes. Now and then the recovery is killed too. */
export function killsWithin(writes: number, dice: Dice): Kill[] {
  return [writes, ...(dice.chance(0.1) ? [2] : [])].map((most) => ({
    atWrite: dice.between(1, Math.max(most, 1)),
    delayMs: dice.between(0, dice.pick([0, 50, 400])),
  }));
}

function processes() {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => {
    const [pid, parent] = line.trim().split(/\s+/, 2).map(Number);
    return { pid, parent, line };
  });
}

type Process = ReturnType<typeof processes>[number];

/** The engine may start a second host that it never calls, and in which none of our code is loaded. */
const hostsAmong = (some: Process[]) => some.filter(({ line }) => line.includes("dynamic-provider")).length;

/** Starts `pulumi` in a process group of its own. Tell `onWrite` of each write, and it gets `kill -9` when that is due. */
export function startDoomed(project: Project, args: string[], kill?: Kill) {
  const pulumi = project.spawn(args, {}, true);
  let plugins: Process[] = [];
  let writes = 0;
  let timer: NodeJS.Timeout | undefined;
  // Ctrl-C does not reach another group.
  const takeAlong = () => {
    for (const { pid, parent } of processes()) if (parent === pulumi.pid) endGroup(pid);
    endGroup(pulumi.pid!);
  };
  process.once("exit", takeAlong);
  pulumi.once("exit", () => {
    process.off("exit", takeAlong);
    clearTimeout(timer);
    kill = undefined;
  });
  const survivors = () => processes().filter(({ pid }) => plugins.some((plugin) => plugin.pid === pid));

  return {
    isStruck: () => timer !== undefined,

    onWrite() {
      if (++writes !== kill?.atWrite) return;
      plugins = processes().filter(({ parent }) => parent === pulumi.pid);
      timer = setTimeout(() => process.kill(-pulumi.pid!, "SIGKILL"), kill.delayMs);
    },

    /** Plugins have groups of their own. The provider must end by itself; the others would idle for ever. */
    ended: pulumi.then(async (result) => {
      if (result.signal !== "SIGKILL") return result;
      const hostHasEnded = () => hostsAmong(survivors()) < hostsAmong(plugins);
      for (let tries = 0; tries < 120 && !hostHasEnded(); tries++) await sleep(250);
      const left = survivors();
      for (const { pid } of left) endGroup(pid);
      assert(hostsAmong(left) < hostsAmong(plugins), "The provider has outlived the engine.");
      return result;
    }),
  };
}

function endGroup(pid: number) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has just ended.
  }
}
