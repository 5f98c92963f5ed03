// How a file is divided into transactions.
import fc from "fast-check";
import { expect, test } from "vitest";
import { fileOf, statementsOf, stepsOf } from "../tasks/migrations/queries";

const kept = [
  "SELECT 'a;commit;''; commit;\\';",
  "SELECT E'\\';commit;''\\';commit;';",
  "SELECT e'\\';commit;';",
  'SELECT 1 AS ";commit;", 2 AS a$b$;',
  "SELECT -- it's; commit;\n1;",
  "SELECT /* /* ; */ ; commit; */ 1;",
  "DO $тело$ BEGIN PERFORM $$a;b$$; END; $тело$;",
  "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END;",
  "CREATE PROCEDURE p() BEGIN ATOMIC END;",
  "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2);",
  "CREATE TEMP TABLE t () ON COMMIT DROP;",
  "REFRESH MATERIALIZED VIEW CONCURRENTLY v;",
  "ROLLBACK TO SAVEPOINT s;",
  "SET LOCAL lock_timeout = 0;",
  "REINDEX (CONCURRENTLY false) TABLE t;",
  "CLUSTER t;",
  "CALL unknown();",
  "ALTER TABLE t DETACH PARTITION p;",
  "DO $$ BEGIN -- ; commit;\n/* ; commit; */ END $$;",
  "SELECT begin atomic, vacuum, rollback FROM t;",
  "COPY t FROM '/rows';",
  "CREATE TABLE atomic ();",
];
const leftOut = [
  ";",
  "BEGIN;",
  "COMMIT;",
  "commit work ;",
  "End;",
  "END /* ; */ TRANSACTION;",
  "COMMIT AND CHAIN;",
  "START TRANSACTION;",
  "SET client_encoding = 'WIN1251';",
  "\\restrict key\n",
  "\\unrestrict key\n",
];

test("a file is one transaction, without its own BEGIN and COMMIT, and nothing else is left out", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...kept, ...leftOut)), (parts) => {
      expect(stepsOf(`SELECT 0;${parts.join("")}COMMIT`)).toEqual([
        ["transaction", "SELECT 0;", ...parts.filter((part) => kept.includes(part))],
      ]);
    }),
    { seed: 6, numRuns: 300 },
  );
});

test.each([
  ["-- +goose NO TRANSACTION\n-- +goose Up\n", {}],
  ["-- migrate:up transaction:false\n", {}],
  ["-- no-transaction\n", {}],
  ["-- atlas:txmode none\n", {}],
  ["-- +migrate Up notransaction\n", {}],
  ["-- tern: disable-tx\n", {}],
  ["", { "1.sql.conf": "executeInTransaction=false\r\n" }],
  ["", { "metadata.toml": "run_in_transaction = false" }],
])("after %j, with %j, each statement is a transaction", (marker, others) => {
  expect(stepsOf(`${marker}SELECT 1; BEGIN; SELECT 2; SELECT 3; COMMIT; SELECT 4;`, others)).toEqual([
    ["transaction", "SELECT 1;"],
    ["transaction", "SELECT 2;", "SELECT 3;"],
    ["transaction", "SELECT 4;"],
  ]);
});

test("a file that turns transactions on beside itself has one", () => {
  const others = { "1.sql.conf": "# executeInTransaction=false", "metadata.toml": "# run_in_transaction = false" };
  expect(stepsOf("SELECT 1; SELECT 2;", others)).toHaveLength(1);
});

test.each([
  ...["VACUUM", "ALTER SYSTEM RESET ALL", "REINDEX (VERBOSE) SCHEMA s", "DROP DATABASE d", "CLUSTER", "CLUSTER VERBOSE"]
    .concat("ALTER DATABASE shop SET TABLESPACE s", "DROP SUBSCRIPTION s")
    .map((sql) => [sql, "alone"]),
  ...[
    "DROP INDEX CONCURRENTLY i",
    "REINDEX (CONCURRENTLY) TABLE t",
    "ALTER TABLE logs DETACH PARTITION old CONCURRENTLY",
  ].map((sql) => [sql, "concurrent"]),
  ...["BEGIN COMMIT; END", "BEGIN NULL;rollback and no chain ; END", "BEGIN IF true THEN\n  COMMIT; END IF; END"].map(
    (body) => [`DO $$ ${body} $$`, "procedure"],
  ),
])("%j is a step of its own, of the kind %s", (sql, kind) => {
  expect(stepsOf(`SELECT 1; ${sql}; SELECT 2; BEGIN; SELECT 3; SELECT 4; COMMIT; SELECT 5;`)).toEqual([
    ["transaction", "SELECT 1;"],
    [kind, `${sql};`],
    ["transaction", "SELECT 2;"],
    ["transaction", "SELECT 3;", "SELECT 4;"],
    ["transaction", "SELECT 5;"],
  ]);
});

