// The platform's calling convention for Node, all of it assumed (A15, A24, A35): events in, replies out.
import { isUtf8 } from "node:buffer";
import { REVISION_REQUEST } from "../protocol/questions";
import type { HttpEvent, HttpReply } from "../protocol/http";

type HeaderList = [name: string, value: string][];

export interface HttpRequest {
  method: string;
  /** The path and the query, as in a request line. */
  target: string;
  headers: Record<string, string>;
  body: Buffer;
}

export interface HttpResponse {
  status: number;
  headers: HeaderList;
  body: Buffer;
}

/** These describe one connection, and the platform makes its own. */
const FRAMING = ["connection", "keep-alive", "transfer-encoding", "content-length", "expect", "upgrade"];
const SEE_DOCTOR = "This platform does not carry that: see docs/assumptions.md, and run `pulumi-sless doctor --write`.";

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

export function isHttpEvent(event: unknown): event is HttpEvent {
  return (
    isRecord(event) && typeof event.method === "string" && typeof event.path === "string" && isRecord(event.headers)
  );
}

/** Looks in the event and in each of its parts, whatever they are called. */
export function asksForRevision(event: unknown): boolean {
  const asks = (fields: unknown): boolean =>
    isRecord(fields) && Object.entries(REVISION_REQUEST).every(([name, value]) => [fields[name]].flat()[0] === value);
  return isRecord(event) && [event, ...Object.values(event)].some(asks);
}

/**
 * A platform that follows AWS's convention says in every event whether the body is base64. One that does not would
 * hand our base64 to the caller as the body, or fold two cookies into one, with a 200.
 */
const followsAws = (event: HttpEvent): boolean => "isBase64Encoded" in event;

function headersOf(given: object): Record<string, string> {
  return Object.fromEntries(
    Object.entries(given).map(([name, value]) => [name.toLowerCase(), [value].flat().join(", ")]),
  );
}

export function bearerOf(event: HttpEvent): string {
  return /^bearer +(\S+)\s*$/i.exec(headersOf(event.headers).authorization ?? "")?.[1] ?? "";
}

function pairsOf(fields: Record<string, string | string[]> | undefined): HeaderList {
  return Object.entries(fields ?? {}).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
}

export function toRequest(event: HttpEvent): HttpRequest {
  const headers = headersOf(event.headers);
  const body = Buffer.from(event.body ?? "", event.isBase64Encoded ? "base64" : "utf8");
  if (!followsAws(event)) {
    // Bytes that were read as text have turned into U+FFFD, which changes their length.
    if (body.includes("\uFFFD") && Number(headers["content-length"]) !== body.length) {
      throw new Error(`The request's body was not UTF-8 text. ${SEE_DOCTOR}`);
    }
    // Or the app would compress its text into bytes that cannot be sent.
    delete headers["accept-encoding"];
  }
  for (const name of FRAMING) delete headers[name];
  if (body.length > 0) headers["content-length"] = String(body.length);

  const query = new URLSearchParams(pairsOf(event.query)).toString();
  const path = event.path.replace(/^\/?/, "/").replace(/[^!-~]+|[?#]/g, encodeURIComponent);
  return { method: event.method, target: query ? `${path}?${query}` : path, headers, body };
}

export async function fromFetch(response: Response): Promise<HttpResponse> {
  return { status: response.status, headers: [...response.headers], body: Buffer.from(await response.arrayBuffer()) };
}

export function toReply(event: HttpEvent, { status, headers, body }: HttpResponse): HttpReply {
  const fields = new Map<string, string | string[]>();
  for (const [name, value] of headers) {
    const earlier = fields.get(name);
    // HTTP lets any header but this one be joined with commas.
    if (name === "set-cookie" && earlier) fields.set(name, [earlier, value].flat());
    else if (name === "location") fields.set(name, keepingPrefix(event, value));
    else if (!FRAMING.includes(name)) fields.set(name, earlier ? `${earlier as string}, ${value}` : value);
  }
  return encodeReply(event, { statusCode: status, headers: Object.fromEntries(fields), body });
}

/**
 * Frameworks redirect /items to /items/ by themselves, and know nothing of the prefix before the path, so the caller
 * would land outside the function. A relative address keeps the prefix, whatever it is.
 */
function keepingPrefix(event: HttpEvent, location: string): string {
  const [, host, path, query] = /^(?:https?:\/\/([^/]+))?([^?#]*)(.*)$/.exec(location)!;
  const last = event.path.split("/").findLast(Boolean);
  if (!last || (host && host !== headersOf(event.headers).host)) return location;
  if (path === `${event.path}/`) return `./${last}/${query}`;
  return `${path}/` === event.path ? `../${last}${query}` : location;
}

/** What a plain `handle` returned to an HTTP event, as the platform must get it. */
export async function toPlainReply(event: HttpEvent, result: unknown): Promise<unknown> {
  if (result instanceof Response) return toReply(event, await fromFetch(result));
  if (!isRecord(result) || typeof result.statusCode !== "number") return result;
  const reply = result as unknown as HttpReply;
  if (reply.body !== undefined) return encodeReply(event, reply);
  // The platform takes a value with no body for data, and would send { statusCode: 401 } as a 200.
  const isData = Object.keys(result).some((key) => !["statusCode", "headers", "body"].includes(key));
  return isData ? result : encodeReply(event, { ...reply, body: "" });
}

/** Encodes a body of bytes, and refuses a reply that would not reach the caller as it is. */
function encodeReply(event: HttpEvent, given: HttpReply): HttpReply {
  const reply = { ...given };
  if (given.body instanceof Uint8Array) {
    const isText = isUtf8(given.body);
    reply.body = Buffer.from(given.body).toString(isText ? "utf8" : "base64");
    if (!isText) reply.isBase64Encoded = true;
  }
  if (followsAws(event)) return reply;
  if (reply.isBase64Encoded) throw new Error(`The reply's body is not UTF-8 text. ${SEE_DOCTOR}`);
  const [repeated] = Object.entries(reply.headers ?? {}).find(([, value]) => Array.isArray(value)) ?? [];
  if (repeated) throw new Error(`The reply repeats the header ${repeated}. ${SEE_DOCTOR}`);
  return reply;
}
