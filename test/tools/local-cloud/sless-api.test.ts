import { createHash } from "node:crypto";
import { afterEach, expect, test } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { nodeSpec, rawSless, returning } from "../../support/raw-sless";
import { until } from "../../support/until";

const HOUR = 3_600_000;
const instant = { reconcileMs: 0, buildMs: 0, podStartMs: 0, finalizerMs: 0, jobMs: 0 };
let cloud, sless, logs;

async function start(options = {}) {
  logs = [];
  cloud = await startLocalCloud({ timing: instant, onLog: (line) => logs.push(line), ...options });
  sless = rawSless(cloud);
}
afterEach(() => cloud.stop());

/** From now on, this kind of work never ends. */
const freeze = (key) => cloud.control.inject({ id: "frozen", lag: { [key]: HOUR } });
const count = (kind) => cloud.control.timeline.filter((activity) => activity.kind === kind).length;
const saying = (name, text) =>
  until(
    () => sless.call(name),
    (reply) => reply.json === text,
  );

test.each([
  ["functions", { ...nodeSpec, env_vars: { A: "1" } }, { phase: "Pending" }],
  ["services", nodeSpec, { phase: "Pending" }],
  ["triggers", { type: "http", function: "f" }, { schedule: "" }],
  ["jobs", { function: "f", run_id: 0, event_json: "{}" }, { phase: "Pending" }],
])("%s are created, read, listed and deleted", async (kinds, spec, status) => {
  await start();
  const created = await sless.post(kinds, { name: "a", ...spec, invented: 1 });
  expect(created).toMatchObject({ status: 201, json: { name: "a", ...spec, ...status } });
  expect(created.json).not.toHaveProperty("invented");
  expect((await sless.get(`${kinds}/a`)).json).toEqual(created.json);
  expect((await sless.get(kinds)).json).toEqual([created.json]);
  expect(await rawSless(cloud, { namespace: "default" }).list(kinds)).toEqual([]);

  const kind = kinds.slice(0, -1);
  const again = await sless.post(kinds, { name: "a", ...spec });
  expect(again).toMatchObject({ status: 409, json: { error: `${kind} already exists` } });
  expect(await sless.delete(`${kinds}/a`)).toMatchObject({ status: 204, text: "" });
  expect((await sless.gone(`${kinds}/a`)).json).toEqual({ error: `${kind} not found` });
  expect((await sless.delete(`${kinds}/a`)).status).toBe(404);
});

test.each([
  ["functions", { ...nodeSpec, runtime: "" }, "name and runtime are required"],
  ["functions", { ...nodeSpec, entrypoint: "" }, "entrypoint is required"],
  ["functions", { ...nodeSpec, memory_mb: 0 }, "memory_mb must be between 1 and 4096"],
  ["functions", { ...nodeSpec, memory_mb: 4097 }, "memory_mb must be between 1 and 4096"],
  ["functions", { ...nodeSpec, timeout_sec: 901 }, "timeout_sec"],
  ["functions", { ...nodeSpec, env_vars: { A: 1 } }, "env_vars has the wrong type"],
  ["functions", { ...nodeSpec, name: "1_a" }, "DNS-1035"],
  ["services", { ...nodeSpec, runtime: "ruby3.0" }, 'invalid service spec: spec.runtime: Unsupported value: "ruby3.0"'],
  ["triggers", { type: "http", function_ref: "f" }, "name, type and function are required"],
  ["triggers", { type: "rabbitmq", function: "f" }, 'type must be "http" or "cron"'],
  ["triggers", { type: "cron", function: "f" }, "schedule is required"],
  ["triggers", { type: "cron", function: "f", schedule: "* * * * * *" }, "5 fields"],
  ["jobs", { function: "f", run_id: -1 }, "run_id"],
])("a bad create of %s is refused: %j", async (kinds, spec, error) => {
  await start();
  const reply = await sless.post(kinds, { name: "a", ...spec });
  expect(reply).toMatchObject({ status: 400, json: { error: expect.stringContaining(error) } });
  expect(await sless.list(kinds)).toEqual([]);
});

test("an unknown route gives the router's plain 404", async () => {
  await start();
  for (const reply of [await sless.get("widgets"), await sless.put("jobs/a", {}), await sless.put("triggers/a", {})]) {
    expect(reply).toMatchObject({ status: 404, text: "404 page not found\n" });
  }
});

