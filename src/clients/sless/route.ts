// The public URL of a function or service. A call here may run the user's code, and none carries the platform's token.
import { randomBytes } from "node:crypto";
import { NotYet } from "../../base/http/deadline";
import { bodyOf } from "../../base/http/retry";
import { isHtml, type Reply, send } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { REVISION_REQUEST } from "../../pod/protocol/questions";
import { findRevision, type Probe } from "../../pod/protocol/wrapper";
import { errorOf, quote, type SlessApi } from "./api";
import { TEXTS, WAITS, workloadNamespace } from "./assumptions";

/** Who answered: the function, the proxy (no route, or a route that leads nowhere), or something before it. */
type Sender = "function" | "absent" | "no pods" | "gateway" | "front end";

export interface Answer {
  sender: Sender;
  reply: Reply;
  /** The one that it was asked with. */
  method: string;
}

interface Question extends Probe {
  /** A build that has the wrapper answers with its revision, and the user's handler does not run. */
  forWrapper?: boolean;
  /** A private function's own. */
  token?: string;
  headers?: Record<string, string>;
}

/** The longest function may run for 900 s, and the proxy waits 5 s more. */
const CALL_TIMEOUT_MS = 910_000;
/** A cluster restarts a pod that crashes, so a handler gets a few tries at loading. */
const LOAD_GRACE_MS = 2000;
const REDIRECTS = [301, 302, 303, 307, 308];
/** What a sign-in page or a firewall answers with. */
const FRONT_END_STATUSES = [...REDIRECTS, 401, 403];
/** What an ingress that handles CORS, or allows few methods, answers to OPTIONS. */
const PREFLIGHT_STATUSES = [200, 204, 405];
const ABSENT_NAME = `absent-${randomBytes(8).toString("hex")}`;

/**
 * Ends when the function itself answers, as the probe expects. False if `absentForMs` passes with no route at all.
 * `isExcused` is asked before a reply counts as a failure.
 */
export function awaitAnswer(
  api: SlessApi,
  name: string,
  probe: Question,
  absentForMs = Infinity,
  isExcused?: () => Promise<boolean>,
): Promise<boolean> {
  return api.deadline.until(`${api.urlOf(name)} to answer`, async (waitedMs) => {
    const { sender, reply } = await callRoute(api, name, probe);
    if (sender === "absent" && waitedMs >= absentForMs) return false;
    failIfHandlerCannotLoad(name, reply, waitedMs);
    if ((sender === "function" && passes(probe, reply)) || (await isExcused?.())) return true;
    if (sender !== "function") return notAnswering(api, name, sender, reply);

    const { expectStatus = reply.status } = probe;
    const why =
      reply.status === expectStatus
        ? "its reply lacks probe.expectBody"
        : `it answers ${reply.status}, not ${expectStatus}`;
    return new NotYet(why, {
      said: `It sent: ${bodyOf(reply)}`,
      fromUserCode: true,
      next: "Old pods answer until the new ones are up. If these are the new ones, correct the code or the probe.",
    });
  });
}

export function passes({ expectStatus, expectBody = "" }: Probe, reply: Reply): boolean {
  return reply.status === (expectStatus ?? reply.status) && reply.text.includes(expectBody);
}

/**
 * Whether a wrapped app answers the probe with a redirect. The proxy may follow one or pass it on (A38), so only the
 * pod can judge such a probe. To a browser's navigation the wrapper shows the redirect, in a form that no proxy follows.
 */
export async function redirectsProbe(api: SlessApi, name: string, probe: Question): Promise<boolean> {
  const { sender, reply } = await callRoute(api, name, { ...probe, headers: { "Sec-Fetch-Mode": "navigate" } });
  // Not these, after a POST.
  if ([307, 308].includes(probe.expectStatus ?? 0) && !["GET", "HEAD"].includes(probe.method ?? "GET")) return true;
  const target =
    reply.status === 200 ? reply.headers.refresh : REDIRECTS.includes(reply.status) && reply.headers.location;
  return sender === "function" && Boolean(target);
}

/** Ends when the URL gives what the proxy gives for a name that nobody has. */
export async function awaitNoRoute(api: SlessApi, name: string, probe: Probe, revision = ""): Promise<void> {
  const namespace = workloadNamespace(api.namespace);
  const next =
    `The operator left the Service and the Ingress "${name}" in ${namespace}, as those before v0.1.17 do. ` +
    `Run \`kubectl -n ${namespace} delete service,ingress ${name}\`, and destroy again.`;
  await api.deadline.until(`${api.urlOf(name)} to answer 404`, async () => {
    const { sender, reply } = await knock(api, name, probe, revision);
    if (sender === "absent") return true;
    if (sender === "gateway" || sender === "front end") return notAnswering(api, name, sender, reply);
    return new NotYet(sender === "function" ? "the function still answers" : "a Service with no pods is still there", {
      next,
    });
  });
}

