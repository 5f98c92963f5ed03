// What Node apps and their libraries do that a server of their own would bear.
import { once } from "node:events";
import { expect, test } from "vitest";
import { ROUTE_VARIABLE } from "../../../src/pod/protocol/wrapper";
import { folder, resultOf } from "../../artifact/folders";
import { until } from "../../support/until";
import { open, send } from "./client";
import { startPod } from "./node-pod";

const PREFIX = "/fn/ns/app";
const PUBLIC = { host: "sless.example.test" };
const INTERNAL = { host: "app.sless-fn-ns.svc.cluster.local:8080" };
const ROUTE = { [ROUTE_VARIABLE]: `https://${PUBLIC.host}${PREFIX}` };

const SITE = `let hops = 0, streams = "";
const redirect = (res, location) => res.writeHead(302, { location, "set-cookie": "a=1" }).end();
const server = require("node:http").createServer((req, res) => {
  const routes = {
    "/object": () => res.setHeader("Location", new URL("https://other.example.test/x")).writeHead(302).end(),
    "/number": () => res.setHeader("Location", 7).writeHead(201).end(),
    "/post?id=1": () => redirect(res, "/post?id=1#comments"),
    "/away": () => redirect(res, "/post?id=1#comments"),
    "/loop": () => (++hops < 50 ? redirect(res, "/loop") : res.end()),
    "/to-stream": () => redirect(res, "/stream"),
    "/stream": () => ((streams = "open"), res.on("close", () => (streams = "closed"))),
    "/streams": () => res.end(streams),
    "/seen": () => res.end(JSON.stringify([req.headers, req.headersDistinct, req.rawHeaders])),
    "/file": () => res.end(require("node:fs").readFileSync("page.txt")),
  };
  (routes[req.url] ?? (() => res.setHeader("set-cookie", "a=1").end()))();
}).on("upgrade", () => { throw new Error("planned"); });
server.listen(process.env.PORT);`;

test("a listener's odd replies and a caller's odd requests", async () => {
  const { url } = await startPod({ "handler.js": SITE, "page.txt": "page" }, {}, ROUTE);
  const call = (path, headers, method = "GET") => send(url + path, { headers, method });
  const headersOf = async (...args: Parameters<typeof call>) => (await call(...args)).headers;

  expect((await call("/file", PUBLIC)).text).toBe("page");
  expect((await headersOf("/object", PUBLIC)).location).toBe("https://other.example.test/x");
  expect((await headersOf("/number", PUBLIC)).location).toBe(`${PREFIX}/7`);

  // Neither the path nor the spelling of the host lets a cookie out of the function.
  expect((await headersOf("/x;Path=/;/y", PUBLIC))["set-cookie"]).toEqual([`a=1; Path=${PREFIX}/x%3BPath=/%3B`]);
  expect((await headersOf("/", { host: "Sless.example.test:443" }))["set-cookie"]).toEqual([`a=1; Path=${PREFIX}`]);

  const forged = ["forwarded", "x-forwarded-port", "x-forwarded-ssl", "x-forwarded-prefix", "x-sless-key"];
  const headers = { ...Object.fromEntries(forged.map((name) => [name, "forged"])), ...INTERNAL };
  const seen = await call("/seen", { ...headers, "x-forwarded-for": ["forged", "192.0.2.1"] });
  expect(seen.text).not.toMatch(/forged|sless-fn-/);

  // A browser only scrolls for an address that differs from the page's by a fragment.
  const browser = { ...INTERNAL, "sec-fetch-mode": "navigate" };
  expect((await headersOf("/post?id=1", browser, "POST")).refresh).toBe(`0;url=${PREFIX}/post?id=1`);
  expect((await headersOf("/away", browser, "POST")).refresh).toBe(`0;url=${PREFIX}/post?id=1#comments`);

  const loop = await call("/loop", { ...INTERNAL, "x-sless-hops": "-100" });
  expect([loop.status, loop.headers["set-cookie"]?.length]).toEqual([302, 11]);

  await expect(call("/", { connection: "upgrade", upgrade: "websocket" })).rejects.toThrow("hang up");

  // A caller who leaves also leaves the call that the wrapper has made for them.
  const leaving = new AbortController();
  const streams = async () => (await call("/streams", PUBLIC)).text;
  open(`${url}/to-stream`, { headers: INTERNAL, signal: leaving.signal }).catch(() => {});
  await until(streams, (state) => state === "open");
  leaving.abort();
  await until(streams, (state) => state === "closed");
});

