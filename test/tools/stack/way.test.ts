// The real way to a real server, and copies over it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Client } from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { archiveInFile, archiveOfServer } from "../../../src/tools/stack/data/archive";
import { copyInto } from "../../../src/tools/stack/data/copy";
import { Way } from "../../../src/tools/stack/data/way";
import { folder } from "../../artifact/folders";
import { authorityFor } from "../../support/certificates";
import { type FarDatabase, startFarDatabase } from "../../support/far-database";
import { cleanEnv, root } from "../../support/project";
import { rawSless } from "../../support/raw-sless";
import { until } from "../../support/until";

let far: FarDatabase;
let way: Way;
const env = cleanEnv();

beforeAll(async () => {
  far = await startFarDatabase();
  way = await far.open();
});
afterAll(async () => {
  expect(await way.close()).toBeUndefined();
  const sless = rawSless(far.cloud);
  expect([await sless.list("functions"), await sless.list("triggers")]).toEqual([[], []]);
  await far[Symbol.asyncDispose]();
});

const psql = (login, args: string[], more = {}) =>
  execa("psql", ["-XAt", ...args], {
    env: { ...way.variables(login, { ...env, PGHOSTADDR: "127.0.0.2" }), ...more },
    extendEnv: false,
    reject: false,
  });
const IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

test("libpq and pg connect by the URL, by the variables and with their own TLS, and the platform sees no text", async () => {
  const login = await far.newDatabase();
  const seen: Buffer[] = [];
  far.proxy.watch = (body) => void seen.push(body);
  for (const [args, more] of [[[]], [[way.url(login)]], [[], { PGSSLMODE: "require" }]] as const) {
    expect(await psql(login, [...args, "-c", IS_ENCRYPTED], more)).toMatchObject({ stdout: "t", stderr: "" });
  }
  const client = new Client(way.url(login));
  await client.connect();
  expect((await client.query(IS_ENCRYPTED).finally(() => client.end())).rows).toEqual([{ ssl: true }]);
  far.proxy.watch = () => {};
  expect(seen.length).toBeGreaterThan(20);
  expect([login.user, login.password, "pg_stat_ssl"].filter((text) => Buffer.concat(seen).includes(text))).toEqual([]);
  expect((await psql({ ...login, password: "wrong" }, ["-c", "SELECT"])).stderr).toContain("authentication failed");
});

