import { rmSync } from "node:fs";
import { describe, expect } from "vitest";
import { UNKNOWN } from "../../../providers/core/unknown";
import { startWorld, test } from "../../support/direct";
import { returning } from "../../support/raw-sless";
import { until } from "../../support/until";

const FN = "sless.Function api";
const ROUTE = "sless.Trigger api";
const SERVICE = "sless.Service web";
const broken = { "handler.js": "exports.handle = () => 1;", "package.json": "{ not json" };

describe.concurrent("builds", () => {
  test("a change of env, memory or timeout uploads nothing", async ({ world: { stack, sless, code, count } }) => {
    const sourceDir = code("process.env.A");
    await stack.up(SERVICE, { sourceDir, env: { A: "one" } });
    const { name } = await stack.up(SERVICE, {
      sourceDir,
      env: { A: "two" },
      memoryMb: 256,
      timeoutSec: 60,
      probe: { expectBody: "two" },
    });
    expect((await sless.get(`services/${name}`)).json).toMatchObject({ memory_mb: 256, timeout_sec: 60 });
    expect(count("build")).toBe(1);
  });

  test("the same code in another folder is no change", async ({ world: { stack, code } }) => {
    await stack.up(FN, { sourceDir: code() });
    expect(await stack.preview(FN, { sourceDir: `${code()}/` })).toBe("same");
  });

  test("build-loop: the previous build's Ready or Failed is never taken for this one's", async () => {
    await using world = await startWorld("build-loop");
    const { stack, sless, code } = world;
    const good = await stack.up(SERVICE, { sourceDir: code() });
    await expect(stack.up(SERVICE, { sourceDir: code(broken) })).rejects.toThrow(/build .* failed[^]*package\.json/);
    expect(stack.state.get(SERVICE)!.outs).toMatchObject({ codeHash: good.codeHash, phase: "Failed" });
    // Even with the code put back, the platform holds the broken upload.
    expect((await stack.up(SERVICE, { sourceDir: code() })).phase).toBe("Ready");
    expect((await sless.get(`services/${good.name}`)).json.phase).toBe("Ready");
  });

  test("destroy works after the folder is gone", async ({ world: { stack, sless, code } }) => {
    const sourceDir = code();
    await stack.up(FN, { sourceDir });
    rmSync(sourceDir, { recursive: true });
    await stack.refresh(FN);
    await stack.destroy();
    expect(await sless.list("functions")).toEqual([]);
  });
});

