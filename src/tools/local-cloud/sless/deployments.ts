import type { CloudContext } from "../core/context";
import type { Pod } from "../runtimes/handler-process";
import type { Image } from "../runtimes/images";
import type { Pool } from "../runtimes/pool";
import { type Address, subjectOf, type Workload } from "./objects";

interface Deployment {
  serving?: Pod;
  /** The last pod that answered a call. */
  proven?: Pod;
  /** The pod before the serving one, until it has stopped. */
  stopping?: Pod;
  calls: number;
  cancelRoll?: () => void;
}

export function podOf(ctx: CloudContext, workload: Workload, image: Image): Pod {
  const { kind, namespace, name, spec } = workload;
  // A pod that is not told loads handler.handle.
  const told =
    spec.entrypoint === "handler.handle" || ctx.dialect("sless", "entrypointReaches", (kinds) => kinds.includes(kind));
  const env = ctx.dialect("sless", "expandsVariables", (expands) => (expands ? expanded(spec.env) : { ...spec.env }));
  // Where no kind is told, the fault is in the runtime, which then reads no such variable of the function's own either.
  if (!told && ctx.peekDialect("sless", "entrypointReaches").length === 0) delete env.SLESS_ENTRYPOINT;
  return {
    image,
    env: told ? { ...env, SLESS_ENTRYPOINT: spec.entrypoint } : env,
    print: (text) => ctx.log({ namespace, name, text }),
  };
}

/** As the kubelet does it (A36): `$$` is `$`, and `$(NAME)` is a variable that comes earlier, if there is one. */
export function expanded(given: Record<string, string> = {}): Record<string, string> {
  const env = new Map<string, string>();
  for (const [name, value] of Object.entries(given)) {
    const expand = (text: string, other?: string): string => (other === undefined ? "$" : (env.get(other) ?? text));
    env.set(name, value.replace(/\$\$|\$\(([^)]*)\)/g, expand));
  }
  return Object.fromEntries(env);
}

/** The pods behind each name. As in a cluster, a function and a service of one name share them. */
export class Deployments {
  private readonly deployments = new Map<string, Deployment>();

  constructor(
    private readonly ctx: CloudContext,
    private readonly pool: Pool,
  ) {}

  serving(address: Address): Pod | undefined {
    return this.deployments.get(subjectOf(address))?.serving;
  }

  /** The pod that takes the next call. */
  next(address: Address): Pod | undefined {
    const deployment = this.deployments.get(subjectOf(address));
    return deployment?.stopping && deployment.calls++ % 2 === 1 ? deployment.stopping : deployment?.serving;
  }

  /** What answers while the newest pod cannot load: a rolling update stops no old pod before a new one is up. */
  proven(address: Address): Pod | undefined {
    return this.deployments.get(subjectOf(address))?.proven;
  }

  noteAnswered(address: Address, pod: Pod): void {
    const deployment = this.deployments.get(subjectOf(address));
    if (deployment?.serving === pod) deployment.proven = pod;
  }

  /** Starts pods for the workload as it now is. The old ones answer until then. */
  roll(workload: Workload): void {
    if (!workload.image) return;
    const subject = subjectOf(workload);
    const deployment = this.deployments.get(subject) ?? { calls: 0 };
    this.deployments.set(subject, deployment);
    deployment.cancelRoll?.();

    const { kind, name } = workload;
    const outcome = this.ctx.faults.outcome("sless", "pod-start", { kind, name, replaces: !!deployment.serving });
    if (outcome && !outcome.effect) return;

    const pod = podOf(this.ctx, workload, workload.image);
    const start = Date.now();
    deployment.cancelRoll = this.ctx.after(this.ctx.duration("podStartMs", subject) + (outcome?.delayMs ?? 0), () => {
      if (deployment.serving) this.stop(deployment, deployment.serving, this.ctx.duration("podOverlapMs", subject));
      deployment.serving = pod;
      this.ctx.record({ kind: "pod-start", subject, name: kind, start, end: Date.now() });
    });
  }

  private stop(deployment: Deployment, pod: Pod, overlapMs: number): void {
    if (overlapMs === 0) return this.pool.retire(pod);
    deployment.stopping = pod;
    this.ctx.after(overlapMs, () => {
      if (deployment.stopping === pod) deployment.stopping = undefined;
      this.pool.retire(pod);
    });
  }

  remove(address: Address): void {
    const deployment = this.deployments.get(subjectOf(address));
    deployment?.cancelRoll?.();
    if (deployment?.serving) this.pool.retire(deployment.serving);
    this.deployments.delete(subjectOf(address));
  }
}
