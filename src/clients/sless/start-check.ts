// A pod that is not ready gets no calls, so it cannot be asked why. A job that starts the same code can.
import { Deadline } from "../../base/http/deadline";
import { Problem } from "../../base/problem";
import { explain } from "../../base/redact";
import { startCheckEvent } from "../../pod/protocol/questions";
import { WRAPPER_ENTRYPOINT } from "../../pod/protocol/wrapper";
import type { SlessApi } from "./api";
import { OWNER_VARIABLE } from "./assumptions";
import { build, buildFailure } from "./build";
import { awaitJob, eventJsonOf } from "./jobs";
import { readTemporary, startCheckName } from "./leftovers";
import { createObject, deleteObject, mustGet, readBack } from "./objects";
import type { SlessObject, WorkloadKind } from "./wire";
import { loadedEntrypoint } from "./workload";

const CLEAN_UP_MS = 60_000;

export interface StartCheckOrders {
  kind: WorkloadKind;
  name: string;
  wrapperKey: string;
  /** The stack's, by which its next run finds what a killed one has left. */
  identity?: string;
  /** Of a service, which takes no job: its code with the same key, built to let no caller in. */
  privateZip?(): Promise<Uint8Array>;
  say(line: string): void;
}

/** Runs beside the wait for the pods, which may still come. */
export class StartCheck {
  /** The job that has ended, or why there is none. */
  result?: SlessObject | Problem;
  private readonly cancel = new AbortController();
  /** The job that never runs. It is made first and deleted last, and names the function that the check runs. */
  private note?: { name: string; function: string };
  private job?: string;
  private readonly running: Promise<void>;

  constructor(
    private readonly api: SlessApi,
    private readonly orders: StartCheckOrders,
    waitMs: number,
  ) {
    const deadline = new Deadline(api.deadline.remainingMs, undefined, undefined, this.cancel.signal);
    this.running = this.run(api.withDeadline(deadline), waitMs).then(
      (job) => void (this.result = job),
      (error: unknown) => void (this.result = error instanceof Problem ? error : new Problem(explain(error))),
    );
  }

  /** Stops it, and deletes all that it has made. */
  async end(): Promise<void> {
    this.cancel.abort();
    await this.running;
    const api = this.api.withDeadline(new Deadline(CLEAN_UP_MS));
    try {
      if (this.job) await deleteObject(api, "job", this.job);
      if (this.note) await deleteStartCheck(api, this.note);
    } catch (error) {
      this.orders.say(
        `warning: a later \`up\` or \`destroy\` deletes what the start check has left: ${explain(error)}`,
      );
    }
  }

  private async run(api: SlessApi, waitMs: number): Promise<SlessObject> {
    const { kind, name, wrapperKey, identity } = this.orders;
    const live = await mustGet(api, kind, name);
    if (live.phase !== "Ready" || loadedEntrypoint(live) !== WRAPPER_ENTRYPOINT) {
      throw new Problem(`the ${kind} has been changed outside Pulumi.`);
    }
    // A name that was used before could show the output of that run.
    const newName = (): string => startCheckName(identity, api.deadline.remainingMs + CLEAN_UP_MS);
    const target = kind === "service" ? newName() : name;
    const spec = { function: target, eventJson: eventJsonOf(startCheckEvent(wrapperKey, waitMs)) };

    // Without its event, the job would be a call of the user's handler. So first see that sless keeps one.
    this.note = { name: newName(), function: target };
    await createObject(api, "job", { ...spec, ...this.note, runId: 0 });
    await readBack(api, "job", { ...spec, ...this.note, runId: 0 });

    if (kind === "service") await this.copy(api, live, target);
    this.job = newName();
    await createObject(api, "job", { ...spec, name: this.job, runId: 1 });
    await readBack(api, "job", { ...spec, name: this.job, runId: 1 });
    return awaitJob(api, this.job);
  }

  private async copy(api: SlessApi, service: SlessObject, name: string): Promise<void> {
    const zip = await this.orders.privateZip!();
    const { runtime, memoryMb, timeoutSec } = service as Required<SlessObject>;
    const env = Object.fromEntries(Object.entries(service.env!).filter(([variable]) => variable !== OWNER_VARIABLE));
    const spec = { name, runtime, entrypoint: WRAPPER_ENTRYPOINT, memoryMb, timeoutSec, env };
    await createObject(api, "function", spec);
    const built = await build(api, "function", await readBack(api, "function", spec), zip);
    if (built.phase !== "Ready") throw buildFailure(built);
  }
}

/** Deletes a start check's job, and before that its function, if that is a service's copy. */
export async function deleteStartCheck(api: SlessApi, job: Pick<SlessObject, "name" | "function">): Promise<void> {
  const { function: name = "" } = job;
  if (readTemporary({ name })?.isStartCheck) await deleteObject(api, "function", name);
  await deleteObject(api, "job", job.name);
}
