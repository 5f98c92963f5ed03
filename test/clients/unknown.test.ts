// Unknown is not absent: what a gateway, a failing catalogue, a missing state or a short deadline must never lead to.
import { describe, expect } from "vitest";
import { Deadline } from "../../src/base/http/deadline";
import { NubesApi } from "../../src/clients/nubes/api";
import { formOf } from "../../src/clients/nubes/catalogue";
import { mustGetInstance } from "../../src/clients/nubes/instances";
import { createUser } from "../../src/clients/nubes/members";
import { OutcomeUnknown } from "../../src/clients/nubes/operation";
import { SlessApi } from "../../src/clients/sless/api";
import { mustGet } from "../../src/clients/sless/objects";
import { awaitAnswer, awaitNoRoute } from "../../src/clients/sless/route";
import { test, type World } from "../support/direct";
import { S3 } from "../support/raw-nubes";

const FN = "sless.Function api";
const SERVICE = "sless.Service web";
const BOX = "nubes.Instance box";
const NO_ROUTE = { status: 404, body: { error: "route not found" } };
const GATEWAYS = [NO_ROUTE, ...["not found", "service not found"].map((error) => ({ status: 404, body: { error } }))];

const slessOf = ({ cloud: { env }, sless }: World, limitMs = 60_000) =>
  new SlessApi(
    { endpoint: env.SLESS_ENDPOINT, token: env.SLESS_TOKEN, namespace: sless.namespace },
    new Deadline(limitMs),
  );
const nubesOf = ({ cloud: { env } }: World, limitMs = 60_000) =>
  new NubesApi({ endpoint: env.NUBES_ENDPOINT, token: env.NUBES_TOKEN }, new Deadline(limitMs));

/** Answers in the server's place, and returns the requests that it has answered. */
function intercept({ cloud }: World, api: "sless" | "nubes", reply, rule = {}) {
  const answered: string[] = [];
  const answer = ({ path }) => (answered.push(path), reply);
  cloud.control.inject({
    id: `stand-in ${JSON.stringify([api, reply])}`,
    intercept: [{ api, times: Infinity, reply: answer, ...rule }],
  });
  return answered;
}

