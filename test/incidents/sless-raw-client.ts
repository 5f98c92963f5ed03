import { createHash, randomBytes } from "node:crypto";
import { expect } from "vitest";
import type { LocalCloud } from "../../src/tools/local-cloud";
import { type Files, nodeSpec, rawSless, type RawSless, returning, zipOf } from "../support/raw-sless";
import { until } from "../support/until";
import { ownServer } from "../tools/local-cloud/own-server";

type Case = (sless: RawSless, cloud: LocalCloud) => Promise<void>;

const one = returning("1");
const neverReturns = returning("event.slow ? new Promise(() => {}) : 1");
const slow = { method: "POST", body: '{"slow":true}' };
const echo = ownServer(`return ({ method, url, headers }, response) => {
  response.writeHead(url === "/tea" ? 418 : 200, { seen: method }).end(url + " at " + headers.host);
};`);
const http = { name: "t", type: "http", function: "f" };
const job = { name: "j", function: "f", run_id: 1 };

const reply = (status: number, text = "") => ({ status, text: expect.stringContaining(text) });
const create = (sless: RawSless, kinds: string, spec = {}) => sless.post(kinds, { name: "f", ...nodeSpec, ...spec });

/** Waits for pods without calling them, which would use up a fault that strikes the first call. */
const podsStarted = ({ control }: LocalCloud, count = 1) =>
  until(() => control.timeline.filter(({ kind }) => kind === "pod-start").length >= count);

async function serve(sless: RawSless, cloud: LocalCloud, files: Files = one, spec = {}) {
  await sless.deploy("services/f", files, spec);
  await podsStarted(cloud);
}

async function publish(sless: RawSless) {
  await sless.deploy("functions/f", one);
  await sless.post("triggers", http);
  await sless.answers("f");
}

async function remove(sless: RawSless, path: string) {
  await sless.delete(path);
  await sless.gone(path);
}

async function runJob(sless: RawSless, expression: string, fields = {}) {
  await sless.deploy("functions/f", returning(expression));
  await sless.post("jobs", { ...job, ...fields });
  return sless.reaches("jobs/j", "Succeeded", "Completed", "Failed");
}

/**
 * Asserts something that only holds for a while after `since`. A machine too slow to look in time
 * cannot see it; the harness then still asks that the fault has happened.
 */
function within(ms: number, since: number, assert: () => void) {
  if (Date.now() - since < ms) assert();
}

const ignoresEntrypoint: Case = async (sless, cloud) => {
  await serve(sless, cloud, { "main.js": one["handler.js"] }, { entrypoint: "main.handle" });
  expect(await sless.call("f")).toMatchObject(reply(502, "function unreachable"));
};

const cutsCalls =
  (status: number, text: string): Case =>
  async (sless, cloud) => {
    await serve(sless, cloud, neverReturns, { timeout_sec: 900 });
    expect(await sless.call("f")).toMatchObject(reply(status, text));
    expect(await sless.call("f", slow)).toMatchObject(reply(status, text));
    await sless.answers("f");
  };

const readsReferenceFrom =
  (field: string): Case =>
  async (sless) => {
    expect(await sless.post("triggers", http)).toMatchObject(reply(400, "function are required"));
    const created = await sless.post("triggers", { name: "t", type: "http", [field]: "f" });
    expect(created).toMatchObject({ status: 201, json: { [field]: "f" } });
  };

async function builtFields(sless: RawSless) {
  await create(sless, "functions");
  await sless.upload("functions/f", one);
  return Object.keys(await sless.reaches("functions/f", "Ready"));
}