describe.concurrent("refresh", () => {
  test("sees edited settings and other code, and up repairs both", async ({ world: { stack, sless, code } }) => {
    const args = { sourceDir: code(), env: { A: "1" }, probe: { expectBody: "v1" } };
    const { name } = await stack.up(SERVICE, args);
    const path = `services/${name}`;
    await sless.put(path, { ...(await sless.get(path)).json, memory_mb: 512, env_vars: { B: "2" } });
    expect(await stack.refresh(SERVICE)).toMatchObject({ memoryMb: 512, env: { B: "2" } });
    await stack.up(SERVICE, args);
    expect((await sless.get(path)).json).toMatchObject({ memory_mb: 128, env_vars: { A: "1" } });

    await sless.build(path, returning('"by hand"'));
    await stack.refresh(SERVICE);
    await stack.up(SERVICE, args);
    expect((await sless.call(name)).json).toBe("v1");
    expect(stack.printed).toMatch(/memoryMb, env changed outside Pulumi[^]*other code was uploaded/);
  });

  test("sees a deleted function, and up brings its URL back", async () => {
    await using world = await startWorld("route-not-restored");
    const { stack, sless, code } = world;
    const { name } = await stack.up(FN, { sourceDir: code() });
    await stack.up(ROUTE, { function: name, type: "http" });
    await sless.delete(`functions/${name}`);
    await sless.gone(`functions/${name}`);
    expect(await stack.refresh(FN)).toBeUndefined();
    await stack.refresh(ROUTE);
    await stack.up(FN, { sourceDir: code() });
    await stack.up(ROUTE, { function: name, type: "http" });
    expect((await sless.call(name)).json).toBe("v1");
  });

  test("sees an edited or deleted trigger", async ({ world: { stack, sless, code } }) => {
    const args = { function: (await stack.up(FN, { sourceDir: code() })).name, type: "cron", schedule: "0 0 1 1 *" };
    const { name } = await stack.up(ROUTE, args);
    const remove = () => sless.delete(`triggers/${name}`).then(() => sless.gone(`triggers/${name}`));
    await remove();
    await sless.post("triggers", { ...args, name, schedule: "0 0 2 2 *" });
    await stack.refresh(ROUTE);
    await stack.up(ROUTE, args);
    expect((await sless.get(`triggers/${name}`)).json.schedule).toBe(args.schedule);
    await remove();
    expect(await stack.refresh(ROUTE)).toBeUndefined();
  });

  test.for([
    { status: 404, body: "<html><title>404</title></html>" },
    { status: 404, body: "404 page not found" },
    { status: 200, body: "<html><title>Sign in</title></html>" },
    { status: 302, headers: { location: "/login" } },
    { status: 404, body: { error: 'namespaces "x" not found' } },
  ])("never takes %j for a deletion", async (reply, { world: { stack, cloud, code } }) => {
    await stack.up(FN, { sourceDir: code() });
    cloud.control.inject({ id: "stranger", intercept: [{ api: "sless", times: Infinity, reply }] });
    await expect(stack.refresh(FN)).rejects.toThrow(/not the sless API|namespace .* does not exist/);
    await expect(stack.destroy()).rejects.toThrow(/not the sless API|namespace .* does not exist/);
  });
});

