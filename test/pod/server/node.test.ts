// What the Node wrapper finds in a module, and how it starts and stops. node-http.test.ts has what passes through it.
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { NOT_STARTED, STARTED, startCheckEvent } from "../../../src/pod/protocol/questions";
import { deploy, failureOf, KEY, upload } from "./deploy";
import { FRAMEWORKS } from "./node-frameworks";

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

const post = (body) => ({ method: "POST", body, headers: { "content-type": "image/png" } });
const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());

test.concurrent.for(Object.keys(FRAMEWORKS))("%s serves its routes as it would anywhere", async (framework) => {
  const { call } = await deploy(FRAMEWORKS[framework]);
  const item = await call("/items/чай%20с%25?tag=a%26b&tag=я+ты", { headers: { "X-Who": "me" } });
  expect([item.status, await item.json()]).toEqual([200, { name: "чай с%", tags: ["a&b", "я ты"], who: "me" }]);
  expect(item.headers.get("content-type")).toContain("application/json");

  for (const body of [EVERY_BYTE, Buffer.from("\uFEFFтекст\r\n")]) {
    const mirrored = await call("/mirror", post(body));
    expect([mirrored.status, mirrored.headers.get("x-type"), await bytesOf(mirrored)]).toEqual([
      201,
      "image/png",
      body,
    ]);
  }
  const login = await call("/login");
  expect([login.status, ...login.headers.getSetCookie()]).toEqual([
    204,
    expect.stringMatching(/^a=1;.* Path=\/fn\/[\w-]+\/f\d+$/),
    expect.stringMatching(/^b=2;.* Path=\/fn\/[\w-]+\/f\d+$/),
  ]);
  expect([(await call("/fail")).status, (await call("/absent")).status]).toEqual([500, 404]);
});

const LISTENER = "(req, res) => res.end(req.url)";
const FETCH = "(request) => new Response(new URL(request.url).pathname)";
const SERVER = `require("node:http").createServer(${LISTENER})`;

test.concurrent.for([
  [{ "handler.mjs": `export default { fetch: ${FETCH} };` }],
  [{ "handler.mjs": `export default ${FETCH};` }],
  [{ "handler.mjs": `const reply = ${FETCH}; export default async (request, context) => reply(request);` }],
  [{ "handler.mjs": `export default (a, b) => new Response(new URL(a.url).pathname);` }],
  [{ "handler.ts": `export const fetch = ${FETCH};` }],
  [{ "handler.js": `module.exports = ${LISTENER};` }],
  [{ "handler.js": `module.exports = (a, b) => b.end(a.url);` }],
  [{ "handler.js": `exports.__esModule = true; exports.default = ${LISTENER};` }],
  [{ "handler.js": `module.exports = ${SERVER};` }],
  [{ "handler.js": `module.exports = Promise.resolve(${LISTENER});` }],
  [{ "handler.ts": `export default Promise.resolve(${LISTENER});` }],
  [{ "handler.mjs": `export default async () => ({ fetch: ${FETCH} });` }],
  [{ "handler.mjs": `export const createApp = async (options = {}) => ${LISTENER};` }],
  [{ "app.js": `exports.buildServer = (options) => ${SERVER};` }, "app.buildServer"],
  [{ "app.js": `exports.oddlyNamed = () => ${SERVER};` }, "app.oddlyNamed"],
  [{ "handler.js": `${SERVER}.listen(process.env.PORT);` }],
  [{ "handler.js": `exports.db = {}; setTimeout(() => ${SERVER}.listen({ port: +process.env.PORT }), 300);` }],
  [{ "src/web.js": `exports.site = { fetch: ${FETCH} };` }, "src/web.site"],
  [
    {
      "handler.js": `module.exports = { fetch() {}, handle: (event, context) => ({ statusCode: 200, body: event.path }) };`,
    },
  ],
])("is found, and sees its path without the prefix: %j", async ([files, entrypoint]) => {
  const { call } = await deploy(files, { entrypoint: entrypoint as string });
  expect(await (await call("/a/b")).text()).toBe("/a/b");
});