const incidents: Record<string, Case> = {
  async "route-outlives-destroy"(sless, cloud) {
    await publish(sless);
    await remove(sless, "triggers/t");
    expect((await sless.call("f")).status).toBe(200);
    await remove(sless, "functions/f");
    expect(await sless.call("f")).toMatchObject(reply(502, "function unreachable"));
    expect(cloud.control.sless.leakedRoutes()).toEqual([{ namespace: sless.namespace, name: "f" }]);
    cloud.control.sless.removeRoute(sless.namespace, "f");
    expect((await sless.call("f")).status).toBe(404);
  },
  async "route-lingers"(sless) {
    await publish(sless);
    const since = Date.now();
    await remove(sless, "triggers/t");
    const { status } = await sless.call("f");
    within(1000, since, () => expect(status).toBe(200));
    await sless.answers("f", 404);
  },
  async "route-not-restored"(sless, cloud) {
    await publish(sless);
    await remove(sless, "functions/f");
    await sless.deploy("functions/f", one);
    await podsStarted(cloud, 2);
    expect((await sless.call("f")).status).toBe(404);
  },
  async "replace-409-terminating"(sless) {
    await create(sless, "services");
    await sless.delete("services/f");
    expect(await create(sless, "services")).toMatchObject(reply(409, "service already exists"));
    await until(async () => (await create(sless, "services")).status === 201);
  },
  async "stale-cache-409"(sless, cloud) {
    expect(await create(sless, "functions")).toMatchObject(reply(409, "function already exists"));
    expect((await sless.get("functions/f")).status).toBe(404);
    expect((await create(sless, "functions")).status).toBe(201);
    await sless.reaches("functions/f", "Pending");
    await sless.delete("functions/f");
    await until(() => cloud.control.timeline.some(({ kind }) => kind === "finalizer"));
    expect((await create(sless, "functions")).status).toBe(409);
    await until(async () => (await create(sless, "functions")).status === 201);
  },
  async "cache-lag"(sless) {
    const since = Date.now();
    await create(sless, "functions");
    const { status } = await sless.get("functions/f");
    within(500, since, () => expect(status).toBe(404));
    await sless.reaches("functions/f", "Pending");
  },
  async "orphan-after-failed-apply"(sless) {
    await create(sless, "functions");
    expect((await sless.upload("functions/f", one)).status).toBe(500);
    expect((await create(sless, "functions")).status).toBe(409);
  },
  async "ready-before-pod"(sless) {
    expect((await sless.deploy("services/f", one)).phase).toBe("Ready");
    expect(await sless.call("f")).toMatchObject(reply(502, "function unreachable"));
    await sless.answers("f");
  },
  async "no-self-healing"(sless, cloud) {
    expect((await sless.deploy("services/f", one)).phase).toBe("Ready");
    await sless.deploy("services/later", one);
    await podsStarted(cloud);
    expect(await sless.call("f")).toMatchObject(reply(502, "function unreachable"));
  },
  async "stale-service-blocks-proxy"(sless, cloud) {
    await serve(sless, cloud);
    expect(await sless.call("f")).toMatchObject(reply(502, "operation not permitted"));
    cloud.control.sless.removeRoute(sless.namespace, "f");
    expect((await sless.call("f")).status).toBe(200);
  },
  async "delete-missing-204"(sless) {
    expect((await sless.delete("functions/absent")).status).toBe(204);
  },

  async "build-loop"(sless) {
    await sless.deploy("functions/f", { "package.json": "{" });
    const since = Date.now();
    await sless.upload("functions/f", one);
    const { phase } = (await sless.get("functions/f")).json;
    within(1000, since, () => expect(phase).toBe("Failed"));
  },
  async "upload-conflict-500"(sless) {
    await create(sless, "functions");
    for (const write of [() => sless.upload("functions/f", one), () => sless.put("functions/f", nodeSpec)]) {
      expect(await write()).toMatchObject(reply(500, "the object has been modified"));
      await until(async () => (await write()).status === 200);
    }
  },
  async "image-ref-inconsistent"(sless) {
    const first = await sless.deploy("functions/f", one);
    expect((await sless.build("functions/f", one)).image_ref).not.toBe(first.image_ref);
  },
  async "phase-inconsistent"(sless) {
    const since = Date.now();
    const { phase } = await sless.deploy("functions/f", one);
    within(1500, since, () => expect(phase).toBe("Failed"));
    await sless.reaches("functions/f", "Ready");
  },
  async "stale-code-after-rebuild"(sless, cloud) {
    await serve(sless, cloud);
    const since = Date.now();
    await sless.build("services/f", returning("2"));
    const { json } = await sless.call("f");
    within(1200, since, () => expect(json).toBe(1));
    await until(async () => (await sless.call("f")).json === 2);
  },
  async "latest-tag-no-rollout"(sless, cloud) {
    await serve(sless, cloud);
    expect((await sless.build("services/f", returning("2"))).phase).toBe("Ready");
    await sless.deploy("services/later", one);
    await podsStarted(cloud, 2);
    expect((await sless.call("f")).json).toBe(1);
  },
  async "registry-504"(sless) {
    const failed = await sless.deploy("functions/f", one);
    expect(failed).toMatchObject({ phase: "Failed", message: expect.stringContaining("504") });
    expect((await sless.build("functions/f", one)).phase).toBe("Ready");
  },
  async "kaniko-s3-scheme"(sless) {
    expect((await sless.deploy("functions/f", one)).message).toContain('unsupported protocol scheme ""');
  },
  "entrypoint-hardcoded": ignoresEntrypoint,
  "service-entrypoint-ignored": ignoresEntrypoint,

  async "job-stuck-running"(sless, cloud) {
    await sless.deploy("functions/f", one);
    await sless.post("jobs", job);
    await until(() => cloud.control.timeline.some(({ kind }) => kind === "job"));
    expect((await sless.get("jobs/j")).json.phase).toBe("Running");
  },
  async "job-logs-lost"(sless) {
    expect((await runJob(sless, "boom()")).message).toMatch(/^job failed, check pod logs: kubectl logs .*job-name=j$/);
  },
  "invoke-30s-timeout": cutsCalls(502, "context deadline exceeded"),
  "ingress-504": cutsCalls(504, "<html>"),
  async "old-proxy-502"(sless) {
    const host = `absent.sless-fn-${sless.namespace}.svc.cluster.local`;
    expect(await sless.call("absent")).toMatchObject(reply(502, `${host}: no such host`));
  },
  async "connection-refused"(sless) {
    await sless.post("triggers", http);
    expect((await sless.answers("f", 502)).text).toContain("connection refused");
  },

  async "memory-silently-reset"(sless) {
    const created = await create(sless, "functions", { memory_mb: 999999 });
    expect(created).toMatchObject({ status: 201, json: { memory_mb: 128 } });
    expect((await create(sless, "services", { memory_mb: -10 })).status).toBe(201);
  },
  async "entrypoint-empty"(sless) {
    expect((await create(sless, "functions", { entrypoint: "" })).status).toBe(201);
  },
  async "trigger-type-wrong-error"(sless) {
    const refused = await sless.post("triggers", { ...http, type: "rabbitmq" });
    expect(refused).toMatchObject(reply(400, "name, type and function are required"));
  },
  async "trigger-missing-function"(sless) {
    expect(await sless.post("triggers", http)).toMatchObject(reply(400, "name, type and function are required"));
  },
  async "create-bad-runtime-500"(sless) {
    const ruby = { ...nodeSpec, runtime: "ruby3.0" };
    expect(await create(sless, "services", ruby)).toMatchObject(reply(500, "Unsupported value"));
    await create(sless, "services");
    expect(await sless.put("services/f", ruby)).toMatchObject(reply(500, "Unsupported value"));
  },

  async "operator-restart-503"(sless) {
    expect(await sless.get("functions")).toMatchObject(reply(503, "<html>"));
    await until(async () => (await sless.get("functions")).status === 200);
    expect((await create(sless, "functions")).status).toBe(502);
    expect(await sless.list("functions")).toHaveLength(1);
  },
  async "dropped-reply"(sless) {
    await expect(create(sless, "functions")).rejects.toThrow("fetch failed");
    await expect(sless.upload("functions/f", one)).rejects.toThrow("fetch failed");
    await expect(sless.put("functions/f", { ...nodeSpec, memory_mb: 64 })).rejects.toThrow("fetch failed");
    expect((await sless.reaches("functions/f", "Ready")).memory_mb).toBe(64);
    await expect(sless.delete("functions/f")).rejects.toThrow("fetch failed");
    await sless.gone("functions/f");
    for (const [kinds, body] of Object.entries({ services: { name: "s", ...nodeSpec }, triggers: http, jobs: job })) {
      await expect(sless.post(kinds, body)).rejects.toThrow("fetch failed");
      expect(await sless.list(kinds)).toHaveLength(1);
    }
  },
  async "html-404"(sless) {
    expect(await sless.get("functions")).toMatchObject(reply(404, "<html>"));
  },
  async "console-source-404"(sless) {
    await sless.deploy("services/f", one);
    expect((await sless.get("services/f/source")).status).toBe(404);
  },
  async "list-bare-array"(sless) {
    expect((await sless.get("services")).json).toBeNull();
    await create(sless, "services");
    expect((await sless.get("services")).json).toMatchObject([{ name: "f" }]);
  },

  async "schedule-empty-string"(sless) {
    expect((await sless.post("triggers", http)).json.schedule).toBe("");
  },
  async "job-missing-function"(sless) {
    expect((await sless.post("jobs", job)).status).toBe(201);
  },
  async "upload-get-404"(sless) {
    await create(sless, "functions");
    expect(await sless.get("functions/f/upload")).toMatchObject(reply(404, "404 page not found"));
  },
  async "invoke-any-method"(sless, cloud) {
    await serve(sless, cloud, echo);
    for (const method of ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]) {
      expect((await sless.call("f", { method })).headers.get("seen")).toBe(method);
    }
  },
  async "delete-204-not-200"(sless) {
    await create(sless, "services");
    expect(await sless.delete("services/f")).toMatchObject({ status: 204, text: "" });
  },
};

