import { STATUS_CODES } from "node:http";
import { escapeUTF8 } from "entities";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";

/** The service escapes every text that it writes for HTML, even inside JSON. */
export function escapeText(text: string): string {
  return escapeUTF8(text).replaceAll("&apos;", "&#39;");
}

/** Moscow time, with an offset that has no colon. */
export function timestamp(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time + 3 * 3600_000).toISOString().replace("Z", "+0300");
}

export function location(uid: string): { Location: string } {
  return { Location: `./${uid.toUpperCase()}` };
}

export function refusalBody(status: number, detail: string, title = STATUS_CODES[status]): object {
  return { TITLE: title, DETAIL: escapeText(detail), TYPE: "about:blank" };
}

export function crashBody(error: string): object {
  return { ERROR: escapeText(error), DETAIL: "", TAGCONTEXT: "" };
}

export function unauthorisedBody(requestId: string): object {
  return { error: { code: "AUTHENTICATION_REQUIRED", message: "Требуется авторизация." }, requestId };
}

/** Throw it to answer a request with an error. */
export class Rejection extends HTTPException {
  constructor(status: ContentfulStatusCode, body: object, headers?: Record<string, string>) {
    super(status, { res: Response.json(body, { status, headers }), message: JSON.stringify(body) });
  }
}

export function refuse(status: ContentfulStatusCode, detail: string, title?: string): never {
  throw new Rejection(status, refusalBody(status, detail, title));
}
