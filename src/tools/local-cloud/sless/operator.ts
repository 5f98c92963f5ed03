import { isDeepStrictEqual } from "node:util";
import { Cron } from "croner";
import type { CloudContext } from "../core/context";
import { Children } from "../runtimes/children";
import { JobRunner } from "../runtimes/job-runner";
import { Pool } from "../runtimes/pool";
import { Builds } from "./builds";
import { plainSchedule } from "./cron";
import { INCOMPLETE_TRIGGER } from "./decode";
import { Deployments } from "./deployments";
import { refuse } from "./errors";
import { Jobs } from "./jobs";
import { isWorkload, subjectOf, targetOf } from "./objects";
import type { Address, SlessObject, Trigger, Workload, WorkloadSpec } from "./objects";
import { Routes } from "./routes";
import { Store } from "./store";

/** What the controllers do when an object is created, changed or deleted. */
export class Operator {
  readonly store: Store;
  readonly routes: Routes;
  readonly deployments: Deployments;
  readonly builds: Builds;
  private readonly jobs: Jobs;
  private readonly children = new Children();
  private readonly schedules = new Map<Trigger, Cron>();
  private readonly finalizers = new WeakMap<SlessObject, Promise<void>>();

  constructor(
    private readonly ctx: CloudContext,
    private readonly onSchedule: (trigger: Trigger) => unknown,
  ) {
    this.store = new Store(ctx);
    this.routes = new Routes(ctx);
    this.deployments = new Deployments({ ctx, children: this.children, pool: new Pool() });
    this.builds = new Builds(ctx, this.store, this.children, (workload, first) => this.deploy(workload, first));
    this.jobs = new Jobs(ctx, this.store, new JobRunner(this.children));
  }

  async create(object: SlessObject): Promise<void> {
    const { ctx, store } = this;
    if (object.kind === "trigger" && !store.get("function", targetOf(object))) {
      if (ctx.dialect("sless", "checksTriggerFunction")) throw refuse(400, INCOMPLETE_TRIGGER);
    }
    await this.waitOutDeletion(object);

    const existing = store.get(object.kind, object);
    const remembered =
      !existing && ctx.dialect("sless", "conflictsFromCache", (asks) => asks && !!store.cached(object.kind, object));
    const failed = existing && isWorkload(existing) && existing.phase === "Failed" && !existing.terminating;
    if (failed) this.remove(existing);
    else if (existing || remembered) throw refuse(409, `${object.kind} already exists`);

    store.save(object);
    if (object.kind === "job") this.jobs.reconcile(object);
    if (object.kind === "trigger") this.activate(object);
  }

  update(workload: Workload, spec: WorkloadSpec): void {
    const podsOf = ({ entrypoint, memoryMb, env }: WorkloadSpec): unknown => [entrypoint, memoryMb, env];
    const changesPods = !isDeepStrictEqual(podsOf(workload.spec), podsOf(spec));
    this.store.save(workload, { spec });
    if (changesPods) this.deployments.roll(workload);
    if (this.ctx.dialect("sless", "put", (put) => put === "rebuilds")) this.builds.start(workload);
  }

  /** Returns at once; the object stays until its finalizer has run. */
  delete(object: SlessObject): void {
    if (object.terminating) return;
    this.store.save(object, { terminating: true });
    this.finalizers.set(object, this.finalize(object));
  }

  /** Removes the object and all that was made for it. */
  remove(object: SlessObject): void {
    this.store.remove(object);
    if (object.kind === "job") {
      this.jobs.cancel(object);
    } else if (object.kind === "trigger") {
      this.schedules.get(object)?.stop();
      this.schedules.delete(object);
      if (object.type === "http") this.routes.withdraw(targetOf(object));
    } else {
      this.deployments.remove(object);
      this.routes.withdraw(object);
    }
  }

  /** Whether some object still wants a route under this name. */
  wantsRoute(address: Address): boolean {
    if (this.store.get("service", address)?.image || this.hasHttpTrigger(address)) return true;
    return !!this.store.get("function", address)?.image && this.ctx.peekDialect("sless", "publishesFunctions");
  }

  stop(): Promise<void> {
    for (const schedule of this.schedules.values()) schedule.stop();
    return this.children.stop();
  }

  private async waitOutDeletion({ kind, ...address }: SlessObject): Promise<void> {
    const existing = this.store.get(kind, address);
    const finalizer = existing && this.finalizers.get(existing);
    const holdMs = finalizer && this.ctx.dialect("sless", "createHoldMs");
    if (!holdMs) return;
    await Promise.race([finalizer, this.ctx.sleep(holdMs)]);
    if (this.store.get(kind, address) === existing) throw refuse(409, `${kind} is being deleted, try again later`);
  }

  private async finalize(object: SlessObject): Promise<void> {
    const subject = subjectOf(object);
    const start = Date.now();
    await this.ctx.sleep(this.ctx.duration("finalizerMs", subject, `${object.kind} ${subject}`));
    this.remove(object);
    this.ctx.timeline.push({ kind: "finalizer", subject, name: object.kind, start, end: Date.now() });
  }

  private activate(trigger: Trigger): void {
    if (trigger.type === "cron") {
      const pattern = plainSchedule(trigger.schedule, this.ctx.peekDialect("sless", "cronFields"))!;
      this.schedules.set(trigger, new Cron(pattern, { timezone: "UTC" }, () => void this.onSchedule(trigger)));
      return;
    }
    this.ctx.after(
      this.ctx.duration("reconcileMs", subjectOf(targetOf(trigger)), `trigger ${subjectOf(trigger)}`),
      () => {
        if (this.store.isLive(trigger)) this.routes.publish(targetOf(trigger));
      },
    );
  }

  private deploy(workload: Workload, first: boolean): void {
    const { ctx } = this;
    if (first || ctx.dialect("sless", "rollsAfterBuild")) this.deployments.roll(workload);
    const published =
      workload.kind === "service" ||
      (this.hasHttpTrigger(workload) && (!first || ctx.dialect("sless", "restoresRoutes"))) ||
      ctx.dialect("sless", "publishesFunctions");
    if (published) this.routes.publish(workload);
    for (const job of this.store.all("job")) {
      if (subjectOf(targetOf(job)) === subjectOf(workload)) this.jobs.reconcile(job);
    }
  }

  private hasHttpTrigger(address: Address): boolean {
    const publishes = (trigger: Trigger): boolean => subjectOf(targetOf(trigger)) === subjectOf(address);
    return this.store.all("trigger").some((trigger) => trigger.type === "http" && publishes(trigger));
  }
}
