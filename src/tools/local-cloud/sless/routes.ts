import type { CloudContext } from "../core/context";
import { type Address, subjectOf } from "./objects";

interface Route extends Address {
  /** It selects no pods, whatever runs under its name. */
  stale: boolean;
  cancelRemoval?: () => void;
}

/** The Kubernetes Services and Ingresses: a name that has one resolves, with or without pods behind it. */
export class Routes {
  private readonly routes = new Map<string, Route>();

  constructor(private readonly ctx: CloudContext) {}

  get(address: Address): Route | undefined {
    return this.routes.get(subjectOf(address));
  }

  all(): Route[] {
    return [...this.routes.values()];
  }

  publish({ namespace, name }: Address): void {
    const existing = this.get({ namespace, name });
    if (existing) return existing.cancelRemoval?.();
    const stale = this.ctx.faults.outcome("sless", "route", { name })?.effect === false;
    this.routes.set(subjectOf({ namespace, name }), { namespace, name, stale });
  }

  /** What a finalizer does about a route. */
  withdraw(address: Address): void {
    const route = this.get(address);
    if (!route || !this.ctx.dialect("sless", "removesRoutes")) return;
    const lagMs = this.ctx.duration("routeLagMs", subjectOf(address));
    route.cancelRemoval?.();
    if (lagMs === 0) this.remove(address);
    else route.cancelRemoval = this.ctx.after(lagMs, () => this.remove(address));
  }

  remove(address: Address): void {
    this.get(address)?.cancelRemoval?.();
    this.routes.delete(subjectOf(address));
  }
}
