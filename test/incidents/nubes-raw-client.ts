import { expect } from "vitest";
import type { LocalCloud } from "../../src/tools/local-cloud";
import { POSTGRES, RawNubes, S3, userValues, VM, vmValues } from "../support/raw-nubes";
import { until } from "../support/until";

/** What a case starts from. Instances are seeded, so that no fault is spent on making them. */
class Scene {
  readonly nubes: RawNubes;

  constructor(readonly cloud: LocalCloud) {
    this.nubes = new RawNubes(cloud.env);
  }

  vm = async (name = "vm") => (await this.cloud.control.nubes.seed({ name, serviceId: VM })).uid;
  postgres = async (seed = {}) => (await this.cloud.control.nubes.seed({ name: "seeded", ...seed })).uid;
  withApp = () => this.postgres({ users: { app: "ddl_user" } });
  withShop = () => this.postgres({ users: { app: "ddl_user" }, databases: { shop: "app" } });
  vmDraft = async () => this.nubes.draft(await this.vm(), "modify");

  tryUser = (uid: string, name: string, role?: string) =>
    this.nubes.attempt(uid, "create_user", userValues(name, role));
  tryDatabase = (uid: string) => this.nubes.attempt(uid, "create_database", { dbName: "shop", dbOwner: "app" });
  jobs = () => this.cloud.control.timeline.filter(({ kind }) => kind === "operation");
}

type Case = (scene: Scene) => Promise<void>;

const failure = (text: string) => ({ isSuccessful: false, errorLog: expect.stringContaining(text) });
const success = { isSuccessful: true };
const NO_SECRET = failure("Секрет для пользователя");
const DUPLICATE = failure("уже существует");
const SECRET = { app: { accessKey: expect.any(String), secretKey: expect.any(String) } };
const LOCKED = { status: 422, body: { TITLE: "Concurrent operations are not supported (job status: SUCCESS)" } };
const IDLE = { operationIsPending: false, operationIsInProgress: false };

/** Keeps the next operation of this kind running for good. */
function holdOpen(cloud: LocalCloud, operation: string) {
  cloud.control.inject({ id: "held-open", outcome: [{ api: "nubes", operation, verdict: "stuck", effect: false }] });
}

async function leavesGhost({ nubes, postgres, tryUser }: Scene): Promise<string> {
  const uid = await postgres();
  expect(await tryUser(uid, "app")).toMatchObject(NO_SECRET);
  expect(await tryUser(uid, "app")).toMatchObject(DUPLICATE);
  expect((await nubes.out(uid)).users).toEqual({});
  expect(await nubes.vault(uid)).toBeUndefined();
  await nubes.run(uid, "reconcile");
  return uid;
}

