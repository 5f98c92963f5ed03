// One small site, written the way that each framework's own guide would write it.

const node = (name: string, version: string, files: Record<string, string>, type = "commonjs") => ({
  ...files,
  "package.json": JSON.stringify({ type, dependencies: { [name]: version } }),
});

export const APPS = {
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

  flask: {
    "requirements.txt": "flask==3.1.2",
    "handler.py": `
from flask import Flask, make_response, request
app = Flask(__name__)
@app.get("/items/<name>")
def item(name): return dict(name=name, tags=request.args.getlist("tag"), who=request.headers["x-who"])
@app.post("/mirror")
def mirror(): return request.get_data(), 201, {"x-type": request.content_type}
@app.get("/login")
def login():
    response = make_response("", 204)
    response.set_cookie("a", "1")
    response.set_cookie("b", "2")
    return response
@app.get("/fail")
def handle(): raise ValueError("planned")
@app.get("/list/")
def listing(): return [app.name]`,
  },

  fastapi: {
    "pyproject.toml": `[project]\nname = "site"\nversion = "1"\ndependencies = ["fastapi==0.120.0"]`,
    "handler.py": `
import asyncio
from contextlib import asynccontextmanager
from fastapi import FastAPI, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
@asynccontextmanager
async def lifespan(app): yield {"loop": asyncio.get_running_loop()}
app = FastAPI(lifespan=lifespan)
@app.get("/items/{name}")
def item(name: str, tag: list[str] = Query(), x_who: str = Header()): return dict(name=name, tags=tag, who=x_who)
@app.post("/mirror")
async def mirror(request: Request):
    body = await request.body()
    return StreamingResponse(iter([body[:9], body[9:]]), 201, {"x-type": request.headers["content-type"]})
@app.get("/login", status_code=204)
def login(response: Response):
    response.set_cookie("a", "1")
    response.set_cookie("b", "2")
@app.get("/fail")
def handle(): raise ValueError("planned")
@app.get("/list/")
async def listing(request: Request): return [__name__] if request.state.loop is asyncio.get_running_loop() else []`,
  },
};
