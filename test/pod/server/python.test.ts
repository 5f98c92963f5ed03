// What the Python wrapper finds in a module, and how it starts. python-http.test.ts has what passes through it.
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { NOT_STARTED, STARTED, startCheckEvent } from "../../../src/pod/protocol/questions";
import { ROUTE_VARIABLE } from "../../../src/pod/protocol/wrapper";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { until } from "../../support/until";
import { open, send } from "./client";
import { deploy, failureOf, KEY, upload } from "./deploy";
import { FRAMEWORKS } from "./python-frameworks";
import { NEEDS } from "./python-sites";

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const WSGI = `def app(environ, start):\n  start("200 OK", [])\n  return [environ["PATH_INFO"].encode()]\n`;
const ASGI = `async def application(scope, receive, send):
  assert scope["type"] == "http"
  await send({"type": "http.response.start", "status": 200})
  await send({"type": "http.response.body", "body": scope["path"].encode()})\n`;

const post = (body) => ({ method: "POST", body, headers: { "content-type": "image/png" } });
const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());

test.concurrent.for(Object.keys(FRAMEWORKS))("%s serves its routes as it would anywhere", async (framework) => {
  const { call, prefix } = await deploy(FRAMEWORKS[framework]);
  const item = await call("/items/чай%20с%25?tag=a%26b&tag=я+ты", { headers: { "X-Who": "me" } });
  expect([item.status, await item.json()]).toEqual([200, { name: "чай с%", tags: ["a&b", "я ты"], who: "me" }]);

  for (const body of [EVERY_BYTE, Buffer.from("\uFEFFтекст\r\n")]) {
    const mirrored = await call("/mirror", post(body));
    expect([mirrored.status, mirrored.headers.get("x-type")]).toEqual([201, "image/png"]);
    expect(await bytesOf(mirrored)).toEqual(body);
  }
  const login = await call("/login");
  expect([login.status, ...login.headers.getSetCookie().map((text) => text.slice(0, 3))]).toEqual([204, "a=1", "b=2"]);
  expect([(await call("/fail")).status, (await call("/absent")).status]).toEqual([500, 404]);
  // Both redirect by themselves to the path with a slash.
  expect(await (await call("/list?a=1")).json()).toEqual(["handler"]);
  if (framework === "fastapi") expect(await (await call("/docs")).text()).toContain(`'${prefix}/openapi.json'`);
});

test.concurrent.for([
  [{ "handler.py": WSGI }],
  [{ "handler.py": ASGI }],
  [{ "handler.py": `${WSGI}handle = app` }],
  [{ "handler.py": `${WSGI}inner = app\napp = lambda *given: inner(*given)` }],
  [{ "web/__init__.py": "", "web/main.py": `from . import __name__ as package\n${WSGI}` }, "web.main.app"],
  [{ "api.v2.py": WSGI }, "api.v2.app"],
  [{ "handler.py": `${WSGI}def handle(event, context=None): return {"statusCode": 200, "body": event["path"]}` }],
  [{ "handler.py": `def handle(event, context): return {"statusCode": 200, "body": event["path"]}` }],
  [{ "handler.py": `def handle(event=None): return {"statusCode": 200, "body": event["path"]}` }],
  [{ "web.py": `${WSGI}def create_app(config=None): return app` }, "web.create_app"],
  [{ "site_.py": ASGI, "handler.py": "import site_\nasync def create_app(): return site_.application" }],
  // The module has the main thread, and no event loop runs there yet.
  [{ "handler.py": `import asyncio, signal\nasyncio.run(asyncio.sleep(0))\nsignal.signal(15, print)\n${ASGI}` }],
  [{ "handler.py": WSGI, "queue.py": "raise SystemExit", "uvicorn.py": "raise SystemExit" }],
])("is found, and sees its path without the prefix: %j", async ([files, entrypoint]) => {
  const { call } = await deploy(files, { entrypoint: entrypoint as string });
  expect(await (await call("/a/b")).text()).toBe("/a/b");
});

test.concurrent("an app that is itself the former entrypoint is still there for its own views", async () => {
  const files = { ...NEEDS.flask, "main.py": FRAMEWORKS.flask["handler.py"] };
  const { call } = await deploy(files, { entrypoint: "main.app", former: "main.app" });
  expect(await (await call("/list/")).json()).toEqual(["main"]);
});