const incidents: Record<string, Case> = {
  async M1({ nubes, vm }) {
    const uid = await vm();
    const draft = await nubes.draft(uid, "modify");
    expect(await nubes.instance(uid)).toMatchObject(IDLE);
    expect(await nubes.submit(draft)).toMatchObject(LOCKED);
    await nubes.submitUnlocked(draft);
    expect(await nubes.finished(draft)).toMatchObject(success);
    expect(await nubes.attempt(uid, "modify")).toMatchObject(success);
  },
  async M2({ nubes, vm }) {
    for (const key of ["RESPONSEHEADER", "EXECUTABLE"]) {
      const draft = await nubes.draft(await vm(key), "modify");
      expect(await nubes.submit(draft)).toMatchObject({ status: 500, body: { ERROR: expect.stringContaining(key) } });
      expect(await nubes.finished(draft)).toMatchObject(success);
    }
  },
  async M3({ nubes, vmDraft, jobs }) {
    const draft = await vmDraft();
    expect((await nubes.submit(draft)).status).toBe(504);
    expect((await nubes.submit(draft)).body.ERROR).toContain("Cannot connect to the orchestrator");
    await until(() => jobs().length === 2);
  },
  async M4({ nubes, vmDraft }) {
    expect(await nubes.get("/instances")).toMatchObject({ status: 408, body: { "IAM URL": expect.any(String) } });
    await until(async () => (await nubes.get("/instances")).status === 200);
    const draft = await vmDraft();
    for (const status of [408, 201]) expect((await nubes.submit(draft)).status).toBe(status);
    for (const status of [408, 408, 200]) expect((await nubes.get(`/instanceOperations/${draft}`)).status).toBe(status);
  },
  async M5({ nubes }) {
    expect((await nubes.get("/instances")).body.error.code).toBe("AUTHENTICATION_REQUIRED");
    expect((await nubes.post("/instances", { serviceId: VM, displayName: "vm" })).status).toBe(401);
    expect((await nubes.get("/instances")).status).toBe(401);
    expect(await nubes.list()).toEqual([]);
  },
  async M6({ nubes, postgres, tryUser }) {
    const uid = await postgres();
    expect((await nubes.submit(await nubes.draft(uid, "create_user", userValues("app")))).status).toBe(424);
    expect(await tryUser(uid, "app")).toMatchObject(failure("orchestrator communication error:404 not found"));
    expect(await tryUser(uid, "app")).toMatchObject(success);
  },
  async M7({ cloud, nubes, postgres, tryUser }) {
    const uid = await postgres();
    expect(await tryUser(uid, "alone")).toMatchObject(failure("key doesn't exist"));
    expect(await tryUser(uid, "alone")).toMatchObject(success);

    holdOpen(cloud, "create_backup");
    await nubes.submitUnlocked(await nubes.draft(uid, "create_backup"));
    expect(await tryUser(uid, "beside")).toMatchObject(NO_SECRET);
    expect(await nubes.attempt(uid, "restart")).toMatchObject(failure("key doesn't exist"));
    expect(cloud.control.nubes.held()[0].users).toEqual({ alone: expect.objectContaining({ ghost: false }) });
  },
  async M8({ postgres, tryUser }) {
    const uid = await postgres();
    expect(await tryUser(uid, "app_reader")).toMatchObject(NO_SECRET);
    expect(await tryUser(uid, "reader", "app_user")).toMatchObject(success);
  },
  async M9(scene) {
    expect((await scene.nubes.out(await leavesGhost(scene))).users).toEqual({});
  },
  async M10({ nubes, postgres, tryUser, tryDatabase }) {
    const uid = await postgres();
    expect(await tryUser(uid, "app")).toMatchObject({ isSuccessful: false });
    expect(await tryDatabase(uid)).toMatchObject({ isSuccessful: false });
    expect(await nubes.query(uid, { user: "app", database: "shop" }, "SELECT 1 AS one")).toEqual([{ one: 1 }]);
  },
  async M11({ nubes }) {
    const draft = await nubes.draft(await nubes.shell(POSTGRES, "pg"), "create");
    expect((await nubes.setValue(draft, "jsonParameters", { work_mem: "4MB" })).body.DETAIL).toBe(
      "Invalid JSON String",
    );
    expect(await nubes.list()).toMatchObject([{ explainedStatus: "not created" }]);
  },
  async M12({ nubes, withApp }) {
    const uid = await withApp();
    const before = (await nubes.instance(uid)).state.vault;
    await nubes.createUser(uid, "second");
    expect((await nubes.instance(uid)).state.vault).not.toEqual(before);
  },
  async M13({ nubes, vmDraft }) {
    const { body } = await nubes.get(`/instanceOperations/${await vmDraft()}?fields=cfsParams`);
    expect(body.ERROR).toContain("getResourceRealmConfig");
    expect((await nubes.get("/instanceOperations/default/2702?fields=cfsParams")).status).toBe(200);
  },
  async M14({ nubes, vm }) {
    const draft = await nubes.draft(await vm(), "delete");
    const { uid: followUp } = await nubes.submit(draft);
    expect(await nubes.finished(followUp)).toMatchObject(failure("Услуга удалена"));
    expect(await nubes.finished(draft)).toMatchObject(success);
  },
  async M15({ nubes, vm }) {
    const { body } = await nubes.get(`/instanceOperations?instanceUid=${await vm()}`);
    expect(body.ERROR).toContain("operator does not exist: uuid = character varying");
  },
  async M16({ nubes, vm }) {
    const uid = await vm();
    const draft = await nubes.draft(uid, "modify");
    expect(await nubes.instance(uid)).toMatchObject({ operationIsPending: true });
    expect(await nubes.operation(draft)).toMatchObject({ isPending: false, isInProgress: false });
  },
  async "ERR-PG-04"({ postgres, tryUser }) {
    const uid = await postgres();
    expect(await tryUser(uid, "reader", "app_user")).toMatchObject(NO_SECRET);
    expect(await tryUser(uid, "reader", "ddl_user")).toMatchObject(success);
  },
  async "ERR-PG-06"({ postgres, tryUser }) {
    const uid = await postgres();
    expect(await tryUser(uid, "first")).toMatchObject(success);
    expect(await tryUser(uid, "second")).toMatchObject(NO_SECRET);
    expect(await tryUser(uid, "second")).toMatchObject(success);
  },
  async "pg-delete-rolls-back"({ nubes, withApp, tryUser }) {
    const uid = await withApp();
    expect(await nubes.attempt(uid, "delete_user", { username: "app" })).toMatchObject(failure("Производится откат"));
    expect((await nubes.out(uid)).users).toEqual({});
    expect(await tryUser(uid, "app")).toMatchObject(DUPLICATE);
  },
  async "vault-users-missing"({ nubes, postgres }) {
    const uid = await postgres();
    await nubes.createUser(uid, "app");
    expect(await nubes.vault(uid)).toBeUndefined();
    expect(await nubes.password(uid, "app")).toBeTruthy();
  },
  async "nubes-ui-host"({ nubes, vm }) {
    const reply = await nubes.get(`/instances/${await vm()}`);
    expect(reply).toMatchObject({ status: 404, body: expect.stringContaining("<html>") });
  },
  async "modify-only-required"({ nubes }) {
    const draft = await nubes.draft(await nubes.createVm("vm"), "modify");
    const required = expect.objectContaining({ svcOperationCfsParam: "vIPConfigure", isRequired: true });
    expect((await nubes.operation(draft)).cfsParams).toContainEqual(required);
    await nubes.submitUnlocked(draft);
    expect(await nubes.finished(draft)).toMatchObject(success);
  },
  async "vm-ssh-after-destroy"({ nubes, vm }) {
    const uid = await vm();
    await nubes.run(uid, "suspend");
    expect((await nubes.instance(uid)).availableOperations).toMatchObject([{ operation: "resume" }]);
    await nubes.run(uid, "resume");
    expect(await nubes.instance(uid)).toMatchObject({ explainedStatus: "running" });
  },
};

