import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { readMigrations } from "../../src/source";
import { readRunner } from "../../src/source/migrations";
import { forOneTransaction } from "../../src/source/sql";
import { archiveOf, folder, hashOf, refusalOf } from "./folders";

// The real one exists only after a build.
vi.mock("../../src/source/migrations", async (original) => ({
  ...(await original<object>()),
  readRunner: vi.fn(() => Buffer.from("runner")),
}));

const kind = { kind: "migrations" };
const named = (names: string[]) => folder(Object.fromEntries(names.map((name) => [name, "SELECT 1;"])));
const namesIn = (dir: string) => readMigrations(dir).map(({ name }) => name);

test.each([
  [["001_init.sql", "002_a.sql", "002_b.SQL", "010_схема.sql"]],
  [["1.sql", "9 nine.sql", "10-ten.sql"]],
  [["2024-1-9-b.sql", "2024-01-10-a.sql", "2024-12-01-a.sql"]],
  [["V1__z.sql", "V1.1__y.sql", "V1_2__x.sql", "v2__w.sql", "V10__v.sql"]],
  [["20240101120000000008_b/migration.sql", "20240101120000000009_a/migration.sql"]],
  [["v1/9_b.sql", "v1/10_a.sql", "v2/1.sql", "v10/1.sql"]],
])("%j run in that order", (names) => {
  expect(namesIn(named(names.toReversed()))).toEqual(names);
});

test("files that undo, and files that are not SQL, are passed over", () => {
  const others = ["1_a.down.sql", "1_a_down.sql", "2_b/down.sql", "3.undo.c.sql", "README.md"];
  const applied = ["1_a.up.sql", "1_a_up.sql", "2_b/up.sql", "3.do.c.sql", "4_scale_down.sql"];
  expect(namesIn(named([...others, ...applied]))).toEqual(applied);
});

test.each([
  ["1_a_UP.sql", "1_a_DOWN.sql"],
  ["1 a up.sql", "1 a down.sql"],
  ["1_a.sql", "1_a_down.sql"],
  ["1_a.sql", "1_a-undo.sql"],
  ["1_a.sql", "1_a_rollback.sql"],
  ["1_a.sql", "1_a.rollback.sql"],
])("beside %s, %s undoes and is not run", (up, down) => {
  expect(namesIn(named([up, down]))).toEqual([up]);
});

test("the formats saved in users' state and ledgers have not changed", async () => {
  const dir = folder({ "001_init.sql": "BEGIN;\nCREATE TABLE t ();\nCOMMIT;\n" });
  expect(await hashOf(dir, kind)).toBe("580d29fa61d846aa50c8300c7199757be029a95a4e068f42597c983c15671ea0");
  expect(readMigrations(dir)[0].checksum).toBe("8f8823a426c0c9a91527a42fa86f2afde97468d4cd1a51214952c1117b6ad790");
});

test("a BOM, CRLF, a last newline, the spelling of й, a README and a new runner are no edit", async () => {
  const hash = await hashOf(folder({ "1_й.sql": "SELECT\n1;" }), kind);
  vi.mocked(readRunner).mockReturnValueOnce(Buffer.from("a newer runner"));
  const saved = folder({ ["1_й.sql".normalize("NFD")]: "\uFEFFSELECT\r\n1;\r\n", "README.md": "" });
  expect(await hashOf(saved, kind)).toBe(hash);
  expect(await hashOf(folder({ "1_й.sql": "SELECT\n2;" }), kind)).not.toBe(hash);
  expect(await hashOf(folder({ "2_й.sql": "SELECT\n1;" }), kind)).not.toBe(hash);
});

test("the archive gives the platform nothing to install", async () => {
  expect(Object.keys(await archiveOf(named(["1.sql"]), kind))).toEqual(["migrations.json", "runner.js"]);
});

test.each([
  [{ "1.sql": "", "seed.sql": "" }, /Cannot tell when to run seed.sql/],
  [{ "31.01.2024_a.sql": "", "01.02.2024_b.sql": "" }, /01.02.2024_b.sql, 31.01.2024_a.sql .* Put the year first/],
  [{ "1.txt": "" }, /has no .sql file to apply. Files found: 1.txt/],
  [{ "1.sql": Buffer.from("\uFEFFSELECT 1", "utf16le") }, /1.sql" is not UTF-8/],
  [{ "1.sql": Buffer.from([0x27, 0xff, 0x27]) }, /1.sql" is not UTF-8/],
  [{ "1.sql": "-- migrate:up\nCREATE TABLE t ();\n-- migrate:down\nDROP TABLE t;" }, /"-- migrate:down"/],
  [{ "1.sql": "CREATE TABLE t ();\r\n-- +goose Down\r\nDROP TABLE t;" }, /"-- \+goose Down"/],
  [{ "1.sql": "BEGIN;\nSELECT 1;\nrollback;" }, /1.sql", line 3: ROLLBACK would end the transaction/],
  [{ "1.sql": "\n\\connect other\n" }, /line 2: \\connect is a command of psql/],
  [{ "1.sql": "COPY t (a) FROM stdin;\n1\n\\." }, /line 1: COPY FROM stdin.*--inserts/],
])("%j is refused", async (files, message) => {
  expect(await refusalOf(folder(files), kind)).toMatch(message);
});

describe("a file's own COMMIT", () => {
  const untouched = [
    "SELECT 'a;commit;''; commit;\\';",
    "SELECT E'\\';commit;''\\';commit;';",
    'SELECT 1 AS ";commit;", 2 AS a$b$;',
    "-- it's; commit;\n",
    "/* /* ; */ ; commit; */",
    "DO $$ BEGIN NULL; COMMIT; END; $$;",
    "DO $тело$ BEGIN PERFORM $$;commit;$$; END; $тело$;",
    "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END;",
    "CREATE PROCEDURE p() BEGIN ATOMIC END;",
    "CREATE TEMP TABLE t () ON COMMIT DROP;",
    "BEGIN; SAVEPOINT s; ROLLBACK TO SAVEPOINT s;",
  ];
  const blanked = ["COMMIT;", "commit work ;", "End;", "END /* ; */ TRANSACTION;", "COMMIT AND CHAIN;"];

  test("is blanked out wherever it stands, and nothing else is", () => {
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...untouched, ...blanked)), (parts) => {
        const expected = parts.map((part) => (blanked.includes(part) ? " ".repeat(part.length) : part));
        expect(forOneTransaction(parts.join(""), "1.sql")).toBe(expected.join(""));
      }),
      { seed: 6, numRuns: 300 },
    );
  });

  test("needs no semicolon at the end of the file", () => {
    expect(forOneTransaction("SELECT 1;COMMIT", "1.sql").trim()).toBe("SELECT 1;");
  });
});
