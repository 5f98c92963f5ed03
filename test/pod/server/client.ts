// Clients that change nothing of what they are told to send.
import { type IncomingMessage, request, type RequestOptions } from "node:http";
import { Readable } from "node:stream";
import { CookieJar } from "tough-cookie";

export type Init = RequestOptions & { body?: string | Buffer | Readable };

/** Ends with the reply's head. */
export function open(url: string, { body, ...options }: Init = {}): Promise<IncomingMessage> {
  const [, origin, path] = /^(http:\/\/[^/]+)(.*)$/.exec(url)!;
  return new Promise((resolve, reject) => {
    const sending = request(origin!, { path: path || "/", agent: false, ...options }, resolve).on("error", reject);
    if (body instanceof Readable) body.pipe(sending);
    else sending.end(body);
  });
}

export async function send(url: string, init?: Init) {
  const reply = await open(url, init);
  const bytes = Buffer.concat(await reply.toArray());
  const text = bytes.toString();
  const json = text && reply.headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined;
  return { status: reply.statusCode!, headers: reply.headers, bytes, text, json };
}

/** Keeps cookies and follows redirects, as `curl -L -b` does. With `navigates`, as a browser's window does. */
export class Visitor {
  readonly jar = new CookieJar();

  constructor(private readonly navigates = false) {}

  async visit(url: string, init: Init = {}) {
    const cookie = await this.jar.getCookieString(url);
    const headers = { ...(cookie && { cookie }), ...(this.navigates && { "sec-fetch-mode": "navigate" }) };
    const reply = await send(url, { ...init, headers });
    for (const set of reply.headers["set-cookie"] ?? []) await this.jar.setCookie(set, url);
    const refresh = this.navigates && /^0;url=(.*)/.exec(String(reply.headers.refresh))?.[1];
    const next = refresh || (reply.status >= 301 && reply.status <= 308 && reply.headers.location);
    if (!next) return { ...reply, url };
    return this.visit(new URL(next, url).href, [307, 308].includes(reply.status) ? init : {});
  }
}
