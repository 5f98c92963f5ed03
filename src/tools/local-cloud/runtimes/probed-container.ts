import { Agent } from "node:http";
import type { CloudContext } from "../core/context";
import type { Children } from "./children";
import { Container, type PodSpec } from "./container";
import { httpProbe, tcpProbe } from "./probes";

/** Kubernetes' defaults. */
const READINESS_PERIOD_MS = 10_000;
const FAILURE_THRESHOLD = 3;
const GRACE_MS = 30_000;

/** Below any server's own limit, so that no call is sent on a connection that is just being closed. */
const KEEP_ALIVE_MS = 1000;

/** A pod's container from its start to its exit, with what the kubelet does to it. */
export class ProbedContainer extends Container {
  readonly agent = new Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS });
  readonly startedAt = Date.now();
  /** Without a readiness probe, it is ready once it listens: until then, a call would be refused anyway. */
  readonly hasProbe: boolean;
  isReady = false;
  wasReady = false;
  /** Whether it has answered a probe with "not ready". */
  hasRefused = false;
  private isEnding = false;

  constructor(
    private readonly ctx: CloudContext,
    children: Children,
    spec: PodSpec,
    readonly port: number,
    inspectorPort: number | undefined,
    private readonly onProbed: () => void,
  ) {
    const isPython = spec.image.runtime.startsWith("python");
    const event = ctx.dialect("sless", "event");
    const loads = ctx.dialect("sless", "loads");
    const threads = isPython && ctx.dialect("sless", "threads");
    super(children, spec, { port, event, loads, threads }, inspectorPort);
    this.hasProbe = ctx.dialect("sless", "readinessProbe");
    void this.closed.then(() => {
      [this.isEnding, this.isReady] = [true, false];
    });
    void this.probeReadiness(!inspectorPort);
    // A breakpoint would fail it.
    const liveness = !inspectorPort && ctx.dialect("sless", "livenessProbe");
    if (liveness) void this.probeLiveness(liveness.initialDelayMs, liveness.periodMs);
  }

  /** SIGTERM, and SIGKILL after the grace period. */
  stop(): void {
    [this.isEnding, this.isReady] = [true, false];
    this.terminate();
    void this.closed.then(this.ctx.after(GRACE_MS, () => this.kill()));
  }

  private async probeReadiness(goesOn: boolean): Promise<void> {
    for (let failures = 0; !this.isEnding;) {
      const result = await (this.hasProbe ? httpProbe : tcpProbe)(this.port);
      if (this.isEnding) return;
      failures = result === "passed" ? 0 : failures + 1;
      this.isReady = result === "passed" || (this.isReady && failures < FAILURE_THRESHOLD);
      this.wasReady ||= this.isReady;
      this.hasRefused ||= result === "failed";
      this.onProbed();
      if (this.isReady && !(goesOn && this.hasProbe)) return;
      // Far more often than a kubelet at first, since a save under `dev` waits for it.
      const soonMs = Math.min(5 + (Date.now() - this.startedAt) / 50, 500);
      await this.ctx.sleep(this.isReady ? READINESS_PERIOD_MS : soonMs);
    }
  }

  private async probeLiveness(initialDelayMs: number, periodMs: number): Promise<void> {
    for (let failures = 0; failures < FAILURE_THRESHOLD;) {
      await this.ctx.sleep(periodMs);
      if (this.isEnding) return;
      const passed = (await httpProbe(this.port)) === "passed";
      const counts = (this.hasProbe && this.wasReady) || Date.now() - this.startedAt >= initialDelayMs;
      failures = passed || !counts ? 0 : failures + 1;
    }
    if (!this.isEnding) this.kill(`Killed: it failed its liveness probe ${FAILURE_THRESHOLD} times in a row.`);
  }
}
