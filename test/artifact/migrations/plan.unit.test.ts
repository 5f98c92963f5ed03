import { describe, expect, test, vi } from "vitest";

import { findMemoryProblem } from "../../../src/artifact/migrations/memory";
import { describeOutcome, readAhead } from "../../../src/pod/protocol/migrations/outcome";
import { readMigrations, readSeed } from "../../../src/artifact/migrations/plan";
import { readRunner } from "../../../src/artifact/shared/runner";
import { planOf } from "../../../src/artifact/migrations";
import { TOOLS } from "../../../src/pod/protocol/migrations/tools";
import { archiveOf, artifactHashOf, folder, hashOf, refusalOf } from "../folders";

// The real one exists only after a build.
vi.mock("../../../src/artifact/shared/runner", () => ({ readRunner: vi.fn(() => Buffer.from("runner")) }));

const kind = { kind: "migrations" };
const named = (names: string[]) => folder(Object.fromEntries(names.map((name) => [name, "SELECT 1;"])));
const namesIn = (dir: string) => readMigrations(dir).files.map(({ migration }) => migration.name);
const journal = (...tags: string[]) => ({
  "meta/_journal.json": JSON.stringify({ entries: tags.map((tag, when) => ({ tag, when })) }),
});

test.each([
  [["001_init.sql", "002_a.sql", "002_b.SQL", "010_схема.sql"]],
  [["1.sql", "9 nine.sql", "10-ten.sql"]],
  [["2024-1-9-b.sql", "2024-01-10-a.sql", "2024-12-01-a.sql"]],
  [["V1__z.sql", "V1.1__y.sql", "V1_2__x.sql", "v2__w.sql", "V10__v.sql"]],
  [["20240101120000000008_b/migration.sql", "20240101120000000009_a/migration.sql"]],
  [["v1/9_b.sql", "v1/10_a.sql", "v2/1.sql", "v10/1.sql"]],
  [["000_setup.sql", "20190704101500_a.sql", "2020-02-03-080000_b.sql", "202002030930_c.sql", "20210101_d.sql"]],
  [["20220101000000_a.sql", "1672531200_b.sql", "1704067200000_c.sql", "2025.3.1_d.sql"]],
  [["b/V1__a.sql", "a/V1.5__b.sql", "V20200101__c.sql", "R__a_z.sql", "views/R__ab.sql"]],
  [["V2__a.sql", "B2__all.sql", "V3__b.sql", "B10__all.sql", "z/R__a.sql", "R__a b.sql", "R__a_c.sql", "R__aB.sql"]],
  [["v1/V1__a.sql", "v1/V2__b.sql", "v2/V1__c.sql"]],
  [["20240101_2_a.sql", "20240101_10_b.sql", "202401010900_c.sql", "2024-01-01T090001_d.sql", "99999999999999_e.sql"]],
  [["1700000000123_b.sql", "1700000000124_a.sql", "1700000001_c.sql"]],
  [["1_a/up.sql", "1_b/up.sql", "2_c.sql", "3_d/1.sql"]],
  [["1_a/more.sql", "1_a/up.sql"]],
  [["1_countdown.sql", "2_shut_down_old.sql", "3_down_payment.sql", "4_scale_down.sql", "40_scale_up.sql"]],
  [["a/V2__a.sql", "b/B10__b.sql"]],
  [["1_z.sql", "1.0_a.sql"]],
  [["20240101120000_1_b.sql", "2024-01-01-120000_2_a.sql"]],
  [["1_a.sql", "1_a_b.sql", "1_a_down_b.sql", "2_U1__a.sql", "3_R__b.sql", "4_x5.undo.c.sql"]],
])("%j run in that order", (names) => {
  expect(namesIn(named(names.toReversed()))).toEqual(names);
});

test("files that undo, and files that are not SQL, are passed over", () => {
  const others = ["1_a.down.sql", "1_a_down.sql", "2_b/down.sql", "3.undo.c.sql", "README.md", "2_b/model.json"];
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
  ["1_a.UP.sql", "1_a.Down.SQL"],
  ["1_add_a_up.sql", "1_drop_a_down.sql"],
  ["1_up_a.sql", "1_down_a.sql"],
  ["1_a/upgrade.sql", "1_a/downgrade.sql"],
  ["V1.2__a.sql", "U1.2__a.sql"],
  ["x/V12__a.sql", "x/U12__a.sql"],
  ["12.do.a.sql", "12.undo.a.sql"],
  ["1_upgrade_a.sql", "1_revert_a.sql"],
  ["1/v20.1_add_up.sql", "1/v20.1_drop_down.sql"],
])("beside %s, %s undoes and is not run", (up, down) => {
  expect(namesIn(named([up, down]))).toEqual([up]);
});

