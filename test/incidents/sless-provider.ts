// What the provider does under each sless fault: it gets through, or fails with the cause.
import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import type { World } from "../support/direct";
import { returning } from "../support/raw-sless";

type Case = (world: World) => Promise<void>;

const FN = "sless.Function api";
const ROUTE = "sless.Trigger api";
const SERVICE = "sless.Service web";
const JOB = "sless.Job seed";
const soon = { timeouts: { create: "8s", update: "8s", delete: "8s" } };

/** Each kind is made, changed, refreshed, replaced and deleted, and the URLs are right when each step ends. */
const wholeLife: Case = async ({ stack, sless, code, count }) => {
  const deploy = async (version: string, replace = false) => {
    const args = { sourceDir: code(`"${version}" + process.env.N`), env: { N: version } };
    const probe = { expectBody: version + version };
    const [fn, service] = await Promise.all([
      stack.up(FN, args, { replace }),
      stack.up(SERVICE, { ...args, probe }, { replace }),
    ]);
    await stack.up(ROUTE, { function: fn.name, type: "http", revision: fn.revision, probe }, { replace });
    for (const { name } of [fn, service]) expect((await sless.call(name)).json).toBe(version + version);
    return [fn.name, service.name];
  };
  const [name] = await deploy("a");
  expect((await stack.up(JOB, { function: name, event: { n: 1 } })).phase).toMatch(/Succeeded|Completed/);
  await deploy("b");
  for (const resource of stack.state.keys()) expect(await stack.refresh(resource)).toBeDefined();
  expect(stack.remarks).toBe("");
  const names = await deploy("c", true);

  await stack.destroy(JOB, ROUTE, FN, SERVICE);
  for (const gone of names) expect((await sless.call(gone)).text).toMatch(/not found|no such host/);
  for (const kinds of ["functions", "services", "triggers", "jobs"]) expect(await sless.list(kinds)).toEqual([]);
  expect(count("job")).toBe(1);
};

/** For a fault that only one request meets. */
const oneService: Case = async ({ stack, sless, code }) => {
  const { name } = await stack.up(SERVICE, { sourceDir: code() });
  expect((await sless.call(name)).json).toBe("v1");
  await stack.destroy();
  expect((await sless.call(name)).status).toBe(404);
};

const pythonService: Case = async ({ stack, sless, code }) => {
  const { name } = await stack.up(SERVICE, {
    sourceDir: code({ "handler.py": "def handle(event): return event['path']" }),
  });
  expect((await sless.call(`${name}/notes`)).json).toBe("/notes");
};

const serviceFails =
  (cause: RegExp, args: (world: World) => object = () => ({})): Case =>
  (world) =>
    expect(world.stack.up(SERVICE, { sourceDir: world.code(), ...soon, ...args(world) })).rejects.toThrow(cause);

/** It fails and stays in state, and the next `up` carries on, also after a refresh. */
const secondUp =
  (cause: RegExp): Case =>
  async ({ stack, sless, code }) => {
    const args = { sourceDir: code() };
    await expect(stack.up(SERVICE, args)).rejects.toThrow(cause);
    await stack.refresh(SERVICE);
    expect((await sless.call((await stack.up(SERVICE, args)).name)).json).toBe("v1");
  };

const fixedBy =
  (cause: RegExp, config: Record<string, string>): Case =>
  async ({ stack, sless, code }) => {
    const args = { sourceDir: code("process.env.A"), env: { A: "set" } };
    await expect(stack.up(SERVICE, args)).rejects.toThrow(cause);
    stack.config = config;
    expect((await sless.call((await stack.up(SERVICE, args)).name)).json).toBe("set");
  };

const onFunction =
  (work: (world: World, name: string) => Promise<void>): Case =>
  async (world) =>
    work(world, (await world.stack.up(FN, { sourceDir: world.code() })).name);

const attachedFails = (resource: string, args: object, cause: RegExp) =>
  onFunction(({ stack }, name) => expect(stack.up(resource, { function: name, ...args })).rejects.toThrow(cause));

const refusedInPreview =
  (resource: string, args: object, cause: RegExp): Case =>
  async ({ stack, code, cloud }) => {
    const source = resource === ROUTE ? {} : { sourceDir: code() };
    await expect(stack.preview(resource, { ...source, ...args })).rejects.toThrow(cause);
    expect(cloud.requests).toEqual([]);
  };

const missingFunction =
  (resource: string, args = {}): Case =>
  async ({ stack, sless }) => {
    await expect(stack.up(resource, { function: "nobody", ...args })).rejects.toThrow(/no function "nobody"/);
    expect([...(await sless.list("jobs")), ...(await sless.list("triggers"))]).toEqual([]);
  };

const otherEntrypoint = ({ code }: World) => ({
  sourceDir: code({ "web.js": "exports.run = () => 1;" }),
  entrypoint: "web.run",
});
const slowCode = ({ code }: World) => ({
  sourceDir: code("new Promise((done) => setTimeout(done, 3000))"),
  probe: { method: "GET" },
});
const each = (ids: string[], run: Case) => Object.fromEntries(ids.map((id) => [id, run]));