test("only this cloud's unexpired tokens are accepted", async () => {
  await start();
  await using other = await startLocalCloud();
  const expired = cloud.control.issueToken({ expiresAt: Date.now() - 1000 });
  for (const token of ["", "nonsense", expired, other.env.SLESS_TOKEN]) {
    expect((await rawSless(cloud, { token }).get("functions")).status).toBe(401);
  }
  expect(other.env.SLESS_NAMESPACE).toBe(cloud.env.SLESS_NAMESPACE);
});

test("a namespace exists if it is the default, an account's own, or was asked for", async () => {
  await start({ namespaces: ["team"] });
  const derived = `sless-${createHash("sha256").update("bob").digest("hex").slice(0, 16)}`;
  const list = (namespace) => rawSless(cloud, { namespace }).get("functions");
  expect(await list(derived)).toMatchObject({ status: 404, json: { error: `namespaces "${derived}" not found` } });

  cloud.control.issueToken({ sub: "bob" });
  cloud.control.addNamespace("late");
  for (const namespace of ["default", "team", "late", derived]) expect((await list(namespace)).status).toBe(200);
});

test("an upload gets a new key and leaves the phase alone", async () => {
  await start();
  const built = await sless.deploy("functions/f", returning("1"));
  expect(built).toMatchObject({ phase: "Ready", image_ref: expect.any(String), last_built_at: expect.any(String) });

  freeze("reconcileMs");
  await sless.upload("functions/f", returning("1"));
  const uploaded = (await sless.get("functions/f")).json;
  expect(uploaded).toEqual({ ...built, s3_key: uploaded.s3_key });
  expect(uploaded.s3_key).not.toBe(built.s3_key);
  expect((await sless.get("functions/f/source")).json).toEqual([
    { name: "handler.js", content: returning("1")["handler.js"] },
  ]);
});

test("old pods answer during a build, after a failed one, and until new pods have started", async () => {
  await start();
  await sless.deploy("services/s", returning("'old'"));
  await saying("s", "old");

  freeze("buildMs");
  await sless.upload("services/s", returning("'new'"));
  await sless.reaches("services/s", "Building");
  expect((await sless.call("s")).json).toBe("old");

  cloud.control.clearFaults();
  expect((await sless.build("services/s", { "package.json": "{" })).phase).toBe("Failed");
  expect((await sless.call("s")).json).toBe("old");

  freeze("podStartMs");
  expect((await sless.build("services/s", returning("'new'"))).phase).toBe("Ready");
  expect((await sless.call("s")).json).toBe("old");

  cloud.control.clearFaults();
  await sless.build("services/s", returning("'newer'"));
  await saying("s", "newer");
});

test("PUT replaces the whole spec and restarts the pods, with no build", async () => {
  await start();
  await sless.deploy("services/s", returning("process.env.A ?? 'unset'"), { env_vars: { A: "set" } });
  await saying("s", "set");
  expect(await sless.put("services/s", nodeSpec)).toMatchObject({ status: 200, json: { phase: "Ready" } });
  await saying("s", "unset");
  expect(count("build")).toBe(1);
});

test("a function has a URL only while it has an HTTP trigger, under its own name", async () => {
  await start();
  await sless.deploy("functions/f", returning("1"));
  expect(await sless.call("f")).toMatchObject({ status: 404, json: { error: expect.any(String) } });

  await sless.post("triggers", { name: "t", type: "http", function: "f" });
  await sless.answers("f");
  expect((await sless.call("t")).status).toBe(404);

  await sless.delete("triggers/t");
  await sless.gone("triggers/t");
  expect((await sless.call("f")).status).toBe(404);
  expect(cloud.control.sless.leakedRoutes()).toEqual([]);
});

test("Ready with no pods yet gives 502", async () => {
  await start({ timing: { ...instant, podStartMs: HOUR } });
  await sless.deploy("services/s", returning("1"));
  expect(await sless.call("s")).toMatchObject({ status: 502, text: expect.stringContaining("function unreachable") });
});

test("a terminating object still answers, in its old phase", async () => {
  await start({ timing: { ...instant, finalizerMs: HOUR } });
  await sless.deploy("services/s", returning("1"));
  await sless.delete("services/s");
  expect((await sless.get("services/s")).json.phase).toBe("Ready");
  await sless.answers("s");

  cloud.control.inject({ id: "short-hold", dialect: { sless: { createHoldMs: 10 } } });
  const held = await sless.post("services", { name: "s", ...nodeSpec });
  expect(held).toMatchObject({ status: 409, text: expect.stringContaining("try again later") });
});

