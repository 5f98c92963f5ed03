// A rotation changes no right, as PostgreSQL itself judges it.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { escapeIdentifier, escapeLiteral } from "pg";
import { describe, expect, test } from "vitest";
import { root } from "../../../support/project";
import { ask, migrateWith, TestLogin, useServer } from "./servers";

const SCHEMA = `
  CREATE TABLE notes (id int, who text DEFAULT current_user); INSERT INTO notes VALUES (1), (2), (3);
  CREATE TABLE people (name text, salary int); INSERT INTO people VALUES ('Ann', 5);
  CREATE TABLE hidden AS SELECT 1 AS id; CREATE SCHEMA work;
  CREATE FUNCTION answer() RETURNS int RETURN 42; REVOKE EXECUTE ON FUNCTION answer FROM PUBLIC;
  ALTER TABLE notes ENABLE ROW LEVEL SECURITY`;
const DENIED = /permission denied/;

/** Something of each kind that can name a role. */
const giveTo = (name: string, database: string) => `
  CREATE POLICY open ON notes TO ${name} USING (true);
  CREATE POLICY closed ON notes AS RESTRICTIVE TO ${name} USING (id <> 2);
  GRANT SELECT (name) ON people TO ${name}; GRANT EXECUTE ON FUNCTION answer TO ${name}; GRANT ALL ON SCHEMA work TO ${name};
  ALTER DEFAULT PRIVILEGES IN SCHEMA work GRANT TRUNCATE ON TABLES TO ${name};
  CREATE ROLE "${name} group"; CREATE TABLE shared AS SELECT 9 AS id; REVOKE ALL ON shared FROM ${name.replace(/\d+$/, "1")};
  GRANT SELECT ON shared TO "${name} group"; GRANT "${name} group" TO ${name};
  ALTER ROLE ${name} CONNECTION LIMIT 7 VALID UNTIL '2999-01-02 03:04+00'; ALTER ROLE ${name} SET statement_timeout = '41s';
  ALTER ROLE ${name} IN DATABASE ${escapeIdentifier(database)} SET search_path = "$user", public, "it's, ""odd"""`;

async function expectGiven(login: TestLogin) {
  expect(await login.ask("SELECT id FROM notes ORDER BY 1")).toEqual([1, 3]);
  expect(await login.ask("SELECT name, answer(), id FROM people, shared")).toEqual(["Ann", 42, 9]);
  for (const sql of ["TABLE hidden", "SELECT salary FROM people"]) await expect(login.ask(sql)).rejects.toThrow(DENIED);
  const settings = `SELECT current_setting('statement_timeout'), current_setting('search_path'), rolconnlimit, rolvaliduntil
    FROM pg_roles WHERE rolname = session_user`;
  expect(await login.ask(settings)).toEqual([
    "41s",
    `"$user", public, "it's, ""odd"""`,
    7,
    new Date("2999-01-02T03:04Z"),
  ]);
  await ask(login.owner, "DROP TABLE IF EXISTS work.later; CREATE TABLE work.later ()");
  await login.ask("TRUNCATE work.later");
}

const [onInstalled, on17] = [useServer("the installed PostgreSQL"), useServer("PostgreSQL 17")];

