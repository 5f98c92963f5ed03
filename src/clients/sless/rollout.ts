// sless says Ready before the new pods are up, and the old ones answer until then. Here we wait for the new ones.
import { NotYet } from "../../base/http/deadline";
import { bodyOf } from "../../base/http/retry";
import type { Reply } from "../../base/http/send";
import { manual, Problem } from "../../base/problem";
import { keepSecret } from "../../base/redact";
import { findRevision, type Probe } from "../../pod/protocol/wrapper";
import type { SlessApi } from "./api";
import { POD_GRACE_SEC } from "./assumptions";
import { awaitNewPods, type NewRelease } from "./new-pods";
import { askEcho, askTwice, podOf } from "./questions";
import { askWrapper, awaitAnswer, isDefault, redirectsProbe } from "./route";
import { hasProbe } from "./workload";

/** Its `revision` is the workload's, from the state. That alone says whether the build has the wrapper: a reply may be an old pod's. */
export interface Rollout extends NewRelease {
  probe: Probe;
  /** Of a private function. */
  token?: string;
}

export const UNVERIFIED =
  "this update is unverified: the URL answers, but that may still be the old pod. Only a Node or Python " +
  "function with the wrapper can tell which pod it is. Set probe.expectBody to text that only the new code sends.";

export const isVerifiable = (revision = ""): boolean => findRevision(revision) !== undefined;

/** Ends when the new pods are ready, and then the user's probe passes. False if `absentForMs` passes with no route at all. */
export async function awaitRollout(api: SlessApi, rollout: Rollout, absentForMs = Infinity): Promise<boolean> {
  const { kind, name, revision, probe, token, wrapperKey } = rollout;
  keepSecret(wrapperKey);
  if (!isVerifiable(revision)) return awaitAnswer(api, name, probe, absentForMs);
  const answer = await awaitNewPods(api, rollout, absentForMs);
  if (!answer) return false;
  if (token) await confirmPrivate(api, name, token);
  if (podOf(answer.reply)!.takesQuestions) await confirmProxy(api, name, answer.method);
  if (isDefault(probe)) return true;
  const isJudgedByPod = async (): Promise<boolean> =>
    hasProbe(await api.get(kind, name), probe) && redirectsProbe(api, name, { ...probe, token });
  return awaitAnswer(api, name, { ...probe, token }, Infinity, isJudgedByPod);
}

/** Without this, an app whose every path is "/" and whose every error is a 200 would pass for deployed. */
async function confirmProxy(api: SlessApi, name: string, method: string): Promise<void> {
  const next =
    "The new release is live, but no app works behind such a proxy. Show the platform's admin the output of " +
    "`pulumi-sless doctor --write`. If this function can do without, set probe: false, and its URL goes unchecked.";
  await api.deadline.until(`${api.urlOf(name)} to show what the proxy passes on`, async (waitedMs) => {
    const { reply, lost } = await askEcho(api, name, method);
    if (lost?.length === 0) return true;
    const drops = (parts: string[]): Problem =>
      new Problem(`the platform's proxy drops the ${new Intl.ListFormat("en").format(parts)} of a call to "${name}".`, {
        next,
      });
    if (lost) throw drops(lost);
    // Only a header asks for the echo. By now no old pod is left to get it.
    if (waitedMs > 2000 * POD_GRACE_SEC && podOf((await askWrapper(api, name)).reply)) throw drops(["headers"]);
    return new NotYet(
      `the reply (${reply.status}) is not the wrapper's: an old pod sent it, or the proxy drops headers`,
      {
        said: `It sent: ${bodyOf(reply)}`,
        fromUserCode: true,
      },
    );
  });
}

/** Sees both halves work: a call without the token gets 401, and one with it gets through. */
async function confirmPrivate(api: SlessApi, name: string, token: string): Promise<void> {
  await api.deadline.until(`${api.urlOf(name)} to ask for its token`, async () => {
    const [without, withToken] = [(await askWrapper(api, name)).reply, (await askWrapper(api, name, token)).reply];
    if (!refuses(without)) return new NotYet(`a call without it gets ${without.status}, perhaps from an old pod`);
    if (without.status !== 401)
      throw cannotBePrivate(`its 401 reaches the caller as a ${without.status} (see ${manual("assumptions")})`);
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
    const open = (await askTwice(api, name)).find(({ reply }) => !refuses(reply))?.reply;
    if (open) lastOpenMs = waitedMs;
    else if (waitedMs - lastOpenMs >= graceMs) return true;
    return new NotYet(open ? `a call without the token gets ${open.status}` : "one may serve for sless:podGraceSec");
  });
}

/** Whether a call without the token gets past the wrapper, or never meets it. `revision` is of a private build. */
export async function isOpen(api: SlessApi, name: string, revision?: string): Promise<boolean> {
  // Without the port, that build's wrapper cannot send a 401, but lets no call through.
  const isClosed = (reply: Reply): boolean =>
    refuses(reply) || (podOf(reply)?.lacksPort === true && findRevision(reply.text) === revision);
  const answers = await askTwice(api, name);
  return answers.some(({ sender, reply }) => sender === "function" && reply.status < 500 && !isClosed(reply));
}

const NO_HEADER =
  "Nobody gets through. The platform probably drops the Authorization header " +
  `(see ${manual("assumptions")}): run \`pulumi-sless doctor --write\`.`;

function cannotBePrivate(why: string): Problem {
  return new Problem(`the function refuses callers without its token, but ${why}.`, {
    next: "They would take that for success. Run `pulumi-sless doctor --write`.",
  });
}