test("a plain handler returns an ORM's record, and headers in Cyrillic", async () => {
  const code = `class Note { fetch() {} toJSON() { return { id: 1 }; } }
const headers = { location: "/поиск?q=é", "content-disposition": 'inline; filename="чай.txt"' };
exports.handle = ({ path }) => (path === "/note" ? new Note() : { statusCode: 302, headers, body: "тут" });`;
  const { url } = await startPod({ "handler.js": code }, {}, ROUTE);
  const { headers, text } = await send(url, { headers: PUBLIC });
  expect([headers.location, Buffer.from(headers["content-disposition"] ?? "", "latin1").toString(), text]).toEqual([
    PREFIX + encodeURI("/поиск?q=é"),
    'inline; filename="чай.txt"',
    "тут",
  ]);
  expect((await send(`${url}/note`)).json).toEqual({ id: 1 });
});

test("a job runs the function that it names, though a factory could have that name", async () => {
  const dir = folder({
    "db.js": `exports.bootstrap = (event) => ({ ran: event }); exports.createApp = () => (req, res) => res.end();`,
  });
  expect(await resultOf(dir, {}, { entrypoint: "db.bootstrap" }).catch(String)).toEqual({ ran: {} });
  await expect(resultOf(dir, {}, { entrypoint: "db.createApp" })).rejects.toThrow("is a web app");
});

test("a module that has started its own app is not started again, and a removed signal listener is not called", async () => {
  const code = `let starts = 0;
exports.startServer = () => (starts++, require("node:http").createServer((req, res) => res.end(\`\${starts}\`)).listen(process.env.PORT));
exports.startServer();
const removed = () => console.log("removed one ran");
process.on("SIGTERM", removed).removeListener("SIGTERM", removed).once("SIGTERM", removed).off("SIGTERM", removed);
process.once("SIGTERM", () => (console.log("kept one ran"), process.exit(0)));`;
  const { pod, url } = await startPod({ "handler.js": code });
  expect((await send(url)).text).toBe("1");
  pod.kill("SIGTERM");
  expect((await pod).all!.match(/\w+ one ran/g)).toEqual(["kept one ran"]);
});

const ON_EVERY_ADDRESS = `const { createServer } = require("node:http");
const app = (req, res) => res.end(servers.map((server) => server.address().address).join());
const ways = [[0, "0.0.0.0", () => {}], [{ port: 0, host: "::" }], [process.env.PORT]];
const servers = ways.map((args) => createServer(app).listen(...args));`;

test.for([
  ["in the process", { "handler.js": ON_EVERY_ADDRESS }, {}],
  ["by a command", { "package.json": "{}", "a.js": ON_EVERY_ADDRESS }, { command: "node a.js" }],
] as const)("other pods cannot go round the token of an app that is started %s", async ([, files, spec]) => {
  const { url } = await startPod(files, { ...spec, token: "t" });
  expect((await send(url, { headers: { authorization: "Bearer t" } })).text).toBe("127.0.0.1,127.0.0.1,127.0.0.1");
});

test("a command's reply may have large headers", async () => {
  const code = `require("node:http").createServer((req, res) => res.setHeader("link", "a".repeat(20_000)).end()).listen(process.env.PORT, "127.0.0.1");`;
  const { url } = await startPod({ "package.json": "{}", "a.js": code }, { command: "node a.js" });
  const reply = await open(url, { maxHeaderSize: 30_000 });
  await once(reply.resume(), "end");
  expect([reply.statusCode, reply.headers.link?.length]).toEqual([200, 20_000]);
});
