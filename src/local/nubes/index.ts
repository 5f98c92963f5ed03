import { Hono } from "hono";
import type { CloudContext } from "../context";
import type { Half } from "../server";

export interface Nubes extends Half {
  /** The realm that `NUBES_REALM` names. */
  realm: string;
}

export function createNubes(ctx: CloudContext): Nubes {
  const app = new Hono();
  app.all("*", (c) => c.body(null, ctx.tokens.subjectOf(c.req.header("authorization")) ? 501 : 401));
  return { app, realm: "local", stop: async () => {} };
}
