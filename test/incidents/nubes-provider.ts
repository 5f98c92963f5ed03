// What the provider does under each Nubes fault: it gets through, or fails with the cause.
import { expect } from "vitest";
import type { World } from "../support/direct";
import { instancesOf, VM } from "../support/raw-nubes";

type Case = (world: World) => Promise<void>;

const PG = "nubes.Postgres pg";
const USER = "nubes.PostgresUser app";
const DB = "nubes.PostgresDatabase shop";
const BOX = "nubes.Instance box";
const box = (params = {}, more = {}) => ({ serviceId: VM, params: { vmName: "box", ...params }, ...more });

/** An instance, two users and a database are made, changed, refreshed, used and deleted, each exactly once. */
const wholeLife: Case = async ({ stack, nubes, held }) => {
  const settings = { cpuMillis: 700, sslRequired: true, onDelete: "delete" };
  const { id: instanceId } = await stack.up(PG, settings);
  const [app] = await stack.command(() =>
    Promise.all([USER, "nubes.PostgresUser reader"].map((user) => stack.up(user, { instanceId }))),
  );
  await stack.up(PG, { ...settings, memoryMb: 1024 });
  const db = await stack.up(DB, { instanceId, owner: app.name, onDelete: "delete" });

  const login = { user: app.name, password: app.password, database: db.name };
  expect(await nubes.query(instanceId, login, "SELECT current_user")).toEqual([{ current_user: app.name }]);
  expect(JSON.stringify(held(instanceId).params)).toMatch(/700.*1024/);
  for (const resource of [PG, USER, DB]) expect(await stack.refresh(resource)).toBeDefined();
  expect(await stack.preview(PG, { ...settings, memoryMb: 1024 })).toBe("same");

  await stack.destroy();
  expect(held(instanceId).status).toBe("deleted");
  const done = held(instanceId).operations.filter(({ submitted, error }) => submitted && !error);
  expect(done.filter(({ name }) => name === "modify")).toHaveLength(1);
};

/** The same on a service with no PostgreSQL behind it, for faults of the protocol. No operation runs twice. */
const protocol: Case = async ({ stack, cloud, held }) => {
  const { id } = await stack.up(BOX, box());
  await stack.up(BOX, box({ cpu: 2 }, { onDelete: "delete" }));
  expect(held(id).params).toMatchObject({ vmName: "box", cpu: "2" });
  await stack.destroy();
  expect(cloud.control.nubes.held().map(({ status }) => status)).toEqual(["deleted"]);
  const ran = cloud.control.timeline.filter(({ kind }) => kind === "operation");
  expect(ran.map(({ name }) => name)).toEqual(["create", "modify", "delete"]);
};

/** For a fault that only a client in other trouble meets. */
const protocolWith =
  (...trouble: any[]): Case =>
  (world) => {
    world.cloud.control.inject(...trouble);
    return protocol(world);
  };

const seedPostgres = async ({ cloud }: World, seed = {}) =>
  (await cloud.control.nubes.seed({ name: "pg", ...seed })).uid;

/** One user is made on an instance that is there, with the password that really logs in. */
const oneUser =
  (name?: string): Case =>
  async (world) => {
    const instanceId = await seedPostgres(world);
    const user = await world.stack.up(USER, { instanceId, name });
    expect(world.held(instanceId).users).toEqual({
      [user.name]: { role: "ddl_user", password: user.password, ghost: false },
    });
    expect(await world.stack.preview(USER, { instanceId, name })).toBe("same");
  };

const hostIs =
  (host: string | RegExp): Case =>
  async ({ stack }) =>
    expect((await stack.up(PG)).host).toMatch(host);

const refusedJson: Case = async ({ stack, held, cloud }) => {
  const parameters = { max_connections: 50 };
  await expect(stack.up(PG, { parameters })).rejects.toThrow(/Invalid JSON String[^]*parameters.*was valid/);
  expect(stack.printed).toMatch(/warning: .*parameters/);
  const { id } = await stack.up(PG);
  await stack.up(PG, { parameters });
  expect(JSON.parse(held(id).params.jsonParameters as string)).toEqual(parameters);
  expect(instancesOf(cloud)).toHaveLength(1);
};

