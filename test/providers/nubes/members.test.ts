import { describe, expect } from "vitest";
import { UNKNOWN } from "../../../providers/core/unknown";
import { startWorld, test, type World } from "../../support/direct";
import { mayNotHappen } from "../../support/fault-harness";
import { until } from "../../support/until";

const PG = "nubes.Postgres pg";
const USER = "nubes.PostgresUser app";
const DB = "nubes.PostgresDatabase shop";

async function deploy({ stack }: World, { pg = {}, user = {}, db = {} } = {}) {
  const { id: instanceId } = await stack.up(PG, pg);
  const { name: owner, password } = await stack.up(USER, { instanceId, ...user });
  const { name: database, generation } = await stack.up(DB, { instanceId, owner, ...db });
  return { instanceId, owner, generation, login: { user: owner, password, database } };
}

const legacy = { name: "tf_main", users: { tf_app: "app_user" }, databases: { tf_shop: "tf_app" } } as const;

describe.concurrent("the queue", () => {
  test("ERR-PG-03: one instance's operations take turns, while two instances work side by side", async () => {
    mayNotHappen("no lock", "dialect.sideBySide");
    await using world = await startWorld({
      id: "no lock",
      dialect: { nubes: { sideBySide: true } },
      lag: { operationMs: 600 },
    });
    const { stack, cloud } = world;
    const ids = await Promise.all(["a", "b"].map(async (name) => (await cloud.control.nubes.seed({ name })).uid));
    await stack.command(async () => {
      await Promise.all(
        ids.flatMap((instanceId, i) => [1, 2, 3].map((n) => stack.up(`${USER}${i}${n}`, { instanceId }))),
      );
    });
    await stack.command(() => Promise.all([...stack.state.keys()].map((user) => stack.destroy(user))));

    const operations = cloud.control.timeline.filter(({ kind }) => kind === "operation");
    const overlaps = operations.flatMap((a) =>
      operations.filter((b) => a !== b && a.start < b.end && b.start < a.end).map((b) => [a, b]),
    );
    expect(operations).toHaveLength(12);
    expect(overlaps.length).toBeGreaterThan(0);
    expect(overlaps.filter(([a, b]) => a!.subject === b!.subject)).toEqual([]);
  });

  test("a refusal other than the lock's fails at once, even with the status 422", async ({ world }) => {
    const { uid: instanceId } = await world.cloud.control.nubes.seed({ name: "pg" });
    const reply = { status: 422, body: { TITLE: "Quota exceeded", DETAIL: "users &gt; 5" } };
    world.cloud.control.inject({ id: "quota", intercept: [{ api: "nubes", path: /\/run$/, times: Infinity, reply }] });
    const requests = await world.requestsOf(() =>
      expect(world.stack.up(USER, { instanceId })).rejects.toThrow(
        /nubes\.PostgresUser "app": .*\(operation [^]*Quota exceeded: users > 5/,
      ),
    );
    expect(requests.filter((request) => request.endsWith("/run"))).toHaveLength(1);
  });

  test("an operation that outlasts its deadline is picked up by the next up, not run again", async ({ world }) => {
    const { id: instanceId } = await world.stack.up(PG);
    world.cloud.control.inject({ id: "slow", lag: { operationMs: 8000 } });
    const args = { instanceId, name: "app" };
    await expect(world.stack.up(USER, { ...args, timeouts: { create: "4s" } })).rejects.toThrow("timeouts.create");
    expect((await world.stack.up(USER, args)).password).toBe(world.held(instanceId).users.app!.password);
    expect(world.operations(instanceId)).toEqual(["create", "create_user"]);
  });

  describe.for([
    [USER, "users", {}],
    [DB, "databases", { owner: "tf_app", onDelete: "delete" }],
  ] as const)("%s on another's instance, whose create outlasts its deadline,", ([resource, list, args]) => {
    async function giveUp(world: World) {
      const { uid: instanceId } = await world.cloud.control.nubes.seed(legacy);
      world.cloud.control.inject({ id: "slow", lag: { operationMs: 8000 } });
      const all = { ...args, instanceId, name: "late" };
      await expect(world.stack.up(resource, { ...all, timeouts: { create: "4s" } })).rejects.toThrow("timeouts.create");
      world.cloud.control.clearFaults();
      return all;
    }

    test("is finished by the next up, without adopt", async ({ world }) => {
      const all = await giveUp(world);
      const outputs = await world.stack.up(resource, all);
      expect(outputs.password ?? outputs.generation).toMatch(/.{8}/);
      expect(world.held(all.instanceId)[list]).toHaveProperty("late");
      expect(world.operations(all.instanceId).filter((name) => name.startsWith("create_"))).toHaveLength(1);
      expect(await world.stack.preview(resource, all)).toBe("same");
    });

    test("is removed by destroy", async ({ world }) => {
      const { instanceId } = await giveUp(world);
      await world.stack.destroy();
      expect(world.operations(instanceId).at(-1)).toMatch(/^delete_/);
      expect(world.held(instanceId)[list]).not.toHaveProperty("late");
    });
  });
});

describe.concurrent("data", () => {
  test("an owner's role, and a database's owner, name and instance, cannot change", async ({ world }) => {
    const { instanceId, owner } = await deploy(world);
    const { stack } = world;
    await expect(stack.preview(USER, { instanceId, role: "app_user" })).rejects.toThrow(
      /role cannot change.* owns shop/,
    );
    await expect(stack.preview(DB, { instanceId, owner: "other" })).rejects.toThrow("owner cannot change");
    await expect(stack.preview(DB, { instanceId, owner, name: "other" })).rejects.toThrow("name cannot change");
    await expect(stack.preview(DB, { instanceId: crypto.randomUUID(), owner })).rejects.toThrow(
      "instanceId cannot change",
    );
    expect(await stack.preview(DB, { instanceId: UNKNOWN, owner: UNKNOWN, name: UNKNOWN })).toBe("update");
    expect(await stack.preview(DB, { instanceId: ` ${instanceId.toUpperCase()}\n`, owner: owner.toUpperCase() })).toBe(
      "same",
    );
    expect(await stack.preview(USER, { instanceId, role: "ddl_user" })).toBe("same");
  });

  test("a user who owns nothing is replaced for another role", async ({ world: { stack, held } }) => {
    const { id: instanceId } = await stack.up(PG);
    await stack.up(USER, { instanceId });
    const { name, password } = await stack.up(USER, { instanceId, role: "app_user" });
    expect(held(instanceId).users).toEqual({ [name]: { role: "app_user", password, ghost: false } });
  });

  test("generation changes only when the database is really created", async ({ world }) => {
    const { instanceId, owner, generation } = await deploy(world);
    expect((await world.stack.up(DB, { instanceId, owner, onDelete: "delete" })).generation).toBe(generation);
    await world.stack.destroy(DB);
    expect((await world.stack.up(DB, { instanceId, owner })).generation).not.toBe(generation);
  });

  test("refresh sees a deleted database and user", async ({ world }) => {
    const { instanceId, login } = await deploy(world);
    await world.nubes.run(instanceId, "delete_database", { dbName: login.database });
    await world.nubes.run(instanceId, "delete_user", { username: login.user });
    expect([await world.stack.refresh(DB), await world.stack.refresh(USER)]).toEqual([undefined, undefined]);
  });

  test("an instance is not deleted while it holds a database", async ({ world }) => {
    const { instanceId, login } = await deploy(world, { pg: { onDelete: "delete" } });
    await world.stack.destroy();
    expect(world.stack.printed).toContain(`was not deleted, because it holds the databases ${login.database}`);
    expect(await world.nubes.query(instanceId, login, "SELECT 1 AS up")).toEqual([{ up: 1 }]);
  });

  test("an instance is not suspended under another stack's database", async ({ world }) => {
    const { instanceId } = await deploy(world, { pg: { onDelete: "suspend" }, db: { name: "mine" } });
    const guest = world.otherStack();
    const { name } = await guest.up(DB, { instanceId, owner: (await guest.up(USER, { instanceId })).name });
    await world.stack.destroy();
    expect(world.stack.printed).toContain(`was not suspended, because it holds the databases ${name},`);
    expect(world.held(instanceId).status).toBe("running");
  });

  test("an instance that does not list its databases is not deleted while it has users", async () => {
    await using world = await startWorld("lists-absent");
    const { instanceId } = await deploy(world, { pg: { onDelete: "delete" } });
    await world.stack.destroy(DB, USER);
    await world.stack.destroy();
    expect(world.stack.printed).toContain("does not list its databases");
    expect(world.held(instanceId).status).toBe("running");
  });

  test("what happens while the lock holds an operation up is seen before it runs", async ({ world }) => {
    const { stack, cloud, held } = world;
    const { id } = await stack.up(PG, { onDelete: "delete" });
    const whileLocked = async (work: () => Promise<unknown>, meanwhile: () => unknown) => {
      const reply = { status: 422, body: { TITLE: "Concurrent operations are not supported" } };
      cloud.control.inject({ id: "locked", intercept: [{ api: "nubes", path: /\/run$/, times: Infinity, reply }] });
      const from = cloud.requests.length;
      await Promise.all([
        (async () => {
          await until(() => cloud.requests.slice(from).some(({ status }) => status === 422));
          await meanwhile();
          const seen = cloud.requests.length;
          await until(() => cloud.requests.slice(seen).some(({ path }) => path.endsWith(id)));
          cloud.control.clearFaults();
        })(),
        work(),
      ]);
    };

    await whileLocked(
      () => stack.up(PG, { onDelete: "delete", cpuMillis: 900 }),
      () => cloud.control.nubes.growDisk(id, 30),
    );
    expect(held(id).params.clusterConfiguration).toMatchObject({ cpu: 900, disk: 30 });
    await cloud.control.nubes.seedUser(id, "guest");
    await whileLocked(
      () => stack.destroy(),
      () => cloud.control.nubes.seedDatabase(id, "theirs", "guest"),
    );
    expect([stack.printed, held(id).status]).toEqual([
      expect.stringContaining("holds the databases theirs"),
      "running",
    ]);
  });

  test("a 408 that is not the sign-in service's does not make `run` repeat", async ({ world }) => {
    const { uid: instanceId } = await world.cloud.control.nubes.seed({ name: "pg" });
    const reply = { status: 408, body: "Request Timeout" };
    world.cloud.control.inject({ id: "late", intercept: [{ api: "nubes", path: /\/run$/, afterEffect: true, reply }] });
    const requests = await world.requestsOf(() => world.stack.up(USER, { instanceId }));
    expect(requests.filter((request) => request.endsWith("/run"))).toHaveLength(1);
  });

  test("a user is not replaced if Nubes would refuse its name", async ({ world: { stack, cloud, operations } }) => {
    const { uid: instanceId } = await cloud.control.nubes.seed({ name: "pg", users: { tf_reader: "app_user" } });
    const args = { instanceId, name: "tf_reader", adopt: true };
    await stack.up(USER, args);
    await expect(stack.up(USER, args, { replace: true })).rejects.toThrow("cannot be replaced");
    expect(operations(instanceId)).toEqual([]);
  });

  test("a database that left the state in an earlier run may have moved, so its instance runs on", async ({
    world,
  }) => {
    const { instanceId, login } = await deploy(world, { pg: { onDelete: "suspend" } });
    for (const resource of [DB, USER, PG]) await world.stack.destroy(resource);
    expect(world.stack.printed).toContain(`was not suspended, because it holds the databases ${login.database}`);
    expect(world.held(instanceId).status).toBe("running");
  });

  test("a new user resumes the stack's own suspended instance, but not another's", async ({ world }) => {
    const { stack, nubes, held } = world;
    const { id: instanceId } = await stack.up(PG);
    const guest = world.otherStack();
    await guest.up(USER, { instanceId });
    await nubes.run(instanceId, "suspend");
    await expect(guest.up(`${USER}2`, { instanceId })).rejects.toThrow("is suspended, and is not this stack's");
    await guest.destroy();
    expect([guest.printed, held(instanceId).status]).toEqual([expect.stringContaining("kept the user"), "suspended"]);
    await stack.up(USER, { instanceId });
    expect(held(instanceId).status).toBe("running");
  });

  test("a missing owner is named, with the users that there are", async ({ world: { stack, cloud } }) => {
    const { uid: instanceId } = await cloud.control.nubes.seed(legacy);
    await expect(stack.up(DB, { instanceId, owner: "nobody" })).rejects.toThrow(/no user "nobody"[^]*tf_app/);
  });
});

describe.concurrent("ownership", () => {
  test("what Terraform made is adopted, underscores and all, with its password and no write", async ({ world }) => {
    const { uid } = await world.cloud.control.nubes.seed(legacy);
    const adopting = (name: string) => ({ name, adopt: true });
    const requests = await world.requestsOf(async () => {
      const { login } = await deploy(world, {
        pg: adopting("tf_main"),
        user: adopting("tf_app"),
        db: adopting("tf_shop"),
      });
      expect(await world.nubes.query(uid, login, "SELECT current_user")).toEqual([{ current_user: "tf_app" }]);
    });
    expect(requests.filter((request) => !request.startsWith("GET"))).toEqual([]);
    expect(await world.stack.preview(USER, { instanceId: uid, name: "tf_app" })).toBe("same");
  });

  test("adoption refuses a typo, another role and another owner", async ({ world: { stack, cloud } }) => {
    const { uid: instanceId } = await cloud.control.nubes.seed(legacy);
    const args = { instanceId, adopt: true };
    await expect(stack.preview(USER, { ...args, name: "tf_ap" })).rejects.toThrow('no user "tf_ap" to adopt');
    await expect(stack.preview(USER, { ...args, name: "tf_app", role: "ddl_user" })).rejects.toThrow(
      "has the role app_user",
    );
    await expect(stack.preview(DB, { ...args, name: "tf_shop", owner: "me" })).rejects.toThrow('is owned by "tf_app"');
    await expect(stack.preview(USER, args)).rejects.toThrow("name: is required with adopt");
  });

  test("on another stack's instance, a retained database with an explicit name needs adopt", async ({ world }) => {
    const { id: instanceId } = await world.otherStack().up(PG);
    const { stack } = world;
    const args = { instanceId, name: "shop", owner: (await stack.up(USER, { instanceId })).name };
    await stack.up(DB, args);
    await stack.destroy(DB);
    expect(stack.printed).toContain('adopt: true, name: "shop"');
    await expect(stack.up(DB, args)).rejects.toThrow("already exists");
    expect((await stack.up(DB, { ...args, adopt: true })).name).toBe("shop");
  });

  test("in the stack's own instance, explicit names are recovered", async ({ world }) => {
    const names = { pg: { name: "main", onDelete: "suspend" }, user: { name: "app" }, db: { name: "shop" } };
    const before = await deploy(world, names);
    await world.stack.destroy();
    expect((await deploy(world, names)).login).toEqual(before.login);
    expect(world.operations(before.instanceId)).toEqual([
      "create",
      "create_user",
      "create_database",
      "suspend",
      "resume",
    ]);
  });
});
