// What the wrapper answers by itself: the kubelet, the questions of src/pod/protocol, and callers who lack the token.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import {
  ECHO_STATUS,
  type EchoAnswer,
  FROM_HEADER,
  KEY_HEADER,
  QUESTION_HEADER,
  REVISION_REQUEST,
  type RevisionAnswer,
} from "../../protocol/questions";
import { revisionOf, STAMP_VARIABLE, type WrapperSettings } from "../../protocol/wrapper";
import type { Output } from "./output";
import type { Start } from "./start";

/** The kubelet waits a second by default. Holding its call has the pod ready a whole period sooner. */
const KUBELET_WAIT_MS = 500;
const REVISION_QUERY = `?${new URLSearchParams(REVISION_REQUEST).toString()}`;
const ASKS_FOR_TOKEN = { "www-authenticate": "Bearer" };

export const revisionHere = ({ uploadId }: WrapperSettings): string =>
  revisionOf(uploadId, process.env[STAMP_VARIABLE]);

export function hasHash(secret: unknown, hash: string | undefined): boolean {
  if (!hash || typeof secret !== "string") return false;
  return timingSafeEqual(createHash("sha256").update(secret).digest(), Buffer.from(hash, "hex"));
}

/** Looks in a runtime's event and in each of its parts, whatever they are called. */
export function asksForRevision(event: unknown): boolean {
  const asks = (part: unknown): boolean =>
    [(Object(part) as Record<string, unknown>)[QUESTION_HEADER]].flat()[0] === "revision";
  return [event, ...Object.values(Object(event) as object)].some(asks);
}

export class Questions {
  private readonly revision: string;

  constructor(
    private readonly settings: WrapperSettings,
    private readonly start: Start,
    private readonly output?: Output,
  ) {
    this.revision = revisionHere(settings);
  }

  isAllowed({ headers }: IncomingMessage): boolean {
    const { tokenHash } = this.settings;
    return !tokenHash || hasHash(/^bearer +(\S+)\s*$/i.exec(headers.authorization ?? "")?.[1], tokenHash);
  }

  /** Returns false, and sends nothing, if the request is for the app. */
  answer(req: IncomingMessage, res: ServerResponse): boolean {
    const { headers, method = "", url = "" } = req;
    const question = headers[QUESTION_HEADER] ?? (url.endsWith(REVISION_QUERY) && "revision");
    if (headers["user-agent"]?.startsWith("kube-probe/")) void this.answerKubelet(res);
    else if (question === "revision") this.sendRevision(req, res);
    else if (question === "logs") this.sendLogs(req, res);
    else if (question === "echo")
      sendJson(res, ECHO_STATUS, { method, target: url, host: headers.host ?? "" } satisfies EchoAnswer);
    else if (this.isAllowed(req)) return false;
    else sendJson(res, 401, { error: "unauthorized" }, ASKS_FOR_TOKEN);
    return true;
  }

  private async answerKubelet(res: ServerResponse): Promise<void> {
    await this.start.readyWithin(KUBELET_WAIT_MS);
    sendJson(res, this.start.isReady ? 200 : 503, { ready: this.start.isReady });
  }

  /** With the revision in a refusal, a deployment sees that it is the new pods that refuse. */
  private sendRevision(req: IncomingMessage, res: ServerResponse): void {
    const { isReady, why } = this.start;
    const answer: RevisionAnswer = { revision: this.revision, ready: isReady };
    if (!isReady && this.hasKey(req)) answer.why = why;
    if (this.isAllowed(req)) sendJson(res, 200, answer);
    else sendJson(res, 401, { error: "unauthorized", ...answer }, ASKS_FOR_TOKEN);
  }

  private sendLogs(req: IncomingMessage, res: ServerResponse): void {
    if (this.hasKey(req)) sendJson(res, 200, this.output!.from(Math.trunc(Number(req.headers[FROM_HEADER])) || 0));
    else sendJson(res, 403, { error: "forbidden" });
  }

  private hasKey({ headers }: IncomingMessage): boolean {
    return hasHash(headers[KEY_HEADER], this.settings.keyHash);
  }
}

function sendJson(res: ServerResponse, status: number, value: object, headers?: Record<string, string>): void {
  res.statusCode = status;
  res.setHeaders(new Headers({ "content-type": "application/json", "cache-control": "no-store", ...headers }));
  res.end(JSON.stringify(value));
}
