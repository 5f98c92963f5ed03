import { describe, expect, test, vi } from "vitest";
import { describeDoubts } from "../../../src/pod/protocol/migrations/doubts";
import { readMigrations } from "../../../src/artifact/migrations/plan";
import { artifactHashOf, folder } from "../folders";

// The real one exists only after a build.
vi.mock("../../../src/artifact/shared/runner", () => ({ readRunner: () => Buffer.from("runner") }));

type Files = Record<string, string>;

const named = (...names: string[]): Files => Object.fromEntries(names.map((name) => [name, "SELECT 1;"]));
const read = (files: Files) => readMigrations(folder(files)).files.map(({ migration }) => migration);
const namesOf = (files: Files) => read(files).map(({ name }) => name);
const inDoubt = (files: Files) => read(files).flatMap(({ name, doubt }) => (doubt ? name : []));

/** It alone is refused, by name, and each of the two lines that the refusal offers does what it says. */
async function expectDoubt(files: Files, name: string) {
  expect(inDoubt(files)).toEqual([name]);
  const refusal = describeDoubts(read(files), undefined)!;
  expect(refusal.startsWith(`${name} `)).toBe(true);
  const [, run, skip] = /"(!.*)" if it is a migration .* "(\/.*)" if it must not run/.exec(refusal)!;

  const [running, skipping] = [run, skip].map((line) => ({ ...files, ".slessignore": `# settled\r\n${line}\r\n` }));
  expect([inDoubt(running), inDoubt(skipping)]).toEqual([[], []]);
  expect(namesOf(running)).toContain(name);
  expect(namesOf(skipping)).toEqual(namesOf(running).filter((other) => other !== name));
  const hashes = await Promise.all(
    [files, running, skipping].map((each) => artifactHashOf(folder(each), { kind: "migrations" })),
  );
  expect(new Set(hashes).size).toBe(3);
}

describe("beside 001_init.sql and 002_tags.sql", () => {
  const base = named("001_init.sql", "002_tags.sql");

  test.each([
    ...["rollback", "down", "undo", "rollback_tags", "revert_x", "RollbackTags", "roll-back", "откат", "drop_tags"].map(
      (words) => `002_${words}.sql`,
    ),
    ...[" copy", " copy 2", " (1)", "(2)", " 2", " - Copy", " — копия", "-copy", "_copy", "_old", "_v2", "2", "~"].map(
      (mark) => `002_tags${mark}.sql`,
    ),
    ...[".old", ".bak", ".orig", ".mysql", "-DESKTOP-4F2K", "_REMOTE_812", ".sync-conflict-20240131-101500-AB"].map(
      (mark) => `002_tags${mark}.sql`,
    ),
    "002_tags (Bob's conflicted copy 2024-01-31).sql",
    "002_tags [1].sql",
    "2_undo_it.sql",
    "002a_rollback_tags.sql",
    "003_users.old.sql",
    "003_drill.down.sql",
    "003_users/down.sql",
    "999_rollback.sql",
    "003_rollback/001_init.sql",
    "2024_archive/001_users.sql",
  ])("%s is in doubt", (name) => expectDoubt({ ...base, ...named(name) }, name));

  test.each([
    "003_add_drill_down.sql",
    "003_add_undo_history.sql",
    "003_revert_tags.sql",
    "003_drop_tags.sql",
    "003_copy_tags.sql",
    "003_tags_old.sql",
    "003_archive.sql",
    "003_archive_orders/migration.sql",
    "002_users.sql",
    "002_tags_index.sql",
    "002_countdown.sql",
    "R__undo_history.sql",
  ])("%s runs", (name) => {
    expect(namesOf({ ...base, ...named(name) })).toContain(name);
    expect(inDoubt({ ...base, ...named(name) })).toEqual([]);
  });

  test("a file of the same number that calls itself a rollback is in doubt", async () => {
    await expectDoubt({ ...base, "002_b.sql": "-- Rollback for 002_tags.sql\nDROP TABLE tags;" }, "002_b.sql");
  });

  test("a pattern settles nothing", () => {
    expect(inDoubt({ ...base, ...named("002_undo.sql"), ".slessignore": "!*.sql" })).toEqual(["002_undo.sql"]);
  });
});