describe.each([
  ["the installed PostgreSQL", onInstalled],
  ["PostgreSQL 17", on17],
])("on %s", (_, newDatabase) => {
  async function newLogin(access: "read" | "write" = "write") {
    const { owner, admin, server } = await newDatabase(SCHEMA);
    return { login: new TestLogin(owner, access), owner, admin, server };
  }

  test.each(["the same version", "a later version"])("a destroy keeps its restrictions for %s", async (which) => {
    const { login, owner } = await newLogin();
    await login.up();
    await ask(owner, `REVOKE ALL ON hidden, people FROM ${login.role}; ${giveTo(login.role, owner.database)}`);
    if (which === "a later version") await login.rotate();
    expect((await login.drop(login.version, { keepFor: "app" })).kept).toContain("has restrictions");
    await expect(login.ask("SELECT")).rejects.toThrow("password authentication failed");

    const stranger = await new TestLogin(owner, "write").up(1, { login: "other" });
    expect(await stranger.ask("TABLE hidden")).toEqual([1]);
    // The new state has another marker, and knows nothing of the role.
    Object.assign(login, { role: login.as().user, markers: ["again"] });
    await login.up(login.version, { login: "app", otherUsers: [] });
    await expectGiven(login);
    expect((await login.roles()).filter((name) => !name.endsWith("group"))).toEqual([login.role]);
  });

  test("a destroy drops a role that has no restriction", async () => {
    const { login } = await newLogin();
    await (await login.up()).drop(1, { keepFor: "app" });
    expect(await login.roles()).toEqual([]);
  });

  test.each(["its role", "a later user", "a login of 0.2.0"])(
    "what was given to %s stays, from the first moment",
    async (whom) => {
      const { login, owner } = await newLogin();
      await (whom === "a login of 0.2.0" ? login.makeAsReleased() : login.up());
      if (whom === "a later user") await login.rotate();
      await ask(owner, `REVOKE ALL ON hidden, people FROM ${login.role}; ${giveTo(login.as().user, owner.database)}`);

      await login.up(login.version + 1);
      await expectGiven(login);
      await login.drop(login.version - 1);
      await expect(ask(login.as(login.version - 1), "SELECT")).rejects.toThrow("password authentication failed");
      await login.up();
      await login.rotate();
      await expectGiven(login);
      // Leaving the role gains nothing.
      expect(await login.ask("SET ROLE NONE; SELECT id FROM notes ORDER BY 1")).toEqual([1, 3]);

      expect(await login.drop()).toEqual({ endedSessions: 0 });
      expect((await login.roles()).filter((name) => !name.endsWith("group"))).toEqual([]);
    },
  );

  test("current_user, and what the login makes, are the same in every version", async () => {
    const { login, owner } = await newLogin();
    await login.up();
    await ask(
      owner,
      `CREATE POLICY own ON notes USING (who = current_user); GRANT CREATE ON SCHEMA work TO ${login.role}`,
    );
    for (const id of [10, 20]) {
      await login.ask(
        `INSERT INTO notes VALUES (${id}); CREATE TABLE work.t${id} AS SELECT lo_from_bytea(0, 'big') AS lo`,
      );
      await login.rotate();
    }
    await login.ask("SET ROLE NONE; CREATE TABLE work.t30 ()");
    await login.rotate();
    expect(await login.ask("SELECT id FROM notes ORDER BY 1")).toEqual([10, 20]);
    expect(await login.ask("SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'work'")).toEqual([
      login.role,
    ]);
    expect(await login.ask("SELECT encode(lo_get(lo), 'escape') FROM work.t20")).toEqual(["big"]);
  });

  test("a setting follows whichever of the role and the user was changed, also while two versions overlap", async () => {
    const { login, owner } = await newLogin();
    const settings =
      "SELECT current_setting('work_mem'), current_setting('lock_timeout'), current_setting('statement_timeout')";
    const set = (name: string, ...clauses: string[]) =>
      ask(owner, clauses.map((one) => `ALTER ROLE ${name} ${one}`).join(";"));
    await set(
      (await login.up()).role,
      "SET work_mem = '5MB'",
      "SET lock_timeout = '5s'",
      "SET statement_timeout = '50s'",
    );
    await login.rotate();
    await set(login.role, "SET work_mem = '6MB'", "RESET statement_timeout");
    await login.up(3);
    await set(login.as(2).user, "SET lock_timeout = '7s'");
    await login.drop(2);
    expect(await login.ask(settings)).toEqual(["6MB", "7s", "0"]);
  });

  test("a migration that names a later user reaches its role", async () => {
    const { owner } = await newDatabase();
    const login = await new TestLogin(owner, "read").up();
    await login.rotate();
    const policies = `CREATE POLICY open ON notes USING (true); CREATE POLICY closed ON notes AS RESTRICTIVE TO ${login.as().user} USING (id = 1)`;
    await migrateWith(owner, { "1.sql": `${SCHEMA}; ${policies}; ALTER ROLE ${login.role} SET work_mem = '5MB'` });
    expect(await login.ask("SELECT id, current_setting('work_mem') FROM notes")).toEqual([1, "5MB"]);
  });

  test("neither a rerun nor a change of access gives back what was hidden", async () => {
    const { login, owner } = await newLogin();
    await login.up();
    await ask(
      owner,
      `REVOKE ALL ON hidden, people FROM ${login.role}; GRANT SELECT (name), UPDATE (name) ON people TO ${login.role};
      REVOKE DELETE ON notes FROM ${login.role}; ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM ${login.role}`,
    );
    // As after the database was adopted again.
    login.markers.unshift("newer");
    await login.up();
    await expect(login.ask("DELETE FROM notes")).rejects.toThrow(DENIED);

    login.access = "read";
    await login.up();
    for (const sql of ["UPDATE people SET name = ''", "UPDATE notes SET id = 0"])
      await expect(login.ask(sql)).rejects.toThrow(DENIED);
    login.access = "write";
    await login.rotate();
    await ask(owner, "CREATE TABLE later ()");
    await login.ask("UPDATE notes SET id = 0; SELECT name FROM people");
    for (const sql of [
      "TABLE hidden",
      "DELETE FROM hidden",
      "DELETE FROM people",
      "SELECT salary FROM people",
      "TABLE later",
    ]) {
      await expect(login.ask(sql), sql).rejects.toThrow(DENIED);
    }

    await ask(owner, `ALTER ROLE ${login.as().user} NOLOGIN`);
    await login.up();
    await expect(login.ask("SELECT")).rejects.toThrow("not permitted to log in");
  });

  test("a database that was made anew gets the grants again", async () => {
    const { login, owner, server } = await newLogin("read");
    await (await login.up()).rotate();
    await server.dropDatabase(owner.database);
    await server.createDatabase(owner.database, owner.user);
    await ask(owner, SCHEMA);
    login.markers.unshift("newer");
    await login.rotate();
    expect(await login.ask("TABLE hidden")).toEqual([1]);
  });

  test("what the owner may not carry over stops a rotation, and the error's statements cure it", async () => {
    const { login, admin } = await newLogin();
    const cure = async () => {
      const { message } = await login.up(login.version + 1).then(
        () => expect.unreachable(),
        (error: Error) => error,
      );
      await expect(ask(login.as(login.version + 1), "SELECT")).rejects.toThrow("authentication failed");
      await ask(admin, message.split("run:")[1]);
      await login.rotate();
    };
    await ask(admin, `ALTER ROLE ${(await login.up()).role} SET temp_file_limit = '9MB'`);
    await cure();
    expect(await login.ask("SHOW temp_file_limit")).toEqual(["9MB"]);

    await ask(admin, `ALTER ROLE ${login.role} RESET ALL; ALTER ROLE ${login.as().user} RESET temp_file_limit`);
    await ask(admin, `CREATE TABLE theirs AS SELECT 4; GRANT SELECT ON theirs TO ${login.as().user}`);
    await cure();
    expect(await login.ask("TABLE theirs")).toEqual([4]);
  });

  test("a rotation ends a user that the stack has forgotten, and one whose comment was changed", async () => {
    const { login, owner } = await newLogin();
    await (await login.up()).up(2);
    login.version = 1;
    await login.up(3);
    await ask(owner, `COMMENT ON ROLE ${login.role} IS 'for the shop'`);
    expect((await login.drop(1)).kept).toBeUndefined();
    for (const version of [1, 2])
      await expect(ask(login.as(version), "SELECT")).rejects.toThrow("authentication failed");
    expect(await login.ask("TABLE hidden")).toEqual([1]);
  });

  test("an attribute that a later user was given stays through a rotation", async () => {
    const { login, admin } = await newLogin();
    await (await login.up()).rotate();
    await ask(admin, `ALTER ROLE ${login.as().user} CREATEROLE`);
    await login.rotate();
    expect(await login.ask("SELECT rolcreaterole FROM pg_roles WHERE rolname = current_user")).toEqual([true]);
  });

  test("somebody else's role is not taken for the next user, nor dropped with the last", async () => {
    const { login, owner } = await newLogin();
    await (await login.up()).rotate();
    await ask(owner, `CREATE ROLE ${login.as(3).user} LOGIN PASSWORD 'theirs'`);
    await expect(login.up(3)).rejects.toThrow("may be another stack's");
    expect(await ask({ ...login.as(3), password: "theirs" }, "SELECT 1")).toEqual([1]);

    const [comment] = await ask(owner, `SELECT shobj_description('${login.role}'::regrole, 'pg_authid')`);
    await ask(owner, `COMMENT ON ROLE ${login.role} IS ${escapeLiteral(String(comment).replace("ours", "theirs"))}`);
    await login.drop(2);
    expect(await login.roles()).toEqual([login.role, login.as(3).user]);
  });

  test("two versions that are dropped at once leave no role, and no function with the owner's rights", async () => {
    const { login, owner } = await newLogin();
    await (await login.up()).up(2);
    await ask(owner, `GRANT CREATE ON SCHEMA work TO ${login.role}`);
    await login.ask("CREATE FUNCTION work.who() RETURNS text SECURITY DEFINER RETURN current_user");
    await Promise.all([login.drop(1), login.drop(2)]);
    expect(await login.roles()).toEqual([]);
    expect(await ask(owner, "SELECT prosecdef FROM pg_proc WHERE proname = 'who'")).toEqual([false]);
  });
});

