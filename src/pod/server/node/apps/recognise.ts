// Tells by which standard an exported value is a web app.
import { type RequestListener, Server } from "node:http";
import type { App } from "./app";
import { type Fetch, sendResponse, serveFetch } from "./fetch";

/** The members by which the frameworks are known. */
interface Framework {
  fetch?: Fetch;
  use?: unknown;
  /** Koa */
  callback?(): RequestListener;
  /** Fastify */
  ready?(): Promise<unknown>;
  server?: unknown;
  /** NestJS */
  init?(): Promise<unknown>;
  getHttpServer?(): unknown;
}

const SECOND_PARAMETER = /^[^(]*\([^,)]*,\s*([\w$]*)/;

/** Express, Connect and Elysia apps have a `handle` of their own, which is not a plain handler. */
export function isFramework(value: unknown): boolean {
  const { use, fetch } = Object(value) as Framework;
  return typeof use === "function" && (typeof value === "function" || typeof fetch === "function");
}

export const mentionsResponse = (code: unknown): boolean => /\bnew Response\b|\bResponse\.\w+\(/.test(String(code));

export async function recognise(value: unknown): Promise<App | undefined> {
  const app = Object(value) as Framework;
  if (value instanceof Server) return serveServer(value);
  if (typeof app.fetch === "function") return serveFetch(app.fetch.bind(app));
  if (typeof value === "function") {
    if (isFramework(value)) return { request: value as RequestListener };
    return isFetchHandler(value) ? serveFetch(value as Fetch) : serveListener(value as App["request"]);
  }
  if (typeof app.callback === "function" && app.use) return { request: app.callback() };
  if (typeof app.ready === "function" && app.server instanceof Server) {
    await app.ready();
    return serveServer(app.server);
  }
  if (typeof app.getHttpServer !== "function") return undefined;
  await app.init?.();
  return recognise(app.getHttpServer());
}

export function serveServer(server: Server): App {
  return {
    request(req, res) {
      const results = (server.listeners("request") as App["request"][]).map((listener) =>
        listener.call(server, req, res),
      );
      return results.find((result) => result instanceof Promise);
    },
    takesUpgrades: () => server.listenerCount("upgrade") > 0,
    upgrade: (...args) => server.emit("upgrade", ...args),
  };
}

/** `(request, context)` and `(req, res)` both take two arguments, so only their text tells them apart. */
function isFetchHandler(handler: { length: number }): boolean {
  const second = SECOND_PARAMETER.exec(String(handler))?.[1] ?? "";
  if (handler.length < 2) return true;
  return (
    !/^_*res(p|ponse)?\d*$/i.test(second) &&
    (/^_*(context|ctx|env|info)\d*$/i.test(second) || mentionsResponse(handler))
  );
}

/** One that was taken for a listener and returns a `Response` still has it sent, and does not leave the call hanging. */
function serveListener(listener: App["request"]): App {
  return {
    async request(req, res) {
      const result = await listener(req, res);
      if (result && result !== res && result instanceof Response) await sendResponse(result, req, res);
    },
  };
}
