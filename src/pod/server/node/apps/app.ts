// What the front needs of the user's code, however that is written.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";

export const MAX_HEADER_BYTES = 128 * 1024;

export interface App {
  request(req: IncomingMessage, res: ServerResponse): unknown;
  /** Whether `upgrade` can be called. An app may add its WebSocket server at any time. */
  takesUpgrades?(): boolean;
  upgrade?(req: IncomingMessage, socket: Duplex, head: Buffer): void;
  stop?(): Promise<unknown>;
}

export interface Progress {
  /** Why the app is not ready yet. It follows "the app did not start: ". */
  why: string;
  fail(why: string): never;
}

/** The caller learns nothing of the error. A reply that has begun is broken off, so that it cannot pass for a whole one. */
export function sendFailure(res: ServerResponse, error: unknown, status = 500): void {
  console.error(error);
  if (res.writableEnded) return;
  if (res.headersSent) return void res.destroy();
  for (const name of res.getHeaderNames()) res.removeHeader(name);
  const text = status === 500 ? "Internal Server Error" : "Bad Gateway";
  res.writeHead(status, text, { "content-type": "text/plain", "content-length": text.length }).end(text);
}
