// What a destroy leaves, and what it takes to have that stopped or deleted.
import { describe, expect } from "vitest";
import { test, type World } from "../../support/direct";
import { VM, ZONE } from "../../support/raw-nubes";

const BOX = "nubes.Instance box";
const RABBITMQ = 93;
const box = (more = {}) => ({ serviceId: VM, params: { vmName: "box" }, ...more });

/** As the releases saved an instance, with `onDelete: "suspend"` and without. */
async function ofRelease({ stack }: World, resource = BOX) {
  const { id } = await stack.up(resource, box({ onDelete: "suspend" }));
  const { inputs, outs } = stack.state.get(resource)!;
  for (const saved of [inputs, outs]) saved.__sless.format = 1;
  return id;
}

describe.concurrent("an instance", () => {
  test("runs on, is found again with no argument, and can then be stopped and deleted", async ({ world }) => {
    const { stack, held, operations } = world;
    const { id, name } = await stack.up(BOX, box());
    for (let round = 0; round < 2; round++) {
      stack.lines.length = 0;
      await stack.destroy();
      expect(stack.printed).toMatch(/still costs money.*onDelete: "delete".*give it adopt: true, name: "box-/);
      expect((await stack.up(BOX, box())).id).toBe(id);
    }
    expect(operations(id)).toEqual(["create"]);
    for (const [onDelete, status] of [
      ["suspend", "suspended"],
      ["delete", "deleted"],
    ]) {
      await stack.up(BOX, box({ adopt: true, name, onDelete }));
      await stack.destroy();
      expect(held(id).status).toBe(status);
    }
  });

  test("is suspended by nubes:onDelete if it can be, and otherwise cannot be told to", async ({ world }) => {
    const { stack, held } = world;
    for (const serviceId of [RABBITMQ, ZONE]) {
      await expect(stack.preview(BOX, { serviceId, onDelete: "suspend" })).rejects.toThrow(
        `onDelete: Nubes cannot suspend an instance of service ${serviceId}`,
      );
    }
    stack.config["nubes:onDelete"] = "suspend";
    const made = [await stack.up(BOX, box()), await stack.up("nubes.Instance queue", { serviceId: RABBITMQ })];
    stack.config = {};
    await stack.destroy();
    expect(made.map(({ id }) => held(id).status)).toEqual(["suspended", "running"]);
  });

  test('that a release saved with "suspend" runs on, unless the config or a later up says so too', async ({
    world,
  }) => {
    const { stack, held } = world;
    const ids = [await ofRelease(world), await ofRelease(world, `${BOX}2`), await ofRelease(world, `${BOX}3`)];
    await stack.up(`${BOX}2`, box({ onDelete: "suspend" }));
    await stack.destroy(BOX, `${BOX}2`);
    expect(stack.printed).toContain("may only be an earlier default");
    stack.config["nubes:onDelete"] = "suspend";
    await stack.destroy();
    expect(ids.map((id) => held(id).status)).toEqual(["running", "suspended", "suspended"]);
  });
});

describe.concurrent("what was adopted", () => {
  test("a user and an instance stay, also once adopt is gone; onDelete removes them", async ({ world }) => {
    const { stack, cloud, held } = world;
    const { uid } = await cloud.control.nubes.seed({ name: "main", users: { report_ro: "app_user" } });
    const up = async (more = {}) => {
      await stack.up("nubes.Postgres main", { name: "main", ...more });
      await stack.up("nubes.PostgresUser report", { instanceId: uid, name: "report_ro", ...more });
    };
    await up({ adopt: true });
    await up();
    await stack.destroy();
    expect([held(uid).status, Object.keys(held(uid).users)]).toEqual(["running", ["report_ro"]]);
    await up({ adopt: true, onDelete: "delete" });
    await stack.destroy();
    expect(world.operations(uid)).toEqual(["delete_user", "delete"]);
  });

  test("a function and its trigger go on answering, with no marker; onDelete removes them", async ({ world }) => {
    const { stack, sless } = world;
    const sourceDir = world.code();
    const up = async (on: typeof stack, more = {}) => {
      await on.up("sless.Function api", { name: "api", sourceDir, env: { KEY: "value" }, ...more });
      await on.up("sless.Trigger api", { function: "api", type: "http", ...more, name: "api" });
    };
    await up(world.otherStack());
    await up(stack, { adopt: true });
    await up(stack);
    await stack.destroy();
    expect(stack.printed).toMatch(/kept the function "api", since it was adopted.*onDelete: "delete"/);
    expect((await sless.call("api")).status).toBe(200);
    const listed = JSON.stringify(await sless.list("functions"));
    expect([listed.includes('"KEY"'), listed.includes("PULUMI_SLESS_OWNER")]).toEqual([true, false]);

    await up(stack, { adopt: true, onDelete: "delete" });
    await stack.destroy();
    expect((await sless.call("api")).status).toBe(404);
  });

  test("a user that the stack makes in place of an adopted one is the stack's", async ({ world }) => {
    const { uid: instanceId } = await world.cloud.control.nubes.seed({ name: "main", users: { old: "app_user" } });
    await world.stack.up("nubes.PostgresUser app", { instanceId, name: "old", adopt: true });
    await world.stack.up("nubes.PostgresUser app", { instanceId, name: "fresh" });
    await world.stack.destroy();
    expect(Object.keys(world.held(instanceId).users)).toEqual(["old"]);
  });
});
