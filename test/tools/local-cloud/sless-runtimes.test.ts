import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { zipSync } from "fflate";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { nodeSpec, rawSless, returning, zipOf } from "../../support/raw-sless";
import { until } from "../../support/until";

const python = { runtime: "python3.11" };
const logs = [];
let scratch, cloud, sless;

// The cloud's scratch space lies under a project with packages of its own, which no handler may see.
beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), "sless тест-"));
  mkdirSync(join(scratch, "node_modules/neighbour"), { recursive: true });
  writeFileSync(join(scratch, "node_modules/neighbour/index.js"), "module.exports = 1;");
  writeFileSync(join(scratch, "package.json"), '{"type":"module"}');
  vi.stubEnv("TMPDIR", scratch);
  vi.stubEnv("XDG_CACHE_HOME", join(scratch, "cache"));
  cloud = await startLocalCloud({ timing: { buildMs: 0, reconcileMs: 0 }, onLog: (line) => logs.push(line) });
  sless = rawSless(cloud);
});

afterEach(() => cloud.control.clearFaults());

afterAll(async () => {
  await cloud.stop();
  vi.unstubAllEnvs();
  rmSync(scratch, { recursive: true });
});

async function serve(name, files, spec = {}) {
  const service = await sless.deploy(`services/${name}`, files, spec);
  expect(service.message).toBeUndefined();
  await until(() => cloud.control.timeline.some((a) => a.kind === "pod-start" && a.subject.endsWith(`/${name}`)));
}

const printedBy = (name) => logs.flatMap((line) => (line.name === name ? line.text : [])).join("\n");

describe.each([
  ["CommonJS", "cjs", {}, returning("event")],
  ["an ES module", "esm", {}, { "package.json": '{"type":"module"}', "handler.js": "export const handle = (e) => e;" }],
  ["an .mjs file", "mjs", { entrypoint: "lib/a.b.run" }, { "lib/a.b.mjs": "await 0; export const run = (e) => e;" }],
  ["Python", "py", { ...python, entrypoint: "my-http.run" }, { "my-http.py": "def run(event): return event" }],
  ["async Python", "apy", python, { "handler.py": "async def handle(event): return event" }],
])("a handler in %s", (_, name, spec, files) => {
  test("is given only the JSON body, and always answers 200", async () => {
    await serve(name, files, spec);
    const value = { statusCode: 404, body: `привет\n\u2028${"x".repeat(200_000)}` };
    const reply = await sless.call(`${name}/a?q=1`, { method: "PATCH", body: JSON.stringify(value) });
    expect([reply.status, reply.json]).toEqual([200, value]);
    expect((await sless.call(name, { method: "POST", body: "a=1" })).json).toEqual({});
  });

  test("is given the whole request under aws-event", async () => {
    cloud.control.inject("aws-event");
    name += "-aws";
    await serve(name, files, spec);
    const body = `привет\n\u2028\u2029${"x".repeat(200_000)}`;
    const reply = await sless.call(`${name}/a/b%20c?q=1&r=%D1%8F&r=`, {
      method: "PATCH",
      body,
      headers: { "X-Mine": "1" },
    });
    expect(reply.json).toMatchObject({
      method: "PATCH",
      path: "/a/b%20c",
      query: { q: "1", r: ["я", ""] },
      headers: { "x-mine": "1" },
      body,
    });
    expect((await sless.call(name)).json).toMatchObject({ method: "GET", path: "/", query: {}, body: "" });
    const bytes = await sless.call(name, { method: "POST", body: Buffer.from([255]) });
    expect(bytes.json).toMatchObject({ body: "/w==", isBase64Encoded: true });
  });
});

test("a handler sees only its own variables, and a container's", async () => {
  await serve("env", returning("process.env"), { env_vars: { GREETING: "a b\nc" } });
  expect((await sless.call("env")).json).toEqual({
    GREETING: "a b\nc",
    SLESS_ENTRYPOINT: "handler.handle",
    PATH: expect.stringMatching(/:\/usr\/bin:/),
    HOME: expect.stringContaining(scratch),
    HOSTNAME: expect.any(String),
  });
});

