import { Semaphore } from "async-mutex";
import type { CloudContext } from "../core/context";
import type { Children } from "./children";
import { HandlerProcess, type Pod, type Result } from "./handler-process";

const MAX_PROCESSES = 16;
const MAX_JOBS = 8;
const IDLE_MS = 60_000;
const LOAD_MS = 30_000;
const EXIT_MS = 5_000;

interface Slot {
  process: HandlerProcess;
  calls: number;
  cancelEviction?: () => void;
}

/** Runs handlers in processes that start on demand, so that a deployed function costs nothing until it is called. */
export class Pool {
  /** Least recently called first. */
  private readonly slots = new Map<Pod, Slot>();
  private readonly retired = new WeakSet<Pod>();
  private readonly jobs = new Semaphore(MAX_JOBS);
  private readonly queued: (() => void)[] = [];

  constructor(
    private readonly ctx: CloudContext,
    private readonly children: Children,
  ) {}

  /** `timeoutMs` counts from the moment the handler has loaded: a real pod is warm when a call reaches it. */
  async call(pod: Pod, event: unknown, timeoutMs: number): Promise<Result | { type: "timeout" }> {
    const slot = await this.acquire(pod);
    if (!slot) return { type: "crashed" };
    const loaded = await this.within(LOAD_MS, slot.process.started);
    const result = loaded ? await this.within(timeoutMs, slot.process.call(event)) : undefined;
    // A handler that overran may be looping, so later calls get a new process.
    if (!result) this.evict(pod, slot);
    this.release(pod, slot);
    return result ?? { type: "timeout" };
  }

  /** Calls the handler in a process of its own, and returns once all that it printed has been passed on. */
  runOnce(pod: Pod, event: unknown, cancelled: AbortSignal): Promise<Result> {
    return this.jobs.runExclusive(async (): Promise<Result> => {
      const process = cancelled.aborted ? undefined : this.start(pod);
      if (!process) return { type: "crashed" };
      cancelled.addEventListener("abort", () => process.kill());
      const result = await process.call(event);
      process.finish();
      await this.within(EXIT_MS, process.closed);
      process.kill();
      return result;
    });
  }

  /** Ends the pod's process once its calls have been answered. */
  retire(pod: Pod): void {
    this.retired.add(pod);
    const slot = this.slots.get(pod);
    if (slot) this.evict(pod, slot);
  }

  private async acquire(pod: Pod): Promise<Slot | undefined> {
    while (!this.slots.has(pod) && this.slots.size >= MAX_PROCESSES) {
      const idle = [...this.slots].find(([, { calls }]) => calls === 0);
      if (idle) this.evict(...idle);
      else await new Promise<void>((resolve) => this.queued.push(resolve));
    }
    let slot = this.slots.get(pod);
    slot?.cancelEviction?.();
    this.slots.delete(pod);
    if (!slot?.process.alive) {
      const process = this.start(pod);
      if (!process) return undefined;
      slot = { process, calls: 0 };
    }
    slot.calls++;
    this.slots.set(pod, slot);
    return slot;
  }

  private release(pod: Pod, slot: Slot): void {
    if (--slot.calls === 0) {
      if (this.slots.get(pod) !== slot || this.retired.has(pod)) this.evict(pod, slot);
      else if (!pod.inspectorPort) slot.cancelEviction = this.ctx.after(IDLE_MS, () => this.evict(pod, slot));
    }
    for (const wake of this.queued.splice(0)) wake();
  }

  private evict(pod: Pod, slot: Slot): void {
    slot.cancelEviction?.();
    if (this.slots.get(pod) === slot) this.slots.delete(pod);
    if (slot.calls === 0) slot.process.kill();
  }

  private start(pod: Pod): HandlerProcess | undefined {
    try {
      if (!pod.image.command) throw new Error(`${pod.image.runtime} functions are not run by the local cloud`);
      return new HandlerProcess(this.children, pod, pod.image.command);
    } catch (error) {
      pod.print((error as Error).message);
      return undefined;
    }
  }

  private within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve) => {
      const cancel = this.ctx.after(ms, () => resolve(undefined));
      void work.then(resolve).finally(cancel);
    });
  }
}
