import { expect, test } from "vitest";
import { Readable } from "node:stream";
import { describeAnswer, readAnswer } from "../../../src/pod/protocol/sql";
import { explain } from "../../../src/base/redact";
import { KeptResult } from "../../../src/tools/cli/shared/query-output";
import { runQuery } from "../../../src/tools/stack/data/query";
import { ask, clientOf, useServer } from "../../pod/tasks/sql/servers";

async function run(owner, request: object, listener = new KeptResult()) {
  const client = clientOf(owner);
  await client.connect();
  try {
    const commands = await runQuery(client, { write: false, ...request } as any, listener);
    return { ...listener.result, commands };
  } catch (error) {
    throw new Error(explain(error), { cause: error });
  } finally {
    await client.end();
  }
}

const newDatabase = useServer("the installed PostgreSQL");
const NOTES = `CREATE TABLE notes (id serial, body text); INSERT INTO notes (body) VALUES ('one');
  CREATE PROCEDURE wipe() LANGUAGE plpgsql AS $$ BEGIN COMMIT; SET TRANSACTION READ WRITE; DELETE FROM notes; COMMIT; END $$`;

test("values come as PostgreSQL writes them, and columns may share a name", async () => {
  const { owner } = await newDatabase();
  const sql = `SELECT 9007199254740993 AS n, NULL AS n, 'чай', '2026-01-02 03:04:05.123456'::timestamp, '{"a": 1}'::jsonb; -- done`;
  expect(await run(owner, { sql })).toEqual({
    columns: ["n", "n", "?column?", "timestamp", "jsonb"],
    rows: [["9007199254740993", null, "чай", "2026-01-02 03:04:05.123456", '{"a": 1}']],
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
  await expect(run(owner, { sql })).rejects.toThrow("Without --write");
  expect(await ask(owner, "SELECT body, last_value FROM notes, notes_id_seq")).toEqual(["one", "1"]);
});

test("with --write, several statements are one transaction, and one that is left open is no success", async () => {
  const { owner } = await newDatabase(NOTES);
  const write = (sql: string) => run(owner, { sql, write: true });
  expect(
    await write("TABLE notes; INSERT INTO notes (body) VALUES ('two') RETURNING id; UPDATE notes SET body = 'x'"),
  ).toEqual({
    ...{ columns: ["id"], rows: [["2"]] },
    commands: ["SELECT 1", "INSERT 1", "UPDATE 2"],
  });
  expect((await write("TABLE notes; SELECT id FROM notes WHERE false")).rows).toEqual([]);
  await expect(write("DELETE FROM notes; SELECT 1/0")).rejects.toThrow("division by zero");
  await expect(write("BEGIN; DELETE FROM notes")).rejects.toThrow("leaves a transaction open");
  expect(await ask(owner, "SELECT body FROM notes")).toEqual(["x", "x"]);
});

test("no result is cut, notices are passed on, and COPY goes both ways", async () => {
  const { owner } = await newDatabase(NOTES);
  const wide = await run(owner, { sql: "-- all\nSELECT repeat('я', 500) FROM generate_series(1, 5000)" });
  expect([wide.rows.length, wide.rows[4999]]).toEqual([5000, ["я".repeat(500)]]);

  const notices: string[] = [];
  const listener = Object.assign(new KeptResult(), { notice: (text) => notices.push(text) });
  await run(owner, { sql: "DO $$ BEGIN RAISE NOTICE 'чай' USING HINT = 'hot'; END $$" }, listener);
  expect(notices).toEqual(["NOTICE: чай\nhot"]);

  const sql = "COPY notes (body) FROM STDIN";
  const input = Readable.from([Buffer.from("tw"), Buffer.from("o\nthree\n")]);
  expect((await run(owner, { sql, input, write: true })).commands).toEqual(["COPY 2"]);
  await expect(run(owner, { sql, write: true })).rejects.toThrow("its rows on standard input");
  const broken = Readable.from(
    (function* () {
      yield Buffer.from("four\n");
      throw new Error("the disk failed");
    })(),
  );
  await expect(run(owner, { sql, input: broken, write: true })).rejects.toThrow("the disk failed");
  expect((await run(owner, { sql: "COPY notes (body) TO STDOUT" })).rows).toEqual([["one"], ["two"], ["three"]]);
});

test("only the whole answer to this very request counts", () => {
  const output = `starting\n${describeAnswer("abc", { error: "нет" })}\n"Answered"`;
  expect(readAnswer("abc", output)).toEqual({ error: "нет" });
  for (const other of [output.slice(0, output.indexOf("]")), "completed successfully", output.replace("abc", "xyz")]) {
    expect(readAnswer("abc", other)).toBeUndefined();
  }
});