test("the formats saved in users' state and ledgers have not changed", async () => {
  const dir = folder({ "001_init.sql": "BEGIN;\nCREATE TABLE t ();\nCOMMIT;\n" });
  expect(await hashOf(dir, kind)).toBe("580d29fa61d846aa50c8300c7199757be029a95a4e068f42597c983c15671ea0");
  expect(readMigrations(dir).files[0].migration.checksum).toBe(
    "8f8823a426c0c9a91527a42fa86f2afde97468d4cd1a51214952c1117b6ad790",
  );
});

test("a BOM, CRLF, a last newline, the spelling of й, a README and a new runner are no edit", async () => {
  const hash = await hashOf(folder({ "1_й.sql": "SELECT\n1;" }), kind);
  vi.mocked(readRunner).mockReturnValueOnce(Buffer.from("a newer runner"));
  const saved = folder({ ["1_й.sql".normalize("NFD")]: "\uFEFFSELECT\r\n1;\r\n", "README.md": "" });
  expect(await hashOf(saved, kind)).toBe(hash);
  expect(await hashOf(folder({ "1_й.sql": "SELECT\n2;" }), kind)).not.toBe(hash);
  expect(await hashOf(folder({ "2_й.sql": "SELECT\n1;" }), kind)).not.toBe(hash);
});

test("CRLF in a file that is skipped is no edit either", async () => {
  const hashWith = (end: string) =>
    hashOf(folder({ "0_a.sql": "", "1_b.sql": `SELECT${end}1;`, ...journal("0_a") }), kind);
  expect(await hashWith("\r\n")).toBe(await hashWith("\n"));
});

test("the archive gives the platform nothing to install", async () => {
  expect(Object.keys(await archiveOf(named(["1.sql"]), kind))).toEqual(["plan.json", "runner.js", "sql/0.sql"]);
});