test.each([
  ["own", {}, returning("JSON.parse(event.body)")],
  ["own-py", python, { "handler.py": "import json\ndef handle(event): return json.loads(event['body'])" }],
])(
  "under aws-event a statusCode and a body become the reply, and anything else is JSON (%s)",
  async (name, spec, files) => {
    cloud.control.inject("aws-event");
    await serve(name, files, spec);
    const reply = (value) => sless.call(name, { method: "POST", body: JSON.stringify(value) });

    const page = await reply({ statusCode: 404, body: "<p>", headers: { "Content-Type": "text/html" } });
    expect([page.status, page.text, page.headers.get("content-type")]).toEqual([404, "<p>", "text/html"]);
    expect(await reply({ statusCode: 201, body: { id: 1 } })).toMatchObject({ status: 201, json: { id: 1 } });
    expect(await reply({ statusCode: 204, body: "" })).toMatchObject({ status: 204, text: "" });
    expect(await reply({ statusCode: 404 })).toMatchObject({ status: 200, json: { statusCode: 404 } });
    const bytes = await reply({
      statusCode: 200,
      body: "aGk=",
      isBase64Encoded: true,
      headers: { "set-cookie": ["a=1", "b=2"] },
    });
    expect([bytes.text, bytes.headers.getSetCookie()]).toEqual(["hi", ["a=1", "b=2"]]);
    expect(await reply("text")).toMatchObject({ status: 200, text: '"text"' });
    expect(await reply(null)).toMatchObject({ status: 200, text: "null" });
    expect((await reply({ statusCode: 42, body: "" })).status).toBe(500);
  },
);

test.each([
  ["throws", {}, { "handler.js": "exports.handle = () => { console.log('hello'); throw new Error('boom'); }" }],
  ["raises", python, { "handler.py": "def handle(event):\n  print('hello')\n  raise ValueError('boom')" }],
])("a handler that %s gives 200 with the error, and its output is logged", async (name, spec, files) => {
  await serve(name, files, spec);
  expect(await sless.call(name)).toMatchObject({ status: 200, json: { error: expect.stringContaining("boom") } });
  await until(() => printedBy(name).includes("hello") && printedBy(name).includes("boom"));
  expect(logs).toContainEqual({ namespace: sless.namespace, name, text: "hello" });
});

test.each([
  ["bad-syntax", {}, { "handler.js": "exports.handle = (" }, "SyntaxError"],
  ["no-file", {}, { "other.js": "" }, "Cannot find module 'handler.js'"],
  ["no-export", {}, { "handler.js": "" }, "exports no function 'handle'"],
  ["outer-require", {}, { "handler.js": "require('neighbour')" }, "Cannot find module 'neighbour'"],
  ["outer-import", {}, { "handler.mjs": "import 'neighbour'" }, "Cannot find package 'neighbour'"],
  ["outer-python", python, { "handler.py": "import pip" }, "No module named 'pip'"],
])("a handler that cannot load (%s) gives 502 and logs why", async (name, spec, files, reason) => {
  await serve(name, files, spec);
  expect(await sless.call(name)).toMatchObject({ status: 502, text: expect.stringContaining("function unreachable") });
  expect(printedBy(name)).toContain(reason);
});

test("a call is cut after timeout_sec and its grace, and the next one is answered", async () => {
  await serve("hangs", returning("event.hangs ? new Promise(() => {}) : true"), { timeout_sec: 1 });
  const cut = await sless.call("hangs", { method: "POST", body: '{"hangs":true}' });
  expect(cut).toMatchObject({ status: 502, text: expect.stringContaining("context deadline exceeded") });
  expect((await sless.call("hangs")).json).toBe(true);
});

test("a Python function runs on its runtime's version, or its build says how to get that", async () => {
  const dir = mkdtempSync(join(scratch, "bin-"));
  const answer = JSON.stringify({ path: join(dir, "python3"), version: "3.13.1 (main)" });
  writeFileSync(join(dir, "python3"), `#!/bin/sh\necho '${answer}'`, { mode: 0o755 });
  const path = process.env.PATH;
  onTestFinished(() => void vi.stubEnv("PATH", path));
  vi.stubEnv("PATH", dir);
  await using other = await startLocalCloud();
  const client = rawSless(other);
  const files = { "handler.py": "import sys\ndef handle(event): return sys.version_info[:2]" };
  const failed = await client.deploy("services/py", files, python);
  expect(failed.message).toMatch(/Python 3\.11, which is not on PATH \(python3 is 3\.13\.1\).*uv python install 3\.11/);

  vi.stubEnv("PATH", path);
  await client.build("services/py", files);
  expect((await client.answers("py")).json).toEqual([3, 11]);
});

