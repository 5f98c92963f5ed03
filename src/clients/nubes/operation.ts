// One operation, from its draft to its verdict. It is submitted at most once.
import { NotYet } from "../../base/http/deadline";
import { backoff, operationSchedule, quickSchedule } from "../../base/http/schedule";
import { isSuccess, isUncertain, type Reply } from "../../base/http/send";
import { Problem } from "../../base/problem";
import type { NubesApi } from "./api";
import { MAX_ATTEMPTS, TEXTS, WAITS } from "./assumptions";
import { formOf } from "./catalogue";
import { quote } from "./transport";
import type { Instance, Operation, Param } from "./wire";

export const FIRST_POLL_MS = 250;

/** Fills in an operation's form. It may refuse, before anything is drafted where the catalogue allows. */
export type Values = (form: Param[]) => Map<Param, string>;

/** Nubes accepted an operation, or may have, and we did not see what came of it. */
export class OutcomeUnknown extends Problem {
  constructor(
    readonly operation: string,
    cause: Problem,
  ) {
    super(cause.message, cause);
  }
}

/** `recheck` is called before each try that follows a long wait, and may throw to give the draft up. */
export async function runOperation(
  api: NubesApi,
  instance: Instance,
  name: string,
  values?: Values,
  recheck?: () => Promise<void>,
): Promise<Operation> {
  const uid = await submit(api, instance, name, () => draft(api, instance, name, values), recheck);
  const look = async (waitedMs: number): Promise<Operation | NotYet> => {
    const operation = await api.getOperation(uid, instance.uid);
    if (!operation && waitedMs > WAITS.submitMs)
      return { uid, phase: "failed", errorLog: "the operation is not on record" };
    if (operation && !["draft", "under way"].includes(operation.phase)) return operation;
    return new NotYet(`operation ${uid} is still ${operation?.stage ? `at "${operation.stage}"` : "under way"}`, {
      next: "It goes on in Nubes, and the next run picks up its result.",
    });
  };
  await api.deadline.pause(FIRST_POLL_MS);
  return api.deadline.until(`${name} on instance "${instance.name}"`, look, operationSchedule).catch(lostSightOf(name));
}

function lostSightOf(operation: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof Problem ? new OutcomeUnknown(operation, error) : error;
  };
}

async function draft(api: NubesApi, instance: Instance, name: string, values?: Values): Promise<string> {
  // A draft cannot be discarded, and may leave the instance looking busy: so the form is filled in first.
  const form = values && (await formOf(api, instance, name));
  const filled = form && values(form);
  const uid = await api.postDraft(instance.uid, name, name === "create" ? undefined : instance.operations[name]);
  const texts = filled ?? values?.(await api.getDraftParams(uid)) ?? new Map<Param, string>();
  for (const [param, text] of texts) await api.postParam(uid, param, text);
  if (texts.size > 0) await api.validateDraft(uid, name);
  return uid;
}

const isLocked = (reply: Reply): boolean => reply.status === 422 && TEXTS.locked.test(reply.text);

/** Gets a draft under way, through the instance's lock and through replies that do not say what happened. */
function submit(
  api: NubesApi,
  instance: Instance,
  name: string,
  newDraft: () => Promise<string>,
  recheck?: () => Promise<void>,
): Promise<string> {
  let current: { uid: string; sinceMs: number; wasRefused: boolean } | undefined;
  let doubts = 0;

  const attempt = async (waitedMs: number): Promise<string | NotYet> => {
    if (waitedMs > WAITS.recheckMs) await recheck?.();
    current ??= { uid: await newDraft(), sinceMs: waitedMs, wasRefused: false };
    const { uid, sinceMs, wasRefused } = current;
    const reply = await api.postRun(uid);
    if (isSuccess(reply)) return uid;

    const inDoubt = (isUncertain(reply) || reply.status === 408) && !TEXTS.invalidJson.test(reply.text);
    const mayPass = inDoubt || isLocked(reply) || reply.status === 424;
    const refusal = api.refusal(`${name} on instance "${instance.name}" (operation ${uid})`, reply);
    if (!mayPass && !wasRefused) throw refusal;

    const phase = await phaseAfter(api, instance, uid, inDoubt).catch((error: unknown) => {
      // A run that was plainly refused has started nothing.
      return inDoubt ? lostSightOf(name)(error) : Promise.reject(error as Error);
    });
    if (phase !== "draft" && phase !== "not submitted") return uid;
    if (inDoubt && ++doubts >= MAX_ATTEMPTS) throw refusal;

    // Whether a refused draft can be run again is not known, so any sign that it cannot gets a new one.
    const spoiled = !mayPass || phase === "not submitted" || (!inDoubt && waitedMs - sinceMs > WAITS.draftLifeMs);
    current = spoiled ? undefined : { uid, sinceMs, wasRefused: true };
    if (!mayPass) return attempt(waitedMs);
    return new NotYet(isLocked(reply) ? "it is still busy" : `Nubes answers ${reply.status || "nothing"}`, {
      said: `${quote(reply)}, operation ${uid}`,
      next: "That operation was not run. Check the instance's operations in the Nubes console.",
      pauseMs: isLocked(reply) ? quickSchedule(waitedMs) * (0.75 + Math.random() / 2) : undefined,
    });
  };
  return api.deadline.until(`instance "${instance.name}" to accept ${name}`, attempt, backoff);
}

/** After a 500 or a lost reply the job may be running all the same, and take a moment to show. */
async function phaseAfter(
  api: NubesApi,
  instance: Instance,
  uid: string,
  inDoubt: boolean,
): Promise<Operation["phase"]> {
  const phase = await api.deadline.within(inDoubt ? WAITS.submitMs : 0, `operation ${uid} to show`, async () => {
    const seen = (await api.getOperation(uid, instance.uid))?.phase ?? "not submitted";
    return seen === "draft" ? undefined : seen;
  });
  return phase ?? "draft";
}