export const slessProvider: Record<string, Case> = {
  ...each(["route-lingers", "replace-409-terminating", "stale-cache-409", "cache-lag", "ready-before-pod"], wholeLife),
  ...each(["build-loop", "upload-conflict-500", "image-ref-inconsistent", "stale-code-after-rebuild"], wholeLife),
  ...each(["old-proxy-502", "operator-restart-503", "dropped-reply", "list-bare-array"], wholeLife),
  ...each(["A6", "A8-phase", "A9-status", "A9-items", "A18-snake", "A18-camel", "A19", "A19-absent"], wholeLife),
  ...each(["A20-rebuild", "A21", "A24-plain"], wholeLife),
  ...each(["console-source-404", "upload-get-404"], oneService),
  ...each(["invoke-any-method", "delete-204-not-200", "A1", "A13", "A15-event", "A16", "A35"], oneService),
  ...each(["A38", "aws-event", "load-after-listen", "no-readiness-probe", "liveness-probe"], wholeLife),
  ...each(["load-on-thread", "threading-server"], pythonService),
  "handler-in-child": serviceFails(/port/, () => ({ timeouts: undefined })),
  A24: serviceFails(/proxy[^]*path/, () => ({ timeouts: undefined })),
  async A36({ stack, sless, code }) {
    await sless.deploy("services/raw", returning("process.env.A"), { env_vars: { A: "$$" } });
    const { name } = await stack.up(SERVICE, { sourceDir: code("process.env.A"), env: { A: "$$" } });
    await sless.answers("raw");
    expect([(await sless.call("raw")).json, (await sless.call(name)).json]).toEqual(["$$", "$$"]);
  },
  "A24-status": serviceFails(/proxy[^]*status/, () => ({ timeouts: undefined })),

  "orphan-after-failed-apply": secondUp(/uploading the code failed with 500[^]*access denied/),
  "registry-504": secondUp(/504 Gateway Timeout[^]*outage of the image registry/),
  "phase-inconsistent": secondUp(/build .* failed[^]*evicted/),
  "kaniko-s3-scheme": serviceFails(/build .* failed[^]*unsupported protocol scheme/),
  ...each(
    ["no-self-healing", "stale-service-blocks-proxy"],
    serviceFails(/Service "web-\w+" in sless-fn-.* has no pod[^]*image/),
  ),
  "entrypoint-hardcoded": serviceFails(/does not load/, otherEntrypoint),
  async "service-entrypoint-ignored"(world) {
    const { name } = await world.stack.up(SERVICE, otherEntrypoint(world));
    expect((await world.sless.call(name)).json).toBe(1);
  },
  ...each(["invoke-30s-timeout", "A25"], serviceFails(/proxy's timeout[^]*v0\.1\.40/, slowCode)),
  "ingress-504": serviceFails(/ingress answers 504[^]*read timeout/, slowCode),
  "memory-silently-reset": serviceFails(/memoryMb is 128, not 2048/, () => ({ memoryMb: 2048, timeouts: undefined })),
  "html-404": serviceFails(/not the sless API[^]*HTML page/),
  "A12-plain": serviceFails(/unknown route/),
  "A1-fn": serviceFails(/before the proxy answers 401[^]*probe: false/),
  A14: serviceFails(/creating the service failed with 4/, () => ({ name: "a".repeat(33) })),
  A15: serviceFails(/Unsupported value/),
  A23: serviceFails(/too large[^]*exclude/, ({ code }) => ({
    sourceDir: code({ "handler.js": "", data: randomBytes(2 << 20).toString("base64") }),
  })),
  "A23-dependencies": serviceFails(/does not load/, ({ code }) => ({
    sourceDir: code({ "handler.js": 'require("pg");', "package.json": '{"dependencies":{"pg":"8"}}' }),
  })),
  "A10-path": fixedBy(/unknown route[^]*sless:uploadPath/, { "sless:uploadPath": "/code" }),
  "A10-part": fixedBy(/sless:uploadPart/, { "sless:uploadPart": "file" }),
  A17: fixedBy(/env\.A is missing/, { "sless:envField": "env" }),

  A7: attachedFails(ROUTE, { type: "cron", schedule: "0 0 1 1 *" }, /creating the trigger failed with 400/),
  A8: onFunction(async ({ stack }, name) => {
    const args = { function: name, event: { a: 1 } };
    await expect(stack.up(JOB, args)).rejects.toThrow("event is missing");
    await expect(stack.up(JOB, args)).rejects.toThrow("went without it");
    stack.config["sless:eventField"] = "event";
    expect((await stack.up(JOB, { ...args, rerunOn: [1] })).phase).toBe("Succeeded");
  }),
  A9: attachedFails(JOB, {}, /unknown route/),
  A18: attachedFails(ROUTE, { type: "http" }, /function are required/),
  "job-missing-function": missingFunction(JOB),
  "trigger-missing-function": missingFunction(ROUTE, { type: "http" }),
  "entrypoint-empty": refusedInPreview(FN, { entrypoint: "" }, /entrypoint: must be module\.function/),
  "create-bad-runtime-500": refusedInPreview(SERVICE, { runtime: "ruby3.0" }, /runtime: must be one of nodejs20/),
  "trigger-type-wrong-error": refusedInPreview(
    ROUTE,
    { function: "api", type: "rabbitmq" },
    /type: must be "http" or "cron"/,
  ),

  "route-outlives-destroy": onFunction(async ({ stack, sless, cloud }, name) => {
    await stack.up(ROUTE, { function: name, type: "http", timeouts: { delete: "4s" } });
    const leftovers = RegExp(`Service and the Ingress "${name}" in sless-fn-${sless.namespace}`);
    await expect(stack.destroy()).rejects.toThrow(leftovers);
    await expect(stack.destroy()).rejects.toThrow(leftovers);
    expect(await sless.list("functions")).toHaveLength(1);
    cloud.control.sless.removeRoute(sless.namespace, name);
    await stack.destroy();
    expect((await sless.call(name)).status).toBe(404);
  }),

  "route-not-restored": onFunction(async ({ stack, sless, code }, name) => {
    await stack.up(ROUTE, { function: name, type: "http", revision: "1" });
    await sless.delete(`functions/${name}`);
    await sless.gone(`functions/${name}`);
    await stack.up(FN, { sourceDir: code('"v2"') });
    await stack.up(ROUTE, { function: name, type: "http", revision: "2" });
    expect((await sless.call(name)).json).toBe("v2");
  }),

  "schedule-empty-string": onFunction(async ({ stack }, name) => {
    await stack.up(ROUTE, { function: name, type: "http" });
    await stack.refresh(ROUTE);
    expect(await stack.preview(ROUTE, { function: name, type: "http", schedule: "" })).toBe("same");
  }),

  "job-stuck-running": onFunction(async ({ stack, count }, name) => {
    const args = { function: name, timeouts: { create: "5s", update: "2s" } };
    await expect(stack.up(JOB, args)).rejects.toThrow(/phase is Running[^]*functionjob=seed-/);
    await expect(stack.up(JOB, args)).rejects.toThrow(/phase is Running/);
    expect(count("job")).toBeLessThan(2);
  }),

  async "job-logs-lost"({ stack, code, sless }) {
    const { name } = await stack.up(FN, { sourceDir: code("event.fail ? null.boom : 1") });
    expect((await stack.up(JOB, { function: name, event: {} })).phase).toBe("Succeeded");
    await expect(stack.up(JOB, { function: name, event: { fail: true } })).rejects.toThrow(
      RegExp(`kubectl -n sless-fn-${sless.namespace} logs -l functionjob=seed-`),
    );
  },

  async "latest-tag-no-rollout"({ stack, code }) {
    await stack.up(SERVICE, { sourceDir: code() });
    const next = { sourceDir: code('"v2"'), ...soon };
    await expect(stack.up(SERVICE, next)).rejects.toThrow(/an old pod still answers[^]*v0\.1\.11/);
  },

  "A9-put": onFunction(({ stack, code }) =>
    expect(stack.up(FN, { sourceDir: code(), memoryMb: 256 })).rejects.toThrow(
      /updating the function got 404 from an unknown route/,
    ),
  ),

  async A20({ stack, code, sless }) {
    await stack.up(FN, { sourceDir: code(), env: { A: "1" } });
    const { name } = await stack.up(FN, { sourceDir: code() });
    expect((await sless.get(`functions/${name}`)).json.env_vars).not.toHaveProperty("A");
  },

  async A22({ stack, code }) {
    // Only in Go, which has no wrapper, are two uploads of one folder the same zip.
    const args = { sourceDir: code({ "handler.go": "package handler" }) };
    await stack.up(SERVICE, args);
    stack.state.clear();
    await expect(stack.up(SERVICE, { ...args, timeouts: { create: "15s" } })).rejects.toThrow(
      /no new build has started/,
    );
  },

  async "connection-refused"(world) {
    world.cloud.control.inject({ id: "slow-pods", lag: { podStartMs: 2000 } });
    await oneService(world);
  },

  async "delete-missing-204"(world) {
    // The first DELETE takes effect, and the client learns of that only after the object has gone.
    const late = { api: "sless", method: "DELETE", afterEffect: true, delayMs: 500, drop: true } as const;
    world.cloud.control.inject({ id: "lost-delete", intercept: [late] });
    await oneService(world);
  },

  async A12({ stack, code, sless }) {
    stack.config["sless:uploadPath"] = "nowhere";
    await expect(stack.up(SERVICE, { sourceDir: code() })).rejects.toThrow(/uploading the code[^]*404/);
    await stack.destroy();
    expect(await sless.list("services")).toEqual([]);
  },

  async A3({ stack, code }) {
    stack.env.SLESS_NAMESPACE = undefined;
    await expect(stack.up(FN, { sourceDir: code() })).rejects.toThrow(/derived from the token[^]*sless:namespace/);
  },

  async A4({ stack, code }) {
    await expect(stack.up(FN, { sourceDir: code(), namespace: "nobody" })).rejects.toThrow(
      /namespace "nobody" does not exist/,
    );
  },
};
