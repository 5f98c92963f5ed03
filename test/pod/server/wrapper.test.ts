import { describe, expect, test } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { REVISION_REQUEST } from "../../../src/pod/protocol/questions";
import { APPS } from "./apps";
import { deploy } from "./deploy";

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

const post = (body) => ({ method: "POST", body, headers: { "content-type": "image/png" } });
const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());

test.concurrent.for(Object.keys(APPS))("%s serves its routes as it would anywhere", async (framework) => {
  const { call, revision } = await deploy(APPS[framework]);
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
  expect([login.status, login.headers.getSetCookie().map((cookie) => cookie.slice(0, 3))]).toEqual([
    204,
    ["a=1", "b=2"],
  ]);
  expect([(await call("/fail")).status, (await call("/absent")).status]).toEqual([500, 404]);
  expect(await (await call("/fail", { headers: REVISION_REQUEST })).json()).toBe(revision);
  // These two redirect by themselves to the path with a slash.
  if (/flask|fastapi/.test(framework)) expect(await (await call("/list?a=1")).json()).toEqual(["handler"]);
});

const WSGI = `def app(environ, start):\n  start("200 OK", [])\n  return [environ["PATH_INFO"].encode()]\n`;
const ASGI = `async def application(scope, receive, send):
  assert scope["type"] == "http"
  await send({"type": "http.response.start", "status": 200})
  await send({"type": "http.response.body", "body": scope["path"].encode()})`;
const LISTENER = "(req, res) => res.end(req.url)";
const FETCH = "(request) => new Response(new URL(request.url).pathname)";

test.concurrent.for([
  [{ "handler.mjs": `export default { fetch: ${FETCH} };` }],
  [{ "handler.ts": `export const fetch = ${FETCH};` }],
  [{ "handler.js": `module.exports = ${LISTENER};` }],
  [{ "handler.js": `exports.__esModule = true; exports.default = ${LISTENER};` }],
  [{ "handler.js": `module.exports = require("node:http").createServer(${LISTENER});` }],
  [{ "handler.ts": `export default Promise.resolve(${LISTENER});` }],
  [{ "src/web.js": `exports.site = { fetch: ${FETCH} };` }, "src/web.site"],
  [
    {
      "handler.js": `module.exports = { fetch() {}, handle: (event, context) => ({ statusCode: 200, body: event.path }) };`,
    },
  ],
  [{ "handler.py": WSGI }],
  [{ "handler.py": ASGI }],
  [{ "handler.py": `${WSGI}handle = app` }],
  [{ "web/__init__.py": "", "web/main.py": `from . import __name__ as package\n${WSGI}` }, "web.main.app"],
  [{ "handler.py": `${WSGI}def handle(event, context=None): return {"statusCode": 200, "body": event["path"]}` }],
])("is found, and sees its path without the prefix: %j", async ([files, entrypoint]) => {
  const { call } = await deploy(files, { entrypoint: entrypoint as string });
  expect(await (await call("/a/b")).text()).toBe("/a/b");
});

test("an app that is itself the former entrypoint is still there for its own views", async () => {
  const { call } = await deploy(
    { ...APPS.flask, "handler.py": "", "main.py": APPS.flask["handler.py"] },
    { entrypoint: "main.app", former: "main.app" },
  );
  expect(await (await call("/list/")).json()).toEqual(["main"]);
});

test("a listener's own redirect to the path with or without a slash stays inside the function", async () => {
  const { call } = await deploy({
    "handler.js": `const to = { "/a/b": "/a/b/?q=1", "/c/d/": "/c/d", "/e": "https://example.com/e/" };
module.exports = async (req, res) => req.url === "/reject" ? null.boom : res.writeHead(to[req.url] ? 302 : 200, { location: to[req.url] ?? "" }).end(req.url);`,
  });
  expect((await call("/reject")).status).toBe(500);
  expect([await (await call("/a/b")).text(), await (await call("/c/d/")).text()]).toEqual(["/a/b/?q=1", "/c/d"]);
  expect((await call("/e", { redirect: "manual" })).headers.get("location")).toBe("https://example.com/e/");
});

const RETURNS_ITS_BODY = {
  Node: `exports.handle = (event) => event.path === "/bytes" ? { statusCode: 200, body: Buffer.from([255]) } : event.body ? JSON.parse(event.body) : event;`,
  Python: `import json\ndef handle(event): return {"statusCode": 200, "body": b"\\xff"} if event.get("path") == "/bytes" else json.loads(event["body"]) if "body" in event else event`,
};
const PLAIN = [
  ["Node", { "handler.js": RETURNS_ITS_BODY.Node }],
  ["Python", { "handler.py": RETURNS_ITS_BODY.Python }],
  ["async Python", { "handler.py": RETURNS_ITS_BODY.Python.replace("def", "async def") }],
] as const;

