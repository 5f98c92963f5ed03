import getPort, { portNumbers } from "get-port";
import type { CloudContext } from "../core/context";
import type { PodSpec } from "../runtimes/container";
import { CATCH_UP_MS, Pod, type PodHost } from "../runtimes/pod";
import type { Connection } from "./go-client";
import { type Address, subjectOf, type Workload } from "./objects";
import { podSpecOf } from "./pod-spec";

const FIRST_INSPECTOR_PORT = 9229;

interface Deployment {
  /** Oldest first. A rolling update stops no pod before a newer one is ready. */
  pods: Pod[];
  /** A pod that has been replaced, while it still takes every other call. */
  overlapping?: Pod;
  calls: number;
  /** Set while a newer pod is still to come. It has no `cancel` where a fault keeps that pod from ever starting. */
  roll?: { cancel?(): void };
}

const isDebugged = (ctx: CloudContext, { image }: PodSpec): boolean =>
  ctx.dev.inspect === true && image.runtime.startsWith("nodejs");

/** The pods behind each name. As in a cluster, a function and a service of one name share them. */
export class Deployments {
  private readonly ctx: CloudContext;
  private readonly deployments = new Map<string, Deployment>();
  /** A function keeps its port from pod to pod, so that a debugger finds it again. */
  private readonly inspectors = new Map<string, { port: Promise<number>; user?: Pod }>();

  constructor(private readonly host: PodHost) {
    this.ctx = host.ctx;
  }

  newest(address: Address): Pod | undefined {
    return this.deployments.get(subjectOf(address))?.pods.at(-1);
  }

  isRolling(address: Address): boolean {
    return this.deployments.get(subjectOf(address))?.roll !== undefined;
  }

  /** The ready pod that takes the next call, awake until it is released. `isPatient` first waits for the newest. */
  async lease(address: Address, isPatient = false): Promise<Connection | undefined> {
    if (isPatient) await this.awaitRoll(address);
    const deployment = this.deployments.get(subjectOf(address));
    if (!deployment) return undefined;
    const tried = new Set<Pod>();
    const next = (): Pod | undefined => deployment.pods.findLast((pod) => !tried.has(pod));
    const first = deployment.overlapping && deployment.calls++ % 2 === 1 ? deployment.overlapping : next();
    for (let pod = first; pod; pod = next()) {
      tried.add(pod);
      const release = pod.hold();
      await pod.catchUp(isPatient);
      if (pod.isReady) return { port: pod.endpoint!.port, agent: pod.endpoint!.agent, release };
      release();
    }
    // A newer pod may have got ready, and replaced the one that we waited for.
    return deployment.pods.at(-1)?.isReady ? this.lease(address) : undefined;
  }

  /** Starts a pod for the workload as it now is. The old one answers until that is ready. */
  roll(workload: Workload): void {
    if (!workload.image) return;
    const { ctx } = this;
    const subject = subjectOf(workload);
    const deployment = this.deployments.get(subject) ?? { pods: [], calls: 0 };
    this.deployments.set(subject, deployment);
    deployment.roll?.cancel?.();
    deployment.roll = {};

    const { kind, name } = workload;
    const outcome = ctx.faults.outcome("sless", "pod-start", { kind, name, replaces: deployment.pods.length > 0 });
    if (outcome && !outcome.effect) return;

    const spec = podSpecOf(ctx, workload, workload.image);
    const start = Date.now();
    deployment.roll.cancel = ctx.after(ctx.duration("podStartMs", subject) + (outcome?.delayMs ?? 0), () => {
      deployment.roll = undefined;
      const pod: Pod = new Pod(this.host, spec, {
        onReady: () => this.stopOlder(subject, deployment, pod),
        claimInspector: isDebugged(ctx, spec) ? () => this.claimInspector(subject, pod) : undefined,
      });
      this.add(subject, deployment, pod);
      ctx.timeline.push({ kind: "pod-start", subject, name: kind, start, end: Date.now() });
    });
  }

  remove(address: Address): void {
    const deployment = this.deployments.get(subjectOf(address));
    deployment?.roll?.cancel?.();
    for (const pod of deployment?.pods.splice(0) ?? []) pod.stop();
    this.deployments.delete(subjectOf(address));
  }

  /** A workload is `Ready` before its pod exists. */
  private async awaitRoll(address: Address): Promise<void> {
    const deadline = Date.now() + CATCH_UP_MS;
    while (this.deployments.get(subjectOf(address))?.roll?.cancel && Date.now() < deadline) await this.ctx.sleep(10);
  }

  private add(subject: string, deployment: Deployment, pod: Pod): void {
    const isInUse = deployment.pods.some(({ isAwake }) => isAwake);
    // A pod that has never been started may be a good one, so it stays for as long as no newer one is ready.
    const failed = deployment.pods.filter(({ isHopeless }) => isHopeless);
    for (const each of failed) each.stop();
    deployment.pods = [...deployment.pods.filter((each) => !failed.includes(each)), pod];

    const replacesAtOnce = deployment.pods.length > 1 && !this.ctx.dialect("sless", "readinessProbe");
    if (replacesAtOnce || !pod.spec.image.start) this.stopOlder(subject, deployment, pod);
    // A debugger's port has room for one process: the old one ends first, so calls wait for the new one.
    if (isInUse) pod.wake(isDebugged(this.ctx, pod.spec));
  }

  private stopOlder(subject: string, deployment: Deployment, pod: Pod): void {
    const older = deployment.pods.splice(0, Math.max(0, deployment.pods.indexOf(pod)));
    const last = older.pop();
    for (const each of older) each.stop();
    if (!last) return;
    const overlapMs = this.ctx.duration("podOverlapMs", subject);
    if (overlapMs === 0) return last.stop();
    deployment.overlapping = last;
    this.ctx.after(overlapMs, () => {
      if (deployment.overlapping === last) deployment.overlapping = undefined;
      last.stop();
    });
  }

  /** Only the newest pod gets the port. An older one that answers in its place does so with no debugger. */
  private async claimInspector(subject: string, pod: Pod): Promise<number | undefined> {
    if (this.deployments.get(subject)?.pods.at(-1) !== pod) return undefined;
    const first = FIRST_INSPECTOR_PORT + this.inspectors.size;
    const { user, port = getPort({ host: "127.0.0.1", port: portNumbers(first, first + 99) }) } =
      this.inspectors.get(subject) ?? {};
    this.inspectors.set(subject, { port, user: pod });
    if (user !== pod) await user?.sleepNow();
    return port;
  }
}
