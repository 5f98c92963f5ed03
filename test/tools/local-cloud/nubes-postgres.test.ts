import { Client } from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startLocalCloud, type LocalCloud } from "../../../src/tools/local-cloud";
import { POSTGRES, RawNubes, userValues } from "../../support/raw-nubes";
import { until } from "../../support/until";

let cloud: LocalCloud;
let nubes: RawNubes;

beforeAll(async () => {
  cloud = await startLocalCloud({ timing: { operationMs: 0, lockTailMs: 0, passwordSyncMs: 500 } });
  nubes = new RawNubes(cloud.env);
});
afterAll(() => cloud.stop());

const owner = { user: "owner", database: "shop" };
const seedShop = async (name: string) =>
  (await cloud.control.nubes.seed({ name, users: { owner: "ddl_user" }, databases: { shop: "owner" } })).uid;

/** Every group that `modify` takes, as it is now, with changes to some. */
async function modify(uid: string, changes: Record<string, object>) {
  const groups = Object.entries<object>((await nubes.instance(uid)).state.params)
    .filter(([code]) => code !== "startupConfiguration")
    .map(([code, group]) => [
      code,
      { ...group, ...changes[code], ...(code === "mtlsConfiguration" && { refreshCert: false }) },
    ]);
  return nubes.attempt(uid, "modify", Object.fromEntries(groups));
}

describe("users and databases", () => {
  let uid: string;

  beforeAll(async () => {
    uid = await nubes.createPostgres("shop");
    expect((await nubes.instance(uid)).state.vault.fields).toEqual([]);
    await nubes.createUser(uid, "owner");
    await nubes.createUser(uid, "clerk", "app_user");
    await nubes.createDatabase(uid, "shop", "owner");
  });

  test("they are listed in state.out, beside the host and port", async () => {
    expect(await nubes.out(uid)).toMatchObject({
      internalMaster: "127.0.0.1",
      users: { owner: { role: "ddl_user" }, clerk: { role: "app_user" } },
      databases: { shop: { dbOwner: "owner" } },
    });
  });

  test("a user has only the rights that an owner grants, and a ddl_user may create databases and roles", async () => {
    const clerk = { user: "clerk", database: "shop" };
    await nubes.query(uid, owner, "CREATE TABLE items (id serial)");
    await expect(nubes.query(uid, clerk, "TABLE items")).rejects.toThrow("permission denied");
    await nubes.query(uid, owner, "GRANT ALL ON items, items_id_seq TO clerk");
    expect(await nubes.query(uid, clerk, "INSERT INTO items DEFAULT VALUES RETURNING id")).toEqual([{ id: 1 }]);
    await expect(nubes.query(uid, clerk, "DROP TABLE items")).rejects.toThrow("must be owner");
    const rights = "SELECT rolcreatedb AS db, rolcreaterole AS role, rolsuper AS su FROM pg_roles WHERE rolname = user";
    expect(await nubes.query(uid, owner, rights)).toEqual([{ db: true, role: true, su: false }]);
    expect(await nubes.query(uid, clerk, rights)).toEqual([{ db: false, role: false, su: false }]);
  });

  test("a login needs its password, which has symbols", async () => {
    await expect(nubes.query(uid, { ...owner, password: "guess" }, "SELECT")).rejects.toThrow("authentication failed");
    const password = await nubes.password(uid, "owner");
    expect(encodeURIComponent(password)).not.toBe(password);
  });

  test("a password that was changed by SQL is put back", async () => {
    const change = "ALTER ROLE clerk PASSWORD 'mine'; SELECT 1 AS changed";
    expect(await nubes.query(uid, { user: "clerk" }, change)).toEqual([{ changed: 1 }]);
    await until(() => nubes.query(uid, { user: "clerk" }, "SELECT").catch(() => false));
    await expect(nubes.query(uid, { user: "clerk", password: "mine" }, "SELECT")).rejects.toThrow("authentication");
  });

  test("the server listens on loopback, with a certificate that nobody trusts", async () => {
    const client = new Client({ host: "127.0.0.1", port: (await nubes.out(uid)).port, ssl: true });
    await expect(client.connect()).rejects.toThrow("self-signed certificate");
    expect(await nubes.query(uid, owner, "SHOW listen_addresses")).toEqual([{ listen_addresses: "127.0.0.1" }]);
  });

  test.each([
    ["create_user", userValues("owner"), "уже существует"],
    ["create_user", userValues("admin"), "зарезервировано"],
    ["delete_user", { username: "nobody" }, "не найден"],
    ["delete_user", { username: "owner" }, "является владельцем базы данных 'shop'"],
    ["create_database", { dbName: "shop", dbOwner: "owner" }, "уже существует"],
    ["create_database", { dbName: "other", dbOwner: "nobody" }, "Владелец 'nobody' не найден"],
    ["delete_database", { dbName: "other" }, "не найден"],
  ])("%s of %j fails in errorLog", async (operation, values, text) => {
    const finished = await nubes.attempt(uid, operation, values);
    expect(finished).toMatchObject({ isSuccessful: false, errorLog: expect.stringContaining(text) });
  });

  test("an underscore is refused on arrival", async () => {
    await expect(nubes.createUser(uid, "app_reader")).rejects.toThrow("400");
  });

  test("a seeded name stays text in SQL, and can be deleted through the API", async () => {
    const name = `old_"one'; --`;
    await cloud.control.nubes.seedUser(uid, name);
    await cloud.control.nubes.seedDatabase(uid, name, name);
    const login = { user: name, database: name, password: await nubes.password(uid, name) };
    expect(await nubes.query(uid, login, "SELECT user, current_catalog AS db")).toEqual([{ user: name, db: name }]);

    await nubes.run(uid, "delete_database", { dbName: name });
    await nubes.run(uid, "delete_user", { username: name });
    await expect(nubes.query(uid, login, "SELECT")).rejects.toThrow("authentication failed");
    expect(Object.keys(await nubes.vault(uid))).toEqual(["owner", "clerk"]);
  });
});