const FLASK = "import flask\napp = flask.Flask('a')\n";
test.concurrent.for([
  [{ "handler.py": "\nimport absent" }, /handler.py", line 2[^]*did not start: .*No module named 'absent'/],
  [{ "handler.py": "" }, /handler.py has no function `handle` and no WSGI or ASGI `app`/],
  [{ "handler.py": "def handle(): print('ran')" }, /^[^\n]*must take the event/],
  [{ "handler.py": "def create_app(): pass" }, /`create_app` in handler.py returns a NoneType/],
  [{ "handler.py": "raise SystemExit('no DATABASE_URL')" }, /did not start: .*no DATABASE_URL/],
  [
    { "handler.py": `async def app(s, r, send): await send({"type": "lifespan.startup.failed", "message": "no db"})` },
    /startup failed: no db/,
  ],
  [{ ...NEEDS.flask, "handler.py": `${FLASK}app.run(port=0)` }, /server of its own.*`command`/],
  [{ "handler.py": `${ASGI}import uvicorn\nuvicorn.run(application, port=0)` }, /server of its own.*`command`/],
  [{ ...NEEDS.flask, "a.py": "1 / 0", Procfile: "web: gunicorn a:app" }, /ZeroDivisionError[^]*exited with code.*PORT/],
] as const)("code that cannot start ends its pod, and says why: %j", async ([files, reason]) => {
  const output = await failureOf(files);
  expect(output).toMatch(reason);
  expect(output.trimEnd().split("\n").at(-1)).toContain(NOT_STARTED);
});

test.concurrent("where the build installs nothing, the pod says so", async () => {
  await using on = await startLocalCloud({ faults: ["A23-dependencies"] });
  expect(await failureOf({ "handler.py": WSGI }, { on })).toMatch(/did not start: .*uvicorn.*requirements\.txt/);
});

const SIX = "six==1.16.0 --hash=sha256:8abb2f1d86890a2dfb989f9a77cfcfd3e47c2a354b01111771326f8aa26e0254";
test.concurrent.for([
  ["hashes, in UTF-16", Buffer.from(`\uFEFF${SIX}`, "utf16le"), "six", "1.16.0"],
  ["an old uvicorn", "uvicorn==0.15.0\nh11==0.12.0", "uvicorn", "0.15.0"],
] as const)("a requirements.txt with %s is installed, and serves", async ([, requirements, name, version]) => {
  const code = `import ${name}\n${ASGI.replace('scope["path"]', `${name}.__version__`)}`;
  expect((await (await deploy({ "requirements.txt": requirements, "handler.py": code })).send()).text).toBe(version);
});

const PLAIN = `import datetime, decimal, json, uuid
ROW = [datetime.datetime(2026, 1, 2, 3, 4, 5), datetime.date(2026, 1, 2), decimal.Decimal("1.10"), uuid.UUID(int=1), "я"]
def handle(event):
    if event.get("path") == "/bytes": return {"statusCode": 200, "body": b"\\xff"}
    if event.get("path") == "/row": return ROW
    if event.get("path") == "/fail": raise ValueError("planned")
    return json.loads(event["body"]) if event.get("path") == "/return" else event`;
const ROW = ["2026-01-02T03:04:05", "2026-01-02", "1.10", "00000000-0000-0000-0000-000000000001", "я"];

describe.concurrent.for(["def", "async def"])("a plain handler, made with %s,", (keyword) => {
  const files = { "handler.py": PLAIN.replace("def", keyword) };

  test("gets the request as its event, and answers with data or a reply, in 128 MB", async () => {
    const { send, prefix } = await deploy(files, { memoryMb: 128 });
    const answer = async (value) => {
      const { status, text, headers } = await send("/return", { method: "POST", body: JSON.stringify(value) });
      return [status, text, headers["x-why"] ?? headers["set-cookie"]];
    };
    const failure = [500, "Internal Server Error", undefined];
    expect(await answer({ statusCode: 401 })).toEqual([401, "", undefined]);
    expect(await answer({ statusCode: 429, headers: { "x-why": "slow down" } })).toEqual([429, "", "slow down"]);
    expect(await answer({ statusCode: 404, site: "a" })).toEqual([200, '{"statusCode":404,"site":"a"}', undefined]);
    expect(await answer({ statusCode: "404" })).toEqual([200, '{"statusCode":"404"}', undefined]);
    expect(await answer({ statusCode: 200, body: "0Y8=", isBase64Encoded: true })).toEqual([200, "я", undefined]);
    expect(await answer({ statusCode: 99, body: "" })).toEqual(failure);
    expect(await answer({ statusCode: 200, headers: { "x-why": "two\nlines" } })).toEqual(failure);
    expect(await answer({ statusCode: 201, body: { a: 1 }, headers: { "Set-Cookie": ["a=1", "b=2"] } })).toEqual([
      201,
      '{"a":1}',
      [`a=1; Path=${prefix}`, `b=2; Path=${prefix}`],
    ]);
    expect([(await send("/bytes")).bytes, (await send("/row")).json]).toEqual([Buffer.from([255]), ROW]);
    expect((await send("/bytes", { method: "HEAD" })).headers["content-length"]).toBe("1");
    expect(await send("/fail")).toMatchObject({ status: 500, text: "Internal Server Error" });

    const { json } = await send("/a%20b?t=1&t=2&e&u=%D1%8F", { ...post(EVERY_BYTE), method: "PUT" });
    expect(json).toMatchObject({ method: "PUT", path: "/a%20b", headers: { "content-type": "image/png" } });
    expect(json.query).toEqual({ t: ["1", "2"], e: "", u: "я" });
    expect([json.body, json.isBase64Encoded]).toEqual([EVERY_BYTE.toString("base64"), true]);
    expect((await send()).json).toMatchObject({ path: "/", query: {}, body: "", isBase64Encoded: false });
  });

  test("gets a job's event as it is", async () => {
    const { runJob } = await upload(files, { kind: "functions" });
    expect(await runJob({ statusCode: 401 })).toMatchObject({ phase: "Succeeded", message: '{"statusCode":401}' });
    expect(JSON.parse((await runJob({ path: "/row" })).message)).toEqual(ROW);
  });
});

test.concurrent("a handler that waits holds up no other call", async () => {
  const { send } = await deploy({
    "handler.py": "import threading\nboth = threading.Barrier(2)\ndef handle(event): return both.wait()",
  });
  expect((await Promise.all([send(), send()])).map(({ json }) => json).sort()).toEqual([0, 1]);
});

test.concurrent("WSGI's rarer ways work, and a caller who leaves is noticed", async () => {
  const app = await deploy({
    "handler.py": `import sys, time
def endless():
    try:
        while True: yield time.sleep(0.01) or b"tick"
    finally: print("the stream was closed")
def app(environ, start):
    path = environ["PATH_INFO"]
    write = start("200 OK", [])
    if path == "/endless": return endless()
    if path == "/late": raise ValueError("planned")
    if path == "/changed": start("503 Busy", [], (ValueError, ValueError(), None))
    if path == "/upload":
        print("reading")
        try: print("got", len(environ["wsgi.input"].read()))
        except OSError: print("the upload broke off")
    write(path.encode("latin-1"))
    return [b" ", environ.get("HTTP_X_USER", "nobody").encode(), environ.get("CONTENT_LENGTH", "").encode()]`,
  });
  const pod = await app.podOrigin();
  const odd = await send(`${pod}/%FF`, { headers: { x_user: "admin" } });
  expect(odd.bytes.toString("latin1")).toBe("/\xFF nobody");
  expect((await send(pod, { method: "POST", body: Readable.from(["ab", "c"]) })).text).toBe("/ nobody3");
  expect([(await send(`${pod}/late`)).status, (await send(`${pod}/changed`)).status]).toEqual([500, 503]);
  const upgrade = { connection: "Upgrade", upgrade: "h2c" };
  expect((await send(pod, { method: "POST", body: "lost", headers: upgrade })).status).toBe(400);

  (await open(`${pod}/endless`)).destroy();
  await until(app.logs, (text) => text.includes("the stream was closed"));

  const [body, leaving] = [new Readable({ read() {} }), new AbortController()];
  body.push("half");
  const init = { method: "POST", headers: { "content-length": 8 }, body, signal: leaving.signal };
  const sending = send(`${pod}/upload`, init).catch(() => {});
  await until(app.logs, (text) => text.includes("reading"));
  leaving.abort();
  await sending;
  expect(await until(app.logs, (text) => /got|broke off/.test(text))).toContain("the upload broke off");
});

const DJANGO = {
  "requirements.txt": "django==5.2.7\ngunicorn==22.0.0",
  "settings.py": `DEBUG, SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF = True, "k", [], "urls"
MIDDLEWARE = ["django.middleware.common.CommonMiddleware", "django.middleware.csrf.CsrfViewMiddleware"]`,
  "urls.py": `from django.http import JsonResponse
from django.middleware.csrf import get_token
from django.urls import path, reverse
form = lambda request: JsonResponse(dict(token=get_token(request), said=request.POST.get("say"),
    url=request.build_absolute_uri(), link=reverse("form")))
urlpatterns = [path("form", form, name="form")]`,
  "web.py": `from django.core import asgi, wsgi
application, async_application = wsgi.get_wsgi_application(), asgi.get_asgi_application()`,
};

test.concurrent.for([
  { entrypoint: "web.application" },
  { entrypoint: "web.async_application" },
  // This version drops SCRIPT_NAME unless it is told otherwise.
  { command: "gunicorn web" },
])("Django, with no ALLOWED_HOSTS, takes a form on a public host: %j", async (start) => {
  const route = "https://sless.example.test/fn/team/shop";
  const env = { DJANGO_SETTINGS_MODULE: "settings", [ROUTE_VARIABLE]: route };
  const app = await deploy(DJANGO, { ...start, env });
  const { json, headers } = await app.send("/form", { headers: { script_name: "/form" } });
  expect(json).toMatchObject({ url: `${route}/form`, link: "/fn/team/shop/form" });

  const cookie = headers["set-cookie"]![0]!.split(";")[0];
  const submit = (origin: string) =>
    app.send("/form", {
      method: "POST",
      headers: { origin, cookie, "content-type": "application/x-www-form-urlencoded" },
      body: Readable.from(["say=hi&csrfmiddlewaretoken=", json.token]),
    });
  expect((await submit("https://sless.example.test")).json.said).toBe("hi");
  expect((await submit("https://other.example.test")).status).toBe(403);
  const pod = await app.podOrigin();
  expect((await send(`${pod}/form`, { headers: { host: "other.example.test" } })).status).toBe(400);
});

describe.concurrent("a job", () => {
  const asFunction = { kind: "functions" } as const;
  const BINDS = `import http.server
server = http.server.HTTPServer(("127.0.0.1", 0), None)
server.server_close()
def handle(event): return bool(http.server.HTTPServer(server.server_address, None))`;

  test.for([undefined, "handler.handle"])("may listen on a port of its own, coming from %s", async (former) => {
    const { runJob } = await upload({ "handler.py": BINDS }, { ...asFunction, former });
    expect(await runJob({})).toMatchObject({ phase: "Succeeded", message: "true" });
  });

  test.for([
    [{ "handler.py": WSGI }, {}, {}, /is a web app/],
    [{ "requirements.txt": "" }, { command: "echo ran" }, {}, /is a server/],
    [{ "handler.py": "print('ran')" }, { token: "t" }, {}, /is private/],
    [{ "handler.py": "print('ran')" }, {}, startCheckEvent("abc", 1000), /wrong key/],
  ] as const)("fails, and runs nothing, on %j with %j and %j", async ([files, options, event, reason]) => {
    const job = await (await upload(files, { ...asFunction, ...options })).runJob(event);
    expect([job.phase, job.message.includes("ran\n")]).toEqual(["Failed", false]);
    expect(job.message).toMatch(reason);
  });

  test.for([
    [{ "handler.py": "def handle(event): print('ran')" }, { token: "t" }, /^pulumi-sless: the app is ready/],
    [{ "a.py": ASGI, "requirements.txt": "" }, { command: "uvicorn a:application" }, /the app is ready/],
    [{ "requirements.txt": "" }, { command: "echo idle; sleep 600" }, /^idle\n.*did not start: nothing listens.*PORT/],
    [{ "handler.py": "import time\ntime.sleep(600)" }, {}, /did not start: the import of handler.py has not ended/],
    [
      { "handler.py": `def handle(event): return {"statusCode": 503}` },
      { probe: { path: "/health?key=hush", expectStatus: 200 } },
      /did not start: the probe GET \/health answers 503, not 200.$/,
    ],
  ] as const)("that checks the start of %j with %j says how it went", async ([files, options, said]) => {
    const starts = said.source.includes("ready");
    const { runJob } = await upload(files, { ...asFunction, ...options });
    const job = await runJob(startCheckEvent(KEY, starts ? 60_000 : 8000));
    expect(job.message).toMatch(said);
    expect([job.phase, job.message.includes(STARTED)]).toEqual([starts ? "Succeeded" : "Failed", starts]);
  });
});