const rollsBack: Case = async (world) => {
  const instanceId = await seedPostgres(world);
  await world.stack.up(USER, { instanceId });
  await expect(world.stack.destroy()).rejects.toThrow(/Производится откат, operation [^]*stays in state/);
  expect(world.stack.state.has(USER)).toBe(true);
  await world.stack.destroy();
  const ghosts = Object.values(world.held(instanceId).users).map(({ ghost }) => ghost);
  expect(ghosts).toEqual(world.stack.printed.includes("its name may stay taken") ? [true] : []);
};

const each = (ids: string[], run: Case) => Object.fromEntries(ids.map((id) => [id, run]));

export const nubesProvider: Record<string, Case> = {
  ...each(["M1", "M6", "M7", "M10", "M10-false-success", "ERR-PG-06"], wholeLife),
  ...each(
    ["lists-as-arrays", "lists-without-details", "lists-absent", "flat-catalogue", "params-as-strings"],
    wholeLife,
  ),
  ...each(["M2", "M3", "M4", "M5", "M14", "M15", "late-verdict", "not-submitted", "rate-limited"], protocol),
  "refused-draft-unusable": protocol,
  "second-draft-409": protocolWith("dropped-draft-reply"),
  "repeated-param-adds-row": protocolWith("dropped-param-reply"),
  M16: protocolWith("dropped-draft-reply"),
  ...each(["no-value-lists", "services-not-exposed", "browser-agent-required", "descr-not-returned"], protocol),
  ...each(
    ["instance", "draft", "param", "run"].map((what) => `dropped-${what}-reply`),
    protocol,
  ),
  ...each(
    ["value", "secret", "password", "token", "data", "record", "lone-key"].map((key) => `vault-in-${key}`),
    oneUser("data"),
  ),
  ...each(
    [
      "vault-as-json-string",
      "vault-nested",
      "row-rights",
      "partial-forms",
      "vault-users-missing",
      "M9-reconcile-cures",
    ],
    oneUser("app"),
  ),
  "password-symbols": oneUser("app"),
  "names-lower-cased": oneUser("Reports"),
  ...each(["host-in-internal-connect", "host-nested"], hostIs(/^127\.0\.0\.1$/)),
  async "other-cluster"({ stack }) {
    const pg = await stack.up(PG, { access: { ipSpace: "public", allow: ["203.0.113.7"] } });
    expect(pg).toMatchObject({ host: expect.stringMatching(/\.invalid$/), externalHost: "127.0.0.1" });
  },
  "host-cut-off": hostIs(/\.svc\.k8s-3-sandbox-nubes-ru$/),
  ...each(["M11", "M11-in-error-log"], refusedJson),
  ...each(["pg-delete-rolls-back", "delete-rolls-back-whole"], rollsBack),

  async "transitional-status"({ stack, cloud, nubes, held }) {
    const { id } = await stack.up(BOX, box());
    cloud.control.inject({ id: "slow", lag: { operationMs: 1500 } });
    await nubes.submitUnlocked(await nubes.draft(id, "modify"));
    expect(await stack.up(BOX, box({ cpu: 2 }))).toMatchObject({ id, status: "running" });
    expect(held(id).params.cpu).toBe("2");
  },

  async M8(world) {
    const instanceId = await seedPostgres(world);
    await expect(world.stack.preview(USER, { instanceId, name: "app_user1" })).rejects.toThrow(
      /underscore.*Try "appuser1"/,
    );
    expect(world.operations(instanceId)).toEqual([]);
  },

  async M9(world) {
    const instanceId = await seedPostgres(world);
    await expect(world.stack.up(USER, { instanceId })).rejects.toThrow(/half-created[^]*operation [^]*another name/);
    expect(world.stack.state.size).toBe(0);
    expect((await world.stack.up(USER, { instanceId, name: "other" })).password).toBe(
      world.held(instanceId).users.other!.password,
    );
  },

  async M12({ stack }) {
    const { id: instanceId } = await stack.up(PG);
    const before = structuredClone(stack.state.get(PG));
    await stack.up(USER, { instanceId });
    await stack.refresh(PG);
    expect(stack.state.get(PG)).toEqual(before);
    expect(await stack.preview(PG)).toBe("same");
  },

  async M13(world) {
    // Only without the catalogue does the client read a draft's own form.
    world.cloud.control.inject("services-not-exposed", {
      id: "no-form-at-first",
      intercept: [{ api: "nubes", path: /^\/instanceOperations\/default\//, reply: { status: 404, body: {} } }],
    });
    await protocol(world);
  },

  async "ERR-PG-04"(world) {
    const instanceId = await seedPostgres(world);
    await expect(world.stack.up(USER, { instanceId, role: "app_user" })).rejects.toThrow(
      /не был создан, operation [^]*"app_user"/,
    );
    expect(world.stack.state.size).toBe(0);
  },

  async "nubes-ui-host"({ stack, cloud }) {
    await expect(stack.up(BOX, box())).rejects.toThrow(/not the API[^]*web console/);
    cloud.control.clearFaults();
    await stack.up(BOX, box());
    cloud.control.inject("nubes-ui-host");
    await expect(stack.refresh(BOX)).rejects.toThrow(/not the API/);
    await expect(stack.destroy()).rejects.toThrow(/not the API/);
  },

  async "modify-only-required"({ stack, held, operations }) {
    const plain = await stack.up("nubes.Instance plain", box());
    expect(operations(plain.id)).toEqual(["create"]);
    const { id } = await stack.up(BOX, box({ cpu: 4, vIPConfigure: "10.0.0.7" }));
    expect(operations(id)).toEqual(["create", "modify"]);
    expect(held(id).params).toMatchObject({ cpu: "4", vIPConfigure: "10.0.0.7" });
  },

  async "vm-ssh-after-destroy"({ stack, held }) {
    const { id } = await stack.up(BOX, { ...box(), onDelete: "suspend" });
    await stack.destroy();
    expect(held(id).status).toBe("suspended");
    expect(stack.printed).toMatch(/suspended the instance .* 14 days/);
    expect(await stack.up(BOX, box())).toMatchObject({ id, status: "running" });
    expect(held(id).status).toBe("running");
  },

  async "admin-password-in-out"({ stack, nubes }) {
    const pg = await stack.up(PG);
    expect(JSON.stringify(pg)).not.toContain((await nubes.out(pg.id)).adminPass);
  },

  async "small-pages"({ stack, cloud }) {
    const names = ["box-a", "box-b", "box-c", "box-d", "box", "box-e", "box-f", "box-g", "box-h"];
    const seeded = await Promise.all(names.map((name) => cloud.control.nubes.seed({ name, serviceId: VM })));
    expect((await stack.up(BOX, { serviceId: VM, name: "box", adopt: true })).id).toBe(seeded[4]!.uid);
  },

  async "deleted-names-free"({ stack }) {
    const first = await stack.up(BOX, box({}, { onDelete: "delete" }));
    await stack.destroy();
    const second = await stack.up(BOX, box());
    expect([second.name, second.id === first.id]).toEqual([first.name, false]);
  },

  async "lock-never-ends"({ stack, operations }) {
    const { id } = await stack.up(BOX, box());
    await expect(stack.up(BOX, box({ cpu: 2 }, { timeouts: { update: "4s" } }))).rejects.toThrow(
      /still busy[^]*Concurrent operations are not supported.*operation [^]*timeouts\.update/,
    );
    expect(operations(id)).toEqual(["create"]);
  },

  async "create-fails"({ stack, cloud }) {
    await expect(stack.up(BOX, box())).rejects.toThrow(/create on instance .* failed[^]*FAILURE/);
    const { id } = stack.state.get(BOX)!;
    await stack.refresh(BOX);
    expect(await stack.up(BOX, box())).toMatchObject({ id, status: "running" });
    expect(cloud.control.nubes.held()).toHaveLength(1);
  },
};
