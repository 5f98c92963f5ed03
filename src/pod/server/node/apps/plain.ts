// A plain handler: it gets an HttpEvent, and returns JSON, an HttpReply or a Response.
import { isUtf8 } from "node:buffer";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpEvent, HttpReply } from "../../../protocol/http";
import type { App } from "./app";
import { sendResponse } from "./fetch";
import { recognise } from "./recognise";

export type Plain = (event: unknown, ...rest: unknown[]) => unknown;

const NO_BODY = Buffer.alloc(0);
const FRAMING = ["content-length", "transfer-encoding", "connection"];
const REPLY_FIELDS = ["statusCode", "headers", "body"];

export function servePlain(handle: Plain, name: string): App {
  const app: App = {
    async request(req, res) {
      const hasBody = req.headers["content-length"] ?? req.headers["transfer-encoding"];
      const result = await handle(eventOf(req, hasBody ? await bodyOf(req) : NO_BODY));
      if (isData(result)) return isReply(result) ? sendReply(res, result) : sendJson(res, result);
      if (result instanceof Response) return sendResponse(result, req, res);
      const made = await appIn(result);
      if (!made) return isReply(result) ? sendReply(res, result) : sendJson(res, result);

      // A factory under a name that did not give it away. Its app takes over, and the caller sends this request again.
      console.error(
        `pulumi-sless: \`${name}\` returned an app, which now serves. Name it createApp, and it starts with the pod.`,
      );
      Object.assign(app, made);
      res.writeHead(307, { location: `/.${req.url}` }).end();
    },
  };
  return app;
}

/** The app that a handler has returned, if it has. An ORM's record may have a `fetch` too, and Koa has a `toJSON`. */
export async function appIn(result: unknown): Promise<App | undefined> {
  const { toJSON, use } = Object(result) as Record<string, unknown>;
  return isData(result) || (toJSON && !use) ? undefined : recognise(result);
}

/** Asked first, since it is quick, and the mere mention of `Response` has Node load all of `fetch`. */
function isData(value: unknown): boolean {
  if (typeof value !== "object") return typeof value !== "function";
  if (!value || Array.isArray(value)) return true;
  return Object.getPrototypeOf(value) === Object.prototype && !("fetch" in value || "server" in value);
}

/** A value with no body and with fields of its own, such as `{ statusCode: 404, site: "a" }`, is data. */
function isReply(value: unknown): value is HttpReply {
  const { statusCode, body } = Object(value) as Partial<HttpReply>;
  if (typeof statusCode !== "number") return false;
  return body !== undefined || Object.keys(value as object).every((key) => REPLY_FIELDS.includes(key));
}

/** Not `stream/consumers`, which goes through a Blob and so holds the body three times. */
async function bodyOf(req: IncomingMessage): Promise<Buffer> {
  return Buffer.concat((await req.toArray()) as Buffer[]);
}

function eventOf({ method = "", url = "", headers }: IncomingMessage, bytes: Buffer): HttpEvent {
  const mark = url.indexOf("?");
  const isBase64Encoded = bytes.length > 0 && !isUtf8(bytes);
  return {
    method,
    path: mark < 0 ? url : url.slice(0, mark),
    query: mark < 0 ? {} : queryOf(url.slice(mark)),
    headers: headers as HttpEvent["headers"],
    body: bytes.toString(isBase64Encoded ? "base64" : "utf8"),
    isBase64Encoded,
  };
}

function queryOf(search: string): HttpEvent["query"] {
  const lists = new Map<string, string[]>();
  for (const [key, value] of new URLSearchParams(search)) if (!lists.get(key)?.push(value)) lists.set(key, [value]);
  return Object.fromEntries([...lists].map(([key, values]) => [key, values.length > 1 ? values : values[0]!]));
}

function sendJson(res: ServerResponse, value: unknown): void {
  const text = JSON.stringify(value) ?? "null";
  res.writeHead(200, { "content-type": "application/json", "content-length": Buffer.byteLength(text) }).end(text);
}

function sendReply(res: ServerResponse, { statusCode, headers, body = "", isBase64Encoded }: HttpReply): void {
  if (!Number.isInteger(statusCode) || statusCode < 200 || statusCode > 599) {
    throw new Error(`The handler returned the statusCode ${statusCode}, which is not from 200 to 599.`);
  }
  const [type, sent] = encode(body, isBase64Encoded);
  for (const [name, values] of Object.entries(headers ?? {})) {
    if (FRAMING.includes(name.toLowerCase()) || values === undefined) continue;
    for (const value of [values].flat()) res.appendHeader(name, asBytes(String(value)));
  }
  if (![204, 304].includes(statusCode)) res.setHeader("content-length", Buffer.byteLength(sent));
  if (sent.length > 0 && !res.hasHeader("content-type")) res.setHeader("content-type", type);
  // Node writes the head in the encoding of the body's text.
  res.writeHead(statusCode).end(typeof sent === "string" ? Buffer.from(sent) : sent);
}

/** Node takes a header's characters for bytes, and refuses any beyond Latin-1. Such text goes as UTF-8. */
function asBytes(value: string): string {
  return /[\u0100-\uffff]/.test(value) ? Buffer.from(value).toString("latin1") : value;
}

function encode(body: unknown, isBase64 = false): [type: string, body: string | Uint8Array] {
  if (body instanceof Uint8Array) return ["application/octet-stream", body];
  if (typeof body !== "string") return ["application/json", JSON.stringify(body)];
  return isBase64 ? ["application/octet-stream", Buffer.from(body, "base64")] : ["text/plain; charset=utf-8", body];
}
