// sless says Ready before the new pods are up, and the old ones answer until then. Here we wait for the new ones.
import { NotYet } from "../../base/http/deadline";
import { bodyOf } from "../../base/http/retry";
import { workloadSchedule } from "../../base/http/schedule";
import type { Reply } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { findRevision, type Probe, STAMP_VARIABLE, withStamp } from "../../pod/protocol/wrapper";
import type { SlessApi } from "./api";
import { WAITS, workloadNamespace } from "./assumptions";
import { askWrapper, awaitAnswer, failIfHandlerCannotLoad, isDefault, notAnswering } from "./route";
import type { WorkloadKind } from "./wire";

export interface Rollout {
  kind: WorkloadKind;
  name: string;
  /** The workload's, from the state. It alone says whether the build has the wrapper: a reply may be an old pod's. */
  revision?: string;
  probe: Probe;
  /** Of a private function. */
  token?: string;
}

export const UNVERIFIED =
  "this update is unverified: the URL answers, but that may still be the old pod. Only Node and Python " +
  "functions can tell which pod it is. Set probe.expectBody to text that only the new code sends.";

export const isVerifiable = (revision = ""): boolean => findRevision(revision) !== undefined;

/** Ends when the new pods answer, and then the user's probe passes. False if `absentForMs` passes with no route at all. */
export async function awaitRollout(api: SlessApi, rollout: Rollout, absentForMs = Infinity): Promise<boolean> {
  const { name, revision, probe, token } = rollout;
  if (!isVerifiable(revision)) return awaitAnswer(api, name, probe, absentForMs);
  if (!(await awaitRevision(api, rollout, absentForMs))) return false;
  if (token) await confirmPrivate(api, name, token);
  return isDefault(probe) || awaitAnswer(api, name, { ...probe, token });
}

/** Sees both halves work: a call without the token gets 401, and one with it gets through. */
async function confirmPrivate(api: SlessApi, name: string, token: string): Promise<void> {
  await api.deadline.until(`${api.urlOf(name)} to ask for its token`, async () => {
    const [without, withToken] = [(await askWrapper(api, name)).reply, (await askWrapper(api, name, token)).reply];
    if (!refuses(without)) return new NotYet(`a call without it gets ${without.status}, perhaps from an old pod`);
    if (without.status !== 401)
      throw cannotBePrivate(`its 401 reaches the caller as a ${without.status} (see docs/assumptions.md)`);
    if (refuses(withToken)) return new NotYet("a call with it is refused too", { next: NO_HEADER });
    return findRevision(withToken.text) ? true : new NotYet(`a call with it gets ${withToken.status}`);
  });
}

const refuses = (reply: Reply): boolean => findRevision(reply.text) !== undefined && /unauthorized/.test(reply.text);

/**
 * For a function that may have been public: ends when no call without the token has got through for `graceMs`. One
 * refusal proves little, since calls are spread over old and new pods, and the proxy may keep a connection to an old one.
 */
export async function awaitClosed(api: SlessApi, name: string, graceMs: number): Promise<void> {
  let lastOpenMs = 0;
  await api.deadline.until(`the public pods of "${name}" to stop`, async (waitedMs) => {
    // Two in a row, or a balancer that takes turns could always pick the new pod.
    const replies = [(await askWrapper(api, name)).reply, (await askWrapper(api, name)).reply];
    const open = replies.find((reply) => !refuses(reply));
    if (open) lastOpenMs = waitedMs;
    else if (waitedMs - lastOpenMs >= graceMs) return true;
    return new NotYet(open ? `a call without the token gets ${open.status}` : "one may serve for sless:podGraceSec");
  });
}

/** Whether a call without the token gets past the wrapper, or never meets it. */
export async function isOpen(api: SlessApi, name: string): Promise<boolean> {
  const answers = [await askWrapper(api, name), await askWrapper(api, name)];
  return answers.some(({ sender, reply }) => sender === "function" && reply.status < 500 && !refuses(reply));
}

const NO_HEADER =
  "Nobody gets through. The platform probably drops the Authorization header, or sends another event than the " +
  "assumed one (see docs/assumptions.md): run `pulumi-sless doctor --write`.";

function cannotBePrivate(why: string): Problem {
  return new Problem(`the function refuses callers without its token, but ${why}.`, {
    next: "They would take that for success. Run `pulumi-sless doctor --write`.",
  });
}

function awaitRevision(api: SlessApi, { kind, name, revision }: Rollout, absentForMs: number): Promise<boolean> {
  const look = async (waitedMs: number): Promise<boolean | NotYet> => {
    const { sender, reply } = await askWrapper(api, name);
    const running = findRevision(reply.text);
    if (running === revision) return true;
    if (sender === "absent" && waitedMs >= absentForMs) return false;
    failIfHandlerCannotLoad(name, reply, waitedMs);
    if (sender !== "function") return notAnswering(api, name, sender, reply);

    // An edit on the platform may have dropped our stamp, which no refresh reports. Pods that run our upload with the
    // settings that sless has now are as new as there will be. A read is trusted only once it cannot be lagging.
    if (running && waitedMs > WAITS.cacheLagMs && withStamp(running) === withStamp(revision!)) {
      const live = await api.get(kind, name);
      if (live && running === withStamp(running, live.env?.[STAMP_VARIABLE])) return true;
    }
    return stillOld(api, reply, running);
  };
  return api.deadline.until(`the new code to answer at ${api.urlOf(name)}`, look, workloadSchedule);
}

function stillOld(api: SlessApi, reply: Reply, running?: string): NotYet {
  const why = running ? "an old pod still answers" : `the reply (${reply.status}) is not from the new code`;
  return new NotYet(why, {
    said: running ? undefined : `It sent: ${bodyOf(reply)}`,
    fromUserCode: true,
    next:
      `The new pods may not load: see \`kubectl -n ${workloadNamespace(api.namespace)} get pods\`, and their logs. ` +
      "Operators before v0.1.11 start none after a build, and runtime images before v0.1.1 ignore the entrypoint. " +
      "If the code was changed outside Pulumi, run `pulumi refresh`.",
  });
}
