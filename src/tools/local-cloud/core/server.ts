import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { CloudContext } from "./context";
import type { Api, Facts, Look, Reply, SeenRequest } from "../faults/types";
import { listenOnLoopback } from "../base/listen";
import { type Gateway, readCall, responseOn, sendRelayed, serveWithoutUpgrade, toRelayed } from "./gateway";

/** Above any limit of the APIs themselves, which give their own refusals. */
const MAX_REQUEST_BYTES = 64 * 2 ** 20;

/** One of the two APIs, apart from its port. */
export interface ApiServer {
  app: { fetch(request: Request): Response | Promise<Response> };
  /** Takes some requests in place of `app`. */
  gateway?: Gateway;
  /** The path that intercepts match, where it is not the URL's own. */
  route?(url: URL): string;
  /** What an intercept's `when` may want to know and cannot read from the request. */
  facts?(request: Omit<SeenRequest, "facts">): Facts;
  /** Which work the reply to a request depends on, so that a lag can tell that a client has met it. */
  look?(request: SeenRequest): Look | undefined;
  stop(): Promise<void>;
}

/** One request that the local cloud has answered. */
export interface RequestRecord {
  /** When it arrived, in milliseconds since the epoch. */
  time: number;
  /** Which of the two APIs it went to. */
  api: Api;
  /** In upper case. */
  method: string;
  /** As sent, without the query. */
  path: string;
  /** 0 if the connection was dropped. */
  status: number;
}

export interface Listening {
  origin: string;
  close(): void;
}

/** Serves one API on loopback, behind the intercepts. */
export async function listen(
  ctx: CloudContext,
  api: Api,
  apiServer: ApiServer,
  requests: RequestRecord[],
  port?: number,
): Promise<Listening> {
  /** Call it when a request arrives, and what it returns when the status is known. */
  const recorder = (method: string, path: string) => {
    const arrival = { time: Date.now(), api, method, path };
    return (status = 0): void => void requests.push({ ...arrival, status });
  };
  const listener = getRequestListener(
    async (request, { incoming }) => {
      const record = recorder(request.method, new URL(request.url).pathname);
      const response = await answer(ctx, api, apiServer, request);
      record(response?.status);
      if (!response) incoming.socket.destroy();
      return response ?? RESPONSE_ALREADY_SENT;
    },
    // The cloud lives inside users' test processes, whose Request and Response are not ours to replace.
    { overrideGlobalObjects: false },
  );

  async function relay(gateway: Gateway, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const call = await readCall(incoming, outgoing);
    const record = recorder(call.seen.method, call.seen.path);
    const relayed = await intercepted(ctx, api, apiServer, call.seen, {
      handle: () => gateway.forward(call),
      fromReply: toRelayed,
      discard: ({ body }) => body.on("error", () => {}).resume(),
    });
    record(relayed?.status);
    if (relayed) sendRelayed(relayed, incoming, outgoing);
    else incoming.socket.destroy();
  }

  const { gateway } = apiServer;
  // Only clients close idle connections: a reset that no fault asked for would make tests flaky.
  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (incoming, outgoing) => {
    outgoing.setHeader("x-sless-local", ctx.id);
    if (gateway?.serves(incoming.url!)) relay(gateway, incoming, outgoing).catch(() => outgoing.destroy());
    else void listener(incoming, outgoing);
  });
  if (gateway) {
    server.on("upgrade", (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
      if (!gateway.carriesUpgrade(incoming)) return serveWithoutUpgrade(server, incoming, socket, head);
      socket.on("error", () => {}).unshift(head);
      ctx.signal.addEventListener("abort", () => socket.destroy());
      relay(gateway, incoming, responseOn(socket, incoming)).catch(() => socket.destroy());
    });
  }
  return {
    origin: await listenOnLoopback(server, port),
    close: () => server.close().closeAllConnections(),
  };
}

/** The reply to send, or undefined to drop the connection. */
async function answer(
  ctx: CloudContext,
  api: Api,
  apiServer: ApiServer,
  incoming: Request,
): Promise<Response | undefined> {
  const { method, headers } = incoming;
  const url = new URL(incoming.url);
  if (Number(headers.get("content-length")) > MAX_REQUEST_BYTES) return toResponse({ status: 413 });
  // Read in full before any fault, so that an early reply never resets a client that is still sending.
  const bytes = method === "GET" || method === "HEAD" ? undefined : Buffer.from(await incoming.arrayBuffer());

  const body = bytes && headers.get("content-type")?.includes("json") ? bytes.toString() : "";
  const seen = { method, path: apiServer.route?.(url) ?? url.pathname, query: url.searchParams, headers, body };
  return intercepted(ctx, api, apiServer, seen, {
    handle: async () => apiServer.app.fetch(new Request(url, { method, headers, body: bytes })),
    fromReply: toResponse,
  });
}

interface Handling<Answer> {
  handle(): Promise<Answer>;
  fromReply(reply: Reply): Answer;
  /** For an answer that will not be sent. */
  discard?(answer: Answer): void;
}

/** Handles a request as the faults in force have it. Undefined means to drop the connection. */
async function intercepted<Answer>(
  ctx: CloudContext,
  api: Api,
  apiServer: ApiServer,
  request: Omit<SeenRequest, "facts">,
  handling: Handling<Answer>,
): Promise<Answer | undefined> {
  const seen = { ...request, facts: apiServer.facts?.(request) ?? {} };
  const handle = (): Promise<Answer> => {
    const look = apiServer.look?.(seen);
    if (look) ctx.faults.observe(look);
    return handling.handle();
  };
  const rule = ctx.faults.intercept(api, seen);
  if (!rule) return handle();

  const handled = rule.afterEffect ? await handle() : undefined;
  if (handled && (rule.drop || rule.reply)) handling.discard?.(handled);
  if (rule.delayMs) await ctx.sleep(rule.delayMs);
  if (rule.drop) return undefined;
  if (rule.reply) return handling.fromReply(typeof rule.reply === "function" ? rule.reply(seen) : rule.reply);
  return handled ?? handle();
}

export function toResponse({ status, body, headers: fields = {} }: Reply): Response {
  const headers = Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  if (body === undefined || typeof body === "string" || body instanceof Uint8Array) {
    return new Response(body || null, { status, headers });
  }
  return Response.json(body, { status, headers });
}
