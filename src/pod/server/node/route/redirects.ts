// A redirect must stay inside the function, and must survive a proxy that follows it by itself and drops its cookies (A38).
import type { IncomingMessage, OutgoingHttpHeaders, RequestOptions } from "node:http";
import { Readable } from "node:stream";
import { CookieJar, isWithin } from "./cookies";

/** Sends a request with no body to this pod, past the token's check. */
export type CallSelf = (options: RequestOptions) => Promise<IncomingMessage>;

/** A call that came through /fn. */
export interface Call {
  /** The function's. */
  url: URL;
  req: IncomingMessage;
  /** As the app was given them. A framework may change the request's own. */
  target: string;
  method: string;
  /** What the proxy sent. Absent if that was the public Host, which shows a proxy that passes redirects on too. */
  sent?: { host?: string; cookie?: string; hops: number };
  callSelf: CallSelf;
}

interface Substitute {
  status: number;
  headers: OutgoingHttpHeaders;
  body: Readable;
}

export type MakeSubstitute = (callerLeft: AbortSignal) => Promise<Substitute>;

export const HOPS_HEADER = "x-sless-hops";
export const MAX_HOPS = 10;

const OF_THE_BODY = /^(content-|transfer-encoding$|connection$|keep-alive$|expect$)/;

/** The method with which a client follows a reply. Nothing if that is no redirect. */
export function methodAfter(status: number, method: string): string | undefined {
  if (status === 307 || status === 308) return method;
  if (status >= 301 && status <= 303) return method === "HEAD" ? method : "GET";
  return undefined;
}

/** One of the app's own addresses becomes a path with the prefix. Any other becomes absolute. */
export function publicLocation(location: string, { url, target }: Call): string {
  // A header's bytes arrive as Latin-1, and must not be encoded as if they were those characters.
  const ascii = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const base = url.origin + target;
  if (!URL.canParse(ascii, base)) return location;
  const { host, protocol, pathname, href, origin } = new URL(ascii, base);
  // A server that does not heed X-Forwarded-Proto writes its own address with http.
  if (host !== url.host || !/^https?:$/.test(protocol)) return /^[a-z][\w+.-]*:/i.test(ascii) ? ascii : href;
  const path = href.slice(href.indexOf("/", origin.length));
  if (isWithin(url.pathname, pathname)) return path;
  const allFunctions = url.pathname.replace(/[^/]+\/[^/]+$/, "");
  return pathname.startsWith(allFunctions) ? url.origin + path : url.pathname + path;
}

/** What makes the reply to send in place of the app's redirect, if the proxy would spoil that. */
export function substituteFor(call: Call, status: number, headers: OutgoingHttpHeaders): MakeSubstitute | undefined {
  const { req, sent } = call;
  const { location } = headers;
  const method = methodAfter(status, call.method);
  if (!sent || !method || typeof location !== "string") return undefined;
  if (isNavigation(req) && method === "GET" && /^(\/|https?:)/i.test(location)) {
    // Sent to a fragment of the page that it has, as after a form's POST, a browser would only scroll.
    const isSamePage = location.startsWith(`${call.url.pathname}${call.target}#`);
    return () => Promise.resolve(refreshPage(isSamePage ? location.split("#")[0]! : location, headers));
  }
  // Go's client cannot send a body again, so it passes such a redirect on, with its cookies.
  const hasBody = Number(req.headers["content-length"]) > 0 || "transfer-encoding" in req.headers;
  const canFollow = location.startsWith("/") && (status < 307 || !hasBody) && sent.hops < MAX_HOPS;
  // After a first hop of ours, the cookies so far would be dropped with any later redirect.
  if (!canFollow || !(headers["set-cookie"] || sent.hops > 0)) return undefined;
  return (signal) => follow(call, method, location.split("#")[0]!, [headers["set-cookie"] ?? []].flat(), signal);
}

function isNavigation({ headers }: IncomingMessage): boolean {
  // Browsers send Sec-Fetch-Mode only to HTTPS and to localhost.
  const mode = headers["sec-fetch-mode"];
  return mode ? mode === "navigate" : (headers.accept?.startsWith("text/html") ?? false);
}

/** With no Location it passes any proxy, and browsers obey `Refresh`. */
function refreshPage(location: string, given: OutgoingHttpHeaders): Substitute {
  const link = location.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const page = Buffer.from(`<!doctype html><title>Redirecting</title><a href="${link}">Continue</a>\n`);
  const headers = {
    ...without(given, (name) => OF_THE_BODY.test(name) || ["location", "etag"].includes(name)),
    refresh: `0;url=${location}`,
    "cache-control": "no-store",
    "content-type": "text/html; charset=utf-8",
    "content-length": page.length,
  };
  return { status: 200, headers, body: Readable.from([page]) };
}

async function follow(
  { req, sent, callSelf }: Call,
  method: string,
  path: string,
  cookies: string[],
  signal: AbortSignal,
): Promise<Substitute> {
  const headers = {
    ...without(req.headers, (name) => OF_THE_BODY.test(name) || name === "cookie"),
    ...new CookieJar(sent!.cookie).store(cookies).headerFor(path),
    host: sent!.host,
    [HOPS_HEADER]: sent!.hops + 1,
  };
  const reply = await callSelf({ method, path, headers, signal });
  const replied = without(reply.headers, (name) => /^(connection|keep-alive|transfer-encoding)$/.test(name));
  const all = [...cookies, ...(reply.headers["set-cookie"] ?? [])];
  // A cache must not hand these cookies to others with the later page.
  const caching = cookies.length > 0 && { "cache-control": "no-store" };
  return { status: reply.statusCode!, headers: { ...replied, ...caching, "set-cookie": all }, body: reply };
}

function without(headers: OutgoingHttpHeaders, isLeftOut: (name: string) => boolean): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isLeftOut(name)));
}