test("a create is held until the old object has gone", async () => {
  await start({ timing: { ...instant, finalizerMs: 300 } });
  await sless.deploy("services/s", returning("1"));
  await sless.delete("services/s");
  const created = await sless.post("services", { name: "s", ...nodeSpec });
  expect(created).toMatchObject({ status: 201, json: { phase: "Pending" } });
  expect(count("finalizer")).toBe(1);
});

test("a create over a Failed function makes it anew", async () => {
  await start();
  await sless.deploy("functions/f", { "package.json": "{" });
  const created = await sless.post("functions", { name: "f", ...nodeSpec });
  expect(created).toMatchObject({ status: 201, json: { phase: "Pending" } });
  expect(created.json).not.toHaveProperty("s3_key");
});

test("a job waits for its function, runs once with its event, and keeps its output", async () => {
  await start();
  await sless.post("jobs", { name: "j", function: "f", run_id: 1, event_json: '{"n":2}' });
  await sless.post("jobs", { name: "off", function: "f", run_id: 0 });
  expect((await sless.get("jobs/j")).json.phase).toBe("Pending");

  const code = returning("console.log('working'), setInterval(() => {}, 1000), { twice: event.n * 2 }");
  await sless.deploy("functions/f", code);
  expect((await sless.reaches("jobs/j", "Succeeded", "Failed")).message).toBe('working\n{"twice":4}');
  expect(logs).toEqual([{ namespace: sless.namespace, name: "j", text: "working" }]);

  await sless.build("functions/f", code);
  expect((await sless.get("jobs/off")).json.phase).toBe("Pending");
  expect(count("job")).toBe(1);
  cloud.control.sless.cleanUpJob(sless.namespace, "j");
  expect((await sless.get("jobs/j")).status).toBe(404);
});

test.each([
  ["nodejs20", { "handler.js": "exports.handle = () => { console.log('before'); throw new Error('boom'); }" }],
  ["python3.11", { "handler.py": "def handle(event):\n  print('before')\n  raise ValueError('boom')" }],
])("a %s job that throws ends Failed, with what it printed and the error", async (runtime, files) => {
  await start();
  await sless.deploy("functions/f", files, { runtime });
  await sless.post("jobs", { name: "j", function: "f", run_id: 1 });
  const { phase, message } = await sless.reaches("jobs/j", "Succeeded", "Failed");
  expect(phase).toBe("Failed");
  expect(message).toContain("before");
  expect(message).toContain("boom");
});

test("a cron trigger fires by itself, and on demand", async () => {
  // Six fields allow a schedule of seconds. Its step follows a number, as Kubernetes allows.
  await start({ faults: ["A7"] });
  await sless.deploy("functions/f", returning("console.log('tick'), 'done'"));
  await sless.post("triggers", { name: "t", type: "cron", function: "f", schedule: "0/1 * * * * *" });
  await until(() => logs.some(({ text }) => text === "tick"));
  expect(await cloud.control.sless.fireCron(sless.namespace, "t")).toMatchObject({ status: 200, body: '"done"' });
  expect((await sless.call("f")).status).toBe(404);
});

test("a schedule waits for a pod that is still to come, unless none will", async () => {
  await start({ faults: [{ id: "late", lag: { podStartMs: 1000 } }] });
  await sless.post("triggers", { name: "t", type: "cron", function: "f", schedule: "0 3 1 1 *" });
  await sless.post("triggers", { name: "f", type: "http", function: "f" });
  const fire = () => cloud.control.sless.fireCron(sless.namespace, "t");
  await sless.deploy("functions/f", returning("process.env.V ?? 'first'"));
  const [scheduled, called] = await Promise.all([fire(), sless.call("f")]);
  expect([scheduled.status, scheduled.body, called.status]).toEqual([200, '"first"', 502]);

  const change = (V) => sless.put("functions/f", { ...nodeSpec, env_vars: { V } });
  freeze("podStartMs");
  await change("second");
  const waiting = fire();
  expect((await sless.call("f")).json).toBe("first");
  cloud.control.clearFaults();
  await change("third");
  expect(await waiting).toMatchObject({ status: 200, body: '"third"' });
  expect(count("pod-start")).toBe(2);

  cloud.control.inject("no-self-healing");
  await change("never");
  expect(await fire()).toMatchObject({ status: 200, body: '"third"' });

  freeze("podStartMs");
  await change("fourth");
  const orphaned = fire();
  expect((await sless.call("f")).json).toBe("third");
  await sless.delete("functions/f");
  expect(await orphaned).toMatchObject({ status: 502 });
});
