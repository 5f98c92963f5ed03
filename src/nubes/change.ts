// A change to an instance is judged by its effect: a verdict may be wrong either way, and other processes share the instance.
import { NotYet } from "../http/deadline";
import { backoff, operationSchedule } from "../http/schedule";
import { Problem } from "../problem";
import type { NubesApi } from "./api";
import { MAX_ATTEMPTS, TEXTS, WAITS } from "./assumptions";
import { runOperation, type Values } from "./operation";
import type { Instance, Operation } from "./wire";

export interface Change<T> {
  operation: string;
  values?: (instance: Instance) => Values;
  /** The result, if the instance shows it. `last` is our latest operation, for where the instance does not tell. */
  effect(instance: Instance, last?: Operation): Promise<T | undefined> | T | undefined;
  /** The result if the instance has gone. Without it, that is an error. */
  ifGone?: T;
}

export class ChangeFailed extends Problem {
  readonly errorLog: string;

  constructor(name: string, instance: Instance, operation: Operation) {
    const verdict = operation.phase === "succeeded" ? "was reported as done, but had no effect" : "failed";
    super(`${name} on instance "${instance.name}" ${verdict}.`, {
      said: `Nubes said: ${operation.errorLog ?? operation.phase}, operation ${operation.uid}`,
      next: "The operation's stages are in the Nubes console. The next run tries again.",
    });
    this.errorLog = operation.errorLog ?? "";
  }
}

/** Brings about a change unless it is there already. The caller holds the instance's place in the queue. */
export async function change<T>(api: NubesApi, start: Instance, plan: Change<T>): Promise<T> {
  let instance = start;
  let last: Operation | undefined;
  const look = async (): Promise<T | undefined> => {
    const now = await api.getInstance(start.uid);
    if (!now && plan.ifGone !== undefined) return plan.ifGone;
    instance = now ?? gone(start);
    return plan.effect(instance, last);
  };

  for (let attempt = 1; ; attempt++) {
    // What kept it busy may be this very change, started by a run that was cut short.
    if (instance.isBusy || attempt > 1) {
      await awaitIdle(api, instance);
      const result = await look();
      if (result !== undefined) return result;
    }
    last = await runOperation(api, instance, plan.operation, plan.values?.(instance));

    const neverRan = last.phase === "not submitted" || TEXTS.locked.test(last.errorLog ?? "");
    const result = await api.deadline.within(neverRan ? 0 : WAITS.settleMs, `the result of ${plan.operation}`, look);
    if (result !== undefined) return result;
    if (attempt >= attemptsAfter(last) || api.deadline.remainingMs === 0)
      throw new ChangeFailed(plan.operation, instance, last);
    await api.deadline.pause(backoff(attempt * 500));
  }
}

function attemptsAfter({ phase, errorLog = "" }: Operation): number {
  if (TEXTS.locked.test(errorLog)) return Infinity;
  if (phase === "not submitted" || TEXTS.passing.test(errorLog)) return MAX_ATTEMPTS;
  return phase === "succeeded" ? 2 : 1;
}

/** Waits until no operation runs on the instance, and returns it as it is then. */
export async function awaitIdle(api: NubesApi, start: Instance): Promise<Instance> {
  if (!start.isBusy) return start;
  const look = async (waitedMs: number): Promise<Instance | NotYet> => {
    const stray = waitedMs > WAITS.strayDraftMs && (await onlyDrafted(api, start));
    const instance = (await api.getInstance(start.uid)) ?? { ...start, isBusy: false, isDeleted: true };
    if (stray || !instance.isBusy) return { ...instance, isBusy: false };
    return new NotYet("an operation that this run did not start is under way", {
      next: "Nothing was changed. Check the instance's operations in the Nubes console.",
    });
  };
  // Stacks that wait for the same operation should not all wake at once.
  return api.deadline.until(
    `instance "${start.name}" to be idle`,
    look,
    (ms) => operationSchedule(ms) * (0.5 + Math.random()),
  );
}

/** A draft that nobody ran may keep the flags up for good. If an operation runs behind it, the lock still refuses us. */
async function onlyDrafted(api: NubesApi, instance: Instance): Promise<boolean> {
  const rows = await api.listInstances(instance.name, instance.serviceId);
  const uid = rows.find((row) => row.uid === instance.uid)?.lastOperationUid;
  return uid === undefined || (await api.getOperation(uid))?.phase !== "under way";
}

export function gone(instance: Pick<Instance, "uid">): never {
  throw new Problem(`the instance ${instance.uid} does not exist, or belongs to another account.`, {
    next: "Check its id. If it was deleted outside Pulumi, run `pulumi refresh`, then `pulumi up`.",
  });
}
