import { Problem } from "../problem";
import { type Deadline, NotYet } from "./deadline";
import { backoff } from "./schedule";
import { isHtml, PROXY_REFUSED, type Reply, type Request, send } from "./send";

/** How long to keep repeating a request that got this reply: 0 for not at all, Infinity for until the deadline. */
export type Patience = (reply: Reply) => number;

/** A host that has never answered is more likely mistyped than restarting. */
const FIRST_CONTACT_MS = 10_000;
/** A request that starts near the deadline still gets this long. */
const MIN_REQUEST_MS = 3000;

/** So that slow replies do not use up a short allowance in one or two tries. */
const MIN_TRIES = 4;

const answeringHosts = new Set<string>();

/** Sends a request, and again with backoff while `patience` lasts. Returns the last reply. */
export async function sendPatiently(request: Request, patience: Patience, deadline: Deadline): Promise<Reply> {
  const { host } = new URL(request.url);
  // Each kind of reply has its own allowance: a 401 after minutes of 408s is still a first 401.
  let streak = { status: -1, sinceMs: 0, tries: 0 };
  const attempt = async (waitedMs: number): Promise<Reply | NotYet> => {
    const timeoutMs = Math.min(request.timeoutMs, Math.max(deadline.remainingMs, MIN_REQUEST_MS));
    const reply = await send({ ...request, timeoutMs });
    if (reply.status !== 0) answeringHosts.add(host);
    if (reply.status !== streak.status) streak = { status: reply.status, sinceMs: waitedMs, tries: 0 };
    streak.tries++;
    const isFinal = reply.code === PROXY_REFUSED || /CERT|SSL|TLS|EPROTO|UNABLE_TO_VERIFY/.test(reply.code ?? "");
    if (isFinal) throw unreachable(request.url, reply);

    const limitMs = patience(reply);
    const neverAnswered = !answeringHosts.has(host) && /ENOTFOUND|ECONNREFUSED|EAI_AGAIN/.test(reply.code ?? "");
    if (neverAnswered && waitedMs >= FIRST_CONTACT_MS) throw unreachable(request.url, reply);
    const spent = limitMs === 0 || (waitedMs - streak.sinceMs >= limitMs && streak.tries >= MIN_TRIES);
    if (spent && !neverAnswered) return reply;
    return new NotYet(reply.status ? `it answers ${reply.status}` : reply.text, {
      said: reply.status ? `It said: ${bodyOf(reply)}` : undefined,
      next: "Try again when the service is back.",
      pauseMs: Number(reply.headers["retry-after"]) * 1000 || undefined,
    });
  };
  return deadline.until(host, attempt, backoff);
}

export function unreachable(url: string, reply: Reply): Problem {
  const { origin, hostname } = new URL(url);
  const check = reply.proxy
    ? `Check the proxy's address and credentials, and that it admits ${hostname}; or add that host to NO_PROXY.`
    : "Check the endpoint, and your network or VPN.";
  const authority =
    reply.code === PROXY_REFUSED ? "" : " For a private certificate authority, set NODE_EXTRA_CA_CERTS.";
  return new Problem(`cannot reach ${origin}: ${reply.text}.`, { next: check + authority });
}

/** A reply's body in one line; of a web page, only the title. */
export function bodyOf(reply: Reply): string {
  const body = isHtml(reply)
    ? `an HTML page titled "${/<title>([^<]*)/i.exec(reply.text)?.[1]?.trim() ?? ""}"`
    : reply.text.trim() || "nothing";
  // Over plain HTTP, nothing tells a proxy's own page from the service's.
  return reply.proxy && reply.status !== 0 ? `${body} (by way of ${reply.proxy})` : body;
}
