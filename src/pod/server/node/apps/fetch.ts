// Apps that take a `Request` and return a `Response`.
import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { App } from "./app";

export type Fetch = (request: Request, env: object, context: object) => Response | Promise<Response>;

/** The third argument of a Cloudflare Worker's `fetch`. A pod lives on after its reply, so work just goes on. */
const CONTEXT = { waitUntil: (work: unknown) => void Promise.resolve(work).catch(console.error) };

/** The bodies that `fetch` has decompressed, though their headers still say that they are compressed. */
let decoded: WeakSet<object> | undefined;

/** Call it before the user's code loads. It changes nothing of what `fetch` returns. */
export function noteDecodedBodies(): void {
  const { fetch } = globalThis;
  globalThis.fetch = async (...args) => {
    const response = await fetch(...args);
    const isDecoded = /^((x-)?gzip|deflate|br|[, ])+$/i.test(response.headers.get("content-encoding") ?? "");
    if (isDecoded && response.body) (decoded ??= new WeakSet()).add(response.body);
    return response;
  };
}

export function serveFetch(fetch: Fetch): App {
  const natives = { Request, Response };
  const respond = (request: Request): Response | Promise<Response> => {
    const result = fetch(request, process.env, CONTEXT);
    return result instanceof Promise ? result.then(sendable) : sendable(result);
  };
  const request = getRequestListener(respond, { errorHandler: failure });
  // The library has put quicker classes in their place. What `fetch` returns must still be an instance of them.
  for (const [name, native] of Object.entries(natives)) {
    const quicker = globalThis[name as keyof typeof natives];
    Object.defineProperty(quicker, Symbol.hasInstance, {
      value(this: object, value: unknown) {
        return Function.prototype[Symbol.hasInstance].call(this === quicker ? native : this, value);
      },
    });
  }
  return { request };
}

export function sendResponse(response: Response, req: IncomingMessage, res: ServerResponse): Promise<void> {
  return getRequestListener(() => sendable(response), { errorHandler: failure, overrideGlobalObjects: false })(
    req,
    res,
  );
}

function sendable(response: Response): Response {
  if (typeof response?.arrayBuffer !== "function") throw new Error("The fetch handler returned no Response.");
  if (!decoded || !response.headers.has("content-encoding") || !decoded.has(response.body!)) return response;
  const headers = [...response.headers].filter(([name]) => !/^content-(encoding|length)$/.test(name));
  return new Response(response.body, { status: response.status, headers });
}

function failure(error: unknown): Response {
  console.error(error);
  return new Response("Internal Server Error", { status: 500 });
}