test.each([
  ["CREATE INDEX CONCURRENTLY ON t (a);", { table: "t" }],
  [
    'CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS "On on" ON ONLY App."My t" (a);',
    { index: '"On on"', table: 'app . "My t"' },
  ],
  ["CREATE INDEX CONCURRENTLY Поиск ON Товары (a);", { index: "Поиск", table: "Товары" }],
  ["REINDEX INDEX CONCURRENTLY i;", {}],
])("%s names what it builds, so that an invalid index can be found", (sql, builds) => {
  expect(fileOf(sql).migration.steps).toMatchObject([{ kind: "concurrent" }]);
  expect(fileOf(sql).migration.steps[0].builds).toEqual(builds);
});

test("a statement may be alone once the file has committed", () => {
  expect(stepsOf("BEGIN; SELECT 1; COMMIT; VACUUM;").map(([kind]) => kind)).toEqual(["transaction", "alone"]);
});

test("a call is outside a transaction if an earlier file's procedure commits, or a marker says so", () => {
  const earlier = {
    "0.sql": `CREATE OR REPLACE PROCEDURE app.fill() AS $$ BEGIN COMMIT; END $$ LANGUAGE plpgsql;
      CREATE PROCEDURE plain() AS $$ BEGIN NULL; END $$ LANGUAGE plpgsql;`,
  };
  const kindsOf = (sql: string) => stepsOf(sql, earlier).map(([kind]) => kind);
  expect(kindsOf("CALL Fill(); CALL plain();")).toEqual(["procedure", "transaction"]);
  expect(kindsOf("-- no-transaction\nCALL plain(); REINDEX TABLE t; CLUSTER t;")).toEqual([
    "procedure",
    "alone",
    "alone",
  ]);
});

test.each([
  ["ALTER TYPE s ADD VALUE IF NOT EXISTS 'it''s'; SELECT 1; SELECT 'it''s';", [1, 2]],
  ["DO $$ BEGIN ALTER TYPE s ADD  VALUE 'a'; ALTER TYPE s ADD VALUE 'xl'; END $$; SELECT 'xl';", [1, 1]],
  ["ALTER TYPE s ADD VALUE 'xl'; SELECT 1; COMMIT; SELECT 2;", [2, 1]],
  ["ALTER TYPE s ADD VALUE 'xl'; SELECT 1; BEGIN; SELECT 'xl'; COMMIT;", [1, 1, 1]],
  ["SELECT 1; BEGIN; ALTER TYPE s ADD VALUE 'xl'; SELECT 'l'; COMMIT;", [3]],
  ["ALTER TYPE s ADD VALUE 'xl'; CREATE TYPE other AS ENUM ('xl');", [2]],
  ["ALTER TYPE s ADD VALUE 'xl'; CREATE FUNCTION f() RETURNS s LANGUAGE plpgsql AS $$ BEGIN RETURN 'xl'; END $$;", [2]],
])("a new enum value divides %j only if it must, into %j", (sql, sizes) => {
  expect(fileOf(sql).migration.steps.map(({ batches }) => batches.length)).toEqual(sizes);
});

test("the session's settings are known, so that a retry can repeat them", () => {
  const lines = ["SET a.b = 1;", "RESET ALL;", "SELECT pg_catalog.set_config('a.b', '', false);", "VACUUM;"].concat(
    "SET LOCAL a.b = 2;",
    "SET CONSTRAINTS ALL DEFERRED;",
    "UPDATE t SET a = 1;",
    "SELECT set_config('a.b', a, false) FROM t;",
  );
  const { steps, settings } = fileOf(lines.join("\n")).migration;
  expect(settings.map(({ line }) => line)).toEqual([1, 2, 3]);
  expect(steps.map(({ kind }) => kind)).toEqual(["settings", "alone", "transaction"]);
});

test.each([
  ["BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1; COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ;", "serializable"],
  ["SET TRANSACTION READ WRITE, ISOLATION LEVEL REPEATABLE READ; SELECT 1;", "repeatable read"],
  ["BEGIN; SELECT serializable;", undefined],
])("%j runs at the strictest level that it asks for, %s", (sql, isolation) => {
  expect(fileOf(sql).migration.steps.map((step) => step.isolation)).toEqual([isolation]);
});

test("a long file is sent in batches of whole statements, which skip what is left out", () => {
  const rows = "INSERT INTO t VALUES (1);\n".repeat(2000);
  const queries = statementsOf(`${rows}COMMIT;\nSELECT 1\n--> statement-breakpoint\nSELECT 2;`);
  expect(queries.join("\n")).toBe(`${rows}SELECT 1\nSELECT 2;`);
  expect(queries).toHaveLength(4);
  expect(fileOf(rows).migration.steps[0].batches).toMatchObject([
    { line: 1, lastLine: 1260 },
    { line: 1261, lastLine: 2000 },
  ]);
});

test("a file with no statement has one step, in which it is recorded", () => {
  expect(stepsOf("-- no-transaction\nBEGIN; COMMIT;")).toEqual([["settings"]]);
});

test("a CR is data among lines that end in LF, and the editor's doing where all have one", () => {
  expect(statementsOf("SELECT\n'a\r\nb';")).toEqual(["SELECT\n'a\r\nb';"]);
  expect(statementsOf("SELECT\r\n'a\r\nb';\n")).toEqual(["SELECT\n'a\nb';"]);
});
