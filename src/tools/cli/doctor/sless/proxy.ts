// What the /fn proxy does to a call and its reply, as one of the apps of web-apps.ts sees it.
import type { Reply } from "../../../../base/http/send";
import { type EchoAnswer, QUESTION_HEADER } from "../../../../pod/protocol/questions";
import { confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { describe, type Probe } from "./probe";
import { COOKIES, HEADER, type Seen, SEEN_STATUS } from "./web-apps";

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
/** It comes back as it is only from a proxy that neither decodes nor sorts. */
const ODD_TARGET = "/sub/a%2Fb%20c?z=1&colour=teal&z=%FF&flag";
/** From the range that is reserved for examples, so it is never the true one. */
const CLAIMED_ADDRESS = "192.0.2.1";

const seenIn = (reply: Reply): Seen | undefined => (reply.json as { seen?: Seen } | null | undefined)?.seen;
const cookiesOf = (reply: Reply): string[] =>
  [reply.headers["set-cookie"] ?? []].flat().map((cookie) => cookie.split(";")[0]!);

/** `host` is the Host that the pod gets. It is absent if calls do not get through well enough for the other checks. */
export async function probePassage(probe: Probe, name: string): Promise<{ verdict: Verdict; host?: string }> {
  const echo = await probe.request(name, { method: "GET", path: ODD_TARGET, headers: { [QUESTION_HEADER]: "echo" } });
  const { target = "", host } = Object(echo.json) as Partial<EchoAnswer>;
  const reply = await probe.request(name, { method: "PUT", headers: { [HEADER]: "request" } });
  const seen = seenIn(reply);
  if (!seen) return { verdict: unfixable(`a PUT to an app gives ${describe(reply)}`) };
  if (host === undefined) return { verdict: unfixable("the proxy loses a request's headers, so web apps cannot work") };

  const hasPath = target.startsWith("/sub/");
  const headers = { "content-type": "application/octet-stream" };
  const bytes = { method: "POST", path: "/bytes", headers, body: EVERY_BYTE, encoding: "latin1" } as const;
  const lost = Object.entries({
    "the method": seen.method === "PUT",
    "the path": hasPath,
    "the query": target.includes("colour=teal"),
    "a request's headers": seen.header === "request",
    "the status": reply.status === SEEN_STATUS,
    "a reply's headers": reply.headers[HEADER] === "reply",
    "one of two cookies": COOKIES.every((cookie) => cookiesOf(reply).includes(cookie)),
    "a body's bytes": !hasPath || (await probe.request(name, bytes)).text === EVERY_BYTE.toString("latin1"),
  }).flatMap(([part, isPassed]) => (isPassed ? [] : part));
  if (lost.length > 0) return { verdict: unfixable(`the proxy loses ${lost.join(", ")}, so web apps cannot work`) };
  const verdict =
    target === ODD_TARGET
      ? confirmed("the method, path, query, headers, status and bytes pass")
      : tolerated(`${ODD_TARGET} arrives as ${target}`);
  return { verdict, host };
}

/** The wrapper learns from `host` alone whether a call came through /fn, and whether redirects need its help. */
export async function probeRedirects(probe: Probe, name: string, host: string): Promise<Verdict> {
  const isPublic = host === new URL(probe.api().urlOf(name)).host;
  if (!isPublic && !host.startsWith(`${name}.sless-fn-`)) {
    return unfixable(
      `a pod gets a Host that is neither its Service's nor the public one, so cookies and redirects leave the function`,
    );
  }
  const plain = await probe.request(name, { method: "GET", path: "/redirect" });
  const isFollowed = seenIn(plain) !== undefined;
  if (!isFollowed && plain.status !== 303) return unfixable(`a redirect within an app gives ${describe(plain)}`);

  const sent = `${isFollowed ? "follows redirects" : "passes redirects on"}, and sends ${isPublic ? "the public" : "its own"} Host`;
  const withCookie = await probe.request(name, { method: "GET", path: "/redirect?cookie" });
  if (!cookiesOf(withCookie).includes("moved=1")) {
    return unfixable(`the proxy ${sent}, so a cookie that is set with a redirect, as at a login, is lost`);
  }
  return isFollowed && !isPublic ? confirmed("cookies survive that") : tolerated(`the proxy ${sent}`);
}

/** The app ends its reply as soon as the first line is known to have arrived. */
export async function probeStreaming(probe: Probe, name: string): Promise<Verdict> {
  const { quietMs, requestMs } = probe.pace;
  const holdMs = 5 * quietMs;
  let releasing: Promise<unknown> | undefined;
  // Only an interruption makes it throw, and the stream's own call reports that.
  const onData = (): void =>
    void (releasing ??= probe.request(name, { method: "GET", path: "/release" }).catch(() => {}));
  const reply = await probe.request(name, {
    method: "GET",
    path: `/stream?${holdMs}`,
    timeoutMs: holdMs + requestMs,
    onData,
  });
  await releasing;
  if (reply.text.includes("released")) return confirmed();
  if (!reply.text.includes("held")) return notChecked(`a streamed reply gives ${describe(reply)}`);
  return tolerated("a short reply arrives only once it has ended, so server-sent events come late");
}

export async function probeAddress(probe: Probe, name: string): Promise<Verdict> {
  const plain = seenIn(await probe.request(name, { method: "GET" }));
  const claimed = seenIn(await probe.request(name, { method: "GET", headers: { "X-Forwarded-For": CLAIMED_ADDRESS } }));
  return plain && claimed ? judgeAddress(plain, claimed) : notChecked("the app stopped answering");
}

/** `claimed` is what the app saw of a call that named another address as its own. */
export function judgeAddress({ address, forwardedFor = "" }: Seen, claimed: Seen): Verdict {
  if (claimed.address === CLAIMED_ADDRESS) {
    return unfixable("a caller can choose the address that an app sees, so trust it for no limit or allow-list");
  }
  const hops = forwardedFor.split(",").filter((hop) => hop.trim() !== "");
  if (hops.length === 1) return confirmed(`an app sees this machine as ${address}`);
  return tolerated(`X-Forwarded-For has ${hops.length} entries, so an app may see a proxy's address, ${address}`);
}