const assumptions: Record<string, Case> = {
  async A1(_, cloud) {
    expect((await rawSless(cloud, { token: "" }).get("services")).status).toBe(200);
  },
  async "A1-fn"(sless) {
    expect((await sless.call("f")).status).toBe(401);
  },
  async A3(sless, cloud) {
    const { sub } = JSON.parse(Buffer.from(cloud.env.SLESS_TOKEN.split(".")[1]!, "base64url").toString());
    const namespace = `sless-${createHash("sha256").update(sub).digest("hex").slice(0, 16)}`;
    expect((await rawSless(cloud, { namespace }).get("services")).json.error).toBe(
      `namespaces "${namespace}" not found`,
    );
    expect((await sless.get("services")).status).toBe(200);
  },
  async A4(_, cloud) {
    expect(await rawSless(cloud, { namespace: "absent" }).get("services")).toMatchObject(reply(500, "not found"));
  },
  async A6(sless) {
    await sless.deploy("functions/f", one);
    expect((await sless.answers("f")).json).toBe(1);
  },
  async A7(sless) {
    expect((await sless.post("triggers", { ...http, type: "cron", schedule: "0 0 1 1 *" })).status).toBe(400);
    expect((await sless.post("triggers", { ...http, type: "cron", schedule: "0 0 0 1 1 *" })).status).toBe(201);
  },
  async A8(sless) {
    expect((await runJob(sless, "event", { event_json: '{"a":1}' })).message).toBe("{}");
  },
  async "A8-phase"(sless) {
    expect((await runJob(sless, "1")).phase).toBe("Completed");
  },
  async A9(sless) {
    expect(await sless.post("jobs", job)).toMatchObject(reply(404, "page not found"));
    expect((await sless.post("functionjobs", job)).status).toBe(201);
  },
  async "A9-status"(sless) {
    expect([(await create(sless, "services")).status, (await sless.delete("services/f")).status]).toEqual([200, 200]);
  },
  async "A9-items"(sless) {
    expect((await sless.get("functions")).json).toEqual({ items: [] });
  },
  async "A9-put"(sless) {
    await create(sless, "functions");
    expect(await sless.put("functions/f", nodeSpec)).toMatchObject(reply(404, "page not found"));
  },
  async "A10-path"(sless) {
    await create(sless, "functions");
    expect(await sless.upload("functions/f", one)).toMatchObject(reply(404, "page not found"));
    expect((await sless.upload("functions/f", one, { route: "code" })).status).toBe(200);
  },
  async "A10-part"(sless) {
    await create(sless, "functions");
    expect(await sless.upload("functions/f", one)).toMatchObject(reply(400, "file"));
    expect((await sless.upload("functions/f", one, { part: "file" })).status).toBe(200);
  },
  async A12(sless) {
    expect(await sless.get("no-such-route")).toMatchObject({ status: 404, json: { error: "not found" } });
  },
  async "A12-plain"(sless) {
    expect(await sless.get("functions/absent")).toMatchObject({ status: 404, json: undefined });
  },
  async A13(_, { env }) {
    expect((await fetch(`${env.SLESS_ENDPOINT}/version`)).status).toBe(200);
  },
  async A14(sless) {
    expect((await create(sless, "functions", { name: "a".repeat(40) })).status).toBe(400);
  },
  async A15(sless, cloud) {
    expect(await create(sless, "services")).toMatchObject(reply(400, "nodejs22"));
    await serve(sless, cloud, one, { runtime: "nodejs22" });
    expect((await sless.call("f")).json).toBe(1);
  },
  async "A15-event"(sless, cloud) {
    await serve(sless, cloud, returning("event"));
    expect((await sless.call("f", { method: "POST", body: '{"a":1}' })).json).toEqual({ a: 1 });
  },
  async A16(sless) {
    expect(await create(sless, "functions", { memory_mb: undefined })).toMatchObject(reply(400, "memory_mb"));
  },
  async A17(sless) {
    const { status, text } = await create(sless, "functions", { env_vars: { LOST: "1" } });
    expect([status, text.includes("LOST")]).toEqual([201, false]);
  },
  A18: readsReferenceFrom("function_name"),
  "A18-snake": readsReferenceFrom("function_ref"),
  "A18-camel": readsReferenceFrom("functionRef"),
  async A19(sless) {
    const fields = await builtFields(sless);
    expect(fields.filter((field) => /image|built|s3/i.test(field))).toEqual(["imageRef", "lastBuiltAt", "s3Key"]);
  },
  async "A19-absent"(sless) {
    expect((await builtFields(sless)).filter((field) => /image|built|s3/i.test(field))).toEqual([]);
  },
  async A20(sless) {
    await create(sless, "functions", { env_vars: { KEPT: "1" } });
    expect((await sless.put("functions/f", nodeSpec)).json.env_vars).toEqual({ KEPT: "1" });
  },
  async "A20-rebuild"(sless) {
    const built = await sless.deploy("functions/f", one);
    await sless.put("functions/f", nodeSpec);
    await until(async () => (await sless.get("functions/f")).json.last_built_at !== built.last_built_at);
  },
  async A21(sless, cloud) {
    await create(sless, "functions");
    await sless.delete("functions/f");
    await until(async () => {
      expect((await sless.get("functions/f")).status).toBe(404);
      return cloud.control.timeline.some(({ kind }) => kind === "finalizer");
    });
  },
  async A22(sless, cloud) {
    const zip = zipOf(one);
    const built = await sless.deploy("functions/f", zip);
    await sless.upload("functions/f", zip);
    await sless.deploy("functions/later", zip);
    expect((await sless.get("functions/f")).json).toEqual(built);
    expect(cloud.control.timeline.filter(({ kind }) => kind === "build")).toHaveLength(2);
  },
  async A23(sless) {
    await create(sless, "functions");
    expect(await sless.upload("functions/f", { noise: randomBytes(2 ** 21) })).toMatchObject(reply(413, "<html>"));
  },
  async "A23-dependencies"(sless, cloud) {
    const files = { "package.json": '{"dependencies":{"a":"file:a"}}', "a/index.js": "" };
    await serve(sless, cloud, { ...files, "handler.js": `require("a"); ${one["handler.js"]}` });
    expect((await sless.call("f")).status).toBe(502);
  },
  async A24(sless, cloud) {
    await serve(sless, cloud, echo);
    expect((await sless.call("f/a?b=1")).text).toMatch(/^\/ at /);
  },
  async "A24-status"(sless, cloud) {
    await serve(sless, cloud, echo);
    expect(await sless.call("f/tea")).toMatchObject(reply(200, "tea"));
  },
  async "A24-plain"(sless) {
    expect(await sless.call("absent")).toMatchObject({ status: 404, json: undefined });
  },
  async A25(sless, cloud) {
    await serve(sless, cloud, neverReturns, { timeout_sec: 900 });
    expect(await sless.call("f", slow)).toMatchObject(reply(502, "context deadline exceeded"));
  },
  async A35(sless, cloud) {
    const answer = `{ statusCode: 200, headers: { "set-cookie": ["a=1", "b=2"] }, body: [event.query, event.body] }`;
    await serve(sless, cloud, returning(answer));
    const { json, headers } = await sless.call("f?t=1&t=2", { method: "POST", body: Buffer.from([255]) });
    expect([json, headers.getSetCookie()]).toEqual([[{ t: "2" }, "\uFFFD"], ["a=1,b=2"]]);
  },
  async A36(sless, cloud) {
    await serve(sless, cloud, returning("process.env.B"), { env_vars: { A: "1", B: "$$ $(A)" } });
    expect((await sless.call("f")).json).toBe("$$ $(A)");
  },
  async A38(sless, cloud) {
    await serve(sless, cloud, echo);
    expect((await sless.call("f")).text).toBe(`/ at ${new URL(cloud.env.SLESS_ENDPOINT).host}`);
  },
};

