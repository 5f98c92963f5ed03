import { describe, expect } from "vitest";
import { startWorld, test, type World } from "../../support/direct";
import { S3 } from "../../support/raw-nubes";

const PG = "nubes.Postgres main";
const NAME = "pulumi-sless-backups";
const NONE = "00000000-0000-0000-0000-000000000000";
const seed = async (world: World, name: string, more = {}) =>
  (await world.cloud.control.nubes.seed({ name, ...more })).uid;
const storages = (world: World) =>
  world.cloud.control.nubes.held().filter(({ serviceId, status }) => serviceId === S3 && status !== "deleted");
const storageOf = (world: World, id: string) => (world.held(id).params.backupConfiguration as any).s3Uid;
const writes = (requests: string[]) => requests.filter((request) => !request.startsWith("GET"));

/** An instance as the releases made and saved it: with no storage, and no word of backups. */
async function ofRelease(world: World, args = {}) {
  const { id } = await world.stack.up(PG, { ...args, backup: false });
  const { inputs, outs } = world.stack.state.get(PG)!;
  for (const saved of [inputs, outs]) delete saved.backup;
  return id;
}

describe.concurrent("the account's storage", () => {
  test("is announced, made once, taken off its trial, and never deleted", async ({ world }) => {
    const { stack, operations, requestsOf } = world;
    expect(writes(await requestsOf(() => stack.preview(PG)))).toEqual([]);
    expect(stack.printed).toContain(`backed up to the account's S3 storage "${NAME}"`);
    const made = await stack.command(() => Promise.all([stack.up(PG), stack.up(`${PG}2`, { onDelete: "delete" })]));
    const [storage, ...more] = storages(world);
    expect([storage!.name, more, operations(storage!.uid)]).toEqual([NAME, [], ["create", "modify"]]);
    expect(storage!.params).toMatchObject({ maxBucketsPerUser: "1000", maxSizeGbPerUser: "1024" });
    for (const { id } of made) expect([storageOf(world, id), operations(id)]).toEqual([storage!.uid, ["create"]]);
    expect(stack.printed).not.toContain("warning");

    stack.lines.length = 0;
    expect([await requestsOf(() => stack.up(PG)), stack.printed]).toEqual([[], ""]);
    world.cloud.control.nubes.ageInstance(storage!.uid, 15);
    await world.nubes.run(made[0].id, "create_backup");

    await stack.up("nubes.Instance s3", { serviceId: S3, name: NAME, adopt: true, onDelete: "delete" });
    await stack.destroy();
    expect(world.held(storage!.uid).status).toBe("running");
    expect(stack.printed).toContain(`its backups stay in the S3 storage ${storage!.uid}, for which Nubes charges`);
  });

  test("is one for stacks that start at once", async ({ world }) => {
    // Each spelling of the endpoint has a queue of its own, as another process would.
    const stacks = ["/api/v1/svc", "/api/v1/index.cfm", "/api/v1/index.cfm?endpoint="].map((path, index) => {
      const stack = world.otherStack(`s${index}`);
      stack.env.NUBES_ENDPOINT = new URL(stack.env.NUBES_ENDPOINT!).origin + path;
      return stack;
    });
    const made = await Promise.all(stacks.map((stack) => stack.up(PG)));
    expect(stacks.filter(({ printed }) => printed.includes("creating the account's")).length).toBeGreaterThan(1);
    expect(storages(world)).toMatchObject([{ status: "running", params: { maxBucketsPerUser: "1000" } }]);
    expect(made.map(({ id }) => storageOf(world, id))).toEqual(made.map(() => storages(world)[0]!.uid));
  });

  test.for(["create", "modify"])(
    "is finished by the next up, after its %s has failed",
    async (operation, { world }) => {
      const outcome = [{ api: "nubes", operation, verdict: "failed", effect: false, times: 1 }] as const;
      world.cloud.control.inject({ id: "cut-short", outcome: [...outcome] });
      await expect(world.stack.up(PG)).rejects.toThrow(`${operation} on instance "${NAME}" failed`);
      expect(world.cloud.control.nubes.held()).toHaveLength(1);
      const { id } = await world.stack.up(PG);
      expect(storages(world)).toMatchObject([{ uid: storageOf(world, id), params: { maxBucketsPerUser: "1000" } }]);
    },
  );

  test("is resumed, or made again under a free name, after a refresh", async ({ world }) => {
    const { stack, nubes, held } = world;
    const { id } = await stack.up(PG);
    const first = storageOf(world, id);
    await nubes.run(first, "suspend");
    await stack.refresh(PG);
    await stack.up(PG);
    expect(held(first).status).toBe("running");

    await nubes.run(first, "delete");
    await stack.refresh(PG);
    await stack.up(PG);
    expect(storages(world)).toMatchObject([{ name: `${NAME}-2`, uid: storageOf(world, id) }]);
    expect(storageOf(world, (await stack.up(`${PG}2`)).id)).toBe(storageOf(world, id));
  });

  test("is not one that a stack has made under its name", async ({ world }) => {
    const theirs = { serviceId: S3, name: NAME, params: { displayName: "theirs" } };
    const { id } = await world.otherStack().up("nubes.Instance s3", theirs);
    await expect(world.stack.up(PG)).rejects.toThrow(`pulumi config set nubes:backupStorage ${id}`);
    world.stack.config["nubes:backupStorage"] = id;
    expect(storageOf(world, (await world.stack.up(PG)).id)).toBe(id);
  });
});

