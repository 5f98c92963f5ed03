import { describe, expect } from "vitest";
import { startWorld, test } from "../../support/direct";
import { deploy, FN, ROUTE, SERVICE } from "./support";

const soon = { timeouts: { create: "8s", update: "8s" } };

const answersFirst = (reply: object, match = {}) => ({
  id: "front-end",
  intercept: [{ api: "sless" as const, path: /^\/fn\//, times: Infinity, reply: reply as any, ...match }],
});

const LANGUAGES = {
  Node: (text) => ({ "handler.js": `exports.handle = () => "${text}" + process.env.A;` }),
  Python: (text) => ({ "handler.py": `import os\ndef handle(event): return "${text}" + os.environ["A"]` }),
};

describe.concurrent("while old pods answer", () => {
  test.for(Object.keys(LANGUAGES))(
    "an update of %s code, or of a variable alone, waits for the new ones",
    async (language) => {
      await using world = await startWorld("stale-code-after-rebuild");
      for (const [text, A] of ["a1", "b1", "b2", "b1", "c3"]) {
        const args = { sourceDir: world.code(LANGUAGES[language](text)), env: { A } };
        const answerAfter = async (name: Promise<string>) => (await world.sless.call(await name)).json;
        const service = world.stack.up(SERVICE, args).then(({ name }) => name);
        expect(await Promise.all([deploy(world, args), service].map(answerAfter))).toEqual([text + A, text + A]);
      }
      expect([world.count("build"), world.stack.remarks]).toEqual([6, ""]);
    },
  );

  test("the first build with a wrapper is waited for, though the old pod's reply shows none", async () => {
    await using world = await startWorld("stale-code-after-rebuild");
    await world.sless.deploy("services/web", { "handler.js": "exports.handle = () => 'old';" });
    await world.sless.answers("web");
    await world.stack.up(SERVICE, { name: "web", adopt: true, sourceDir: world.code('"new"') });
    expect((await world.sless.call("web")).json).toBe("new");
  });

  test.for([
    [{ "handler.js": "null.boom;" }, /handler\.js:1/],
    [{ "handler.mjs": "await new Promise((go) => setTimeout(go, 50));\nthrow new Error('late');" }, /Error: late/],
    [{ "handler.py": "import absent" }, /No module named 'absent'/],
  ] as const)("code that cannot load fails every up until it is corrected: %j", async ([files, error], { world }) => {
    const name = await deploy(world, { sourceDir: world.code() });
    const broken = { sourceDir: world.code(files) };
    await expect(deploy(world, broken)).rejects.toThrow(/does not load.*The old release still serves/);
    expect(world.count("job")).toBe(0);
    expect(world.stack.printed).toMatch(error);
    expect((await world.sless.call(name)).json).toBe("v1");
    await expect(deploy(world, broken)).rejects.toThrow("does not load");
    await deploy(world, { sourceDir: world.code('"v3"') });
    expect((await world.sless.call(name)).json).toBe("v3");
  });
});

describe.concurrent("the request for the revision", () => {
  test("does not run the handler, and a probe that the user set does", async ({ world }) => {
    const sourceDir = world.code("(globalThis.calls ??= []).push(event.path) && globalThis.calls");
    const name = await deploy(world, { sourceDir });
    await world.stack.destroy(ROUTE);
    await deploy(world, { sourceDir }, { probe: { path: "/health" } });
    expect((await world.sless.call(name)).json).toEqual(["/health", "/"]);
    const demanding = { probe: { expectStatus: 201 }, timeouts: { update: "2s" } };
    await expect(deploy(world, { sourceDir }, demanding)).rejects.toThrow("it answers 200, not 201");
  });

  test.for([204, 501])("goes as a GET where every OPTIONS gets %i", async (status) => {
    await using world = await startWorld(answersFirst({ status }, { method: "OPTIONS" }));
    const name = await deploy(world, { sourceDir: world.code() });
    expect((await world.sless.call(name)).json).toBe("v1");
    await world.stack.destroy();
    expect((await world.sless.call(name)).status).toBe(404);
  });
});

describe.concurrent("what the wrapper is given", () => {
  test("a key that lasts, its route and its probe, none of which is a variable of the program", async ({ world }) => {
    const { stack, sless, code } = world;
    const variables = async () => (await sless.get("functions/api")).json.env_vars;
    const args = { name: "api", sourceDir: code(), env: { A: "1" } };
    const first = await stack.up(FN, { ...args, probe: true });
    expect(first.wrapperKey).toMatch(/^[0-9a-f]{64}$/);
    expect(await variables()).toEqual({
      A: "1",
      PULUMI_SLESS_OWNER: first.marker,
      PULUMI_SLESS_ROUTE: `${world.cloud.env.SLESS_ENDPOINT}/fn/${sless.namespace}/api`,
    });
    expect(await stack.preview(FN, { ...args, probe: false })).toBe("same");

    const probed = { ...args, sourceDir: code('"$$2"'), probe: { expectBody: "$$2" } };
    await deploy(world, probed);
    const second = await stack.refresh(FN);
    expect([second.wrapperKey, second.env, await stack.preview(FN, probed)]).toEqual([
      first.wrapperKey,
      args.env,
      "same",
    ]);
    await deploy(world, { ...probed, probe: { expectStatus: 200 } });
    expect(stack.state.get(FN)!.outs.revision).not.toBe(second.revision);
    expect(world.count("build")).toBe(2);

    const live = (await sless.get("functions/api")).json;
    await sless.put("functions/api", { ...live, env_vars: { ...live.env_vars, PULUMI_SLESS_ROUTE: undefined } });
    await stack.refresh(FN);
    expect(stack.printed).toContain("its PULUMI_SLESS_ROUTE was changed or removed");
    await world.otherStack().up(FN, { ...args, adopt: true });
    expect(Object.keys(await variables())).toContain("PULUMI_SLESS_ROUTE");
    expect(Object.keys(await variables())).not.toContain("PULUMI_SLESS_PROBE");
    await expect(stack.up(FN, { ...args, env: { PULUMI_SLESS_PROBE: "{}" } })).rejects.toThrow("are reserved");
  });

  test("nothing, if there is no wrapper", async ({ world }) => {
    const args = { name: "api", sourceDir: world.code({ "handler.go": "package handler" }) };
    expect((await world.stack.up(FN, args)).wrapperKey).toBeUndefined();
    expect(Object.keys((await world.sless.get("functions/api")).json.env_vars)).toEqual(["PULUMI_SLESS_OWNER"]);
    expect(await world.stack.preview(FN, { ...args, probe: { path: "/health" } })).toBe("same");
  });
});

describe.concurrent("up fails, and says so, if", () => {
  test.for([
    ["A24", "proxy drops the path and query of a call"],
    ["A24-status", "proxy drops the status of a call"],
    ["handler-in-child", "the wrapper did not get the runtime's port. This bad release is live"],
  ])("%s: the %s", async ([fault, text]) => {
    await using world = await startWorld(fault);
    await expect(deploy(world, { sourceDir: world.code() })).rejects.toThrow(text);
    expect(world.count("job")).toBe(0);
  });
});

test.concurrent("a ready pod costs one call more, and a bare revision means ready", async ({ world }) => {
  const { name, revision } = await world.stack.up(FN, { sourceDir: world.code() });
  const route = { function: name, type: "http", revision };
  await world.stack.up(ROUTE, route);
  const callsOf = async (args: object) =>
    (await world.requestsOf(() => world.stack.up(ROUTE, args))).filter((request) => request.includes(" /fn/"));
  const url = `OPTIONS /fn/${world.sless.namespace}/${name}`;
  const withoutQuery = (calls: string[]) => calls.map((call) => call.split("?")[0]);

  world.stack.state.get(ROUTE)!.outs.__sless.unfinished = true;
  expect(withoutQuery(await callsOf(route))).toEqual([url, `${url}/pulumi-sless/echo`]);
  // Such a wrapper would hand the echo to the user's handler.
  world.cloud.control.inject(answersFirst({ status: 200, body: JSON.stringify("sless-revision-old-0") }));
  expect(withoutQuery(await callsOf({ ...route, revision: "sless-revision-old-0" }))).toEqual([url]);
});

describe.concurrent.for([[[]], [["A38"]]])("with the faults %j, a probe that is redirected", ([faults]) => {
  test("passes as it does in the pod", async () => {
    await using world = await startWorld(...faults!);
    const sourceDir = world.code(
      `event.path === "/in" ? "inside" : { statusCode: 302, body: "", headers: { location: "/in" } }`,
    );
    for (const probe of [{ expectStatus: 302 }, { expectStatus: 200, expectBody: "inside" }]) {
      const name = await deploy(world, { sourceDir, probe });
      expect((await world.sless.call(name, { redirect: "manual" })).status).toBe(faults!.length > 0 ? 302 : 200);
    }
  });
});

describe.concurrent.for([["handler.js"], ["handler.go"]])("for %s, a front end's", ([file]) => {
  test.for([
    { status: 302, headers: { location: "https://sso.example.com/login?state=1" } },
    { status: 403, body: { error: "blocked" } },
  ])("$status is not the function's answer", async (reply) => {
    await using world = await startWorld(answersFirst(reply));
    const args = {
      sourceDir: world.code({ [file!]: file!.endsWith(".go") ? "package handler" : "exports.handle = () => 1;" }),
      ...soon,
    };
    await expect(world.stack.up(SERVICE, args)).rejects.toThrow(`before the proxy answers ${reply.status}`);
  });
});

test.concurrent("a function's own 403 passes a probe that expects it", async ({ world }) => {
  const name = await deploy(world, { sourceDir: world.code("{ statusCode: 403 }") }, { probe: { expectStatus: 403 } });
  expect((await world.sless.call(name)).status).toBe(403);
});

describe.concurrent("a build with no wrapper", () => {
  test("in Go: an update is said to be unverified, and a create is not", async ({ world }) => {
    const sourceDir = world.code({ "handler.go": "package handler" });
    const both = (env) => Promise.all([deploy(world, { sourceDir, env }), world.stack.up(SERVICE, { sourceDir, env })]);
    await both({});
    const ofUpdates = () => world.stack.lines.filter((line) => !line.includes("own Go runtime is unverified"));
    expect(ofUpdates()).toEqual([]);
    await both({ A: "1" });
    expect(ofUpdates()).toEqual(Array(2).fill(expect.stringContaining("this update is unverified")));
  });
});

test.concurrent("the stamp is no difference in a refresh, and an edit that drops it blocks nothing", async ({
  world,
}) => {
  const { stack, sless, code } = world;
  const args = { sourceDir: code(), env: { A: "2" } };
  await stack.up(FN, { ...args, env: { A: "1" } });
  const { name } = await stack.up(FN, args);
  const live = (await sless.get(`functions/${name}`)).json;
  const { PULUMI_SLESS_STAMP: stamp, ...env_vars } = live.env_vars;
  expect(stamp).toMatch(/^\w{12}$/);
  expect((await stack.refresh(FN)).env).toEqual({ A: "2" });

  await sless.put(`functions/${name}`, { ...live, env_vars });
  await stack.refresh(FN);
  expect([await stack.preview(FN, args), stack.printed]).toEqual(["same", ""]);
  expect((await sless.call(await deploy(world, args))).json).toBe("v1");
});
