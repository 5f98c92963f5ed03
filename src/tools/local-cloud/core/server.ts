import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { CloudContext } from "./context";
import type { Api, Facts, Look, Reply, SeenRequest } from "../faults/types";
import { listenOnLoopback } from "../base/listen";

/** Above any limit of the APIs themselves, which give their own refusals. */
const MAX_REQUEST_BYTES = 64 * 2 ** 20;

/** One of the two APIs, apart from its port. */
export interface ApiServer {
  app: { fetch(request: Request): Response | Promise<Response> };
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
  const listener = getRequestListener(
    async (request, { incoming, outgoing }) => {
      const arrival = { time: Date.now(), api, method: request.method, path: new URL(request.url).pathname };
      outgoing.setHeader("x-sless-local", ctx.id);
      const response = await answer(ctx, api, apiServer, request);
      requests.push({ ...arrival, status: response?.status ?? 0 });
      if (!response) incoming.socket.destroy();
      return response ?? RESPONSE_ALREADY_SENT;
    },
    // The cloud lives inside users' test processes, whose Request and Response are not ours to replace.
    { overrideGlobalObjects: false },
  );
  // Only clients close idle connections: a reset that no fault asked for would make tests flaky.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => void listener(incoming, outgoing));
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
  const plain = { method, path: apiServer.route?.(url) ?? url.pathname, query: url.searchParams, headers, body };
  const seen = { ...plain, facts: apiServer.facts?.(plain) ?? {} };
  const handle = async (): Promise<Response> => {
    const look = apiServer.look?.(seen);
    if (look) ctx.faults.observe(look);
    return apiServer.app.fetch(new Request(url, { method, headers, body: bytes }));
  };
  const rule = ctx.faults.intercept(api, seen);
  if (!rule) return handle();

  const handled = rule.afterEffect ? await handle() : undefined;
  if (rule.delayMs) await ctx.sleep(rule.delayMs);
  if (rule.drop) return undefined;
  if (rule.reply) return toResponse(typeof rule.reply === "function" ? rule.reply(seen) : rule.reply);
  return handled ?? handle();
}

export function toResponse({ status, body, headers: fields = {} }: Reply): Response {
  const headers = Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  if (body === undefined || typeof body === "string" || body instanceof Uint8Array) {
    return new Response(body || null, { status, headers });
  }
  return Response.json(body, { status, headers });
}
