/** The request that a plain `handle` gets. The shape is assumed of the platform: `doctor --write` prints the real one. */
export interface HttpEvent {
  /** In upper case, such as "GET". */
  method: string;
  /** What follows the function's URL, starting with "/", and still percent-encoded. */
  path: string;
  /** A key that is repeated has a list. */
  query: Record<string, string | string[]>;
  /** By lower-case name. */
  headers: Record<string, string>;
  /** The request's text, or "" if it has none. */
  body: string;
  /** True if the request's body is not UTF-8 text, and `body` is its base64. */
  isBase64Encoded?: boolean;
}

/** A reply with its own status. Anything else that a handler returns is the JSON body of a 200. */
export interface HttpReply {
  /** From 200 to 599. */
  statusCode: number;
  /** A list repeats the header, as several cookies need. */
  headers?: Record<string, string | string[]>;
  /** A string or bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
  /** Set this if `body` is the base64 of the bytes to send. */
  isBase64Encoded?: boolean;
}

/**
 * A plain handler. `Result` is what it returns besides an `HttpReply`; give `Event` for one that a job runs.
 *
 * @example
 * ```ts
 * import type { Handler } from "pulumi-sless";
 *
 * export const handle: Handler = async ({ headers }) =>
 *   headers.authorization ? { hello: "world" } : { statusCode: 401 };
 * ```
 */
export type Handler<Event = HttpEvent, Result = unknown> = (
  event: Event,
) => HttpReply | Result | Promise<HttpReply | Result>;
