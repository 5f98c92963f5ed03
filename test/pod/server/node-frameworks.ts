// One small site, written the way that each framework's own guide would write it.

const node = (name: string, version: string, files: Record<string, string>, type = "commonjs") => ({
  ...files,
  "package.json": JSON.stringify({ type, dependencies: { [name]: version } }),
});

export const FRAMEWORKS = {
  hono: node("hono", "4.13.28", {
    "handler.ts": `
import { Hono } from "hono";
import { setCookie } from "hono/cookie";
const app = new Hono();
app.get("/items/:name", (c) => c.json({ name: c.req.param("name"), tags: c.req.queries("tag"), who: c.req.header("x-who") }));
app.post("/mirror", async (c) => c.body(await c.req.arrayBuffer(), 201, { "x-type": c.req.header("content-type")! }));
app.get("/login", (c) => (setCookie(c, "a", "1"), setCookie(c, "b", "2"), c.body(null, 204)));
app.get("/fail", () => { throw new Error("planned"); });
export default app;`,
  }),

  express: node("express", "5.1.0", {
    "handler.js": `
const express = require("express");
const app = express();
app.get("/items/:name", (req, res) => res.json({ name: req.params.name, tags: req.query.tag, who: req.get("x-who") }));
app.post("/mirror", express.raw({ type: "*/*" }), (req, res) => res.status(201).set("x-type", req.get("content-type")).send(req.body));
app.get("/login", (req, res) => res.cookie("a", "1").cookie("b", "2").sendStatus(204));
app.get("/fail", () => { throw new Error("planned"); });
module.exports = app;`,
  }),

  koa: node("koa", "3.0.1", {
    "handler.mjs": `
import { buffer } from "node:stream/consumers";
import Koa from "koa";
export const app = new Koa().use(async (ctx) => {
  if (ctx.path.startsWith("/items/")) ctx.body = { name: decodeURIComponent(ctx.path.slice(7)), tags: ctx.query.tag, who: ctx.get("x-who") };
  if (ctx.path === "/mirror") { ctx.body = await buffer(ctx.req); ctx.status = 201; ctx.set("x-type", ctx.get("content-type")); }
  if (ctx.path === "/login") { ctx.cookies.set("a", "1").set("b", "2"); ctx.status = 204; }
  if (ctx.path === "/fail") throw new Error("planned");
});`,
  }),

  fastify: node(
    "fastify",
    "5.6.1",
    {
      "handler.js": `
import Fastify from "fastify";
const app = Fastify();
app.addContentTypeParser("*", { parseAs: "buffer" }, (request, body, done) => done(null, body));
await app.register(async (routes) => routes.get("/items/:name", async ({ params, query, headers }) => ({ name: params.name, tags: query.tag, who: headers["x-who"] })));
app.post("/mirror", (request, reply) => reply.code(201).header("x-type", request.headers["content-type"]).send(request.body));
app.get("/login", (request, reply) => reply.code(204).header("set-cookie", ["a=1", "b=2"]).send());
app.get("/fail", () => { throw new Error("planned"); });
export default app;`,
    },
    "module",
  ),
};
