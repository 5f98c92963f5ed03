// What a login may do, as PostgreSQL itself judges it. Version 16 changed what a user with CREATEROLE may grant.
import { describe, expect, test } from "vitest";
import type { Target } from "../../../../src/pod/protocol/sql";
import { until } from "../../../support/until";
import { ask, clientOf, migrateWith, run, useServer } from "./servers";

const SCHEMA = `
  CREATE TABLE notes (id serial, body text); INSERT INTO notes (body) VALUES ('one');
  CREATE SCHEMA "Отчёты; --"; CREATE VIEW "Отчёты; --"."All" AS SELECT * FROM notes;
  CREATE TABLE parts (id int) PARTITION BY RANGE (id); CREATE TABLE parts_0 PARTITION OF parts DEFAULT;
  CREATE MATERIALIZED VIEW totals AS SELECT count(*)::int FROM notes`;
const LATER =
  "CREATE SCHEMA later; CREATE TABLE later.items (id int GENERATED ALWAYS AS IDENTITY, n serial); INSERT INTO later.items DEFAULT VALUES";
const DENIED = /permission denied|must be owner|must have|must be (a )?member|must be able/;
const markers = ["ours"];
let count = 0;

async function grant(owner: Target, access: string, role = `login${++count}`) {
  const password = `p'${role}`;
  const { warnings } = await run("login", owner, { role, user: role, password, access, markers });
  return { ...owner, user: role, password, warnings };
}
const revoke = (owner: Target, { user }: Target, drainMs = 0) => run("revoke", owner, { role: user, markers, drainMs });
const exists = async (owner: Target, { user }: Target) =>
  (await ask(owner, `SELECT 1 FROM pg_roles WHERE rolname = '${user}'`)).length > 0;

