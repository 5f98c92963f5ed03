// How a request becomes a handler's event, and what the handler returns becomes a reply (A15, A24, A35).
import { isUtf8 } from "node:buffer";
import type { Reply } from "../faults/types";

/** What a caller sent to a function. */
export interface Call {
  method: string;
  path: string;
  query: [key: string, value: string][];
  headers: Record<string, string>;
  body: Buffer;
}

const BODILESS = [204, 205, 304];

/** With `rich`, repeated keys and bytes are carried. Without it the last value wins, and all is text. */
export function eventOf({ method, path, query, headers, body }: Call, rich: boolean): object {
  if (!rich) return { method, path, query: Object.fromEntries(query), headers, body: body.toString() };
  const lists = new Map<string, string | string[]>();
  for (const [key, value] of query) lists.set(key, lists.has(key) ? [lists.get(key)!, value].flat() : value);
  const isBase64Encoded = !isUtf8(body);
  const text = body.toString(isBase64Encoded ? "base64" : "utf8");
  return { method, path, query: Object.fromEntries(lists), headers, body: text, isBase64Encoded };
}

/** A returned value is the JSON body, unless it has a numeric `statusCode` and a `body`. */
export function replyOf(value: unknown, rich: boolean): Reply {
  const { statusCode: status, body, headers: own, isBase64Encoded } = Object(value) as Record<string, unknown>;
  if (typeof status !== "number" || body === undefined) {
    return { status: 200, body: JSON.stringify(value), headers: { "content-type": "application/json" } };
  }
  if (!Number.isInteger(status) || status < 200 || status > 599) {
    return { status: 500, body: { error: `the handler returned statusCode ${status}, which is not from 200 to 599` } };
  }
  const headers = new Headers();
  for (const [name, values] of Object.entries(own ?? {})) {
    for (const each of rich ? [values].flat() : [values]) headers.append(name, String(each));
  }
  for (const framing of ["content-length", "transfer-encoding", "connection"]) headers.delete(framing);
  const sent = rich && isBase64Encoded === true ? Buffer.from(String(body), "base64") : body;
  const cookies = headers.getSetCookie();
  return {
    status,
    body: BODILESS.includes(status) ? undefined : sent,
    headers: { ...Object.fromEntries(headers), ...(cookies.length > 1 && { "set-cookie": cookies }) },
  };
}
