import { decodeHTMLStrict } from "entities";
import type { Deadline } from "../../base/http/deadline";
import { bodyOf, type Patience, sendPatiently, unreachable } from "../../base/http/retry";
import { isHtml, isSuccess, isUncertain, type Reply } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { keepSecret } from "../../base/redact";
import type { NubesSettings } from "../../base/settings";
import { expiryOf } from "../../base/token";
import { TEXTS, WAITS } from "./assumptions";
import { nubesEndpoint, nubesToken, urlOf } from "./endpoint";
import { isJson } from "./wire";

const isUnauthorized = (reply: Reply): boolean =>
  reply.status === 401 || (!isSuccess(reply) && TEXTS.badToken.test(reply.text));

/** These are refused before any work is done, so even a POST can be sent again. */
export const whenRefusedUnseen: Patience = (reply) => {
  if (isUnauthorized(reply)) return WAITS.unauthorizedMs;
  return reply.status === 408 || reply.status === 429 ? Infinity : 0;
};

export const whenSafeToRepeat: Patience = (reply) => {
  const patience = whenRefusedUnseen(reply);
  if (patience > 0) return patience;
  if (reply.status === 500) return TEXTS.invalidJson.test(reply.text) ? 0 : WAITS.serverErrorMs;
  return isUncertain(reply) || reply.status === 424 ? Infinity : 0;
};

export interface CallOptions {
  query?: Record<string, string>;
  body?: object;
  patience?: Patience;
}

/** Signs, sends and repeats requests to one Nubes endpoint. */
export class Transport {
  readonly endpoint: string;

  constructor(
    private readonly settings: NubesSettings,
    readonly deadline: Deadline,
  ) {
    keepSecret(settings.token);
    this.endpoint = nubesEndpoint(settings.endpoint);
  }

  /** A POST if there is a body. A refused token fails here, for every call. */
  async call(path: string, { query, body, patience }: CallOptions = {}): Promise<Reply> {
    const token = nubesToken(this.settings);
    const headers = {
      Authorization: `Bearer ${token}`,
      // The DDoS filter in front of Nubes passes only what looks like a browser, and breaks reused connections.
      "User-Agent": "Mozilla/5.0 (compatible; pulumi-sless)",
      ...(body && { Connection: "close" }),
      ...(this.settings.referer && { Referer: this.settings.referer }),
    };
    const url = urlOf(this.endpoint, path, query);
    const request = { method: body ? "POST" : "GET", url, headers, body, timeoutMs: WAITS.requestMs };
    const reply = await sendPatiently(
      request,
      patience ?? (body ? whenRefusedUnseen : whenSafeToRepeat),
      this.deadline,
    );
    if (!isUnauthorized(reply)) return reply;

    nubesToken(this.settings); // It may have expired while we tried.
    const expiry = expiryOf(token);
    throw new Problem(`Nubes refused the token${expiry ? `, which is good until ${expiry.toISOString()}` : ""}.`, {
      said: quote(reply),
      next: `Check that NUBES_TOKEN (or nubes:token) was made for ${this.endpoint}: test and production have their own.`,
    });
  }

  refusal(action: string, reply: Reply): Problem {
    if (reply.status === 0) return unreachable(this.endpoint, reply);
    if (reply.status === 403 && reply.json === undefined) {
      return new Problem(`${action} was blocked with 403, probably by the DDoS filter in front of Nubes.`, {
        said: `It sent: ${bodyOf(reply)}`,
        next: "Set nubes:referer to the address of the Nubes console.",
      });
    }
    if (reply.status < 500 && (isHtml(reply) || reply.status < 400)) {
      return new Problem(`${action} got ${reply.status} from something that is not the API of Nubes.`, {
        said: `It sent: ${bodyOf(reply)}`,
        next: `Check nubes:endpoint (${this.endpoint}): it must be \`prod\`, \`test\` or the API's URL, not the web console's.`,
      });
    }
    return new Problem(`${action} failed with ${reply.status}.`, {
      said: quote(reply),
      next: reply.status < 500 ? "Correct what it names, and run again." : "Run again; if it lasts, ask Nubes support.",
    });
  }
}

/** Nubes's own errors have upper-case keys, and its gateway's do not. */
export function isFromNubes({ json }: Reply): boolean {
  return isJson(json) && ("TITLE" in json || "DETAIL" in json);
}

/** The words in any of Nubes's error envelopes. */
function errorText(reply: Reply): string {
  const body = isJson(reply.json) ? reply.json : {};
  const nested = isJson(body.error) ? body.error.message : body.error;
  const parts = [body.TITLE, body.ERROR, body.DETAIL, nested, body.message, body.detail];
  return decodeHTMLStrict(parts.filter((part) => part && typeof part === "string").join(": ") || bodyOf(reply));
}

export function quote(reply: Reply): string {
  return `Nubes said: ${errorText(reply)}`;
}