test.each([
  ["2024-01-31_add_drill_down.sql", "2024-01-31_add_follow_up.sql"],
  ["20240131_add_drill_down.sql", "20240131_add_drill.sql"],
  ["2024-01-31_scale_down.sql", "2024-01-31_scale_up.sql", "2024-01-01_init.sql"],
  ["002_add_drill_down.sql", "002_add_follow_up.sql"],
  ["002_drop_drill_down.sql", "002_add_follow_up.sql", "001_init.sql"],
  ["002_rollback.sql", "002_2fa.sql"],
  ["002_remove_email_from_users.sql", "002_add_email_to_users.sql"],
  ["002_drop_tags.sql", "002_create_tags_table.sql"],
  ...["drop", "uninstall", "reversal", "reverted"].map((word) => [`002_tags_${word}.sql`, "002_tags.sql"]),
  ["R__rollback.sql", "V1__init.sql"],
  ["2_tags/rollback_tags.sql", "2_tags/migration.sql"],
  ["20240131_tags copy/migration.sql", "20240131_tags/migration.sql", "migration_lock.toml"],
  ["V2__tags copy.sql", "V2__tags.sql"],
  ["V2__rollback_tags.sql", "V2__tags.sql"],
  ["V2__drill_down.sql", "V2__follow_up.sql", "V1__init.sql"],
  ["rollback/V3__tags.sql", "V2__tags.sql"],
  ["R__views_old.sql", "R__views.sql", "V1__init.sql"],
  ["000002_testdata.sql", "000001_init.up.sql", "000001_init.down.sql"],
  ["000002_testdata.sql", "000001_init.up.sql"],
  ["1700000001_testdata.sql", "1700000000_init.up.sql", "1700000000_init.down.sql"],
  ["2024_q1/000003_x.up.sql", "000001_init.up.sql", "000001_init.down.sql"],
])("%s is in doubt beside %s", (name, ...others) => expectDoubt(named(name, ...others), name));

test.each([[["V2__a.sql", "V2__b.sql"]], [["2_a.up.sql", "2_b.up.sql"]], [["002_tags.sql", "2_tags.sql"]]])(
  "of %j, either may be left over",
  (names) => {
    expect(inDoubt(named(...names))).toEqual(names);
    expect(inDoubt({ ...named(...names), ".slessignore": names[0] })).toEqual([]);
  },
);

test.each([
  [["2024-01-31_tags_up.sql"], ["2024-01-31_tags_down.sql"]],
  [["2024-01-31_a.sql", "2024-01-31_tags.sql"], ["2024-01-31_tags_rollback.sql"]],
  [["1_add_a.up.sql", "2_rollback.up.sql"], ["1_drop_a.down.sql"]],
  [["V1__a.sql", "V2__rollback.sql"], ["U1__a.sql"]],
  [["2024-01-31_a/up.sql", "2024-02-01_archive/up.sql"], ["2024-01-31_a/down.sql"]],
])("%j run, and %j is passed over, with no doubt", (forward, undo) => {
  expect(namesOf(named(...forward, ...undo))).toEqual(forward);
  expect(inDoubt(named(...forward, ...undo))).toEqual([]);
});

test("a file that is taken for a down migration runs once a .slessignore says so", () => {
  const files = named("1_scale.sql", "1_scale_down.sql");
  expect(namesOf({ ...files, ".slessignore": "!./1_scale_down.sql" })).toEqual(Object.keys(files));
});

test("a line of the project's .slessignore drops a migration only if it leads into the folder", () => {
  const doubtsWith = (lines: Files) => {
    const project = folder({ ...named("db/1_a.sql", "db/2_test_results.sql", "db/test.sql"), ...lines });
    const { files } = readMigrations(`${project}/db`);
    return files.slice(1).map(({ migration }) => migration.doubt);
  };
  const general = { ".slessignore": "*test*" };
  expect(doubtsWith(general)).toEqual([expect.stringContaining('matches "*test*" in another folder')]);
  expect(doubtsWith({ ...general, "db/.slessignore": "!2_test_results.sql # real" })).toEqual([undefined]);
  expect(doubtsWith({ ".slessignore": "*test*\n!db/2_test_results.sql" })).toEqual([undefined]);
  expect(doubtsWith({ ...general, "db/.slessignore": "/2_test_results.sql" })).toEqual([]);
  expect(doubtsWith({ ".slessignore": "db/*test*" })).toEqual([]);
});

