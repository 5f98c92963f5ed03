import { describe, expect } from "vitest";
import { startWorld, test, type World } from "../../support/direct";
import { VM } from "../../support/raw-nubes";

const FN = "sless.Function api";
const BOX = "nubes.Instance box";
const box = { serviceId: VM, params: { vmName: "box" } };

/** As against real endpoints. */
async function deployRemotely({ stack, code }: World) {
  stack.env.SLESS_LOCAL = undefined;
  const fn = { sourceDir: code() };
  await Promise.all([stack.up(FN, fn), stack.up(BOX, box)]);
  return fn;
}

describe.concurrent("a resource's site", () => {
  test("to a token of another account, nothing passes for deleted", async ({ world }) => {
    const { stack, cloud } = world;
    const fn = await deployRemotely(world);
    await world.sless.delete(`functions/${stack.state.get(FN)!.outs.name}`);
    await world.sless.gone(`functions/${stack.state.get(FN)!.outs.name}`);
    stack.env.SLESS_TOKEN = stack.env.NUBES_TOKEN = cloud.control.issueToken({ sub: "stranger" });
    for (const [resource, args] of [
      [FN, fn],
      [BOX, box],
    ] as const) {
      await expect(stack.refresh(resource)).rejects.toThrow(/was made at .*account \w+.* account \w+ does not see it/);
      await expect(stack.destroy(resource)).rejects.toThrow("does not see it");
      await expect(stack.preview(resource, args)).rejects.toThrow(/was made at .* is not found at/);
    }
  });

  test("a new token of the same account changes nothing", async ({ world }) => {
    const fn = await deployRemotely(world);
    world.stack.env.SLESS_TOKEN = undefined;
    world.stack.env.NUBES_TOKEN = `Bearer ${world.cloud.control.issueToken({ expiresAt: new Date("2099-01-01") })}\r\n`;
    expect([await world.stack.preview(FN, fn), await world.stack.preview(BOX, box)]).toEqual(["same", "same"]);
    await world.stack.destroy();
  });

  test("it moves to an endpoint that has the same object, and only a function is told its new URL", async ({
    world,
  }) => {
    const { stack, requestsOf } = world;
    const fn = await deployRemotely(world);
    stack.config["nubes:endpoint"] = stack.env.NUBES_ENDPOINT!.replace("svc", "index.cfm");
    stack.config["sless:endpoint"] = stack.env.SLESS_ENDPOINT!.replace("127.0.0.1", "localhost");
    const requests = await requestsOf(async () => {
      expect((await stack.up(BOX, box)).site.endpoint).toMatch(/index\.cfm$/);
      expect((await stack.up(FN, fn)).site.endpoint).toContain("localhost");
    });
    expect(requests.filter((request) => !request.startsWith("GET"))).toEqual([
      expect.stringMatching(/^PUT .*\/functions\//),
    ]);
    expect(await stack.preview(BOX, box)).toBe("same");
  });

  test("another environment or namespace fails naming both, and destroy goes by the saved one", async ({ world }) => {
    await using other = await startWorld();
    const { stack, sless, cloud } = world;
    const fn = await deployRemotely(world);
    const [here, there] = [cloud.env, other.cloud.env];
    await expect(stack.preview(FN, { ...fn, namespace: "default" })).rejects.toThrow(
      RegExp(`${sless.namespace}.*namespace default`),
    );
    stack.env = { ...there, SLESS_LOCAL: undefined };
    await expect(stack.preview(BOX, box)).rejects.toThrow(RegExp(`${here.NUBES_ENDPOINT}.*${there.NUBES_ENDPOINT}`));
    stack.env.SLESS_TOKEN = here.SLESS_TOKEN;
    await stack.destroy(FN);
    expect(await sless.list("functions")).toEqual([]);
  });

  test("under a local cloud, any other saved endpoint is refused without a request", async ({ world }) => {
    await using local = await startWorld();
    const fn = await deployRemotely(world);
    world.stack.env = local.cloud.env;
    const requests = await world.requestsOf(async () => {
      await expect(world.stack.preview(FN, fn)).rejects.toThrow("SLESS_LOCAL confines this run");
      await expect(world.stack.refresh(BOX)).rejects.toThrow("SLESS_LOCAL confines this run");
      await expect(world.stack.destroy()).rejects.toThrow("SLESS_LOCAL confines this run");
    });
    expect(requests).toEqual([]);
  });

  test("what a stopped local cloud held is gone, but not while it runs", async ({ world: { stack, cloud, code } }) => {
    await using next = await startWorld();
    const { id } = await stack.up(BOX, box);
    await Promise.all(["a", "b"].map((name) => stack.up(FN + name, { sourceDir: code() })));
    stack.env = next.cloud.env;
    await expect(stack.preview(BOX, box)).rejects.toThrow("SLESS_LOCAL confines this run");

    await cloud.stop();
    expect((await stack.up(BOX, box)).id).not.toBe(id);
    expect(await stack.refresh(`${FN}a`)).toBeUndefined();
    stack.env = {};
    await stack.destroy(`${FN}b`);
  });
});
