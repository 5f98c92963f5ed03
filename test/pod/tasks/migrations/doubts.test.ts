// Files in doubt and placeholders, on PostgreSQL and through the engine.
import { expect, test } from "vitest";
import { startProject } from "../../../support/engine";
import { column } from "../../../support/released";
import { entries, first, logs, newDatabase } from "./databases";

test("a file in doubt stops the run before any file, unless the ledger has it", async () => {
  const db = await newDatabase();
  const files = { ...first, "2_a.sql": logs("a"), "2_a copy.sql": logs("copy") };
  await expect(db.migrate(files)).rejects.toThrow(/none was applied.\n {2}2_a copy.sql looks like a copy of 2_a.sql/);
  expect(await db.tables()).toEqual([]);

  await db.migrate({ ...files, ".slessignore": "!2_a copy.sql" });
  await db.migrate({ ...files, "3_b.sql": logs("b") });
  expect(await db.column(entries)).toEqual(["copy", "a", "b"]);

  const later = { ...files, "3_b.sql": logs("b"), "3_rollback.sql": "DROP TABLE log;", "4_c.sql": logs("c") };
  await expect(db.migrate(later)).rejects.toThrow(/none was applied.\n {2}3_rollback.sql may undo 3_b.sql/);
  expect(await db.column(entries)).toEqual(["copy", "a", "b"]);
});

test("a file that ran, and is left out since, holds up no later one", async () => {
  const db = await newDatabase();
  const files = { ...first, "2_a.sql": logs("a"), "2_a copy.sql": logs("copy") };
  await db.migrate({ ...files, ".slessignore": "!2_a copy.sql" });
  expect(await db.migrate({ ...files, "3_b.sql": logs("b"), ".slessignore": "/2_a copy.sql" })).toMatchObject({
    ahead: [],
  });
  expect(await db.column(entries)).toEqual(["copy", "a", "b"]);
});

test("a forward file that was skipped as a down migration does not start to run by itself", async () => {
  const db = await newDatabase();
  const before = { ...first, "2024-01-31_add_follow_up.sql": logs("up"), "2024-02-01_b.sql": logs("b") };
  await db.migrate(before);
  const files = { ...before, "2024-01-31_add_drill_down.sql": logs("down") };
  await expect(db.migrate(files, { outOfOrder: true })).rejects.toThrow("add_drill_down.sql may undo");

  await db.migrate({ ...files, ".slessignore": "!2024-01-31_add_drill_down.sql" }, { outOfOrder: true });
  expect(await db.column(entries)).toEqual(["up", "b", "down"]);
});

const log = { "V1__log.sql": first["1_init.sql"] };

test("a value arrives as text in a string and in a quoted name, and as SQL outside them", async () => {
  const db = await newDatabase();
  const text = `O'Brien "я" \\n $$ $& \${other}; --\nend`;
  const sql = `${logs("${text}")}
    INSERT INTO log (entry) VALUES (E'\${TEXT}'); -- \${text}
    CREATE TABLE "\${text}" (n int DEFAULT \${sum});
    DO $$ BEGIN ${logs("${word}")} END $$;
    CREATE INDEX CONCURRENTLY \${table}_entry ON \${table} (entry);`;
  await db.migrate({ ...log, "V2__a.sql": sql }, { placeholders: { text, sum: "1 + 2", word: "a$b;", Table: "log" } });
  expect(await db.column(entries)).toEqual([text, text, "a$b;"]);
  expect(await db.tables()).toEqual([text, "log"]);
  expect(await db.column("SELECT to_regclass('log_entry')::text")).toEqual(["log_entry"]);
});

test("a value whose quoting cannot be known is refused, and not shown", async () => {
  const db = await newDatabase();
  const files = { ...log, "V2__a.sql": `DO $$ BEGIN ${logs("${name}")} END $$;` };
  const { message } = await db.migrate(files, { placeholders: { name: "O'Brien" } }).catch((error) => error);
  expect(message).toContain("V2__a.sql has ${name} between $$ quotes");
  expect(message).not.toContain("Brien");
});

