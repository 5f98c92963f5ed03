// A change to an instance is judged by its effect: a verdict may be wrong either way, and other processes share the instance.
import { TimedOut } from "../../base/http/deadline";
import { backoff } from "../../base/http/schedule";
import { Problem } from "../../base/problem";
import type { NubesApi } from "./api";
import { MAX_ATTEMPTS, TEXTS, WAITS } from "./assumptions";
import { awaitIdle, awaitSettled, gone } from "./idle";
import { OutcomeUnknown, runOperation, type Values } from "./operation";
import { sameValue } from "./params";
import type { Instance, Operation } from "./wire";

export interface Change<T> {
  operation: string;
  values?: (instance: Instance) => Values;
  /** The result, if the instance shows it. `last` is our latest operation, for where the instance does not tell. */
  effect(instance: Instance, last?: Operation): Promise<T | undefined> | T | undefined;
  /** Throws if the change must not be made to the instance as it is now. */
  guard?(instance: Instance): Promise<void> | void;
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

  /** Undefined if the instance changed while the lock held us up, so that the draft no longer fits. */
  const run = async (): Promise<Operation | undefined> => {
    const { params } = instance;
    const recheck = async (): Promise<void> => {
      if ((await look()) !== undefined || !sameValue(instance.params, params)) throw new Outdated();
      await plan.guard?.(instance);
    };
    await plan.guard?.(instance);
    return runOperation(api, instance, plan.operation, plan.values?.(instance), recheck).catch((error: unknown) => {
      if (error instanceof Outdated) return undefined;
      throw error;
    });
  };

  for (let attempt = 1; ; attempt++) {
    // What kept it busy may be this very change, started by a run that was cut short.
    if (instance.isBusy || attempt > 1) {
      // A status that we do not know may be that of our last operation, still taking effect.
      await (last?.phase === "succeeded" ? awaitSettled : awaitIdle)(api, instance);
      const result = await look();
      if (result !== undefined) return result;
    }
    const operation = await run();
    if (!operation) continue;
    last = operation;

    const result = await api.deadline
      .within(settleTimeOf(last), `the result of ${plan.operation}`, look)
      .catch((error: unknown) => {
        throw error instanceof TimedOut ? effectUnseen(plan.operation, operation, error) : error;
      });
    if (result !== undefined) return result;
    if (attempt >= attemptsAfter(last) || api.deadline.remainingMs === 0) {
      throw new ChangeFailed(plan.operation, instance, last);
    }
    await api.deadline.pause(backoff(attempt * 500));
  }
}

/** The deadline came before the instance showed an effect, so all that we know is Nubes's verdict. */
function effectUnseen(name: string, { uid, phase, errorLog }: Operation, timeout: TimedOut): Problem {
  const problem = new Problem(timeout.message, {
    said: `Nubes said: ${errorLog ?? phase}, operation ${uid}`,
    next: timeout.next,
  });
  return phase === "succeeded" ? new OutcomeUnknown(name, problem) : problem;
}

class Outdated extends Error {}

function settleTimeOf({ phase, errorLog = "" }: Operation): number {
  if (phase === "not submitted" || TEXTS.locked.test(errorLog)) return 0;
  return phase === "succeeded" ? WAITS.settleAfterSuccessMs : WAITS.settleMs;
}

function attemptsAfter({ phase, errorLog = "" }: Operation): number {
  if (TEXTS.locked.test(errorLog)) return Infinity;
  if (phase === "not submitted" || TEXTS.passing.test(errorLog)) return MAX_ATTEMPTS;
  return phase === "succeeded" ? 2 : 1;
}