test("after a major upgrade a login still rotates, and one that is stuck says what support must run", async () => {
  const [{ owner, server }, { server: newer }] = [await onInstalled(SCHEMA), await on17()];
  const made = await new TestLogin(owner, "read").up();
  await made.rotate();
  const cured = await (await new TestLogin(owner, "read").makeAsReleased()).up();
  const stuck = await new TestLogin(owner, "read").makeAsReleased();
  await ask(owner, `REVOKE ALL ON hidden FROM ${made.role}, ${cured.role}, ${stuck.role}`);

  // The programs that pg_upgrade runs too, for this test's roles and database.
  const bin = dirname(realpathSync(join(root, ".tools/bin/postgres17")));
  const { stdout } = await execa(join(bin, "pg_dumpall"), ["--globals-only", "-d", server.adminUrl()]);
  const ofLogins = stdout
    .split("\n")
    .filter((line) =>
      [owner.user, ...[made, cured, stuck].map(({ role }) => role.slice(0, -1))].some((name) => line.includes(name)),
    );
  const data = await execa(join(bin, "pg_dump"), ["--create", server.adminUrl(owner.database)]);
  await execa(join(bin, "psql"), ["-X", "-v", "ON_ERROR_STOP=1", newer.adminUrl()], {
    input: `${ofLogins.join("\n")}\n${data.stdout}`,
  });
  for (const login of [made, cured, stuck]) login.owner = { ...owner, port: newer.port };

  // A server that was 16 or later to begin with gave the option to whoever made the role.
  if (Number(await ask(owner, "SHOW server_version_num")) < 160000) {
    const cure = `GRANT "${stuck.role}" TO "${owner.user}" WITH ADMIN OPTION;`;
    for (const step of [() => stuck.up(), () => stuck.up(2), () => stuck.drop()])
      await expect(step()).rejects.toThrow(cure);
    await ask({ ...stuck.owner, user: "postgres", password: newer.adminPassword }, cure);
  }
  for (const login of [made, cured, stuck]) {
    await login.rotate();
    await expect(ask(login.as(login.version - 1), "SELECT")).rejects.toThrow("password authentication failed");
    await expect(login.ask("TABLE hidden")).rejects.toThrow(DENIED);
    expect(await login.ask("SELECT name FROM people")).toEqual(["Ann"]);
    await login.drop();
    expect(await login.roles()).toEqual([]);
  }
});