describe.concurrent.for(PLAIN)("a plain handler in %s", ([, files]) => {
  test("answers with a status that has no body, and its data stays data", async () => {
    const { call, revision } = await deploy(files);
    const answer = async (value) => {
      const response = await call("", { method: "POST", body: JSON.stringify(value) });
      return [response.status, await response.text(), response.headers.get("x-why")];
    };
    expect(await answer({ statusCode: 401 })).toEqual([401, "", null]);
    expect(await answer({ statusCode: 429, headers: { "x-why": "slow down" } })).toEqual([429, "", "slow down"]);
    expect(await answer({ statusCode: 404, site: "a" })).toEqual([200, '{"statusCode":404,"site":"a"}', null]);
    expect(await answer({ statusCode: "404" })).toEqual([200, '{"statusCode":"404"}', null]);
    expect(await bytesOf(await call("/bytes"))).toEqual(Buffer.from([255]));
    expect(await (await call("/bytes", { headers: REVISION_REQUEST })).json()).toBe(revision);
  });

  test("gets an event of another shape as it is, and its result is not touched", async () => {
    await using other = await startLocalCloud({ faults: ["A15-event"] });
    const { call, revision } = await deploy(files, { on: other });
    const answer = async (value) => (await call("", { method: "POST", body: JSON.stringify(value) })).json();
    expect(await answer({ statusCode: 401 })).toEqual({ statusCode: 401 });
    expect(await answer(REVISION_REQUEST)).toBe(revision);
  });
});

test.concurrent.for(["express", "flask"])(
  "where A35 is wrong, %s serves text and fails on the rest",
  async (framework) => {
    await using other = await startLocalCloud({ faults: ["A35"] });
    const { call } = await deploy(APPS[framework], { on: other });
    const failure = async (response: Response) => `${response.status} ${(await response.json()).error}`;
    expect(await (await call("/mirror", post("текст \uFFFD"))).text()).toBe("текст \uFFFD");
    expect(await failure(await call("/mirror", post(EVERY_BYTE)))).toMatch(
      /^500 .*request's body was not UTF-8.*docs\/assumptions\.md/,
    );
    expect(await failure(await call("/login"))).toMatch(/^500 .*repeats the header set-cookie/);
    const plain = await deploy(PLAIN[framework === "flask" ? 1 : 0][1], { on: other });
    expect(await failure(await plain.call("/bytes"))).toMatch(/^500 .*reply's body is not UTF-8/);
  },
);

test.concurrent.for([
  [{ "handler.js": "exports.handler = () => 1;" }, /handler.js exports no function 'handle' and no app/],
  [{ "handler.ts": "\nthrow new Error('early');" }, /early[^]*handler.ts:2/],
  [
    { "handler.mjs": "await new Promise((go) => setTimeout(go, 50));\nthrow new Error('late');" },
    /late[^]*handler.mjs:2/,
  ],
  [{ "handler.py": "\nimport absent" }, /handler.py", line 2[^]*No module named 'absent'/],
  [{ "handler.py": "" }, /handler.py has no function `handle` and no WSGI or ASGI `app`/],
  [
    {
      "handler.py": `async def app(scope, receive, send): await send({"type": "lifespan.startup.failed", "message": "no database"})`,
    },
    /startup failed: no database/,
  ],
] as const)("code that cannot load gives no revision: %j", async ([files, reason]) => {
  const { call } = await deploy(files);
  const { status, headers } = await call("", { headers: REVISION_REQUEST });
  expect([status, atob(headers.get("x-sless-local-load-error")!)]).toEqual([502, expect.stringMatching(reason)]);
});

test.concurrent.for([
  ["Node", { "handler.js": `exports.handle = () => "ran";` }, undefined],
  ["Python", { "handler.py": `def handle(event):\n    return "ran"` }, undefined],
  ["async Python", { "handler.py": `async def handle(event):\n    return "ran"` }, undefined],
  ["WSGI", { "main.py": `def app(environ, start):\n    start("200 OK", [])\n    return [b"ran"]` }, "main.app"],
] as const)("a private %s function runs for its token alone", async ([, files, entrypoint]) => {
  const { call, revision } = await deploy(files, { entrypoint, token: "the-token" });
  const as = (authorization: string) => call("", { headers: { authorization } });
  for (const header of ["Bearer the-token", "bearer  the-token"])
    expect(await (await as(header)).text()).toContain("ran");

  const refused = await Promise.all([
    ...[
      "",
      "Bearer",
      "Bearer the-toke",
      "Bearer the-token2",
      "Bearer THE-TOKEN",
      "Basic the-token",
      "the-token",
      "Bearer é",
    ].map(as),
    call("?authorization=Bearer+the-token", {
      method: "POST",
      body: '{"headers":{"authorization":"Bearer the-token"}}',
    }),
    call("", { method: "OPTIONS" }),
  ]);
  for (const reply of refused) {
    expect([reply.status, reply.headers.get("www-authenticate"), await reply.json()]).toEqual([
      401,
      "Bearer",
      { error: "unauthorized" },
    ]);
  }
  const asked = await call("", { headers: REVISION_REQUEST });
  expect([asked.status, await asked.json()]).toEqual([401, { error: "unauthorized", revision }]);
});