describe.concurrent("the probe", () => {
  const watching = (seen: any[]) => ({
    id: "watch",
    intercept: [{ api: "sless", path: /^\/fn\//, times: Infinity, when: (request) => seen.push(request) > 0 }],
  });

  test("is an OPTIONS request without the token, unless told otherwise or turned off", async () => {
    const seen: any[] = [];
    await using world = await startWorld(watching(seen));
    const { stack, code } = world;
    const calls = async (name: string, probe?: unknown) => {
      await stack.up(SERVICE, { name, sourceDir: code(), probe });
      await stack.destroy();
      return new Set(
        seen
          .filter(({ path }) => path.includes(`/${name}`))
          .map(({ method, path }) => `${method} ${path.split(name)[1]}`),
      );
    };
    const questions = ["OPTIONS ", "OPTIONS /pulumi-sless/echo"];
    expect(await calls("plain")).toEqual(new Set(questions));
    expect(await calls("custom", { method: "post", path: "health" })).toEqual(new Set([...questions, "POST /health"]));
    expect(await calls("off", false)).toEqual(new Set());
    expect(seen.filter(({ headers }) => headers.has("authorization") || !headers.has("x-sless-probe"))).toEqual([]);
  });

  test.for([{}, { method: "HEAD" }])("a function's own 404 is neither 'not ready' nor 'gone': %j", async (probe) => {
    await using world = await startWorld("route-lingers");
    const { stack, sless, code } = world;
    const { name } = await stack.up(FN, { sourceDir: code('{ statusCode: 404, body: { error: "no such page" } }') });
    await stack.up(ROUTE, { function: name, type: "http", probe });
    expect((await sless.call(name)).text).toContain("no such page");
    await stack.destroy(ROUTE);
    expect((await sless.call(name)).text).not.toContain("no such page");
  });
});

describe.concurrent("ownership", () => {
  test("somebody else's function is refused untouched, and adopt takes it over", async ({
    world: { stack, sless, code },
  }) => {
    const theirs = await sless.deploy("functions/api", returning('"theirs"'), { memory_mb: 64 });
    const args = { name: "api", sourceDir: code() };
    await expect(stack.up(FN, args)).rejects.toThrow(/already exists[^]*adopt: true/);
    expect([stack.state.size, (await sless.get("functions/api")).json]).toEqual([0, theirs]);

    await expect(stack.preview(FN, { ...args, name: "apj", adopt: true })).rejects.toThrow(
      'no function "apj" to adopt',
    );
    await stack.preview(FN, { ...args, adopt: true, timeoutSec: UNKNOWN, env: { A: "1", B: UNKNOWN } });
    expect(stack.printed).toMatch(/memoryMb is 64, not 128; env\.A is missing; its code .* not known yet/);
    await stack.up(FN, { ...args, adopt: true });
    expect((await stack.up(FN, { ...args, adopt: true }, { replace: true })).phase).toBe("Ready");
  });

  test("what a crashed run left under an explicit name is recovered", async ({
    world: { stack, sless, code, count },
  }) => {
    const deploy = async () => {
      await stack.up(FN, { name: "api", sourceDir: code() });
      await Promise.all([
        stack.up(ROUTE, { function: "api", type: "http" }),
        stack.up("sless.Job seed", { name: "seed", function: "api" }),
      ]);
    };
    await deploy();
    stack.state.clear();
    await deploy();
    expect(stack.lines.filter((line) => line.includes("taking over"))).toHaveLength(3);
    expect([count("job"), (await sless.call("api")).json]).toEqual([1, "v1"]);
  });

  test("a function that another stack has adopted is neither updated nor deleted", async ({ world }) => {
    const args = { name: "api", sourceDir: world.code() };
    await world.stack.up(FN, args);
    await world.otherStack().up(FN, { ...args, adopt: true });
    await expect(world.stack.up(FN, { ...args, memoryMb: 64 })).rejects.toThrow("now belongs to another stack");
    await world.stack.destroy();
    expect(await world.sless.list("functions")).toMatchObject([{ name: "api", memory_mb: 128 }]);
  });

  test("a new stack id does not make the stack a stranger to its function", async ({ world }) => {
    const args = { sourceDir: world.code() };
    await world.stack.up(FN, args);
    world.stack.config["sless:stackId"] = "renamed";
    await world.stack.up(FN, { ...args, timeouts: { delete: "1m" } });
    await world.stack.destroy();
    expect(await world.sless.list("functions")).toEqual([]);
  });

  test("a replacement that could not finish is refused before it deletes", async ({
    world: { stack, sless, code },
  }) => {
    await sless.deploy("functions/theirs", returning("1"));
    const { name } = await stack.up(FN, { sourceDir: code() });
    await stack.up(ROUTE, { function: name, type: "http" });
    await expect(stack.preview(FN, { sourceDir: code(), name: "theirs" })).rejects.toThrow("already exists");
    await expect(stack.preview(ROUTE, { function: "typo", type: "http" })).rejects.toThrow('no function "typo"');
  });

  test("a replacement keeps a name that the program no longer gives", async ({ world: { stack, code } }) => {
    await stack.up(SERVICE, { name: "shop", sourceDir: code() });
    expect((await stack.up(SERVICE, { sourceDir: code() }, { replace: true })).name).toBe("shop");
  });

  test("a dying function is waited out, not adopted", async () => {
    await using world = await startWorld({ id: "slow", lag: { finalizerMs: 2000 } });
    await world.sless.deploy("functions/api", returning("1"));
    await world.sless.delete("functions/api");
    expect((await world.stack.up(FN, { name: "api", sourceDir: world.code() })).phase).toBe("Ready");
    expect(world.stack.printed).toBe("");
  });

  test("a name or a route that the platform already has under another kind is refused", async ({ world }) => {
    const { stack, sless, code } = world;
    await sless.deploy("functions/api", returning("1"));
    await sless.post("triggers", { name: "old", type: "http", function: "api" });
    await until(async () => (await sless.list("triggers")).length);
    await expect(stack.up(SERVICE, { name: "api", sourceDir: code() })).rejects.toThrow("would share one Deployment");
    await expect(stack.up(ROUTE, { function: "api", type: "http" })).rejects.toThrow(
      'already has the HTTP trigger "old"',
    );
  });
});
