import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { type Cgroup, Cgroups } from "./cgroups";

// Remembers the last list of process groups that it was sent, and kills them when its input closes.
const REAPER = 'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done';

/**
 * Starts processes that cannot outlive the cloud. Each leads its own process group, which takes in whatever it
 * starts. A shell watches for our own death, since a child in a busy loop would never notice a closed pipe.
 */
export class Children {
  private readonly live = new Map<ChildProcess, Promise<void>>();
  private readonly cgroups = new Cgroups();
  /** The other process groups that a confined child has made. */
  private readonly offshoots = new Map<ChildProcess, number[]>();
  private reaper?: ChildProcess;
  private stopped = false;

  spawn(command: string, args: string[], options: SpawnOptions): ChildProcess {
    if (this.stopped) throw new Error("the local cloud has stopped");
    const child = spawn(command, args, { ...options, detached: true });
    if (child.pid === undefined) return child;

    const gone = new Promise<void>((resolve) => {
      child.once("exit", () => {
        this.kill(child);
        this.live.delete(child);
        this.offshoots.delete(child);
        this.tellReaper();
        resolve();
      });
    });
    this.live.set(child, gone);
    this.tellReaper();
    return child;
  }

  /** Holds a child to a memory limit, with all that it starts. That also ends with it if it has left its process group. */
  confine(child: ChildProcess, limits: Omit<Cgroup, "pid" | "onGroups">): void {
    if (child.pid === undefined) return;
    const onGroups = (groups: number[]): void => {
      this.offshoots.set(child, groups);
      this.tellReaper();
    };
    const cgroup = { ...limits, pid: child.pid, onGroups };
    this.cgroups.add(cgroup);
    child.prependOnceListener("exit", () => this.cgroups.remove(cgroup));
  }

  /** Runs a tool with our own environment and returns its standard output. A failure carries all that it printed. */
  run(command: string, args: string[], cwd?: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const child = this.spawn(command, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
      let stdout = "";
      let stderr = "";
      child.stdout?.setEncoding("utf8").on("data", (text: string) => (stdout += text));
      child.stderr?.setEncoding("utf8").on("data", (text: string) => (stderr += text));
      child.once("error", (error) => reject(new Error(`cannot run ${command}; is it installed? (${error.message})`)));
      child.once("close", (code) => (code === 0 ? resolve(stdout) : reject(new Error((stdout + stderr).trim()))));
    });
  }

  kill(child: ChildProcess): void {
    if (!this.live.has(child)) return;
    for (const group of this.groupsOf(child)) {
      try {
        process.kill(-group, "SIGKILL");
      } catch {
        // The whole group has already gone.
      }
    }
  }

  async stop(): Promise<void> {
    this.stopped = true;
    for (const child of this.live.keys()) this.kill(child);
    await Promise.all(this.live.values());
    if (this.reaper?.exitCode !== null || this.reaper.signalCode) return;
    this.reaper.stdin?.end();
    await once(this.reaper, "close");
  }

  private groupsOf(child: ChildProcess): number[] {
    return [...new Set([child.pid!, ...(this.offshoots.get(child) ?? [])])];
  }

  private tellReaper(): void {
    if (!this.reaper) {
      this.reaper = spawn("/bin/sh", ["-c", REAPER], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
      // If someone kills the reaper, stop() still ends every child.
      this.reaper.stdin?.on("error", () => {});
    }
    this.reaper.stdin?.write(`${[...this.live.keys()].flatMap((child) => this.groupsOf(child)).join(" ")}\n`);
  }
}
