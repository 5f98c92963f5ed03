// Rewrites the cookies and the Location of a reply as its head is written, whichever way the app writes it.
import { type OutgoingHttpHeader, type OutgoingHttpHeaders, ServerResponse, STATUS_CODES } from "node:http";
import { confineCookie } from "./cookies";
import { type Call, type MakeSubstitute, publicLocation, substituteFor } from "./redirects";

type Given = OutgoingHttpHeaders | OutgoingHttpHeader[] | undefined;
type Method = (this: ServerResponse, ...args: unknown[]) => unknown;

const OWN = ServerResponse.prototype as unknown as Record<"writeHead" | "write" | "end", Method>;
const REWRITTEN = /^(location|set-cookie)$/i;

export function confineReply(res: ServerResponse, call: Call): void {
  let substitute: MakeSubstitute | undefined;
  let hasEnded = false;

  const writeHead = (status: number, ...rest: unknown[]): unknown => {
    if (substitute) return res;
    const given = rest.find((argument) => typeof argument === "object") as Given;
    if (!res.hasHeader("set-cookie") && !res.hasHeader("location") && !mayNeedRewriting(given)) {
      return OWN.writeHead.call(res, status, ...rest);
    }
    rewrite(res, given, call);
    substitute = substituteFor(call, status, res.getHeaders());
    if (!substitute) return OWN.writeHead.call(res, status, ...rest.filter((argument) => argument !== given));
    Object.defineProperties(res, { headersSent: { value: true }, writableEnded: { get: () => hasEnded } });
    return res;
  };
  /** Node would write the head only once it is too late to hold the body back. */
  const isSubstituted = (): boolean => {
    if (res.statusCode >= 301 && res.statusCode <= 308 && !res.headersSent) res.writeHead(res.statusCode);
    return substitute !== undefined;
  };
  const write = (...args: unknown[]): unknown => (isSubstituted() ? discard(args) : OWN.write.apply(res, args));
  const end = (...args: unknown[]): unknown => {
    if (!isSubstituted()) return OWN.end.apply(res, args);
    // Not sooner: an app may save its session between the head and the end.
    if (!hasEnded)
      send(res, substitute!).catch((error: unknown) => res.destroyed || (console.error(error), res.destroy()));
    hasEnded = discard(args);
    return res;
  };
  const hooked = res as unknown as Record<keyof typeof OWN, unknown>;
  hooked.writeHead = writeHead;
  hooked.write = write;
  hooked.end = end;
}

function mayNeedRewriting(given: Given): boolean {
  if (Array.isArray(given)) return true;
  for (const name in given) if (REWRITTEN.test(name)) return true;
  return false;
}

function rewrite(res: ServerResponse, given: Given, call: Call): void {
  const fields = fieldsOf(given);
  for (const [name] of fields) res.removeHeader(name);
  for (const [name, value] of fields) res.appendHeader(name, Array.isArray(value) ? [...value] : String(value));

  const { "set-cookie": cookies, location } = res.getHeaders();
  const confine = (cookie: string): string => confineCookie(cookie, call.url.pathname, call.target);
  if (cookies) res.setHeader("Set-Cookie", [cookies].flat().map(String).map(confine));
  if (location) res.setHeader("Location", publicLocation(String([location].flat()[0]), call));
}

/** `writeHead` takes an object, a list of pairs, or names and values in turn. */
function fieldsOf(given: Given): [string, OutgoingHttpHeader | undefined][] {
  if (!Array.isArray(given)) return Object.entries(given ?? {});
  if (Array.isArray(given[0])) return given as [string, string][];
  return given.flatMap((name, at) => (at % 2 === 0 ? [[String(name), given[at + 1]] as [string, string]] : []));
}

function discard(args: unknown[]): true {
  const callback = args.at(-1);
  if (typeof callback === "function") process.nextTick(callback);
  return true;
}

async function send(res: ServerResponse, substitute: MakeSubstitute): Promise<void> {
  if (res.destroyed) return;
  const callerLeft = new AbortController();
  res.on("close", () => res.writableFinished || callerLeft.abort());
  const { status, headers, body } = await substitute(callerLeft.signal);
  for (const name of res.getHeaderNames()) res.removeHeader(name);
  // Node may still hold the length of the app's own body.
  const isChunked = !("content-length" in headers) && ![204, 304].includes(status);
  OWN.writeHead.call(res, status, STATUS_CODES[status], {
    ...headers,
    ...(isChunked && { "transfer-encoding": "chunked" }),
  });
  res.on("drain", () => body.resume());
  body.on("data", (chunk) => OWN.write.call(res, chunk) || body.pause());
  body.on("end", () => OWN.end.call(res)).on("error", () => res.destroy());
}