test("a new value runs a repeatable file again, and no other", async () => {
  const db = await newDatabase();
  const files = { ...log, "V2__a.sql": logs("once ${a}"), "R__b.sql": logs("again ${a}") };
  for (const placeholders of [{ a: "1" }, { a: "1", b: "unused" }, { a: "2" }])
    await db.migrate(files, { placeholders });
  expect(await db.column(entries)).toEqual(["once 1", "again 1", "again 2"]);
});

test("a file that ran as it was written stays accepted, and a new one needs its values", async () => {
  const db = await newDatabase();
  const files = { ...log, "V2__a.sql": logs("${a}") };
  await db.migrate(files, { placeholders: false });
  await db.migrate(files);
  const more = { ...files, "V3__b.sql": logs("b"), "V4__c.sql": logs("${c}") };
  await expect(db.migrate(more)).rejects.toThrow("V4__c.sql has ${c}, with no value");
  expect(await db.column(entries)).toEqual(["${a}"]);
  await db.migrate(more, { placeholders: { c: "c" } });
  expect(await db.column(entries)).toEqual(["${a}", "b", "c"]);
});

test("a filled file that failed half way carries on, unless a value of its applied part has changed", async () => {
  const db = await newDatabase();
  const files = { ...log, "V2__a.sql": `-- no-transaction\n${logs("${a}")}\nSELECT 1 / \${n};\n${logs("end")}` };
  await expect(db.migrate(files, { placeholders: { a: "long value", n: "0" } })).rejects.toThrow("failed at line 3");
  await expect(db.migrate(files, { placeholders: { a: "other", n: "1" } })).rejects.toThrow("applied in part");
  await db.migrate(files, { placeholders: { a: "long value", n: "1" } });
  expect(await db.column(entries)).toEqual(["long value", "end"]);
});

test.each([
  ["SELECT '${key}'::int;", "Hush'hush"],
  ["SELECT '${key}'::int;", "hush".repeat(1000)],
  ["TABLE ${key};", "HUSH"],
  ["CREATE TABLE t (a text CHECK (a = '')); INSERT INTO t VALUES ('${key}');", `hush-${"0123456789".repeat(9)}`],
])("the error of %s has the placeholder's name, and no part of its value", async (sql, key) => {
  const db = await newDatabase();
  const { message } = await db.migrate({ "V1__a.sql": sql }, { placeholders: { key } }).catch((error) => error);
  expect(message).toContain("${key}");
  expect(message).not.toMatch(/hush|0123/i);
});

test("a new Migrations is refused in preview, a deployed one by its job, and no value is shown", async () => {
  const secret = "hush-pa$$word-$(HOME)";
  const program = (more = "") =>
    `exports.url = new Migrations("schema", { database: new Database("shop"), dir: "sql", ${more} }).url;`;
  const files = {
    "sql/V1__log.sql": first["1_init.sql"],
    "sql/V2__a.sql": logs("${key}"),
    "sql/V2__a copy.sql": logs("copy"),
  };
  const { project, sless } = await startProject({ program: program(), files });
  expect(await project.fails("preview")).toMatch(
    /V2__a copy.sql looks like a copy.*V2__a.sql has \$\{key\}, with no value/s,
  );

  project.setProgram(program(`placeholders: { key: process.env.UNSET }`));
  expect(await project.fails("preview")).toContain("placeholders.key: has no value");

  project.setProgram(program(`placeholders: { key: ${JSON.stringify(secret)} }`));
  project.write({ "sql/.slessignore": "!V2__a copy.sql" });
  let printed = await project.up("--diff");
  const { url } = await project.outputs();
  expect(await column(url, entries)).toEqual(["copy", secret]);

  project.write({ "sql/.slessignore": "", "sql/V3__b.sql": logs("b"), "sql/V3__rollback.sql": "DROP TABLE log;" });
  printed += await project.fails("up", "--yes");
  expect(printed).toMatch(/none was applied.\s+V3__rollback.sql may undo V3__b.sql.*\s+Settle/);
  expect(await column(url, entries)).toEqual(["copy", secret]);

  const [{ name, env_vars }] = await sless.list("functions");
  const source = (await sless.get(`functions/${name}/source`)).text;
  expect(source).toContain("${key}");
  for (const text of [printed, source, JSON.stringify(await project.state())]) {
    for (const form of ["hush-pa", env_vars.MIGRATIONS_PLACEHOLDERS]) expect(text).not.toContain(form);
  }
});
