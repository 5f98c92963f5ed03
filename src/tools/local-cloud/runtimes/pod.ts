import { EventEmitter, once } from "node:events";
import type { Agent } from "node:http";
import { quietPort } from "../base/listen";
import type { CloudContext } from "../core/context";
import type { Children } from "./children";
import type { PodSpec } from "./container";
import type { Pool, Sleeper } from "./pool";
import { ProbedContainer } from "./probed-container";

/** From the last line of a wrapper whose app has not started. */
const NOT_STARTED = "pulumi-sless: the app did not start";
/** A wrapper that has this variable never gets ready. */
const HOLD = "PULUMI_SLESS_HOLD";

const IDLE_MS = 600_000;
/** The longest that a call waits for a process which, on a cluster, would have been running already. */
export const CATCH_UP_MS = 30_000;
/** Kubernetes waits 10 s, doubles that up to 5 min, and forgets after 10 min of running. */
const BACK_OFF = { firstMs: 1000, maxMs: 30_000, forgetAfterMs: 60_000 };

/** What the pods of one cloud share. */
export interface PodHost {
  ctx: CloudContext;
  children: Children;
  pool: Pool;
}

export interface PodEvents {
  onReady(): void;
  /** Frees the port on which its process is to listen for a debugger, and returns it. */
  claimInspector?(): Promise<number | undefined>;
}

/** Where a pod's process listens. */
export interface Endpoint {
  port: number;
  agent: Agent;
}

/** A pod, whose process runs only while it is wanted. A call waits for one that was asleep, so callers cannot tell. */
export class Pod implements Sleeper {
  /** What it last printed, if it has exited and was never ready. */
  loadError?: string;
  private wasReady = false;
  private wasStarted = false;
  private container?: ProbedContainer;
  /** It may still be on its way out. */
  private lastContainer?: ProbedContainer;
  private state: "asleep" | "starting" | "running" | "crashed" | "stopped" = "asleep";
  private readonly createdAt = Date.now();
  /** How long its process would have been running by now, had it not been asleep. Undefined once it has caught up. */
  private owedMs?: number;
  private calls = 0;
  private crashes = 0;
  private restartAt = 0;
  private cancelSleep?: () => void;
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly host: PodHost,
    readonly spec: PodSpec,
    private readonly events: PodEvents,
  ) {}

  /** Its process, ready or not. */
  get endpoint(): Endpoint | undefined {
    return this.container;
  }

  get isReady(): boolean {
    return this.container?.isReady ?? false;
  }

  /** It has had its chance to get ready, or would make no use of one. */
  get isHopeless(): boolean {
    return (this.wasStarted && !this.wasReady) || this.isOnHold;
  }

  private get isOnHold(): boolean {
    return HOLD in this.spec.env && this.host.ctx.dialect("sless", "readinessProbe");
  }

  get isAwake(): boolean {
    return this.state !== "asleep";
  }

  get isIdle(): boolean {
    return this.calls === 0 && this.state === "running";
  }

  /** Keeps it awake until the returned function is called. */
  hold(): () => void {
    this.calls++;
    this.cancelSleep?.();
    return () => {
      this.calls--;
      this.host.pool.touch(this);
      this.sleepLater();
    };
  }

  /** Starts its process, if it is asleep or due for a restart. With `isLate`, calls will wait for that. */
  wake(isLate = true): void {
    if (this.state === "asleep") {
      if (isLate) this.owedMs = this.wasReady ? CATCH_UP_MS : Date.now() - this.createdAt;
      void this.start();
    } else if (this.state === "crashed" && Date.now() >= this.restartAt) {
      void this.start();
    }
  }

  /** Wakes it, and waits until it is as far as it would be had it never slept. `isPatient` waits out any start. */
  async catchUp(isPatient: boolean): Promise<void> {
    if (this.isOnHold) return;
    this.wake();
    while (this.isBehind(isPatient)) await once(this.changes, "change");
  }

  sleep(): void {
    void this.sleepNow();
  }

  /** Resolves once its process has gone. */
  async sleepNow(): Promise<void> {
    if (this.state !== "stopped") this.become("asleep");
    this.lastContainer?.kill();
    await this.lastContainer?.closed;
  }

  /** For good. Its process gets SIGTERM. */
  stop(): void {
    this.container?.stop();
    this.become("stopped");
  }

  private isBehind(isPatient: boolean): boolean {
    if (this.state !== "starting" && this.state !== "running") return false;
    if (this.isReady || (this.owedMs === undefined && !isPatient)) return false;
    if (!this.container) return true;
    const limitMs = this.container.hasRefused && !isPatient ? Math.min(this.owedMs!, CATCH_UP_MS) : CATCH_UP_MS;
    return Date.now() - this.container.startedAt < limitMs;
  }

  private async start(): Promise<void> {
    const { ctx, children, pool } = this.host;
    [this.state, this.wasStarted] = ["starting", true];
    try {
      await pool.enter(this);
      const [port, inspectorPort] = [await quietPort(), await this.events.claimInspector?.()];
      // Meanwhile it may have been stopped, or put to sleep and started again.
      if (this.container) return;
      if (this.state !== "starting") return pool.leave(this);
      const container = new ProbedContainer(ctx, children, this.spec, port, inspectorPort, () => this.onProbed());
      [this.container, this.lastContainer, this.state] = [container, container, "running"];
      void container.closed.then(() => this.container === container && this.onExit(container));
      pool.touch(this);
      this.sleepLater();
    } catch (error) {
      if (ctx.signal.aborted) return this.become("stopped");
      this.spec.print((this.loadError = (error as Error).message));
      this.backOff();
    }
  }

  private onProbed(): void {
    if (this.isReady) {
      [this.wasReady, this.owedMs, this.loadError] = [true, undefined, undefined];
      this.events.onReady();
    }
    this.changes.emit("change");
  }

  private onExit({ startedAt, lastOutput, wasReady, hasProbe }: ProbedContainer): void {
    // Without a probe, only the wrapper's last line tells a failed start from a crash.
    const neverStarted = hasProbe ? !this.wasReady : !wasReady || lastOutput.includes(NOT_STARTED);
    if (neverStarted) this.loadError = lastOutput;
    if (Date.now() - startedAt > BACK_OFF.forgetAfterMs) this.crashes = 0;
    // A pod that only ever fails is tried again when it is called, or its error would fill the log.
    if (wasReady && !neverStarted) this.host.ctx.after(this.backOff(this.crashes === 0), () => this.restart());
    else this.backOff();
  }

  private restart(): void {
    if (this.state === "crashed") void this.start();
  }

  /** Returns how long it now waits. */
  private backOff(isFirstCrash = false): number {
    const ms = isFirstCrash ? 0 : Math.min(BACK_OFF.firstMs * 2 ** this.crashes, BACK_OFF.maxMs);
    this.crashes++;
    this.restartAt = Date.now() + ms;
    this.become("crashed");
    return ms;
  }

  private become(state: "asleep" | "crashed" | "stopped"): void {
    [this.state, this.container, this.owedMs] = [state, undefined, undefined];
    this.cancelSleep?.();
    this.host.pool.leave(this);
    this.changes.emit("change");
  }

  private sleepLater(): void {
    this.cancelSleep?.();
    if (this.isIdle && !this.events.claimInspector) this.cancelSleep = this.host.ctx.after(IDLE_MS, () => this.sleep());
  }
}