describe.concurrent("a gateway's 404 in front of sless", () => {
  test.for(GATEWAYS)("%j fails refresh and destroy, and the function stays in state", async (reply, { world }) => {
    const { stack, code } = world;
    await stack.up(FN, { sourceDir: code() });
    const answered = intercept(world, "sless", reply);
    await expect(stack.refresh(FN)).rejects.toThrow(/not the sless API[^]*not found/);
    await expect(stack.destroy()).rejects.toThrow(/not the sless API/);
    expect([stack.state.has(FN), answered.length > 1]).toEqual([true, true]);
  });

  test("on one read alone is read past, and on a DELETE alone is an error", async ({ world }) => {
    const { name } = await world.stack.up(FN, { sourceDir: world.code() });
    const answered = intercept(world, "sless", NO_ROUTE, { times: 1 });
    expect(await slessOf(world).get("function", name)).toMatchObject({ name });
    expect(answered).toHaveLength(1);
    intercept(world, "sless", GATEWAYS[1], { method: "DELETE" });
    await expect(slessOf(world).delete("function", name)).rejects.toThrow(/deleting the function got 404/);
  });

  test("is told from the operator's own, where only services can be listed", async ({ world }) => {
    const answered = intercept(world, "sless", { status: 404, body: "404 page not found" }, { path: /\/functions$/ });
    expect(await slessOf(world).get("function", "none")).toBeUndefined();
    expect(answered).toHaveLength(1);
  });

  test.for([
    [NO_ROUTE, /^\/fn\//],
    [{ status: 404, body: { message: "Not Found" } }, /^\/fn\//],
    [{ status: 404, body: "404 page not found" }, /^\//],
  ] as const)("%j shows neither that a URL has gone nor that it answers", async ([reply, path], { world }) => {
    const { name } = await world.stack.up(SERVICE, { sourceDir: world.code() });
    await awaitNoRoute(slessOf(world), "none", {});
    intercept(world, "sless", reply, { path });
    const cause = /ingress answers 404 in the proxy's place|not the sless API/;
    await expect(awaitNoRoute(slessOf(world, 500), name, {})).rejects.toThrow(cause);
    await expect(awaitAnswer(slessOf(world, 500), name, {})).rejects.toThrow(cause);
  });

  test("on one call alone is not the function's answer", async ({ world }) => {
    const answered = intercept(world, "sless", NO_ROUTE, { times: 1 });
    await expect(awaitAnswer(slessOf(world, 1000), "none", {})).rejects.toThrow(/gave up waiting/);
    expect(answered).toHaveLength(1);
  });
});

describe.concurrent("a gateway's 404 in front of Nubes", () => {
  const storage = (world: World) => world.cloud.control.nubes.seed({ name: "files", serviceId: S3, users: {} });

  test.for([/^\//, /^\/instances\/./])(
    "on %s hides no instance, though a list was read before",
    async (path, { world }) => {
      const { uid } = await storage(world);
      const api = nubesOf(world, 1000);
      await api.listInstances("files");
      intercept(world, "nubes", NO_ROUTE, { path });
      await expect(api.getInstance(uid)).rejects.toThrow(/404/);
    },
  );

  test("hides no secret and no operation, and what is really missing is still missing", async ({ world }) => {
    const { uid } = await world.cloud.control.nubes.seed({ name: "pg", users: { app: "ddl_user" } });
    const draft = await world.nubes.draft(uid, "reconcile");
    intercept(world, "nubes", NO_ROUTE, { path: /\/vault\/|^\/instanceOperations\// });
    await expect(nubesOf(world, 500).getSecret(uid, "users")).rejects.toThrow(/vault gives a 404 that Nubes does not/);
    await expect(nubesOf(world, 500).getOperation(draft, uid)).rejects.toThrow(/404 that Nubes does not confirm/);
    expect(await nubesOf(world).getSecret(uid, "other")).toBeUndefined();
    await world.cloud.control.nubes.purge(uid);
    expect(await nubesOf(world).getOperation(draft, uid)).toBeUndefined();
  });

  test.for([500, 404])("the catalogue's %i is not remembered", async (status, { world }) => {
    const answered = intercept(world, "nubes", { status, body: { ERROR: "oops" } }, { path: /^\/services\// });
    const form = formOf(nubesOf(world, 500), { serviceId: S3 }, "modify");
    await (status === 500 ? expect(form).rejects.toThrow(/answers 500/) : expect(form).resolves.toBeUndefined());
    expect(answered).not.toEqual([]);
    world.cloud.control.clearFaults();
    expect(await formOf(nubesOf(world), { serviceId: S3 }, "modify")).toHaveLength(3);
  });

  test("the catalogue's passing 500 leaves the checks on", async ({ world }) => {
    const answered = intercept(
      world,
      "nubes",
      { status: 500 },
      { path: /^\/(services|instanceOperations)\//, times: 2 },
    );
    await expect(world.stack.preview(BOX, { serviceId: S3, params: { typo: 1 } })).rejects.toThrow(/no such parameter/);
    expect(answered).toHaveLength(2);
  });
});

describe.concurrent("an instance that comes without its state", () => {
  const hideState = async (world: World, uid: string, state: unknown, rule = {}) => {
    const body = { instance: { ...(await world.nubes.instance(uid)), state } };
    return intercept(world, "nubes", { status: 200, body }, { path: RegExp(`^/instances/${uid}$`), ...rule });
  };

  test.for([Infinity, 3])("for %d reads keeps its quota through a modify", async (times, { world }) => {
    const { stack, nubes, held, operations } = world;
    const args = (more = {}) => ({ serviceId: S3, params: { displayName: "files", ...more } });
    const { id } = await stack.up(BOX, args());
    await nubes.run(id, "modify", { maxSizeGbPerUser: 5000 });
    const answered = await hideState(world, id, null, { times });

    const up = stack.up(BOX, args({ maxBucketsPerUser: 7 }));
    await (times === 3 ? up : expect(up).rejects.toThrow(/as running, but without its state/));
    expect(answered.length).toBeGreaterThan(2);
    expect(Number(held(id).params.maxSizeGbPerUser)).toBe(5000);
    expect(operations(id)).toEqual(["create", "modify", "modify", ...(times === 3 ? ["modify"] : [])]);
  });

  test("is never one with no databases, in any spelling; a shell needs none", async ({ world }) => {
    const { uid } = await world.cloud.control.nubes.seed({ name: "pg" });
    const { state: real } = await world.nubes.instance(uid);
    for (const state of [
      null,
      undefined,
      "",
      {},
      { ...real, params: null },
      { ...real, params: {} },
      { ...real, out: null },
    ]) {
      await hideState(world, uid, state);
      await expect(nubesOf(world, 100).getInstance(uid)).rejects.toThrow(/without its state/);
      world.cloud.control.clearFaults();
    }
    expect(await nubesOf(world).getInstance(await world.nubes.shell(S3, "new"))).toMatchObject({ isShell: true });
  });
});

describe.concurrent("a deadline that cuts a look short", () => {
  test("does not say that there is no such function", async ({ world }) => {
    await expect(mustGet(slessOf(world, 200), "function", "none")).rejects.toThrow(/^gave up waiting for the function/);
  });

  test("does not say that a create had no effect", async ({ world }) => {
    const { uid } = await world.cloud.control.nubes.seed({ name: "pg" });
    const instance = await mustGetInstance(nubesOf(world), uid);
    world.cloud.control.inject({
      id: "slow-to-show",
      outcome: [{ api: "nubes", operation: "create_user", verdict: "succeeded", effect: false }],
    });
    const error = await createUser(nubesOf(world, 8000), instance, { name: "app", role: "ddl_user" }).catch((e) => e);
    expect(error).toBeInstanceOf(OutcomeUnknown);
    expect(error.message).toMatch(/^gave up waiting for the result of create_user/);
    expect(world.operations(uid)).toEqual(["create_user"]);
  });
});