test.concurrent.for([
  [{ "handler.js": "exports.handler = () => 1;" }, /handler.js exports no function 'handle' and no app/],
  [{ "handler.ts": "\nthrow new Error('early');" }, /early[^]*handler.ts:2/],
  [
    { "handler.mjs": "await new Promise((go) => setTimeout(go, 50));\nthrow new Error('late');" },
    /late[^]*handler.mjs:2/,
  ],
  [{ "handler.js": "console.error('no DATABASE_URL'); process.exit(3);" }, /no DATABASE_URL[^]*ended with code 3/],
  [{ Procfile: "web: echo no database; exit 7", "package.json": "{}" }, /no database[^]*exited with code 7.*PORT/],
] as const)("code that cannot start ends its pod, and says why: %j", async ([files, reason]) => {
  const output = await failureOf(files);
  expect(output).toMatch(reason);
  expect(output).toContain(NOT_STARTED);
});

test.concurrent("a plain handler gets the request as its event, and answers with data, a reply or a Response", async () => {
  const { send, call, prefix } = await deploy({
    "handler.js": `const routes = {
  "/bytes": () => ({ statusCode: 200, body: Buffer.from([255]) }),
  "/response": () => new Response("made", { status: 201 }),
  "/nothing": () => {},
  "/mode": () => process.env.NODE_ENV,
  "/fail": () => Promise.reject(new Error("planned")),
  "/return": (event) => JSON.parse(event.body),
};
exports.handle = (event) => (routes[event.path] ?? (() => event))(event);`,
  });
  const answer = async (value) => {
    const { status, text, headers } = await send("/return", { method: "POST", body: JSON.stringify(value) });
    return [status, text, headers["x-why"] ?? headers["set-cookie"]];
  };
  expect(await answer({ statusCode: 401 })).toEqual([401, "", undefined]);
  expect(await answer({ statusCode: 429, headers: { "x-why": "slow down" } })).toEqual([429, "", "slow down"]);
  expect(await answer({ statusCode: 404, site: "a" })).toEqual([200, '{"statusCode":404,"site":"a"}', undefined]);
  expect(await answer({ statusCode: "404", server: "a" })).toEqual([
    200,
    '{"statusCode":"404","server":"a"}',
    undefined,
  ]);
  expect(await answer({ statusCode: 200, body: "0Y8=", isBase64Encoded: true })).toEqual([200, "я", undefined]);
  expect(await answer({ statusCode: 99, body: "" })).toEqual([500, "Internal Server Error", undefined]);
  expect(await answer({ statusCode: 201, body: { a: 1 }, headers: { "Set-Cookie": ["a=1", "b=2"] } })).toEqual([
    201,
    '{"a":1}',
    [`a=1; Path=${prefix}`, `b=2; Path=${prefix}`],
  ]);
  expect(await bytesOf(await call("/bytes"))).toEqual(Buffer.from([255]));
  expect((await send("/bytes", { method: "HEAD" })).headers["content-length"]).toBe("1");
  expect(await send("/response")).toMatchObject({ status: 201, text: "made" });
  expect([(await send("/nothing")).text, (await send("/mode")).json]).toEqual(["null", "production"]);
  expect(await send("/fail")).toMatchObject({ status: 500, text: "Internal Server Error" });

  const { json } = await send("/a%20b?t=1&t=2&__proto__=%D1%8F", { ...post(EVERY_BYTE), method: "PUT" });
  expect(json).toMatchObject({ method: "PUT", path: "/a%20b", headers: { "content-type": "image/png" } });
  expect(JSON.stringify(json.query)).toBe('{"t":["1","2"],"__proto__":"я"}');
  expect([json.body, json.isBase64Encoded]).toEqual([EVERY_BYTE.toString("base64"), true]);
  expect((await send()).json).toMatchObject({ path: "/", query: {}, body: "", isBase64Encoded: false });
});

