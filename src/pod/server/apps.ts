// Finds a web app among a module's exports, and calls it as the standard that it follows says.
import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, request, type RequestListener, Server } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { fromFetch, type HttpRequest, type HttpResponse } from "./convention";

export type App = (request: HttpRequest) => Promise<HttpResponse>;

type Fetch = (request: Request, env: object, context: object) => Response | Promise<Response>;

/** The members by which the frameworks are known. */
interface Framework {
  fetch?: Fetch;
  use?: unknown;
  /** Koa */
  callback?(): RequestListener;
  /** Fastify */
  ready?(): Promise<unknown>;
  server?: unknown;
}

/** Express, Connect and Elysia apps have a `handle` of their own, which is not a plain handler. */
export function isFramework(value: unknown): boolean {
  const { use, fetch } = Object(value) as Framework;
  return typeof use === "function" && (typeof value === "function" || typeof fetch === "function");
}

/** Returns what starts the app, or nothing if `value` is no app. */
export function recognise(value: unknown): (() => Promise<App>) | undefined {
  const app = Object(value) as Framework;
  if (value instanceof Server) return () => serve((req, res) => value.emit("request", req, res));
  if (typeof value === "function" && value.length >= 2) return () => serve(value as RequestListener);
  if (typeof app.fetch === "function") return async () => fetching(app.fetch!.bind(app));
  if (typeof app.callback === "function" && app.use) return () => serve(app.callback!());
  if (typeof app.ready === "function" && app.server instanceof Server) {
    return async () => {
      await app.ready!();
      return recognise(app.server)!();
    };
  }
  return undefined;
}

/** The third argument of a Cloudflare Worker's `fetch`. A pod lives on after its reply, so work just goes on. */
const CONTEXT = { waitUntil: (work: unknown) => void Promise.resolve(work).catch(console.error) };

function fetching(fetch: Fetch): App {
  return async ({ method, target, headers, body }) => {
    const scheme = headers["x-forwarded-proto"] === "https" ? "https" : "http";
    const init = { method, headers, body: body.length > 0 && !["GET", "HEAD"].includes(method) ? body : undefined };
    const url = `${scheme}://${headers.host ?? "localhost"}${target}`;
    const response = await fetch(new Request(url, init), process.env, CONTEXT);
    if (typeof response?.arrayBuffer !== "function") throw new Error("The fetch handler returned no Response.");
    return fromFetch(response);
  };
}

/** Listeners reach deep into Node's request and response, so they get real ones, from a server on loopback. */
async function serve(listener: RequestListener): Promise<App> {
  const limits = { maxHeaderSize: 2 ** 20 };
  const server = createServer({ ...limits, keepAliveTimeout: 0 }, (req, res) => {
    // Left unhandled, one request's rejection would end the process, and all other requests with it.
    (async () => listener(req, res))().catch((error: unknown) => {
      console.error(error);
      if (res.headersSent) res.destroy();
      else res.writeHead(500).end();
    });
  });
  // A job's process must be able to end.
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  const agent = new Agent({ keepAlive: true });

  return async ({ method, target, headers, body }) => {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { ...limits, agent, host: "127.0.0.1", port, method, path: target, headers };
      request(options, resolve).on("error", reject).end(body);
    });
    return {
      status: response.statusCode!,
      headers: Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
        values.map((value): [string, string] => [name, value]),
      ),
      body: await buffer(response),
    };
  };
}