/**
 * Whether calls from outside reach a name's Service, though `isWanted` says that nobody asked for that. The caller may
 * delete the function, so a reply that is not the wrapper's counts only if it lasts, and is not what any name gets.
 */
export function hasUnwantedRoute(api: SlessApi, name: string, isWanted: () => Promise<boolean>): Promise<boolean> {
  let since: number | undefined;
  return api.deadline.until(`${api.urlOf(name)} to show that it is not public`, async (waitedMs) => {
    const { sender, reply } = await askWrapper(api, name);
    if (sender === "absent" || sender === "front end" || (await isWanted())) return false;
    if (findRevision(reply.text)) return true;
    const isRouted = sender !== "gateway" && (await askWrapper(api, ABSENT_NAME)).sender === "absent";
    since = isRouted ? (since ?? waitedMs) : undefined;
    if (since !== undefined && waitedMs - since >= WAITS.cacheLagMs) return true;
    return new NotYet(`it answers ${reply.status}, not the proxy's 404`, { said: quote(reply) });
  });
}

/** One call that shows who answers at the URL. It runs the user's code only for their own probe, or with no wrapper. */
export function knock(api: SlessApi, name: string, probe: Question, revision = ""): Promise<Answer> {
  return findRevision(revision) && isDefault(probe) ? askWrapper(api, name, probe.token) : callRoute(api, name, probe);
}

export const isDefault = ({ method, path, expectStatus, expectBody }: Probe): boolean =>
  [method, path, expectStatus, expectBody].every((field) => field === undefined);

/**
 * An old pod may have no wrapper, and so hand this request to the user's code: hence OPTIONS. Only where that method
 * never reaches a handler, because the runtime lacks it (501) or a front end answers it, do we ask with GET.
 */
export async function askWrapper(api: SlessApi, name: string, token?: string): Promise<Answer> {
  const answer = await callRoute(api, name, { method: "OPTIONS", forWrapper: true, token });
  const isStopped = answer.reply.status === 501 || answer.sender === "front end";
  return isStopped ? callRoute(api, name, { method: "GET", forWrapper: true, token }) : answer;
}

async function callRoute(api: SlessApi, name: string, question: Question): Promise<Answer> {
  // No method is harmless for certain. OPTIONS is the one that handlers least often act on, and its reply has a body.
  const { method = isDefault(question) ? "OPTIONS" : "GET", path = "", forWrapper } = question;
  const ask = (): Promise<Reply> => call(api, method, api.urlOf(name) + path, question);
  const reply = await ask();
  if (forWrapper && findRevision(reply.text)) return { sender: "function", reply, method };
  if (method === "HEAD" && reply.status >= 404)
    return { sender: (await callRoute(api, name, {})).sender, reply, method };
  if (reply.status === 404) return { sender: await senderOf404(api, name, reply, ask), reply, method };

  // A function may send these too, but only a front end sends them for a name that nobody has.
  if (FRONT_END_STATUSES.includes(reply.status) || (forWrapper && PREFLIGHT_STATUSES.includes(reply.status))) {
    const control = await call(api, method, api.urlOf(ABSENT_NAME) + path, { forWrapper });
    if (control.status === reply.status) return { sender: "front end", reply, method };
  }
  return { sender: senderOf(reply, question), reply, method };
}

function senderOf(reply: Reply, probe: Probe): Sender {
  if (reply.status === 502 && TEXTS.unreachable.test(errorOf(reply) ?? reply.text)) {
    return TEXTS.noSuchHost.test(reply.text) ? "absent" : "no pods";
  }
  const fromIngress = [502, 503, 504].includes(reply.status) && reply.json === undefined;
  return reply.status === 0 || (fromIngress && reply.status !== probe.expectStatus) ? "gateway" : "function";
}

/**
 * Three parties send a 404: the function itself (A24), the proxy for a name with no route, and a gateway that has lost
 * its way to the proxy. A gateway's taken for the first ends an `up` too soon, and taken for the second, a `destroy`.
 * So we call a name that nobody has, each time anew, see who answers that, and compare.
 */