test("Ctrl-C in psql cancels its query", async () => {
  const running = psql(await far.newDatabase(), ["-c", "SELECT pg_sleep(600)"]);
  await until(
    async () => (await far.ask(far.admin, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).length,
  );
  running.kill("SIGINT");
  expect((await running).stderr).toContain("canceling statement due to user request");
});

test("its function refuses a caller without the token, and holds no password", async () => {
  const sless = rawSless(far.cloud);
  const [{ name, env_vars }] = await sless.list("functions");
  expect(env_vars).toEqual({ TUNNEL_HOST: "127.0.0.1", TUNNEL_PORT: String(far.address.port) });
  for (const headers of [{}, { authorization: `Bearer ${far.cloud.env.SLESS_TOKEN}` }]) {
    const body = '{"tunnel":0,"op":"open","id":"a"}\n';
    expect(
      (await fetch(`${far.proxy.url}/fn/${sless.namespace}/${name}`, { method: "POST", body, headers })).status,
    ).toBe(401);
  }
});

test("with an authority, no client gets to a server that another has signed, and a taken port is named", async () => {
  const login = await far.newDatabase();
  const checked = await Way.open({ ...far.address, ca: (await authorityFor("127.0.0.1")).ca }, {});
  const attempt = (PGSSLMODE: string) => psql(login, ["-c", "SELECT 1"], { PGPORT: String(checked.port), PGSSLMODE });
  for (const mode of ["disable", "prefer"])
    expect((await attempt(mode)).stderr).toContain("come from the Database's `ca`");
  expect((await attempt("require")).exitCode).toBe(2);
  await expect(far.open({ port: checked.port })).rejects.toThrow(`port ${checked.port} is in use`);
  await checked.close();
});

const SCHEMA = `CREATE SCHEMA "Ещё"; CREATE EXTENSION citext;
  CREATE TABLE people (id serial PRIMARY KEY, email citext, photo oid); CREATE TABLE "Ещё".audit (email text);
  INSERT INTO people (email, photo) VALUES ('Ann@real.example', lo_from_bytea(0, '\\x00ff'));
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN INSERT INTO "Ещё".audit VALUES (OLD.email); RETURN NULL; END';
  REVOKE EXECUTE ON FUNCTION note FROM PUBLIC; CREATE TRIGGER noting AFTER UPDATE ON people FOR EACH ROW EXECUTE FUNCTION note();
  CREATE MATERIALIZED VIEW emails AS SELECT email FROM people;
  CREATE ROLE "Some, reader"; GRANT SELECT ON people TO "Some, reader"; CREATE POLICY "to all" ON people TO "Some, reader" USING (true)`;
/** As a managed server puts into every database. */
const PLATFORMS =
  "CREATE SCHEMA metric_helpers; CREATE TABLE metric_helpers.secret (); CREATE EXTENSION pg_stat_statements";
const MASK = "UPDATE people SET email = 'masked'";
const TABLES = "SELECT tablename FROM pg_tables WHERE tableowner = current_user";

async function managedDatabase(sql = "") {
  const login = await far.newDatabase(sql);
  await far.ask({ ...far.admin, database: login.database }, PLATFORMS);
  return login;
}
const copy = (archive, login, mask?: string, variables = env) =>
  copyInto({ archive, way, login, mask, env: variables, progress() {} });

test("a copy has the rows, masked everywhere, from a server and from a file, and anything less leaves nothing", async () => {
  const source = await managedDatabase(SCHEMA);
  const target = await managedDatabase();
  const live = await archiveOfServer("the source", way, source, env);
  await expect(copy(live, target, "UPDATE people SET no_such = 1")).rejects.toThrow("its mask failed");
  expect(await far.ask(target, TABLES)).toEqual([]);
  await copy(live, target, MASK);
  const look = `SELECT email::text, (TABLE emails)::text, (SELECT count(*)::int FROM "Ещё".audit), encode(lo_get(photo), 'hex'),
    nextval('people_id_seq')::int, has_function_privilege('public', 'note()', 'EXECUTE'), (SELECT roles::text FROM pg_policies) FROM people`;
  expect(await far.ask(target, look)).toEqual(["masked", "masked", 0, "00ff", 2, false, '{"Some, reader"}']);
  await expect(copy(live, target)).rejects.toThrow("it is not empty");
  expect(await far.ask(target, "SELECT email::text FROM people")).toEqual(["masked"]);

  const file = join(folder({}), "мой дамп.dump");
  await execa("pg_dump", ["-Fc", "-N", "metric_helpers", "-f", file], { env: way.variables(source, env) });
  for (const login of [source, target]) await far.ask(login, 'DROP POLICY "to all" ON people');
  await far.ask(source, 'REVOKE ALL ON people FROM "Some, reader"; DROP ROLE "Some, reader"');
  const second = await managedDatabase();
  writeFileSync(`${file}.cut`, readFileSync(file).subarray(0, -20));
  await expect(archiveInFile(`${file}.cut`, env).then((cut) => copy(cut, second))).rejects.toThrow("pg_restore failed");
  expect(await far.ask(second, TABLES)).toEqual([]);
  await copy(await archiveInFile(file, env), second);
  expect(await far.ask(second, look)).toEqual([
    "Ann@real.example",
    "Ann@real.example",
    0,
    "00ff",
    2,
    false,
    '{"Some, reader"}',
  ]);

  writeFileSync(file, "CREATE TABLE plain ();");
  await expect(archiveInFile(file, env)).rejects.toThrow("not a dump in pg_dump's custom format");
});

test("programs that are missing, too old or too new are named before anything is read", async () => {
  const login = await far.newDatabase();
  const claiming = async (version: string) => {
    const dir = folder({});
    for (const name of ["pg_dump", "pg_restore"])
      writeFileSync(join(dir, name), `#!/bin/sh\necho "${name} (PostgreSQL) ${version}"`, { mode: 0o755 });
    return { ...env, PATH: dir };
  };
  await expect(archiveOfServer("it", way, login, { PATH: root })).rejects.toThrow("there is none on PATH");
  await expect(archiveOfServer("it", way, login, await claiming("9.6.1"))).rejects.toThrow("of version 9, cannot read");
  const [server] = await far.ask(login, "SELECT current_setting('server_version_num')::int / 10000");
  const read = () => {
    throw new Error("It went on to read.");
  };
  await expect(copy({ read }, login, undefined, await claiming("17.2"))).rejects.toThrow(
    server < 17 ? "cannot write to" : "went on",
  );
});