test("Go deploys, and says that it is not run", async () => {
  await serve("go", { "handler.go": "package handler" }, { runtime: "go1.21" });
  expect(await sless.call("go")).toMatchObject({ status: 501, text: expect.stringContaining("not run") });
});

describe("dependencies", () => {
  /** Serves one npm package on loopback, and counts its downloads. */
  async function packageServer() {
    const dir = mkdtempSync(join(scratch, "package-"));
    mkdirSync(join(dir, "package"));
    writeFileSync(join(dir, "package/package.json"), '{"name":"answer","version":"1.0.0"}');
    writeFileSync(join(dir, "package/index.js"), "module.exports = 42;");
    const tarball = execFileSync("tar", ["-czf", "-", "-C", dir, "package"]);
    const server = createServer((_, response) => response.end(tarball));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    vi.stubEnv("npm_config_noproxy", "127.0.0.1");
    vi.stubEnv("npm_config_cache", join(dir, "npm"));
    return { url: `http://127.0.0.1:${server.address().port}/answer.tgz`, close: () => server.close() };
  }

  const libraries = () => join(scratch, "cache/pulumi-sless/libraries");
  /** Each installation is a folder, and a link to it once it is whole. */
  const cached = () => (existsSync(libraries()) ? readdirSync(libraries()) : []);

  test("are installed once, by clouds that race, and outlive them", async () => {
    const server = await packageServer();
    const manifest = `\uFEFF${JSON.stringify({ dependencies: { answer: server.url } })}`;
    const answerFrom = async (files) => {
      await using other = await startLocalCloud();
      const client = rawSless(other);
      const service = await client.deploy("services/api", { ...files, "package.json": manifest });
      expect(service.message).toBeUndefined();
      return (await client.answers("api")).json;
    };
    const before = cached().length;
    const required = returning("require('answer')");
    expect(await Promise.all([answerFrom(required), answerFrom(required)])).toEqual([42, 42]);
    expect(cached()).toHaveLength(before + 2);

    server.close();
    expect(await answerFrom({ "handler.mjs": "import n from 'answer'; export const handle = () => n;" })).toBe(42);
  });

  const folder = (path, name, code, dependencies = {}) => ({
    [`${path}/package.json`]: JSON.stringify({ name, dependencies }),
    [`${path}/index.js`]: `module.exports = ${code};`,
  });
  const answerOf = async (name, dependencies, files) => {
    const all = `[${Object.keys(dependencies).map((one) => `require("${one}")`)}]`;
    await serve(name, { ...returning(all), "package.json": JSON.stringify({ name, dependencies }), ...files });
    return (await sless.call(name)).json;
  };

  test("in folders of uploads with no lock share an installation, and each upload keeps its own code", async () => {
    const server = await packageServer();
    onTestFinished(() => void server.close());
    const before = cached().length;
    for (const more of [1, 2]) {
      const files = {
        ...folder("lib/a", "a", 'require("b") + 100', { b: "file:../b/" }),
        ...folder("lib/b", "b", `require("answer") + ${more}`, { answer: server.url }),
      };
      expect(await answerOf(`folders-${more}`, { a: "file:lib/a" }, files)).toEqual([142 + more]);
    }
    expect(cached()).toHaveLength(before + 2);
  });

  test("in folders are found where npm nests one or copies it", async () => {
    const files = { ...folder("a", "a", 'require("b")', { b: "file:../inner" }), ...folder("inner", "b", 1) };
    const clash = { ...files, ...folder("outer", "b", 2) };
    expect(await answerOf("nested", { a: "file:a", b: "./outer" }, clash)).toEqual([1, 2]);
    expect(await answerOf("copied", { a: "file:a" }, { ...files, ".npmrc": "install-links=true" })).toEqual([1]);
  });

  const wheel = zipOf({
    "answer.py": "value = 42\ndef main(): print(value)",
    "answer-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n",
    "answer-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "answer-1.0.dist-info/entry_points.txt": "[console_scripts]\nanswer = answer:main\n",
    "answer-1.0.dist-info/RECORD": "",
  });
  const WHEEL = "answer-1.0-py3-none-any.whl";

  test.each([
    ["in the upload", "wheel", () => `./${WHEEL}`],
    ["elsewhere", "cached-wheel", () => pathToFileURL(join(scratch, WHEEL)).href],
  ])("of Python are installed with their programs, here from a wheel %s", async (_, name, requirement) => {
    writeFileSync(join(scratch, WHEEL), wheel);
    const handler = `import answer, os, shutil, subprocess, sysconfig
def handle(event):
    printed = subprocess.check_output("answer; python -c 'import answer; answer.main()'", shell=True, text=True)
    return [answer.value, printed, os.path.dirname(shutil.which("answer")) == sysconfig.get_path("scripts")]`;
    await serve(
      name,
      { [WHEEL]: wheel, "requirements.txt": `--no-index\r\n${requirement()}\r\n`, "handler.py": handler },
      python,
    );
    expect((await sless.call(name)).json).toEqual([42, "42\n42\n", true]);
  });

  // As PowerShell saves it.
  const utf16 = Buffer.from("\uFEFFnot a requirement\r\n", "utf16le");

  test.each([
    ["bad-json", {}, { "package.json": "{" }, /package\.json: .*JSON/],
    ["bad-npm", {}, { "package.json": '{"dependencies":{"a":"nonsense:1"}}' }, /npm install: .*nonsense/s],
    ["bad-pip", python, { "requirements.txt": utf16 }, /pip install: .*not a requirement/s],
  ])("that cannot be installed (%s) fail the build with the reason", async (name, spec, files, reason) => {
    const before = cached();
    const failed = await sless.deploy(`functions/${name}`, files, spec);
    expect(failed).toMatchObject({ phase: "Failed", message: expect.stringMatching(reason) });
    expect(cached()).toEqual(before);
  });

  test("need no installer when there are none", async () => {
    const path = process.env.PATH;
    vi.stubEnv("PATH", "");
    onTestFinished(() => void vi.stubEnv("PATH", path));
    await serve("bare", { ...returning("1"), "package.json": '{"devDependencies":{"a":"1"}}' });
    expect((await sless.call("bare")).json).toBe(1);
  });
});

