import { type ProcessEntry, processTable } from "./process-table";

/** A process and all that it starts, also in other process groups. */
export interface Cgroup {
  pid: number;
  /** Its processes inherit this as HOSTNAME, which gives away one whose parent died before we looked. */
  hostname: string;
  limitBytes: number;
  /** Its process groups, whenever they change. */
  onGroups(groups: number[]): void;
  onOverLimit(bytes: number): void;
}

/** Stands in for the kernel's cgroups, by looking at the processes every so often. */
export class Cgroups {
  private readonly table = processTable();
  /** Each with its process groups as they were last reported. */
  private readonly watched = new Map<Cgroup, string>();
  /** Null for a process that is none of ours. Each is looked at once, so a poll reads little but the members. */
  private owners = new Map<number, Cgroup | null>();
  private timer?: NodeJS.Timeout;

  add(cgroup: Cgroup): void {
    this.watched.set(cgroup, "");
    this.owners.set(cgroup.pid, cgroup);
    this.timer ??= setInterval(() => this.poll(), this.table.periodMs).unref();
  }

  /** Reports its process groups for a last time. */
  remove(cgroup: Cgroup): void {
    this.poll();
    this.watched.delete(cgroup);
    if (this.watched.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
    this.owners.clear();
  }

  private poll(): void {
    const members = new Map([...this.watched.keys()].map((cgroup) => [cgroup, new Map<number, ProcessEntry>()]));
    this.owners = new Map(this.table.list().map((pid) => [pid, this.ownerOf(pid)]));
    for (const [pid, owner] of this.owners) {
      const entry = owner && this.table.entry(pid);
      if (entry) members.get(owner)?.set(pid, entry);
    }
    for (const [cgroup, entries] of members) {
      const groups = [...new Set([...entries.values()].map(({ group }) => group))];
      if (this.watched.get(cgroup) !== groups.join()) cgroup.onGroups(groups);
      this.watched.set(cgroup, groups.join());
      this.checkMemory(cgroup, entries);
    }
  }

  private ownerOf(pid: number): Cgroup | null {
    const known = this.owners.get(pid);
    if (known !== undefined) return known;
    const parent = this.table.entry(pid)?.parent;
    const inherited = parent ? this.ownerOf(parent) : null;
    const hostname = inherited ? undefined : this.table.hostname(pid);
    const owner = inherited ?? [...this.watched.keys()].find((cgroup) => cgroup.hostname === hostname) ?? null;
    this.owners.set(pid, owner);
    return owner;
  }

  private checkMemory(cgroup: Cgroup, entries: Map<number, ProcessEntry>): void {
    const total = (bytesOf: (pid: number, entry: ProcessEntry) => number): number =>
      [...entries].reduce((sum, [pid, entry]) => sum + bytesOf(pid, entry), 0);
    if (total((_, { roughBytes }) => roughBytes) <= cgroup.limitBytes) return;
    const bytes = total((pid) => this.table.ownBytes(pid) ?? this.table.entry(pid)?.roughBytes ?? 0);
    if (bytes > cgroup.limitBytes) cgroup.onOverLimit(bytes);
  }
}
