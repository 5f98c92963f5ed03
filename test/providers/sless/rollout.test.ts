import { describe, expect } from "vitest";
import { startWorld, test, type World } from "../../support/direct";

const FN = "sless.Function api";
const ROUTE = "sless.Trigger api";
const SERVICE = "sless.Service web";
const soon = { timeouts: { create: "8s", update: "8s" } };

/** A function with its trigger, tied together as a program ties them. */
async function deploy({ stack }: World, args: object, triggerArgs = {}) {
  const { name, revision } = await stack.up(FN, args);
  await stack.up(ROUTE, { function: name, type: "http", revision, ...triggerArgs });
  return name;
}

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
      expect([world.count("build"), world.stack.printed]).toEqual([6, ""]);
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
    await expect(deploy(world, broken)).rejects.toThrow("does not load");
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

describe.concurrent.for([["handler.js"], ["handler.go"]])("for %s, a front end's", ([file]) => {
  test.for([
    { status: 302, headers: { location: "https://sso.example.com/login?state=1" } },
    { status: 403, body: { error: "blocked" } },
  ])("$status is not the function's answer", async (reply) => {
    await using world = await startWorld(answersFirst(reply));
    const args = { sourceDir: world.code({ [file!]: "exports.handle = () => 1;" }), ...soon };
    await expect(world.stack.up(SERVICE, args)).rejects.toThrow(`before the proxy answers ${reply.status}`);
  });
});

test.concurrent("a function's own 403 passes a probe that expects it", async ({ world }) => {
  const name = await deploy(world, { sourceDir: world.code("{ statusCode: 403 }") }, { probe: { expectStatus: 403 } });
  expect((await world.sless.call(name)).status).toBe(403);
});

describe.concurrent("a build with no wrapper", () => {
  test("in Go: an update is said to be unverified, and a create is not", async ({ world }) => {
    const sourceDir = world.code({ "handler.go": "" });
    const both = (env) => Promise.all([deploy(world, { sourceDir, env }), world.stack.up(SERVICE, { sourceDir, env })]);
    await both({});
    expect(world.stack.printed).toBe("");
    await both({ A: "1" });
    expect(world.stack.lines).toEqual(Array(2).fill(expect.stringContaining("this update is unverified")));
  });
});

test.concurrent(
  "the stamp is no difference in a refresh, and an edit that drops it blocks nothing",
  async ({ world }) => {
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
  },
);
