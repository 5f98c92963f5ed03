// What the system says of its processes: from /proc on Linux, and from `ps` elsewhere.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export interface ProcessEntry {
  parent: number;
  group: number;
  /** Cheap to read, and never less than `ownBytes`. */
  roughBytes: number;
}

export interface ProcessTable {
  /** How often it is cheap enough to read. */
  periodMs: number;
  /** Takes a new look, and returns every process id. */
  list(): number[];
  /** Undefined for a process that has gone. */
  entry(pid: number): ProcessEntry | undefined;
  /** What a cgroup would charge it with: no pages of files, and only its share of what it has from a fork. */
  ownBytes(pid: number): number | undefined;
  /** The value of HOSTNAME that it started with, where the system tells. */
  hostname(pid: number): string | undefined;
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    // It has gone, or is another user's.
    return "";
  }
}

function bytesOf(text: string, fields: RegExp): number | undefined {
  const found = [...text.matchAll(fields)];
  return found.length > 0 ? found.reduce((sum, [, kib]) => sum + Number(kib) * 1024, 0) : undefined;
}

const procTable = (): ProcessTable => ({
  periodMs: 100,
  list: () => readdirSync("/proc").map(Number).filter(Boolean),
  entry(pid) {
    const stat = readProc(pid, "stat");
    if (!stat) return undefined;
    const [, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const roughBytes = bytesOf(readProc(pid, "status"), /^Rss(?:Anon|Shmem):\s*(\d+)/gm) ?? 0;
    return { parent: Number(parent), group: Number(group), roughBytes };
  },
  ownBytes: (pid) => bytesOf(readProc(pid, "smaps_rollup"), /^Pss_(?:Anon|Shmem):\s*(\d+)/gm),
  hostname: (pid) => /(?:^|\0)HOSTNAME=([^\0]*)/.exec(readProc(pid, "environ"))?.[1],
});

/** `ps` counts the interpreter's own file too, which is about this much of Node's. */
const SHARED_BYTES = 40 * 2 ** 20;

function psTable(): ProcessTable {
  let entries = new Map<number, ProcessEntry>();
  return {
    periodMs: 1000,
    list() {
      const { stdout } = spawnSync("/bin/ps", ["-A", "-o", "pid=,ppid=,pgid=,rss="], { encoding: "utf8" });
      entries = new Map();
      for (const [, pid, parent, group, kib] of (stdout ?? "").matchAll(/(\d+) +(\d+) +(\d+) +(\d+)/g)) {
        const roughBytes = Math.max(0, Number(kib) * 1024 - SHARED_BYTES);
        entries.set(Number(pid), { parent: Number(parent), group: Number(group), roughBytes });
      }
      return [...entries.keys()];
    },
    entry: (pid) => entries.get(pid),
    ownBytes: () => undefined,
    hostname: () => undefined,
  };
}

export const processTable = (): ProcessTable => (process.platform === "linux" ? procTable() : psTable());
