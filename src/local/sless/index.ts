import { createHash } from "node:crypto";
import { Hono } from "hono";
import type { CloudContext } from "../context";
import type { Half } from "../server";

export interface Sless extends Half {
  namespaceOf(subject: string): string;
  addAccount(subject: string): void;
  addNamespace(name: string): void;
}

export function createSless(ctx: CloudContext): Sless {
  const app = new Hono();
  app.all("*", (c) => c.body(null, ctx.tokens.subjectOf(c.req.header("authorization")) ? 501 : 401));
  const namespaces = new Set(["default"]);
  const namespaceOf = (subject: string): string =>
    `sless-${createHash("sha256").update(subject).digest("hex").slice(0, 16)}`;
  return {
    app,
    namespaceOf,
    addAccount: (subject) => void namespaces.add(namespaceOf(subject)),
    addNamespace: (name) => void namespaces.add(name),
    stop: async () => {},
  };
}
