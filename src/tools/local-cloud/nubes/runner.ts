import { refuseNotOffered } from "./drafts";
import { postedValues, runningJobs, type Instance, type Job, type Operation, type OperationFacts } from "./state/model";
import { saveInstances } from "./saved";
import type { Services } from "./services";
import type { Store } from "./state/store";
import { checkComplete, firstOmitted, settle } from "./state/values";
import { crashBody, refuse, Rejection } from "./state/wire";

/** The share of an operation's time that it spends queued. */
const QUEUED_SHARE = 0.1;

/** Takes drafts through the instance's lock, and runs them as jobs. */
export class Runner {
  constructor(
    private readonly store: Store,
    private readonly services: Services,
  ) {}

  /** Returns the operation that the reply points to, if any. */
  run(operation: Operation): Operation | undefined {
    const { store } = this;
    const { instance, spec } = operation;
    if (operation.submission) {
      if (store.dialect("secondRun") === "refused") refuse(400, "The operation has already been submitted");
      this.start(operation);
      throw new Rejection(500, crashBody("Cannot connect to the orchestrator. Host name may not be empty"));
    }
    if (operation.spoiled && !store.dialect("refusedDraftRunnable")) {
      refuse(400, "The operation was rejected and cannot be started");
    }
    this.passLock(operation);
    if (!store.offeredOperations(instance).some(({ id }) => id === spec.id)) refuseNotOffered(instance, spec.name);
    checkComplete(spec, postedValues(operation));
    this.checkWholeForm(operation);

    const submitted = !this.stepFails("submit", operation);
    operation.submission = { at: Date.now(), result: submitted ? "201" : "500" };
    if (!submitted) return undefined;
    const followUp = spec.name === "delete" && store.dialect("deleteFollowUp") ? this.followUp(operation) : undefined;
    this.start(operation, followUp?.job);
    return followUp;
  }

  facts(operation: Operation): OperationFacts {
    const { instance, spec, submission, job } = operation;
    const values = postedValues(operation);
    return {
      operation: spec.name,
      target: values.username ?? values.dbName ?? values.subUserName ?? instance.name,
      values,
      users: instance.users.size,
      submitted: submission !== undefined,
      locked: isLocked(instance, (key) => this.store.ctx.peekDialect("nubes", key)),
      overlaps: job?.overlaps ?? false,
    };
  }

  private checkWholeForm(operation: Operation): void {
    const { instance, spec, validated } = operation;
    if (!this.store.service(instance.serviceId).needsWholeForm || spec.params.length === 0) return;
    const omitted = firstOmitted(spec, postedValues(operation));
    if ((validated && !omitted) || this.store.dialect("partialForms")) return;
    refuse(400, omitted ? `Parameter ${omitted} was not sent` : "The parameters have not been validated");
  }

  private passLock(operation: Operation): void {
    if (!isLocked(operation.instance, (key) => this.store.dialect(key)) && !this.stepFails("lock", operation)) return;
    operation.spoiled = !this.store.ctx.peekDialect("nubes", "refusedDraftRunnable");
    const status = runningJobs(operation.instance).length > 0 ? "IN_PROGRESS" : "SUCCESS";
    const title = `Concurrent operations are not supported (job status: ${status})`;
    refuse(422, "There is a started operation on this instance", title);
  }

  /** The two steps before a job, taking the lock and submitting, have outcomes as operations do. */
  private stepFails(step: "lock" | "submit", operation: Operation): boolean {
    return this.store.ctx.faults.outcome("nubes", step, this.facts(operation))?.verdict === "failed";
  }

  private followUp({ instance, spec, submission }: Operation): Operation {
    const job: Job = { startsAt: Date.now(), overlaps: true };
    return Object.assign(this.store.addOperation(instance, spec), { submission, job });
  }

  private start(operation: Operation, followUp?: Job): void {
    const overlaps = runningJobs(operation.instance).some((other) => !other.overlaps);
    const job: Job = (operation.job = { startsAt: Date.now(), overlaps });
    void this.execute(operation, job).then(() => {
      if (followUp && job.end) followUp.end = { at: job.end.at, error: "Услуга удалена" };
    });
  }

  private async execute(operation: Operation, job: Job): Promise<void> {
    const { ctx } = this.store;
    const { instance, spec } = operation;
    const start = Date.now();
    const facts = this.facts(operation);
    const label = `${instance.name} ${spec.name} ${facts.target}`;
    const outcome = ctx.faults.outcome("nubes", spec.name, facts);
    const duration = ctx.duration("operationMs", instance.uid, label) + (outcome?.delayMs ?? 0);
    job.startsAt = start + duration * QUEUED_SHARE;

    const create = this.store.service(instance.serviceId).operations.find(({ name }) => name === "create");
    const work = { instance, params: settle(spec, create, facts.values), halfway: outcome?.effect === "partial" };
    const [done] = await Promise.allSettled([
      outcome?.effect === false ? undefined : this.services.perform(spec.name, work),
      ctx.sleep(duration),
    ]);
    if (done.status === "fulfilled") done.value?.();
    saveInstances(this.store);
    if (outcome?.verdict === "stuck") return;

    const end = Date.now();
    const imposed = outcome?.verdict === "failed" ? (outcome.message ?? "The job failed") : undefined;
    job.end = { at: end, error: done.status === "rejected" ? (done.reason as Error).message : imposed };
    const tailEnd = end + ctx.duration("lockTailMs", instance.uid, label);
    instance.lockedUntil = Math.max(instance.lockedUntil, tailEnd);

    const about = { subject: instance.uid, name: spec.name, target: facts.target };
    ctx.timeline.push({ kind: "operation", ...about, start, end });
    ctx.timeline.push({ kind: "lock-tail", ...about, start: end, end: tailEnd });
  }
}

function isLocked(instance: Instance, dialect: (key: "lockNeverEnds" | "sideBySide") => boolean): boolean {
  if (Date.now() < instance.lockedUntil) return true;
  if (instance.operations.some(({ job }) => job?.end) && dialect("lockNeverEnds")) return true;
  return runningJobs(instance).length > 0 && !dialect("sideBySide");
}
