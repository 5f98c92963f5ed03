import { execFileSync } from "node:child_process";
import type { Project } from "../support/project";
import { until } from "../support/raw-sless";

export interface Kill {
  /** The write that the cloud must have seen, counted from the command's start. */
  atWrite: number;
  delayMs: number;
}

function processes() {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => {
    const [pid, parent] = line.trim().split(/\s+/, 2).map(Number);
    return { pid, parent, line, isProvider: line.includes("dynamic-provider") };
  });
}

/** Starts `pulumi` in a process group of its own. Tell `onWrite` of each write, and it gets `kill -9` when that is due. */
export function startDoomed(project: Project, args: string[], kill?: Kill) {
  const pulumi = project.spawn(args, {}, true);
  let plugins: number[] = [];
  let writes = 0;
  let timer: NodeJS.Timeout | undefined;
  pulumi.once("exit", () => {
    clearTimeout(timer);
    kill = undefined;
  });
  const survivors = () => processes().filter(({ pid }) => plugins.includes(pid));

  return {
    isStruck: () => timer !== undefined,

    onWrite() {
      if (++writes !== kill?.atWrite) return;
      plugins = processes().flatMap(({ pid, parent }) => (parent === pulumi.pid ? [pid] : []));
      timer = setTimeout(() => process.kill(-pulumi.pid!, "SIGKILL"), kill.delayMs);
    },

    /** Plugins have groups of their own. The provider must end by itself; Pulumi's language host would idle for ever. */
    ended: pulumi.then(async (result) => {
      if (result.signal !== "SIGKILL") return result;
      try {
        await until(survivors, (left) => !left.some(({ isProvider }) => isProvider));
      } finally {
        for (const { pid } of survivors()) endGroup(pid);
      }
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
