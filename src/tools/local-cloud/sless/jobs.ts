import type { CloudContext } from "../core/context";
import { parseJson } from "../base/json";
import type { PodSpec } from "../runtimes/container";
import type { JobRunner } from "../runtimes/job-runner";
import { type Job, subjectOf, targetOf } from "./objects";
import { expanded, podSpecOf } from "./pod-spec";
import type { Store } from "./store";

/** A longer output loses its beginning. */
const MAX_OUTPUT = 2 ** 20;

type Ending = Pick<Job, "phase" | "message">;

/** Runs each job once, as soon as its function has an image. */
export class Jobs {
  private readonly started = new WeakMap<Job, AbortController>();

  constructor(
    private readonly ctx: CloudContext,
    private readonly store: Store,
    private readonly runner: JobRunner,
  ) {}

  reconcile(job: Job): void {
    if (job.runId === 0 || this.started.has(job) || !this.store.isLive(job)) return;
    const target = this.store.get("function", targetOf(job));
    if (!target?.image) return this.store.save(job, { message: `waiting for function "${job.function}" to be built` });

    const cancellation = new AbortController();
    this.started.set(job, cancellation);
    void this.run(job, podSpecOf(this.ctx, target, target.image), cancellation.signal);
  }

  cancel(job: Job): void {
    this.started.get(job)?.abort();
  }

  private async run(job: Job, pod: PodSpec, cancelled: AbortSignal): Promise<void> {
    const { ctx, store } = this;
    const subject = subjectOf(job);
    const start = Date.now();
    await ctx.sleep(ctx.duration("reconcileMs", subject));
    if (!store.isLive(job)) return;
    store.save(job, { phase: "Running", message: undefined });

    const outcome = ctx.faults.outcome("sless", "job", { name: job.name, function: job.function });
    await ctx.sleep(ctx.duration("jobMs", subject) + (outcome?.delayMs ?? 0));
    if (cancelled.aborted) return;
    const ending = outcome?.effect === false ? undefined : await this.execute(job, pod, cancelled);
    ctx.timeline.push({ kind: "job", subject, name: "job", start, end: Date.now() });
    if (!store.isLive(job) || outcome?.verdict === "stuck") return;

    const failed = outcome ? outcome.verdict === "failed" : ending?.phase === "Failed";
    const output = ctx.dialect("sless", "keepsJobOutput") ? (outcome?.message ?? ending?.message) : undefined;
    const hint = `kubectl logs -n sless-fn-${job.namespace} -l job-name=${job.name}`;
    const fallback = failed ? `job failed, check pod logs: ${hint}` : "completed successfully";
    store.save(job, { phase: failed ? "Failed" : "Succeeded", message: output || fallback });
  }

  private async execute(job: Job, pod: PodSpec, cancelled: AbortSignal): Promise<Ending> {
    // The event is taken to reach the pod as one more variable.
    const text = job.eventJson || "{}";
    const event = parseJson(
      this.ctx.dialect("sless", "expandsVariables", (on) => (on ? expanded({ text }).text! : text)),
    );
    if (event === undefined) return { phase: "Failed", message: "the job's event is not valid JSON" };

    let output = "";
    const print = (text: string): void => {
      output += `${text}\n`;
      if (output.length > 2 * MAX_OUTPUT) output = output.slice(-MAX_OUTPUT);
      this.ctx.log({ namespace: job.namespace, name: job.name, text }, job.function);
    };
    const result = await this.runner.run({ ...pod, print }, event, cancelled);
    // The host has already printed what a handler threw.
    if (result === undefined) return { phase: "Failed", message: output.trimEnd() };
    return { phase: "Succeeded", message: output + result };
  }
}