const vaultIs =
  (body: unknown): Case =>
  async ({ cloud, nubes }) => {
    // S3 shares the vault with PostgreSQL, and needs no server.
    const { uid } = await cloud.control.nubes.seed({ name: "app", serviceId: S3 });
    expect(await nubes.vault(uid)).toEqual(body);
  };

const outHas =
  (expected: Record<string, unknown>): Case =>
  async ({ nubes, withShop }) => {
    const out = await nubes.out(await withShop());
    for (const [key, value] of Object.entries(expected)) expect(out[key], key).toEqual(value);
  };

const shapes: Record<string, Case> = {
  "vault-in-value": vaultIs({ value: SECRET }),
  "vault-in-secret": vaultIs({ secret: SECRET }),
  "vault-in-password": vaultIs({ password: SECRET }),
  "vault-in-token": vaultIs({ token: SECRET }),
  "vault-nested": vaultIs({ data: { value: SECRET, version: 1 }, metadata: {} }),
  "vault-in-data": vaultIs({ data: SECRET }),
  "vault-in-record": vaultIs({ record: SECRET }),
  "vault-in-lone-key": vaultIs({ users: SECRET }),
  "vault-as-json-string": vaultIs(expect.stringMatching(/^\{"app":\{.+\}\}$/)),
  "lists-as-arrays": outHas({
    users: [{ username: "app", role: "ddl_user" }],
    databases: [{ dbName: "shop", dbOwner: "app" }],
  }),
  "lists-without-details": outHas({ users: { app: {} }, databases: { shop: {} } }),
  "lists-absent": outHas({ users: undefined, databases: undefined }),
  "admin-password-in-out": outHas({ adminUser: "postgres", adminPass: expect.any(String) }),
  "host-in-internal-connect": outHas({
    internalMaster: undefined,
    internalConnect: { master: "127.0.0.1", slave: "" },
  }),
  "host-nested": outHas({
    internalMaster: undefined,
    internalConnect: { master: { master: { master: "127.0.0.1" } } },
  }),
  "host-cut-off": outHas({ internalMaster: expect.stringMatching(/\.svc\.$/) }),
  "other-cluster": outHas({ internalMaster: expect.stringMatching(/\.invalid$/) }),
  async "row-rights"({ nubes, postgres }) {
    const uid = await postgres({ users: { app: "ddl_user", clerk: "app_user" }, databases: { shop: "app" } });
    await nubes.query(uid, { user: "app", database: "shop" }, "CREATE TABLE items AS SELECT 1 AS id");
    expect(await nubes.query(uid, { user: "clerk", database: "shop" }, "TABLE items")).toEqual([{ id: 1 }]);
  },
  async "partial-forms"({ nubes, postgres }) {
    const draft = await nubes.draft(await postgres(), "create_user", userValues("app"), false);
    expect((await nubes.submit(draft)).status).toBe(201);
  },
  async "names-lower-cased"({ nubes, postgres }) {
    const uid = await postgres();
    await nubes.createUser(uid, "AppUser");
    expect(Object.keys((await nubes.out(uid)).users)).toEqual(["appuser"]);
  },
  async "password-symbols"({ nubes, postgres }) {
    const uid = await postgres();
    await nubes.createUser(uid, "app");
    expect(await nubes.password(uid, "app")).toContain("@/:#?%");
  },
  async "flat-catalogue"({ nubes }) {
    const uid = await nubes.createPostgres("pg", { resourceDisk: 20 });
    expect((await nubes.instance(uid)).state.params).toMatchObject({ resourceDisk: "20", allowNoSSL: "false" });
  },
  async "no-value-lists"({ nubes }) {
    const draft = await nubes.draft(await nubes.shell(VM, "vm"), "create");
    expect(JSON.stringify(await nubes.operation(draft))).not.toContain("valueList");
    expect((await nubes.setValue(draft, "image", "plan9")).status).toBe(400);
  },
  async "params-as-strings"({ nubes, postgres }) {
    const { params } = (await nubes.instance(await postgres())).state;
    expect(params).toMatchObject({
      clusterConfiguration: { cpu: "500" },
      autoscaleConfiguration: { enabled: "false" },
    });
  },
  async "small-pages"({ nubes, vm }) {
    for (const name of ["a", "b", "c"]) await vm(name);
    expect((await nubes.get("/instances?pageSize=100")).body).toMatchObject({ results: [{}, {}], total: 3 });
    expect(await nubes.list()).toHaveLength(3);
  },
  async "deleted-names-free"({ nubes, vm }) {
    await nubes.run(await vm("vm"), "delete");
    await nubes.shell(VM, "vm");
    expect(await nubes.list()).toMatchObject([{ isDeleted: true }, { isDeleted: false }]);
  },
  async "descr-not-returned"({ nubes }) {
    const uid = await nubes.shell(VM, "vm", "a marker");
    expect(JSON.stringify([await nubes.instance(uid), await nubes.list()])).not.toContain("a marker");
  },
  async "transitional-status"({ cloud, nubes, vm }) {
    const uid = await vm();
    holdOpen(cloud, "modify");
    await nubes.submit(await nubes.draft(uid, "modify"));
    expect((await nubes.instance(uid)).explainedStatus).toContain("pending");
  },
  async "services-not-exposed"({ nubes }) {
    expect((await nubes.get("/services/90")).status).toBe(404);
    expect((await nubes.get("/serviceOperation/19")).status).toBe(404);
    expect((await nubes.get("/instanceOperations/default/19")).status).toBe(200);
  },
};

