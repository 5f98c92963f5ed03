import type { CloudContext } from "../core/context";
import type { Reply } from "../faults/types";
import { jsonError, pageNotFound } from "./replies";

/** Thrown to answer a request with `reply`. */
export class Refusal extends Error {
  constructor(readonly reply: Reply) {
    super(`refused with ${reply.status}`);
  }
}

export const refuse = (status: number, error: string): Refusal => new Refusal(jsonError(status, error));

export const unknownRoute = (ctx: CloudContext): Reply =>
  ctx.dialect("sless", "unknownRoute") === "json" ? jsonError(404, "not found") : pageNotFound;

export function requireToken(ctx: CloudContext, area: "/v1" | "/fn", authorization: string | undefined): void {
  if (!ctx.tokens.subjectOf(authorization) && ctx.dialect("sless", "guarded", (areas) => areas.includes(area))) {
    throw refuse(401, "a valid bearer token is required");
  }
}

export const errorReply = (error: Error): Reply =>
  error instanceof Refusal ? error.reply : jsonError(500, `local cloud: ${error.message}`);
