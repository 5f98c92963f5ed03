// The ways in which a reader could write. Each is first shown to work, then to be refused, and then to be cured.
import { describe, expect, test } from "vitest";
import { ask, migrateWith, TestLogin, useServer } from "./servers";

const SCHEMA = "CREATE TABLE notes (id int); CREATE SEQUENCE counter";
const WRITTEN = "SELECT (SELECT count(*) FROM notes) + (SELECT is_called::int FROM counter)";
const BODY = "LANGUAGE sql AS 'INSERT INTO public.notes VALUES (1) RETURNING id'";
const HELPER = `CREATE FUNCTION "Add it"() RETURNS int ${BODY};`;
const DEFINER = `CREATE FUNCTION f() RETURNS int SECURITY DEFINER ${BODY};`;
const STABLE = "CREATE FUNCTION f() RETURNS int STABLE SECURITY DEFINER";

const WAYS = {
  "a volatile function": [DEFINER, "SELECT f()"],
  "a procedure": [`CREATE PROCEDURE p() SECURITY DEFINER ${BODY}`, "CALL p()"],
  "a stable function that calls a volatile one": [
    `${HELPER} CREATE FUNCTION g() RETURNS int IMMUTABLE RETURN "Add it"(); ${STABLE} LANGUAGE plpgsql AS 'BEGIN RETURN G (); END'`,
    "SELECT f()",
  ],
  "one that reads a view that calls it": [
    `${HELPER} CREATE VIEW v AS SELECT "Add it"(); ${STABLE} LANGUAGE sql AS 'TABLE v'`,
    "SELECT f()",
  ],
  "one that runs what it is given": [
    `${HELPER} CREATE FUNCTION f(q text) RETURNS void STABLE SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN EXECUTE q; END'`,
    `SELECT f('SELECT "Add it"()')`,
  ],
  "one that draws a number": [`${STABLE} RETURN nextval('counter')`, "SELECT f()"],
  "a trigger function": [
    "CREATE FUNCTION t() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN INSERT INTO notes VALUES (1); RETURN NULL; END'",
    "CREATE TEMP TABLE mine (); CREATE TRIGGER t AFTER DELETE ON mine EXECUTE FUNCTION t(); DELETE FROM mine",
  ],
  "an aggregate of a function that it may not call": [
    `CREATE FUNCTION step(int) RETURNS int SECURITY DEFINER ${BODY}; REVOKE ALL ON FUNCTION step FROM PUBLIC;
    CREATE AGGREGATE a(*) (sfunc = step, stype = int)`,
    "SELECT a(*)",
  ],
  "a view with a rule": [
    "CREATE VIEW v AS SELECT 1; CREATE RULE r AS ON DELETE TO v DO INSTEAD INSERT INTO notes VALUES (1); GRANT DELETE ON v TO PUBLIC",
    "DELETE FROM v",
  ],
  "a sequence": ["GRANT USAGE ON counter TO PUBLIC", "SELECT nextval('counter')"],
};

const cureIn = ({ message }: Error) => message.match(/^ +REVOKE .*;$/gm)!.join("");
const refusal = (work: Promise<unknown>) =>
  work.then(
    () => expect.unreachable(),
    (error: Error) => error,
  );

describe.each(["the installed PostgreSQL", "PostgreSQL 17"] as const)("on %s", (version) => {
  const newDatabase = useServer(version);

  test.each(Object.entries(WAYS))("%s", async (_, [setUp, use]) => {
    const { owner } = await newDatabase(SCHEMA);
    const earlier = await new TestLogin(owner, "read").up();
    await ask(owner, setUp);
    await earlier.ask(use);
    expect(await ask(owner, WRITTEN)).toEqual(["1"]);

    const reader = new TestLogin(owner, "read");
    const error = await refusal(reader.up());
    expect(await reader.roles()).toEqual([]);
    await ask(owner, cureIn(error));
    await expect((await reader.up()).ask(use)).rejects.toThrow("permission denied");
  });

  test("a function that only reads, or that has no rights of its own, is no obstacle", async () => {
    const { owner } = await newDatabase(
      `${SCHEMA}; ${HELPER} CREATE EXTENSION pgcrypto; CREATE VIEW v AS SELECT "Add it"();
      ${STABLE} RETURN (SELECT count(*) + length(gen_random_bytes(2)) FROM notes)`,
    );
    const reader = await new TestLogin(owner, "read").up();
    expect(await reader.ask("SELECT f()")).toEqual([2]);
    await expect(reader.ask("TABLE v")).rejects.toThrow("permission denied");
  });

  test("a migration that would let a reader write is undone, and one that follows it with the cure goes through", async () => {
    const { owner } = await newDatabase();
    await migrateWith(owner, { "1.sql": SCHEMA });
    const reader = await new TestLogin(owner, "read").up();
    const files = { "1.sql": SCHEMA, "2.sql": DEFINER };
    const error = await refusal(migrateWith(owner, files));
    expect(error.message).toMatch(/2\.sql.*would not be read-only/);
    await expect(reader.ask("SELECT f()")).rejects.toThrow("does not exist");

    const cured = { ...files, "3.sql": cureIn(error) };
    await migrateWith(owner, cured);
    await expect(reader.ask("SELECT f()")).rejects.toThrow("permission denied");

    // Outside a transaction nothing can be undone, so each run fails until it is cured.
    const granted = {
      ...cured,
      "4.sql": `-- no-transaction\nGRANT EXECUTE ON FUNCTION f TO ${reader.role};\nVACUUM notes;`,
    };
    for (let run = 1; run <= 2; run++)
      await expect(migrateWith(owner, granted)).rejects.toThrow(`public.f() FROM ${reader.role};`);
  });

  test("a writer does not become a reader while it can write through a function or another role", async () => {
    const { owner } = await newDatabase(`${SCHEMA}; ${DEFINER} REVOKE ALL ON FUNCTION f FROM PUBLIC`);
    const login = await new TestLogin(owner, "write").up();
    await ask(
      owner,
      `CREATE ROLE editors ROLE ${login.role}; GRANT INSERT ON notes TO editors; GRANT EXECUTE ON FUNCTION f TO ${login.role}`,
    );
    login.access = "read";
    await ask(owner, cureIn(await refusal(login.up())));
    await login.up();
    for (const sql of ["SELECT f()", "INSERT INTO notes VALUES (1)"])
      await expect(login.ask(sql)).rejects.toThrow("permission denied");
  });
});
