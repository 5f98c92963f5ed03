// A database that another tool has migrated. Each ledger has the columns that we read, under that tool's names.
import { expect, test } from "vitest";
import { entries, first, logs, newDatabase, server } from "./databases";

const numbered = ["001_a.sql", "002_b.sql", "003_c.sql"];
const filesOf = ([a, b, c]: string[]) => ({ [a]: first["1_init.sql"], [b]: logs("two"), [c]: logs("three") });
const table = (name: string, rows: string) =>
  `CREATE SCHEMA IF NOT EXISTS ${name.split(".")[0]}; CREATE TABLE ${name} AS VALUES ${rows};`;
const journal = JSON.stringify({
  entries: numbered.map((name, index) => ({ tag: name.slice(0, -4), when: 1710000000123 + index })),
});

async function migratedBy(ledger: string) {
  const db = await newDatabase();
  await db.column(first["1_init.sql"] + ledger);
  return db;
}

test.each<[string, string, string, string[]?, object?]>([
  [
    "Prisma",
    "public._prisma_migrations (migration_name, finished_at, rolled_back_at)",
    "('1_a', now(), NULL), ('2_b', now(), NULL), ('3_c', NULL, now())",
    ["1_a", "2_b", "3_c"].map((name) => `${name}/migration.sql`),
  ],
  [
    "Drizzle",
    "drizzle.__drizzle_migrations (created_at)",
    "(1710000000123), (1710000000124)",
    numbered,
    { "meta/_journal.json": journal },
  ],
  [
    "Flyway",
    "public.flyway_schema_history (installed_rank, version, type, success)",
    "(1, '1', 'BASELINE', true), (2, '1.1', 'SQL', true), (3, NULL, 'SQL', true), (4, '2', 'SQL', true), (5, '2', 'UNDO_SQL', true)",
    ["V0.9__a.sql", "V1_1__b.sql", "V2__c.sql"],
  ],
  [
    "golang-migrate",
    "public.schema_migrations (version, dirty)",
    "(2, false)",
    ["01_a.up.sql", "02_b.up.sql", "03_c.up.sql"],
  ],
  [
    "goose",
    "public.goose_db_version (id, version_id, is_applied)",
    "(1, 0, true), (2, 1, true), (3, 2, true), (4, 3, true), (5, 3, false)",
  ],
  ["dbmate", "public.schema_migrations (version)", "('001'), ('002')"],
  ["Supabase", "supabase_migrations.schema_migrations (version, name)", "('001', 'a'), ('002', 'b')"],
  [
    "Diesel",
    "public.__diesel_schema_migrations (version)",
    "('20200101000000'), ('20210203040506')",
    ["20200101000000_a", "2021-02-03-040506_b", "2022-01-01-000000_c"].map((name) => `${name}/up.sql`),
  ],
  ["sqlx", "public._sqlx_migrations (version, success)", "(1, true), (2, true)"],
  ["node-pg-migrate", "public.pgmigrations (name, run_on)", "('001_a', now()), ('002_b', now())"],
  ["sql-migrate", "public.gorp_migrations (id)", "('001_a.sql'), ('002_b.sql')"],
  ["Atlas", "atlas_schema_revisions.atlas_schema_revisions (version, applied, total)", "('001', 1, 1), ('002', 1, 1)"],
])("%s's ledger names its baseline, and takes no other", async (tool, name, rows, names = numbered, others = {}) => {
  const db = await migratedBy(table(name, rows));
  const files = { ...filesOf(names), ...others };
  for (const baseline of [undefined, names[0], names[2]]) {
    const { message } = await db.migrate(files, { baseline }).catch((error) => error);
    expect(message).toContain(tool);
    expect(message).toContain(`set baseline: "${names[1]}".`);
  }
  await db.migrate(files, { baseline: names[1] });
  expect(await db.column(entries)).toEqual(["three"]);
});

test("a migration that the other tool left half done is refused", async () => {
  const db = await migratedBy(table("public.schema_migrations (version, dirty)", "(2, true)"));
  await expect(db.migrate(filesOf(numbered), { baseline: numbered[1] })).rejects.toThrow("2 failed half way");
});

test("a file that the other tool missed is not recorded as run", async () => {
  const db = await migratedBy(table("public.schema_migrations (version)", "('001'), ('003')"));
  const baseline = numbered[2];
  await expect(db.migrate(filesOf(numbered), { baseline })).rejects.toThrow(/lacks the earlier 002_b.sql.*outOfOrder/);
  await db.migrate(filesOf(numbered), { baseline, outOfOrder: true });
  expect(await db.column(entries)).toEqual(["two"]);
});

test("a ledger that belongs to another user is noticed, and an empty one is no history", async () => {
  const [hidden, empty] = [await newDatabase(), await newDatabase()];
  await hidden.column(table("theirs.schema_migrations (version)", "('001')"), server.adminUrl(hidden.name));
  await hidden.column("CREATE ROLE plain LOGIN PASSWORD 'plain'", server.adminUrl());
  const url = hidden.url.replace(/app:.*@/, "plain:plain@");
  await expect(hidden.migrate(filesOf(numbered), { url })).rejects.toThrow(
    "schema_migrations, which this user may not",
  );

  await empty.column("CREATE TABLE schema_migrations (version text)");
  await empty.migrate(filesOf(numbered));
  expect(await empty.column(entries)).toEqual(["two", "three"]);
});