test.concurrent.for([
  "export const handle = () => fetch(process.env.OTHER);",
  "export default { fetch: () => fetch(process.env.OTHER) };",
  "export default () => fetch(process.env.OTHER);",
  `export default async (request) => {
    const other = await fetch(process.env.OTHER);
    return other instanceof Response && new Response(other.body, other);
  };`,
])("the reply of another server that compresses is readable: %s", async (code) => {
  const packed = gzipSync("hello ".repeat(100));
  await using other = createServer((req, res) => res.writeHead(200, { "content-encoding": "gzip" }).end(packed));
  await once(other.listen(0, "127.0.0.1"), "listening");
  const env = { OTHER: `http://127.0.0.1:${(other.address() as any).port}` };
  const { call } = await deploy({ "handler.mjs": code }, { env });
  expect(await (await call()).text()).toBe("hello ".repeat(100));
  other.closeAllConnections();
});

test.concurrent("a redirect is followed only once the app has saved its session", async () => {
  const { call } = await deploy({
    "handler.js": `let saved = false;
module.exports = (req, res) => req.url === "/me" ? res.end(\`\${saved} \${req.headers.cookie}\`) :
  (res.writeHead(302, ["Location", "/me", "Set-Cookie", "sid=1"]).write("Found"), setTimeout(() => ((saved = true), res.end()), 100));`,
  });
  expect(await (await call("/login")).text()).toBe("true sid=1");
});

describe.concurrent("a job", () => {
  const asFunction = { kind: "functions" } as const;

  test("gets its event as it is, and its result is not touched", async () => {
    const { runJob } = await upload({ "handler.js": "exports.handle = (event) => event;" }, asFunction);
    expect(await runJob({ statusCode: 401 })).toMatchObject({ phase: "Succeeded", message: '{"statusCode":401}' });
  });

  test.for([
    [{ "handler.js": `module.exports = ${LISTENER};` }, {}, /is a web app/],
    [{ "package.json": "{}" }, { command: "echo started" }, /is a web server/],
    [{ "handler.js": "exports.handle = () => console.log('started');" }, { token: "t" }, /is private/],
  ] as const)("fails, and runs nothing, on %j with %j", async ([files, options, reason]) => {
    const job = await (await upload(files, { ...asFunction, ...options })).runJob({});
    expect([job.phase, job.message.includes("started\n")]).toEqual(["Failed", false]);
    expect(job.message).toMatch(reason);
  });

  const ELSEWHERE = `${SERVER}.listen(0, "127.0.0.1", () => console.log("up elsewhere"));`;
  test.for([
    [{ "handler.js": "exports.handle = () => console.log('ran');" }, { token: "t" }, STARTED],
    [
      { "package.json": "{}", "a.js": `${SERVER}.listen(process.env.PORT, "127.0.0.1")` },
      { command: "node a.js" },
      STARTED,
    ],
    [{ "package.json": "{}", "a.js": ELSEWHERE }, { command: "node a.js" }, /^up elsewhere\n.*did not start: .*PORT/],
    [{ "handler.js": ELSEWHERE }, {}, /^up elsewhere\n.*did not start: .*PORT/],
    [
      { "handler.js": "exports.handle = () => ({ statusCode: 503 });" },
      { probe: { path: "/health?key=hush", expectStatus: 200 } },
      `${NOT_STARTED}the probe GET /health answers 503, not 200.`,
    ],
  ] as const)("that checks the start of %j with %j says how it went", async ([files, options, said]) => {
    const { runJob } = await upload(files, { ...asFunction, ...options });
    const job = await runJob(startCheckEvent(KEY, said === STARTED ? 60_000 : 8000));
    expect(job.phase).toBe(said === STARTED ? "Succeeded" : "Failed");
    if (typeof said === "string") expect(job.message.trim()).toBe(said);
    else expect(job.message).toMatch(said);
  });

  test("that checks the start needs the key", async () => {
    const { runJob } = await upload({ "handler.js": "console.log('loaded'); exports.handle = () => 1;" }, asFunction);
    const job = await runJob(startCheckEvent("abc", 1000));
    expect([job.phase, job.message.includes("loaded\n")]).toEqual(["Failed", false]);
  });
});