describe.each(["the installed PostgreSQL", "PostgreSQL 17"] as const)("on %s", (version) => {
  const newDatabase = useServer(version);

  test("a reader reads what there is and what comes later, and writes nothing whatever it sets", async () => {
    const { owner } = await newDatabase(SCHEMA);
    if (version === "PostgreSQL 17") expect(String(await ask(owner, "SHOW server_version"))).toMatch(/^17\./);
    const reader = await grant(owner, "read");
    await ask(owner, LATER);
    const all = `SELECT body, count, later.items.id FROM "Отчёты; --"."All", totals, later.items WHERE NOT EXISTS (TABLE parts_0)`;
    expect(await ask(reader, all)).toEqual(["one", 1, 1]);

    for (const sql of [
      "INSERT INTO notes (body) VALUES ('x')",
      "SET default_transaction_read_only = off; SET transaction_read_only = off; DELETE FROM notes",
      `UPDATE "Отчёты; --"."All" SET body = ''`,
      "TRUNCATE later.items",
      "DELETE FROM later.items",
      "SELECT nextval('notes_id_seq')",
      "CREATE TABLE later.mine ()",
      "CREATE SCHEMA mine",
      "REFRESH MATERIALIZED VIEW totals",
      `SET ROLE "${owner.user}"`,
      "CREATE ROLE friend",
    ]) {
      await expect(ask(reader, sql), sql).rejects.toThrow(DENIED);
    }
  });

  test.each(["before", "after"])(
    "a writer made %s the first migration changes rows, and neither schema nor ledger",
    async (when) => {
      const { owner } = await newDatabase();
      const early = when === "before" ? await grant(owner, "write") : undefined;
      await migrateWith(owner, { "1.sql": SCHEMA });
      const writer = early ?? (await grant(owner, "write"));
      await migrateWith(owner, { "1.sql": SCHEMA, "2.sql": LATER });

      const rows =
        "INSERT INTO notes (body) VALUES ('two'); UPDATE notes SET body = upper(body); DELETE FROM notes WHERE id = 1";
      expect(await ask(writer, `${rows}; TABLE notes`)).toEqual([2, "TWO"]);
      expect(await ask(writer, "INSERT INTO later.items DEFAULT VALUES RETURNING *")).toEqual([2, 2]);
      for (const sql of [
        "DELETE FROM sless_migrations",
        "UPDATE sless_migrations SET md5 = ''",
        "INSERT INTO sless_migrations (version) VALUES (9)",
        "ALTER TABLE notes ADD more text",
        "DROP TABLE later.items",
        "CREATE INDEX ON notes (body)",
        "CREATE TABLE later.mine ()",
        "TRUNCATE notes",
      ]) {
        await expect(ask(writer, sql), sql).rejects.toThrow(DENIED);
      }
    },
  );

  test("neither reads another database of the instance, even one of the same owner", async () => {
    const { owner, server } = await newDatabase(SCHEMA);
    await server.createDatabase("second", owner.user);
    await ask({ ...owner, database: "second" }, SCHEMA);
    const other = await newDatabase(SCHEMA);
    for (const login of await Promise.all([grant(owner, "read"), grant(owner, "write")])) {
      for (const database of ["second", other.owner.database]) {
        await expect(ask({ ...login, database }, "TABLE notes")).rejects.toThrow(DENIED);
      }
    }
  });

  test("a writer that becomes a reader loses its rights, on later tables too", async () => {
    const { owner } = await newDatabase(SCHEMA);
    const login = await grant(owner, "read", (await grant(owner, "write")).user);
    await ask(owner, LATER);
    for (const table of ["notes", "later.items"])
      await expect(ask(login, `DELETE FROM ${table}`)).rejects.toThrow(DENIED);
    expect(await ask(login, "SELECT body FROM notes")).toEqual(["one"]);
  });

  test("what a grant cannot give is said, and a reader that could write is refused", async () => {
    const { owner, admin } = await newDatabase(`${SCHEMA}; ALTER TABLE notes ENABLE ROW LEVEL SECURITY`);
    await ask(admin, "CREATE TABLE theirs (); GRANT CREATE ON SCHEMA public TO PUBLIC");
    expect((await grant(owner, "read")).warnings).toEqual([
      expect.stringContaining("cannot read public.theirs"),
      expect.stringContaining("row security is on in public.notes"),
      expect.stringContaining("may create tables in the schema public"),
    ]);
    await ask(owner, "GRANT UPDATE (body) ON notes TO PUBLIC");
    await expect(grant(owner, "read", "refused")).rejects.toThrow(
      /may write public.notes.*\n +REVOKE UPDATE ON public.notes FROM PUBLIC;/,
    );
    expect(await exists(owner, { ...owner, user: "refused" })).toBe(false);
  });

  test("an owner without CREATEROLE is told so", async () => {
    await expect(grant((await newDatabase("", "app_user")).owner, "read")).rejects.toThrow("lacks CREATEROLE");
  });

  test("another stack's role of the same name is neither changed nor dropped", async () => {
    const { owner } = await newDatabase(SCHEMA);
    const theirs = await grant(owner, "read");
    const request = { role: theirs.user, markers: ["another"] };
    await expect(
      run("login", owner, { ...request, user: theirs.user, password: "new", access: "write" }),
    ).rejects.toThrow("another stack's");
    expect(await run("revoke", owner, { ...request, drainMs: 0 })).toMatchObject({
      kept: "it is not this stack's",
    });
    expect(await ask(theirs, "SELECT body FROM notes")).toEqual(["one"]);
  });

  test("a revoke ends the sessions that stay, and keeps all that the login wrote or owns", async () => {
    const { owner } = await newDatabase(SCHEMA);
    const writer = await grant(owner, "write");
    await ask(owner, `GRANT CREATE ON SCHEMA "Отчёты; --" TO ${writer.user}`);
    await ask(
      writer,
      `INSERT INTO notes (body) VALUES ('two'); CREATE TABLE "Отчёты; --".own AS SELECT lo_from_bytea(0, 'big')`,
    );
    const session = clientOf(writer);
    await session.connect();
    await session.query("BEGIN; LOCK notes IN ROW EXCLUSIVE MODE; CREATE TEMP TABLE scratch ()");

    expect(await revoke(owner, writer, 300)).toEqual({ endedSessions: 1 });
    await expect(session.query("SELECT")).rejects.toThrow();
    await expect(ask(writer, "SELECT")).rejects.toThrow("password authentication failed");
    expect(await exists(owner, writer)).toBe(false);
    expect(await ask(owner, "SELECT body FROM notes")).toEqual(["one", "two"]);
    expect(await ask(owner, `SELECT encode(lo_get(lo_from_bytea), 'escape') FROM "Отчёты; --".own`)).toEqual(["big"]);
    expect(await revoke(owner, writer)).toEqual({ endedSessions: 0 });
  });

  test("a revoke waits for a transaction that is under way", async () => {
    const { owner, admin } = await newDatabase(SCHEMA);
    const writer = await grant(owner, "write");
    const session = clientOf(writer);
    await session.connect();
    await session.query("BEGIN; INSERT INTO notes (body) VALUES ('late')");
    const revoking = revoke(owner, writer, 120_000);
    await until(
      async () =>
        (
          await ask(
            admin,
            "SELECT 1 FROM pg_stat_activity WHERE application_name = 'sless-sql' AND query LIKE '%usename%'",
          )
        ).length,
    );
    await session.query("COMMIT").then(() => session.end());
    expect(await revoking).toEqual({ endedSessions: 0 });
    expect(await ask(owner, "SELECT body FROM notes")).toEqual(["one", "late"]);
  });

  test("a role with rights elsewhere is disabled, and one whose database has gone is dropped", async () => {
    const [{ owner, server }, other] = [await newDatabase(SCHEMA), await newDatabase(SCHEMA)];
    const [needed, orphan] = [await grant(owner, "read"), await grant(owner, "read")];
    await ask(other.owner, `GRANT SELECT ON notes TO ${needed.user}`);
    expect((await revoke(owner, needed)).kept).toMatch(/1 object in database.*can no longer log in/);
    await expect(ask({ ...needed, database: other.owner.database }, "SELECT")).rejects.toThrow("authentication failed");

    await server.dropDatabase(owner.database);
    expect(await revoke(owner, orphan)).toEqual({ endedSessions: 0 });
    expect(await exists(other.owner, orphan)).toBe(false);
  });
});