async function senderOf404(api: SlessApi, name: string, reply: Reply, askAgain: () => Promise<Reply>): Promise<Sender> {
  const control = await call(api, "GET", api.urlOf(ABSENT_NAME));
  if (!(await isFromProxy(api, control))) return "gateway";
  if (stableText(control.text.replaceAll(ABSENT_NAME, name)) === stableText(reply.text)) return "absent";
  // The gateway may have come back between the two calls. A function's own 404 is still there afterwards.
  const again = await askAgain();
  return again.status === 404 && stableText(again.text.replaceAll(name, ABSENT_NAME)) !== stableText(control.text)
    ? "function"
    : "gateway";
}

async function isFromProxy(api: SlessApi, control: Reply): Promise<boolean> {
  if (control.status !== 404) return TEXTS.noSuchHost.test(control.text);
  if (errorOf(control) === "function not found") return true;
  const hasOtherShape = isHtml(control) || (control.json !== undefined && errorOf(control) === undefined);
  if (hasOtherShape || TEXTS.noRoute.test(control.text.replaceAll(ABSENT_NAME, ""))) return false;
  // Words that anyone might use. The proxy and the API are one process, so see that the API answers; this throws if not.
  await api.list("service");
  return true;
}

/** Without what differs from call to call, such as a time or a request id. */
function stableText(text: string): string {
  return text.replace(/[0-9a-f-]{8,}|\d+/gi, "").trim();
}

export function bearer(token?: string): Record<string, string> {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

export function call(api: SlessApi, method: string, url: string, question: Question = {}): Promise<Reply> {
  const { forWrapper, token } = question;
  const timeoutMs = Math.min(CALL_TIMEOUT_MS, Math.max(api.deadline.remainingMs, 3000));
  const headers = { "X-Sless-Probe": "1", "User-Agent": "pulumi-sless-probe", ...bearer(token), ...question.headers };
  if (!forWrapper) return send({ method, url, timeoutMs, headers });
  return send({
    method,
    url: `${url}?${new URLSearchParams(REVISION_REQUEST)}`,
    timeoutMs,
    headers: { ...headers, ...REVISION_REQUEST },
    body: method === "GET" ? undefined : REVISION_REQUEST,
  });
}

/** The local cloud says when waiting cannot help, so that a typo does not hold a test or `dev` until the deadline. */
export function loadErrorOf(reply: Reply, waitedMs: number): string | undefined {
  const output = reply.headers["x-sless-local-load-error"];
  return output === undefined || waitedMs < LOAD_GRACE_MS ? undefined : Buffer.from(output, "base64").toString();
}

function failIfHandlerCannotLoad(name: string, reply: Reply, waitedMs: number): void {
  const output = loadErrorOf(reply, waitedMs);
  if (output === undefined) return;
  throw new Problem(`"${name}" has no new pod that answers: its handler does not load.`, {
    said: `It printed: ${output.trim() || "nothing"}`,
    fromUserCode: true,
    next: "Correct the code, its dependencies or its entrypoint.",
  });
}

export function notAnswering(api: SlessApi, name: string, sender: Sender, reply: Reply): NotYet {
  const namespace = workloadNamespace(api.namespace);
  const said = quote(reply);
  if (sender === "absent")
    return new NotYet("the proxy has no route to it", { said, next: "The operator's log says why." });
  if (sender === "front end") {
    return new NotYet(`something before the proxy answers ${reply.status}, as it does for a name that nobody has`, {
      said: `It sent: ${reply.headers.location ? `a redirect to ${reply.headers.location.split("?")[0]}` : bodyOf(reply)}`,
      next: "Let this machine through to /fn, or set probe: false, and the URL goes unchecked.",
    });
  }
  if (sender === "gateway") {
    const next =
      reply.status === 504
        ? "The ingress cut the call: its read timeout is shorter than the function takes."
        : undefined;
    if (reply.status === 0) return new NotYet(reply.text);
    return new NotYet(`the ingress answers ${reply.status} in the proxy's place`, {
      said: `It sent: ${bodyOf(reply)}`,
      next,
    });
  }
  if (TEXTS.proxyTimeout.test(reply.text)) {
    return new NotYet("the function ran past the proxy's timeout", {
      said,
      next: "Raise timeoutSec, or probe a quicker path. A cut at 30 s is an operator before v0.1.40, or its limit for services.",
    });
  }
  return new NotYet(`the Service "${name}" in ${namespace} has no pod that answers, though the phase is Ready`, {
    said,
    next:
      `"Operation not permitted" means only that. See \`kubectl -n ${namespace} get pods\`: the usual causes are an image ` +
      "that cannot be pulled, a handler that does not load and too little memory.",
  });
}
