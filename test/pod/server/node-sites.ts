// The site of table.ts, in each way that Node code is served.
import type { Site } from "./table";

const SHARED = `
const { createHash } = require("node:crypto");
const { EventEmitter, once } = require("node:events");
const gate = new EventEmitter();
const BLOCK = Buffer.alloc(65536, Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
exports.queryOf = (url) => url.replace(/^[^?]*\\??/, "");
exports.replyOf = (query) => JSON.parse(Buffer.from(query, "hex"));
exports.release = () => gate.emit("open");
exports.bytes = function* (left) { for (; left > 0; left -= BLOCK.length) yield BLOCK.subarray(0, left); };
exports.events = async function* () {
  const opened = once(gate, "open");
  yield Buffer.from("data: one\\n\\n");
  await opened;
  yield Buffer.from("data: two\\n\\n");
};
exports.breaking = async function* () {
  yield Buffer.from("the first part");
  await new Promise((go) => setTimeout(go, 50));
  throw new Error("planned failure");
};
exports.describe = async (headers, body) => {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of body ?? []) hash.update(chunk), (size += chunk.length);
  const { cookie, "x-forwarded-prefix": prefix } = headers;
  return { cookie, prefix, names: Object.keys(headers), url: process.env.FUNCTION_URL, size, sha256: hash.digest("hex") };
};`;

const express = (setting: string) => `
const { Readable } = require("node:stream");
const { pipeline } = require("node:stream/promises");
const site = require("./site");
const app = require("express")();
${setting}
app.use(require("compression")({ threshold: 0, filter: (req) => req.path === "/reply" }));
app.all("/seen{/*rest}", async (req, res) => res.json({
  ...(await site.describe(req.headers, req)),
  method: req.method, path: req.path, query: site.queryOf(req.url), host: req.host, scheme: req.protocol, address: req.ip,
}));
app.all("/reply", (req, res) => {
  const { status, headers } = site.replyOf(site.queryOf(req.url));
  for (const [name, value] of headers) res.append(name, value);
  res.status(status).send("the app's own body");
});
app.get("/bytes", (req, res) => pipeline(Readable.from(site.bytes(+site.queryOf(req.url))), res.set("content-length", site.queryOf(req.url))));
app.get("/events", (req, res) => pipeline(site.events, res.type("text/event-stream")));
app.get("/release", (req, res) => res.json(site.release()));
app.get("/say", (req, res) => res.json(console.log(site.queryOf(req.url))));
app.get("/fail", () => { throw new Error("planned failure"); });
app.get("/break", (req, res) => pipeline(site.breaking, res));
const server = app.listen(process.env.PORT, "127.0.0.1");
new (require("ws").WebSocketServer)({ server }).on("connection", (socket) => socket.on("message", (data) => socket.send(data)));`;

const EXPRESS = { express: "5.1.0", compression: "1.8.1", ws: "8.18.3" };

export const NODE_SITES: Record<string, Site> = {
  "an Express app that calls listen": {
    hasSockets: true,
    files: { "site.js": SHARED, "handler.js": express(""), "package.json": JSON.stringify({ dependencies: EXPRESS }) },
  },

  "an Express app that package.json starts": {
    hasSockets: true,
    files: {
      "site.js": SHARED,
      "server.js": express('app.set("trust proxy", "loopback");'),
      "package.json": JSON.stringify({ scripts: { start: "node server.js" }, dependencies: EXPRESS }),
    },
  },

  "a fetch handler": {
    files: {
      "site.js": SHARED,
      "handler.mjs": `
import site from "./site.js";
export default async (request, context) => {
  const { pathname: path, host, protocol } = new URL(request.url);
  const query = site.queryOf(request.url);
  const headers = Object.fromEntries(request.headers);
  const stream = (parts, headers) => new Response(ReadableStream.from(parts), { headers });
  if (path.startsWith("/seen")) {
    const where = { host, scheme: protocol.slice(0, -1), address: headers["x-forwarded-for"] };
    return Response.json({ ...(await site.describe(headers, request.body)), method: request.method, path, query, ...where });
  }
  if (path === "/reply") return new Response("the app's own body", site.replyOf(query));
  if (path === "/bytes") return stream(site.bytes(+query), { "content-length": query });
  if (path === "/events") return stream(site.events(), { "content-type": "text/event-stream" });
  if (path === "/release") return Response.json(site.release());
  if (path === "/say") return new Response(console.log(query));
  if (path === "/break") return stream(site.breaking());
  throw new Error("planned failure");
};`,
    },
  },
};