describe.concurrent("an instance", () => {
  test("goes to nubes:backupStorage, and its backups are never moved by a change of that", async ({ world }) => {
    const { stack } = world;
    const [first, second] = [await seed(world, "a", { serviceId: S3 }), await seed(world, "b", { serviceId: S3 })];
    stack.config["nubes:backupStorage"] = "backups";
    await expect(stack.preview(PG)).rejects.toThrow('nubes:backupStorage is "backups"');
    stack.config["nubes:backupStorage"] = NONE.replace(/0$/, "1");
    await expect(stack.up(PG)).rejects.toThrow("is no S3 storage of this account");

    stack.config["nubes:backupStorage"] = ` ${first.toUpperCase()}\n`;
    const { id } = await stack.up(PG);
    stack.config["nubes:backupStorage"] = second;
    expect(await stack.preview(PG)).toBe("same");
    await stack.up(PG, { memoryMb: 1024 });
    await stack.destroy();
    await stack.up(PG);
    expect(storageOf(world, id)).toBe(first);
    await stack.up(PG, { backup: { storageId: second } });
    expect([storageOf(world, id), storages(world).length, world.operations(first)]).toEqual([second, 2, []]);
    expect(stack.printed).toContain('the storage "a" is on trial');
  });

  test("has none with backup: false, or in a throwaway stack", async ({ world }) => {
    const throwaway = world.otherStack();
    throwaway.config["sless:throwaway"] = "true";
    const made = [await throwaway.up(PG, { backup: true }), await world.stack.up(PG, { backup: false })];
    expect([...made.map(({ id }) => storageOf(world, id)), storages(world)]).toEqual([NONE, NONE, []]);
    expect(throwaway.printed + world.stack.printed).toBe("");

    const { id } = await world.stack.up(PG, { backup: { retain: 3, storageId: NONE } });
    expect(world.held(id).params.backupConfiguration).toMatchObject({ retain: 3, s3Uid: storages(world)[0]!.uid });
    await world.stack.up(PG, { backup: false });
    expect(storageOf(world, id)).toBe(NONE);
    await expect(world.stack.preview(PG, { backup: { retain: 0 } })).rejects.toThrow("backup.retain: must be");
  });

  test("that was adopted keeps what it has, until the program asks", async ({ world }) => {
    const { stack } = world;
    const uid = await seed(world, "bare");
    expect(writes(await world.requestsOf(() => stack.up(PG, { name: "bare", adopt: true })))).toEqual([]);
    expect(stack.printed).toContain("keeps what it has");
    await stack.up(PG, { memoryMb: 1024 });
    expect([storageOf(world, uid), storages(world)]).toEqual([NONE, []]);
    await stack.up(PG, { backup: true });
    expect(storageOf(world, uid)).toBe(storages(world)[0]!.uid);
  });

  test("that a release made gets backups by an update, unless it has them from the console", async ({ world }) => {
    const id = await ofRelease(world, { memoryMb: 768 });
    expect(await world.stack.preview(PG, { memoryMb: 768 })).toBe("update");
    expect(world.stack.printed).toMatch(/will be modified in place and backed up to the account's S3 storage/);
    await world.stack.up(PG, { memoryMb: 768 });
    expect([storageOf(world, id), world.operations(id)]).toEqual([storages(world)[0]!.uid, ["create", "modify"]]);

    const s3Uid = await seed(world, "own", { serviceId: S3 });
    await world.stack.up(PG, { backup: { storageId: s3Uid } });
    const { inputs, outs } = world.stack.state.get(PG)!;
    for (const saved of [inputs, outs]) delete saved.backup;
    expect(writes(await world.requestsOf(() => world.stack.up(PG)))).toEqual([]);
  });

  test("of version 15 that a release made is refused in preview, with both ways on", async ({ world }) => {
    const id = await ofRelease(world, { version: 15 });
    await expect(world.stack.preview(PG, { version: 15 })).rejects.toThrow(/Set version to "17"[^]*backup: false/);
    await expect(world.stack.up(PG)).rejects.toThrow("cannot modify an instance of version 15");
    await world.stack.up(PG, { backup: false });
    expect([storages(world), world.operations(id)]).toEqual([[], ["create"]]);
    await world.stack.up(PG, { version: 17 });
    expect(storageOf(world, id)).toBe(storages(world)[0]!.uid);
  });

  test("gets backups at its create from the flat catalogue too", async () => {
    await using world = await startWorld("flat-catalogue");
    const { id } = await world.stack.up(PG);
    expect(world.held(id).params).toMatchObject({ s3Uid: storages(world)[0]!.uid, appVersion: "17" });
  });

  test.for([
    [{}, false],
    [{ version: 16 }, false],
    [{ version: 15 }, true],
    [{ version: "18" }, true],
    [{ version: "18", backup: false }, false],
  ] as const)("with %j is said not to be restorable: %s", async ([args, isSaid], { world: { stack } }) => {
    await stack.preview(PG, args);
    expect(stack.printed.includes("Nubes cannot restore")).toBe(isSaid);
  });
});

test("a storage that a stack declares is taken off its trial, and PostgreSQL by its codes needs one", async ({
  world,
}) => {
  const { stack, operations } = world;
  const args = { serviceId: S3, params: { displayName: "team" } };
  const { id, out } = await stack.up("nubes.Instance s3", args);
  expect([out.isTrial, operations(id)]).toEqual([false, ["create", "modify"]]);
  expect(await world.requestsOf(() => stack.up("nubes.Instance s3", args))).toEqual([]);
  const theirs = await seed(world, "theirs", { serviceId: S3 });
  await stack.up("nubes.Instance theirs", { serviceId: S3, name: "theirs", adopt: true });
  expect(operations(theirs)).toEqual([]);
  await expect(stack.preview("nubes.Instance pg", { serviceId: 90 })).rejects.toThrow("would have no backups");
});

test("the local cloud holds a storage to its trial, and to a limit that counts the buckets of backups", async ({
  world,
}) => {
  const { nubes, cloud } = world;
  const s3Uid = await seed(world, "storage", { serviceId: S3 });
  const backedUp = (name: string) => seed(world, name, { params: { backupConfiguration: { s3Uid } } });
  const first = await backedUp("first");
  cloud.control.nubes.ageInstance(s3Uid, 15);
  await expect(backedUp("late")).rejects.toThrow("Тестовый период");
  await nubes.run(s3Uid, "modify", { maxBucketsPerUser: 1 });
  await nubes.run(first, "delete", { deleteS3Bucket: false });
  await expect(backedUp("second")).rejects.toThrow("лимит бакетов");
  const bucket = { serviceId: 13, params: { s3UserUid: s3Uid, bucketName: "logs" } };
  await expect(seed(world, "logs", bucket)).rejects.toThrow("лимит бакетов");
});
