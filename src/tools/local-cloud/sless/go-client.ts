// Go's http.Client with nothing set but a timeout, which is what sless calls its pods with (A38).
import { type Agent, request as httpRequest } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { headerList, type HeaderList, type Relayed, valueOf, without } from "../core/gateway";

export interface Outbound {
  method: string;
  /** The name and port that it goes to. */
  host: string;
  /** The path and the query, which are sent byte for byte. */
  target: string;
  /** A Host among them is sent in place of `host`. */
  headers: HeaderList;
  body?: Readable;
  signal: AbortSignal;
}

/** A port on loopback, which is all that the client ever connects to. */
export interface Connection {
  port: number;
  agent: Agent | false;
  /** Called once the exchange has ended, however it did. */
  release(): void;
}

/** Throws if the host cannot be reached. */
export type Dial = (host: string) => Promise<Connection>;

const MAX_REQUESTS = 10;
const SKIMMED_BYTES = 2048;
const IDEMPOTENT = ["GET", "HEAD", "OPTIONS", "TRACE"];
const SENSITIVE = ["authorization", "www-authenticate", "cookie", "cookie2"];

/** One request, with no redirect followed and no header added. */
export async function roundTrip(outbound: Outbound, dial: Dial): Promise<Relayed> {
  const { method, host, target, body, signal } = outbound;
  const headers: HeaderList = [...outbound.headers];
  if (!valueOf(headers, "host")) headers.unshift(["Host", host]);
  if (!valueOf(headers, "content-length")) {
    if (body) headers.push(["Transfer-Encoding", "chunked"]);
    else if (!IDEMPOTENT.includes(method)) headers.push(["Content-Length", "0"]);
  }
  const { port, agent, release } = await dial(host);
  return new Promise((resolve, reject) => {
    // Node takes a flat list too, and sends it as it is.
    const options = { host: "127.0.0.1", port, agent, method, path: target, headers: headers.flat() as never, signal };
    const request = httpRequest(options).once("close", release);
    let isAnswered = false;
    request.on("response", (reply) => {
      isAnswered = true;
      // A pod that has answered in full before it read the whole request needs no more of it.
      reply.once("end", () => request.writableEnded || request.destroy());
      // Whoever reads it sees the error.
      reply.on("error", () => {});
      resolve({ status: reply.statusCode!, headers: headerList(reply.rawHeaders), body: reply });
    });
    request.on("upgrade", (reply, socket, head) => {
      socket.on("error", () => {}).unshift(head);
      resolve({ status: 101, headers: headerList(reply.rawHeaders), body: socket });
    });
    request.on("error", (error) => {
      if (isAnswered) return;
      const mayRetry = request.reusedSocket && !body && IDEMPOTENT.includes(method) && !signal.aborted;
      if (mayRetry) resolve(roundTrip(outbound, dial));
      else reject(error);
    });
    if (!body) return void request.end();
    request.flushHeaders();
    body.pipe(request);
  });
}

/** Follows redirects, and so drops all that their replies held, cookies included. */
export async function goRequest(first: Outbound, dial: Dial): Promise<Relayed> {
  let outbound = first;
  for (let requests = 1; ; requests++) {
    const reply = await withDefaults(outbound, dial);
    const location = valueOf(reply.headers, "location");
    const keepsMethod = reply.status === 307 || reply.status === 308;
    // A body that has been streamed cannot be sent again.
    const follows = keepsMethod ? !first.body : [301, 302, 303].includes(reply.status);
    if (!location || !follows) return reply;

    await skim(reply.body);
    const from = `http://${outbound.host}${outbound.target}`;
    const written = Buffer.from(location, "latin1").toString();
    if (!URL.canParse(written, from)) throw new Error(`failed to parse Location header "${written}"`);
    if (requests === MAX_REQUESTS) throw new Error(`stopped after ${MAX_REQUESTS} redirects`);
    const to = new URL(written, from);
    if (to.protocol !== "http:") throw new Error(`the local cloud follows no redirect to ${to.protocol}//${to.host}`);

    const leavesHost = to.hostname !== new URL(`http://${first.host}`).hostname;
    const headers = without(leavesHost ? without(outbound.headers, SENSITIVE) : outbound.headers, ["content-length"]);
    outbound = {
      method: keepsMethod || outbound.method === "HEAD" ? outbound.method : "GET",
      host: to.host,
      target: to.pathname + to.search,
      headers: [...without(headers, ["referer"]), ["Referer", valueOf(first.headers, "referer") ?? from]],
      signal: first.signal,
    };
  }
}

/** Go reads a little of a reply that it follows, and hangs up only on a longer one. */
async function skim(body: Readable): Promise<void> {
  let bytes = 0;
  try {
    for await (const chunk of body) if ((bytes += (chunk as Buffer).length) > SKIMMED_BYTES) return;
  } catch {
    // The redirect stands, whatever became of its body.
  }
}

/** Go names itself if the caller did not, and asks for gzip, which it then unpacks. */
async function withDefaults(outbound: Outbound, dial: Dial): Promise<Relayed> {
  const headers: HeaderList = [...outbound.headers];
  if (valueOf(headers, "user-agent") === undefined) headers.push(["User-Agent", "Go-http-client/1.1"]);
  const asksForGzip = !valueOf(headers, "accept-encoding") && !valueOf(headers, "range") && outbound.method !== "HEAD";
  const sent: HeaderList = asksForGzip
    ? [...without(headers, ["accept-encoding"]), ["Accept-Encoding", "gzip"]]
    : headers;
  const reply = await roundTrip({ ...outbound, headers: sent }, dial);
  const hasBody = ![204, 304].includes(reply.status) && valueOf(reply.headers, "content-length") !== "0";
  if (!asksForGzip || !hasBody || valueOf(reply.headers, "content-encoding")?.toLowerCase() !== "gzip") return reply;
  return {
    status: reply.status,
    headers: without(reply.headers, ["content-encoding", "content-length"]),
    body: pipeline(reply.body, createGunzip(), () => {}),
  };
}
