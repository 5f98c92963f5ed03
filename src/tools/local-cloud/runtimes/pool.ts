const MAX_RUNNING = 16;

/** What the pool needs of a pod. */
export interface Sleeper {
  /** Whether nobody would notice if its process ended now. */
  readonly isIdle: boolean;
  /** Ends its process, and leaves the pool. The next call starts it again. */
  sleep(): void;
}

/** Bounds how many pods have a process, so that a deployed function costs nothing until it is called. */
export class Pool {
  /** Least recently called first. */
  private readonly running = new Set<Sleeper>();
  private readonly queued: (() => void)[] = [];

  async enter(pod: Sleeper): Promise<void> {
    while (!this.running.has(pod) && this.running.size >= MAX_RUNNING) {
      const idle = [...this.running].find(({ isIdle }) => isIdle);
      if (idle) idle.sleep();
      else await new Promise<void>((resolve) => this.queued.push(resolve));
    }
    this.running.add(pod);
  }

  /** The pod has been called, and may now be idle. */
  touch(pod: Sleeper): void {
    if (this.running.delete(pod)) this.running.add(pod);
    this.wakeQueued();
  }

  leave(pod: Sleeper): void {
    this.running.delete(pod);
    this.wakeQueued();
  }

  private wakeQueued(): void {
    for (const wake of this.queued.splice(0)) wake();
  }
}