test("Drizzle's journal is trusted over names", () => {
  const tags = ["1_tags", "1_tags_copy", "1_undo"];
  const journal = JSON.stringify({ entries: tags.map((tag) => ({ tag })) });
  expect(inDoubt({ ...named(...tags.map((tag) => `${tag}.sql`)), "meta/_journal.json": journal })).toEqual([]);
});

test.each(["-- +goose Up", "-- migrate:up", "-- +migrate Up"])("beside %s, a subfolder is in doubt", async (marker) => {
  await expectDoubt({ "1_a.sql": `${marker}\nSELECT 1;`, ...named("2024_q1/2_b.sql") }, "2024_q1/2_b.sql");
});

describe("what only another tool can work out", () => {
  const liquibase = (line: string) => `--liquibase formatted sql\n\n${line}\nSELECT 1;\n--rollback SELECT 2;`;

  test.each([
    liquibase("--changeset ann:1 ignore:true"),
    liquibase("--changeset ann:1 context:test"),
    liquibase('-- changeset ann:1 runOnChange:true contextFilter:"!prod"'),
    liquibase("--changeset ann:1 labels:beta"),
    liquibase("--changeset ann:1 dbms:oracle"),
    liquibase("--changeset ann:1 runAlways:true"),
    liquibase("--changeset ann:1\n--precondition-sql-check expectedResult:0 SELECT count(*) FROM t"),
    liquibase("--changeset ann:1\n--ignoreLines:1"),
    "INSERT INTO admins VALUES ('{{.admin}}');",
    "INSERT INTO admins VALUES ('{{ env \"ADMIN\" }}');",
    '{{ template "shared/view.sql" . }}',
    "-- {{ if .is_test }}\nDELETE FROM t;\n-- {{ end }}",
  ])("%j is in doubt", (sql) => expectDoubt({ ...named("1_a.sql"), "2_b.sql": sql }, "2_b.sql"));

  test.each([
    liquibase("--changeset ann:1 dbms:postgresql ignore:false splitStatements:true"),
    "-- The context:test is a remark.\nSELECT 1;",
    "SELECT '{{1,2},{3,4}}'::int[], '{{.5},{.6}}'::float[], '{{\"a\"},{\"b\"}}'::text[], 'Hello {{name}}';",
  ])("%j runs", (sql) => expect(inDoubt({ "1.sql": sql })).toEqual([]));

  test("Flyway's shouldExecute is in doubt, unless it is plainly true", async () => {
    const files = named("V1__a.sql", "V2__wipe.sql");
    expect(inDoubt({ ...files, "V2__wipe.sql.conf": "shouldExecute=true\r\n" })).toEqual([]);
    await expectDoubt({ ...files, "V2__wipe.sql.conf": "shouldExecute=${env}==test" }, "V2__wipe.sql");
  });
});

describe("a placeholder with no value", () => {
  const sql = "INSERT INTO admins VALUES ('${admin_email}');";

  test.each([
    [{ "V1__a.sql": sql }, undefined],
    [{ "V1__a.sql": sql, ".slessignore": "!V1__a.sql" }, undefined],
    [{ "1.sql": "", "R__a.sql": sql }, undefined],
    [{ "1.sql": `--liquibase formatted sql\n${sql}` }, undefined],
    [{ "1.sql": sql }, ["other"]],
  ])("is refused in %j, with the names %j", (files, given) => {
    expect(describeDoubts(read(files), given)).toMatch(
      /sql has \$\{admin_email\}, with no value.*placeholders: false/s,
    );
    expect(describeDoubts(read(files), ["ADMIN_EMAIL"])).toBeUndefined();
    expect(describeDoubts(read(files), false)).toBeUndefined();
  });

  test.each([
    { "1.sql": sql },
    { "V1__a.sql": sql, "V1__a.sql.conf": "placeholderReplacement=false" },
    { "V1__a.sql": "-- ${a}\nSELECT /* ${b} */ $${c}$$::text[];\n-- sless:down\nSELECT '${d}';" },
  ])("is text in %j", (files) => expect(describeDoubts(read(files), undefined)).toBeUndefined());
});