const mishaps: Record<string, Case> = {
  async "browser-agent-required"({ nubes }) {
    expect((await nubes.get("/instances")).status).toBe(403);
    expect((await nubes.request("GET", "/instances", undefined, { "user-agent": "Mozilla/5.0" })).status).toBe(200);
  },
  async "repeated-param-adds-row"({ nubes, vmDraft }) {
    const draft = await vmDraft();
    for (const cpu of [2, 2]) await nubes.setValue(draft, "cpu", cpu);
    expect((await nubes.get(`/instanceOperationCfsParams?instanceOperationUid=${draft}`)).body.results).toHaveLength(2);
  },
  async "second-draft-409"({ nubes, vm }) {
    const instanceUid = await vm();
    const uid = await nubes.draft(instanceUid, "modify");
    expect(await nubes.post("/instanceOperations", { instanceUid, operation: "modify" })).toMatchObject({
      status: 409,
      uid,
    });
  },
  async "refused-draft-unusable"({ nubes, vm }) {
    const uid = await vm();
    const draft = await nubes.draft(uid, "modify");
    expect(await nubes.submit(draft)).toMatchObject(LOCKED);
    expect((await nubes.submit(draft)).status).toBe(400);
    expect(await nubes.attempt(uid, "modify")).toMatchObject(success);
  },
  async "lock-never-ends"({ cloud, nubes }) {
    const draft = await nubes.draft(await nubes.createVm("vm"), "modify");
    await until(() => Date.now() > cloud.control.timeline.at(-1).end);
    expect(await nubes.submit(draft)).toMatchObject(LOCKED);
  },
  async "late-verdict"({ nubes, vmDraft, jobs }) {
    const draft = await vmDraft();
    await nubes.submit(draft);
    await until(() => jobs().length > 0);
    expect(await nubes.operation(draft)).toMatchObject({ dtFinish: expect.any(String), isSuccessful: null });
    expect(await nubes.operation(draft)).toMatchObject(success);
  },
  async "not-submitted"({ nubes, vmDraft }) {
    const draft = await vmDraft();
    expect((await nubes.submit(draft)).status).toBe(201);
    expect(await nubes.operation(draft)).toMatchObject({ submitResult: "500", isPending: false, dtStart: null });
  },
  async "create-fails"({ nubes }) {
    const uid = await nubes.shell(VM, "vm");
    expect(await nubes.attempt(uid, "create", vmValues("vm"))).toMatchObject({ isSuccessful: false });
    expect(await nubes.instance(uid)).toMatchObject({ explainedStatus: "not created", isCreated: false, state: null });
    expect(await nubes.attempt(uid, "create", vmValues("vm"))).toMatchObject(success);
  },
  async "M9-reconcile-cures"(scene) {
    expect(await scene.nubes.query(await leavesGhost(scene), { user: "app" }, "SELECT 1 AS one")).toEqual([{ one: 1 }]);
  },
  async "M10-false-success"({ nubes, withApp, tryUser, tryDatabase }) {
    const uid = await withApp();
    expect(await tryUser(uid, "second")).toMatchObject(success);
    expect(await tryDatabase(uid)).toMatchObject(success);
    const { users, databases } = await nubes.out(uid);
    expect(Object.keys({ ...users, ...databases })).toEqual(["app"]);
  },
  async "M11-in-error-log"({ nubes }) {
    await expect(nubes.createPostgres("pg", { jsonParameters: {} })).rejects.toThrow("failed: Invalid JSON String");
  },
  async "delete-rolls-back-whole"({ nubes, withApp }) {
    const uid = await withApp();
    expect(await nubes.attempt(uid, "delete_user", { username: "app" })).toMatchObject(failure("Производится откат"));
    expect((await nubes.out(uid)).users).toHaveProperty("app");
  },
  async "rate-limited"({ nubes }) {
    for (const status of [429, 429, 200]) expect((await nubes.get("/instances")).status).toBe(status);
    const shell = { serviceId: VM, displayName: "vm" };
    for (const status of [429, 429, 201]) expect((await nubes.post("/instances", shell)).status).toBe(status);
  },
  async "dropped-instance-reply"({ nubes }) {
    await expect(nubes.shell(VM, "vm")).rejects.toThrow("fetch failed");
    expect(await nubes.list()).toMatchObject([{ displayName: "vm" }]);
  },
  async "dropped-draft-reply"({ cloud, vmDraft }) {
    await expect(vmDraft()).rejects.toThrow("fetch failed");
    expect(cloud.control.nubes.held()[0].operations).toMatchObject([{ name: "modify", submitted: false }]);
  },
  async "dropped-param-reply"({ cloud, nubes, vmDraft }) {
    await expect(nubes.setValue(await vmDraft(), "cpu", 2)).rejects.toThrow("fetch failed");
    expect(cloud.control.nubes.held()[0].operations).toMatchObject([{ values: { cpu: "2" } }]);
  },
  async "dropped-run-reply"({ nubes, vmDraft }) {
    const draft = await vmDraft();
    await expect(nubes.submit(draft)).rejects.toThrow("fetch failed");
    expect(await nubes.finished(draft)).toMatchObject(success);
  },
};

/** For each Nubes fault: given a fresh cloud started with it, asserts what it does to a plain client. */
export const nubesRawClient: Record<string, (cloud: LocalCloud) => Promise<void>> = Object.fromEntries(
  Object.entries({ ...incidents, ...shapes, ...mishaps }).map(([id, run]) => [id, (cloud) => run(new Scene(cloud))]),
);
