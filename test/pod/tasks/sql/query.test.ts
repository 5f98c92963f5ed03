import { expect, test } from "vitest";
import { describeAnswer, QUERY_LIMITS, readAnswer } from "../../../../src/pod/protocol/sql";
import { ask, run, useServer } from "./servers";

const newDatabase = useServer("the installed PostgreSQL");
const NOTES = `CREATE TABLE notes (id serial, body text); INSERT INTO notes (body) VALUES ('one');
  CREATE PROCEDURE wipe() LANGUAGE plpgsql AS $$ BEGIN COMMIT; SET TRANSACTION READ WRITE; DELETE FROM notes; COMMIT; END $$`;

test("values come as PostgreSQL writes them, and columns may share a name", async () => {
  const { owner } = await newDatabase();
  const sql = `SELECT 9007199254740993 AS n, NULL AS n, 'чай', '2026-01-02 03:04:05.123456'::timestamp, '{"a": 1}'::jsonb; -- done`;
  expect(await run("query", owner, { sql })).toEqual({
    columns: ["n", "n", "?column?", "timestamp", "jsonb"],
    types: [20, 25, 25, 1114, 3802],
    rows: [["9007199254740993", null, "чай", "2026-01-02 03:04:05.123456", '{"a": 1}']],
    truncated: false,
    commands: ["SELECT 1"],
  });
});

test.each([
  "DELETE FROM notes",
  "commit; delete from notes",
  "ROLLBACK; BEGIN READ WRITE; DELETE FROM notes; COMMIT",
  "SET TRANSACTION READ WRITE",
  "WITH gone AS (DELETE FROM notes RETURNING *) TABLE gone",
  "EXPLAIN ANALYZE DELETE FROM notes",
  "CALL wipe()",
  "DO $$ BEGIN COMMIT; DELETE FROM notes; END $$",
  "DO $$ BEGIN PERFORM set_config('transaction_read_only', 'off', false); PERFORM setval('notes_id_seq', 99); END $$",
  "SELECT setval('notes_id_seq', 99)",
  "DROP TABLE notes",
])("without --write, this changes nothing: %s", async (sql) => {
  const { owner } = await newDatabase(NOTES);
  await expect(run("query", owner, { sql })).rejects.toThrow("Without --write");
  expect(await ask(owner, "SELECT body, last_value FROM notes, notes_id_seq")).toEqual(["one", "1"]);
});

test("with --write, several statements are one transaction, and one that is left open is no success", async () => {
  const { owner } = await newDatabase(NOTES);
  const write = (sql: string) => run("query", owner, { sql, write: true });
  expect(
    await write("TABLE notes; INSERT INTO notes (body) VALUES ('two') RETURNING id; UPDATE notes SET body = 'x'"),
  ).toEqual({
    ...{ columns: ["id"], types: [23], rows: [["2"]], truncated: false },
    commands: ["SELECT 1", "INSERT 1", "UPDATE 2"],
  });
  expect((await write("TABLE notes; SELECT id FROM notes WHERE false")).rows).toEqual([]);
  await expect(write("DELETE FROM notes; SELECT 1/0")).rejects.toThrow("division by zero");
  await expect(write("BEGIN; DELETE FROM notes")).rejects.toThrow("leaves a transaction open");
  expect(await ask(owner, "SELECT body FROM notes")).toEqual(["x", "x"]);
});

test("a large result is cut, a read ends there, and a write runs to its end", async () => {
  const { owner } = await newDatabase(NOTES);
  const endless = await run("query", owner, { sql: "SELECT generate_series(1, 1e15)" });
  expect([endless.rows.length, endless.truncated]).toEqual([QUERY_LIMITS.rows, true]);
  const exact = await run("query", owner, { sql: `SELECT generate_series(1, ${QUERY_LIMITS.rows})` });
  expect([exact.rows.length, exact.truncated]).toEqual([QUERY_LIMITS.rows, false]);
  const wide = await run("query", owner, { sql: "SELECT repeat('я', 5000) FROM generate_series(1, 9)" });
  expect([wide.rows.length, wide.truncated]).toEqual([3, true]);

  const sql = "INSERT INTO notes (body) SELECT 'n' FROM generate_series(1, 5000) RETURNING id";
  expect(await run("query", owner, { sql, write: true })).toMatchObject({ truncated: true, commands: ["INSERT 5000"] });
  expect(await ask(owner, "SELECT count(*)::int FROM notes")).toEqual([5001]);
});

test("only the whole answer to this very request counts", () => {
  const output = `starting\n${describeAnswer("abc", { error: "нет" })}\n"Answered"`;
  expect(readAnswer("abc", output)).toEqual({ error: "нет" });
  for (const other of [output.slice(0, output.indexOf("]")), "completed successfully", output.replace("abc", "xyz")]) {
    expect(readAnswer("abc", other)).toBeUndefined();
  }
});