test.each([
  [{ "1.sql": "", "seed.sql": "" }, /Cannot tell when to run seed.sql/],
  [{ "31.01.2024_a.sql": "", "01.02.2024_b.sql": "" }, /01.02.2024_b.sql, 31.01.2024_a.sql .* Put the year first/],
  [{ "1.txt": "" }, /has no .sql file to apply. Files found: 1.txt/],
  [{ "1.sql": Buffer.from("\uFEFFSELECT 1", "utf16le") }, /1.sql" is not UTF-8/],
  [{ "1.sql": Buffer.from([0x27, 0xff, 0x27]) }, /1.sql" is not UTF-8/],
  [{ "1.sql": "", "2_b.js": "", "3_c.pgsql": "", "4_d.sql.txt": "" }, /Cannot run 2_b.js, 3_c.pgsql, 4_d.sql.txt in/],
  [{ "1_a/up.sql": "", "2_b/migration.ts": "" }, /Cannot run 2_b\/migration.ts in/],
  [{ "V1__a.sql": "", "afterMigrate.sql": "" }, /Cannot tell when to run afterMigrate.sql/],
  [{ "0_a.sql": "", ...journal("0_a", "1_b") }, /Drizzle's journal.* lists 1_b.sql, which is not there/],
  [{ "0_a.sql": "", "meta/_journal.json": "<<<<<<< HEAD" }, /Drizzle's journal.* is not JSON/],
  [{ "0_a.sql": "", ...journal("0_a", "0_a") }, /Drizzle's journal.* lists 0_a.sql twice/],
  [{ "V1__a.sql": "", "R__views.java": "" }, /Cannot run R__views.java in/],
  [{ "env.py": "", "versions/1a2b_init.py": "" }, /no \.sql file[^]*command: "alembic upgrade head"/],
  [{ "1.sql": "", "later/2_b.py": "" }, /Cannot run later\/2_b.py in/],
  [{ "1.sql": "SELECT 1;\nSELECT 'a;" }, /line 2: this statement opens ' and nothing closes it/],
  [{ "1.sql": "SELECT 1; /* a /* b */ SELECT 2;" }, /opens \/\* and nothing closes it/],
  [{ "1.sql": "DO $a$ BEGIN END $b$;" }, /opens \$a\$ and nothing closes it/],
  [{ "1.sql": "PREPARE TRANSACTION 'a';" }, /PREPARE TRANSACTION would end the transaction/],
  [{ "1.sql": "DISCARD ALL;" }, /DISCARD ALL would give up the lock/],
  [{ "1.sql": "BEGIN;\nCOMMIT AND CHAIN;\nVACUUM;" }, /line 3: this cannot run in the transaction that line 1/],
  [{ "1.sql": "BEGIN;\nVACUUM;\nCOMMIT;" }, /line 2: this cannot run in the transaction that line 1 begins/],
  [{ "1.sql": "BEGIN;\nSELECT 1;\nrollback;" }, /1.sql", line 3: ROLLBACK would end the transaction/],
  [{ "1.sql": "\n\\connect other\n" }, /line 2: \\connect is a command of psql/],
  [{ "1.sql": "COPY t (a) FROM stdin;\n1\n\\." }, /line 1: COPY FROM stdin.*--inserts/],
])("%j is refused", async (files, message) => {
  expect(await refusalOf(folder(files), kind)).toMatch(message);
});

describe("a tool's own folder", () => {
  test.each([
    [
      "Drizzle",
      {
        "0_a.sql": "",
        "1_b.sql": "",
        "1_c.sql": "",
        "2_d.sql": "",
        ...journal("0_a", "2_d", "1_c"),
        "meta/0000_snapshot.json": "{}",
      },
      ["0_a.sql", "2_d.sql", "1_c.sql"],
      "1_b.sql",
    ],
    [
      "Prisma",
      { "9_a/migration.sql": "", "10_b/migration.sql": "", "9_a/check.sql": "", "migration_lock.toml": "" },
      ["10_b/migration.sql", "9_a/migration.sql"],
      "9_a/check.sql",
    ],
    [
      "Diesel",
      { "2021-03-04-101010_a/up.sql": "", "2021-03-04-101010_a/down.sql": "", "2021-03-04-101010_a/fill.sql": "" },
      ["2021-03-04-101010_a/up.sql"],
      "2021-03-04-101010_a/fill.sql",
    ],
    [
      "Diesel",
      { "00_diesel_initial_setup/up.sql": "", "tools/fix.sql": "" },
      ["00_diesel_initial_setup/up.sql"],
      "tools/fix.sql",
    ],
    [
      "Atlas",
      { "10_a.sql": "", "9_b.sql": "", "old/0.sql": "", "atlas.sum": "" },
      ["10_a.sql", "9_b.sql"],
      "old/0.sql",
    ],
  ])("runs what %s would, and names the rest", (tool, files, order, skipped) => {
    const dir = folder(files);
    expect(namesIn(dir)).toEqual(order);
    expect(readMigrations(dir).warnings).toEqual([expect.stringMatching(`^Skipping ${skipped} .* ${tool} would not`)]);
  });

  test("is Flyway's even if Atlas keeps a sum of it", () => {
    expect(namesIn(named(["V10__b.sql", "V9__a.sql", "atlas.sum"]))).toEqual(["V9__a.sql", "V10__b.sql"]);
  });

  test("may hold notes and settings", () => {
    const dir = folder({ "V1__a.sql": "GRANT ALL ON t TO ${reader};", "V1__a.sql.conf": "", "V2__why.md": "" });
    expect(namesIn(dir)).toEqual(["V1__a.sql"]);
    expect(readMigrations(dir).warnings).toEqual([]);
  });

  test("changes the artifact's hash, and not the code's, when only the journal or a marker of ours changes", async () => {
    const files = { "0_a.sql": "SELECT 1;\nSELECT 2;", "1_b.sql": "", ...journal("0_a") };
    const dirs = [{}, journal("0_a", "1_b"), { "0_a.sql": "SELECT 1;\n-- sless:down\nSELECT 2;" }].map((change) =>
      folder({ ...files, ...change }),
    );
    expect(new Set(await Promise.all(dirs.map((dir) => hashOf(dir, kind)))).size).toBe(1);
    expect(new Set(await Promise.all(dirs.map((dir) => artifactHashOf(dir, kind)))).size).toBe(3);
    const saved = folder({ ...files, "0_a.sql": "\uFEFFSELECT 1;\r\nSELECT 2;\r\n" });
    expect(await artifactHashOf(saved, kind)).toBe(await artifactHashOf(dirs[0], kind));
  });
});

test("the plan says what each file is, and names those that a ledger of 0.1.0 may have", () => {
  const files = {
    "V1__a.sql": "",
    "U1__a.sql": "",
    "B2__b.sql": "",
    "V3__c.sql": "-- atlas:checkpoint",
    "R__d.sql": "",
  };
  const { migrations, unused } = planOf(readMigrations(folder(files)));
  expect(migrations.map(({ kind }) => kind)).toEqual(["versioned", "snapshot", "snapshot", "repeatable"]);
  expect(unused).toEqual(["U1__a.sql"]);

  const drizzle = planOf(readMigrations(folder({ "0_a.sql": "", "1_b.sql": "", ...journal("0_a") })));
  expect(drizzle).toMatchObject({ migrations: [{ name: "0_a.sql", id: "0" }], unused: ["1_b.sql"] });
});

test("the artifact's hash changes when our marker cuts a transaction short", async () => {
  const hashWith = (sql: string) => artifactHashOf(folder({ "1.sql": `SELECT 1;\nSELECT 2;\n${sql}SELECT 3;` }), kind);
  expect(await hashWith("-- sless:down\n")).not.toBe(await hashWith(""));
});

test("a seed travels after the migrations, and an edit of it changes the artifact's hash", async () => {
  const dir = named(["1.sql"]);
  const [seedFile, edited] = ["SELECT 2;", "SELECT 3; SELECT 4;"].map(
    (sql) => `${folder({ "seed.sql": sql })}/seed.sql`,
  );
  const archive = await archiveOf(dir, { ...kind, seedFile });
  expect(JSON.parse(archive["plan.json"])).toMatchObject({ seed: { name: "seed:seed.sql" }, timeoutSec: 600 });
  expect(archive["sql/1.sql"]).toBe("SELECT 2;");
  expect(await artifactHashOf(dir, { ...kind, seedFile: edited })).not.toBe(
    await artifactHashOf(dir, { ...kind, seedFile }),
  );
  expect(readSeed(edited).migration.steps).toHaveLength(1);
  for (const path of [dir, `${dir}/seed.sql`]) expect(() => readSeed(path)).toThrow("There is no file");
});

test.each([
  ["Drizzle", "20240102030405_a/migration.sql", "20240102030405"],
  ["Prisma", "20240102_a/migration.sql", "20240102_a"],
  ["Flyway", "old/V10_20.3__a.sql", "10.20.3"],
  ["Flyway", "B12__a.sql", "12"],
  ["Flyway", "R__V1__a.sql", undefined],
  ["Diesel", "2021-02-03-040506_a/up.sql", "20210203040506"],
  ["Atlas", "20240102.sql", "20240102"],
  ["Atlas", "20240102_a.sql", "20240102"],
  ["goose", "V1__a.sql", undefined],
  ["node-pg-migrate", "1_a.up.sql", "1_a"],
  ["node-pg-migrate", "1_a.sql", "1_a"],
  ["sql-migrate", "1_a.sql", "1_a.sql"],
])("%s's ledger calls %s %j", (tool, name, id) => {
  expect(TOOLS.find((row) => row.name === tool)!.ledger!.idOf({ name })).toBe(id);
});

test("the files that a database is ahead by are read back from the job's output", () => {
  const output = (ahead: string[]) => `Applied 0 files\n${describeOutcome({ last: "1.sql", ahead })}\n`;
  for (const ahead of [[], ["2.sql", '3 "я"].sql']]) expect(readAhead(output(ahead))).toEqual(ahead);
  expect(readAhead(output(["2.sql", "3.sql"]).replace(",", "…"))).toEqual(['["2.sql"…"3.sql"]']);
});

test("a folder that will not fit in memoryMb is told what will do", () => {
  const { files } = readMigrations(folder({ "1.sql": "", "2_blob.sql": `SELECT '${"x".repeat(12 * 2 ** 20)}';` }));
  expect(findMemoryProblem(files, 128)).toBe(
    "128 MiB is too little for 2_blob.sql, which has a quoted value of 12 MiB. Set memoryMb: 160.",
  );
  expect(findMemoryProblem(files, 160)).toBeUndefined();
  expect(findMemoryProblem(files.slice(0, 1), 32)).toMatch(/the runner itself. Set memoryMb: 96/);

  const singly = readMigrations(folder({ "1.sql": `-- no-transaction\n${"SELECT 1;".repeat(80_000)}` }));
  expect(findMemoryProblem(singly.files, 128)).toContain("the many statements of 1.sql");
});