const python = { runtime: "python3.11" };

/** What a Python handler saw as it loaded: whether a socket was open, and whether it was on the main thread. */
const loadsPython =
  (seen: object): Case =>
  async (sless, cloud) => {
    const handler = `import os, threading
listens = any(os.path.exists(f"/dev/fd/{fd}") for fd in range(3, 10))
seen = dict(listens=listens, onMain=threading.current_thread() is threading.main_thread())
def handle(event): return dict(seen, callsOnMain=threading.current_thread() is threading.main_thread())`;
    await serve(sless, cloud, { "handler.py": handler }, python);
    expect((await sless.answers("f")).json).toEqual(seen);
  };

const pods: Record<string, Case> = {
  async "aws-event"(sless, cloud) {
    await serve(sless, cloud, returning("({ statusCode: 418, body: event.method + event.path })"));
    expect(await sless.call("f/tea")).toMatchObject(reply(418, "GET/tea"));
  },
  "load-after-listen": loadsPython({ listens: true, onMain: true, callsOnMain: true }),
  "load-on-thread": loadsPython({ listens: true, onMain: false, callsOnMain: true }),
  "threading-server": loadsPython({ listens: false, onMain: true, callsOnMain: false }),
  async "handler-in-child"(sless, cloud) {
    await serve(sless, cloud, returning("process.pid"));
    await sless.deploy("services/py", { "handler.py": "import os\ndef handle(event): return os.getpid()" }, python);
    for (const name of ["f", "py"]) {
      const [first, second] = [await sless.answers(name), await sless.call(name)];
      expect([first.json > 0, second.json > 0, first.json === second.json]).toEqual([true, true, false]);
    }
  },
  async "no-readiness-probe"(sless, cloud) {
    await serve(sless, cloud);
    await sless.answers("f");
    await sless.build("services/f", { "handler.js": "throw new Error('broken')" });
    await podsStarted(cloud, 2);
    expect(await sless.call("f")).toMatchObject(reply(502, "function unreachable"));
  },
  async "liveness-probe"(sless, cloud) {
    await serve(sless, cloud, returning("event.slow ? Atomics.wait(new Int32Array(new SharedArrayBuffer(4))) : 1"));
    expect(await sless.call("f", slow)).toMatchObject(reply(502, "EOF"));
    await sless.answers("f");
  },
};

/** For each sless fault, proof of what it does to a plain HTTP client. Each takes a new cloud started with that fault. */
export const slessRawClient: Record<string, (cloud: LocalCloud) => Promise<void>> = Object.fromEntries(
  Object.entries({ ...incidents, ...assumptions, ...pods }).map(([id, run]) => [
    id,
    (cloud) => run(rawSless(cloud), cloud),
  ]),
);