describe("an upload", () => {
  beforeAll(() => sless.post("functions", { name: "target", ...nodeSpec }));

  /** A zip of one small file whose directory declares `size` for it. */
  function declaring(size) {
    const zip = Buffer.from(zipOf({ "big.bin": new Uint8Array(100_000) }));
    zip.writeUInt32LE(size, zip.lastIndexOf("PK\x01\x02") + 24);
    return zip;
  }

  test.each([
    ["climbs out of its folder", () => zipOf({ "../../../escaped": "x" }), "invalid relative path"],
    ["names an absolute path", () => zipOf({ [join(scratch, "escaped")]: "x" }), "absolute path"],
    ["declares too much", () => declaring(2 ** 30), "more than 256 MiB"],
    ["holds more than it declares", () => declaring(10), "too many bytes"],
    ["is empty", () => zipOf({}), "no files"],
    ["is no zip", () => Buffer.from("plain text"), "invalid zip"],
  ])("that %s is refused", async (_, zip, reason) => {
    const reply = await sless.upload("functions/target", zip());
    expect(reply).toMatchObject({ status: 400, json: { error: expect.stringContaining(reason) } });
    expect(readdirSync(scratch, { recursive: true }).filter((path) => path.endsWith("escaped"))).toEqual([]);
    expect((await sless.get("functions/target")).json.s3_key).toBeUndefined();
  });

  test("above 32 MiB is refused", async () => {
    expect((await sless.upload("functions/target", new Uint8Array(32 * 2 ** 20 + 1))).status).toBe(413);
  });

  test("keeps the executable bit", async () => {
    const zip = zipSync({
      "handler.js": Buffer.from(returning("String(require('child_process').execFileSync('./tool'))")["handler.js"]),
      tool: [Buffer.from("#!/bin/sh\necho ran"), { os: 3, attrs: 0o755 << 16 }],
    });
    await serve("tool", zip);
    expect((await sless.call("tool")).json).toBe("ran\n");
  });
});
