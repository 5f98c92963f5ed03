// How TCP travels to a database through the platform's proxy, which may buffer, cut or repeat any call.
// Each call is a POST. Its body and its reply are a frame: one line of JSON, and then as many bytes as that says.
// Bytes go by their offset in their stream, so every call can be made again.

/** The one address that the function connects to. No request can name another. */
export const HOST_VARIABLE = "TUNNEL_HOST";
export const PORT_VARIABLE = "TUNNEL_PORT";

/** How long the function keeps a call that it has no answer to yet. An old proxy cuts at 30 s. */
export const HOLD_MS = 15_000;
export const PING_MS = 20_000;
/** After this long with no call, the function ends its connections and answers no more. */
export const LEASE_MS = 180_000;
/** Under the 1 MiB that nginx allows by default. */
export const MAX_SENT_BYTES = 900 * 1024;

export type Call =
  /** Renews the lease, of the function and of these connections. */
  | { op: "ping"; ids: string[] }
  | { op: "open" | "reset"; id: string }
  /** With `end`, no bytes follow these. */
  | { op: "send"; id: string; offset: number; end?: boolean }
  /** All before `offset` has arrived, and may be forgotten. */
  | { op: "read"; id: string; offset: number };

export interface Answer {
  /** The connection is broken for good. */
  error?: string;
  /** The lease has run out. */
  closed?: true;
  /** To "send": the database has no room yet, and none of the bytes was taken. */
  busy?: true;
  /** To "read": the database has closed its side in order, after these bytes. */
  end?: true;
}

export function frame(head: Call | Answer, bytes: Buffer[] = []): Buffer[] {
  const length = bytes.reduce((sum, part) => sum + part.length, 0);
  return [Buffer.from(`${JSON.stringify({ tunnel: length, ...head })}\n`), ...bytes];
}

/** Undefined unless it is a frame, and whole. */
export function readFrame<Head extends Call | Answer>(body: Buffer): { head: Head; bytes: Buffer } | undefined {
  const end = body.indexOf("\n");
  try {
    const head = JSON.parse(body.toString("utf8", 0, end)) as Head & { tunnel: number };
    return head.tunnel === body.length - end - 1 ? { head, bytes: body.subarray(end + 1) } : undefined;
  } catch {
    return undefined;
  }
}