test("a draft needs its optional values, and must have been validated", async () => {
  const shell = await nubes.shell(POSTGRES, "partial");
  const whole = await nubes.postgresValues();
  const refusal = async (values, validate = true) =>
    (await nubes.submit(await nubes.draft(shell, "create", values, validate))).body.DETAIL;
  const { postgresConf, ...withoutConf } = whole;
  expect(postgresConf).toMatchObject({ max_connections: "100" });
  expect(await refusal(withoutConf)).toBe("Parameter postgresConf was not sent");
  const backupConfiguration = { ...whole.backupConfiguration, incrementCount: undefined };
  expect(await refusal({ ...whole, backupConfiguration })).toBe("Parameter incrementCount was not sent");
  expect(await refusal(whole, false)).toBe("The parameters have not been validated");
});

test("TLS is required until a modify says otherwise", async () => {
  const uid = await seedShop("tls");
  const plain = () => nubes.query(uid, { ...owner, tls: false }, "SELECT 1 AS one");
  await expect(plain()).rejects.toThrow("no encryption");
  await modify(uid, { postgresConfiguration: { sslRequired: false } });
  expect(await plain()).toEqual([{ one: 1 }]);
});

test("a disk that autoscale grew cannot shrink", async () => {
  const { uid } = await cloud.control.nubes.seed({ name: "disk" });
  cloud.control.nubes.growDisk(uid, 15);
  expect((await modify(uid, { clusterConfiguration: { disk: 10 } })).errorLog).toContain("15 > 10");
  expect((await modify(uid, { clusterConfiguration: { cpu: 1000 } })).isSuccessful).toBe(true);
  expect((await nubes.instance(uid)).state.params.clusterConfiguration).toMatchObject({ cpu: 1000, disk: 15 });
});

test("suspend refuses connections, and resume brings back the rows on the same port", async () => {
  const uid = await seedShop("suspended");
  const { port } = await nubes.out(uid);
  await nubes.query(uid, owner, "CREATE TABLE kept AS SELECT 42 AS answer");
  await nubes.run(uid, "suspend");
  await expect(nubes.query(uid, owner, "TABLE kept")).rejects.toThrow("no pg_hba.conf entry");
  await nubes.run(uid, "resume");
  expect(await nubes.query(uid, owner, "TABLE kept")).toEqual([{ answer: 42 }]);
  expect((await nubes.out(uid)).port).toBe(port);
});

test.each([
  [{}, false],
  [{ deleteS3Bucket: false }, true],
])("delete with %j ends the server; backups survive: %s", async (values, survived) => {
  const { uid } = await cloud.control.nubes.seed({ name: `deleted-${survived}` });
  const admin = new Client(cloud.control.nubes.adminUrl(uid));
  await nubes.run(uid, "delete", values);
  await expect(admin.connect()).rejects.toThrow("ECONNREFUSED");
  expect(cloud.control.nubes.backupsSurvived(uid)).toBe(survived);
});
