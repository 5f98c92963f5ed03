// Random folders of SQL, run by the migrations and by psql. Both must leave the same rows, in the same transactions.
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folder } from "../../../artifact/folders";
import { cleanEnv } from "../../../support/project";
import { entries, logs, newDatabase } from "./databases";

const PIECES = [";", "'", "''", '"', "\\", "$$", "$q$", "$1", "--", "/*", "*/", "(", ")", " ", "\n", "\r\n", "я", "e"];
const text = fc
  .array(fc.constantFrom(...PIECES, "end", "case", "begin atomic"), { maxLength: 6 })
  .map((p) => p.join(""));

const literal = fc.oneof(
  text.map((value) => `'${value.replaceAll("'", "''")}'`),
  fc.tuple(fc.constantFrom("E", "e"), text).map(([e, value]) => `${e}'${value.replace(/['\\]/g, "\\$&")}'`),
  text.map((value) => `E'${value.replace(/['\\]/g, "$&$&")}'`),
  fc.tuple(fc.constantFrom("t", "я_1"), text).map(([tag, value]) => `$${tag}$${value}$${tag}$`),
  text.map((value) => `$$${value.replaceAll("$", "")}$$`),
  text.map((value) => `name'${value.replaceAll("'", "''")}'`),
);
const alias = fc.oneof(
  fc.constantFrom("a$b$", "a$$", "я$q$", "e"),
  text.map((name) => `"x${name.replaceAll('"', '""')}"`),
);
const inComment = text.map((value) => value.replace(/[/*]/g, ""));
const gap = fc.oneof(
  fc.constantFrom(" ", "\n", "\t", "\r\n"),
  text.map((value) => ` -- x${value.replace(/[\r\n]/g, "")}\n`),
  fc.tuple(inComment, inComment).map(([outer, inner]) => `/* x${outer} /* ${inner} */ ${outer} */`),
);

/** Each writes to `log`, and holds semicolons that do not end it. */
const statement = fc.tuple(literal, alias, gap, fc.nat(4)).map(([value, name, _, kind]) => {
  const insert = `INSERT${_}INTO log (entry) SELECT${_}${value}${_}AS ${name}${_}`;
  return [
    `${insert};`,
    `${insert};${_};`,
    `DO $body$ BEGIN ${insert}; ${insert}; END $body$${_};`,
    `CREATE OR REPLACE RULE r AS ON INSERT TO bell DO (${insert}; ${insert});${_}INSERT INTO bell VALUES (1);`,
    `create or replace function f() returns text begin${_}atomic ${insert}; select case when true then ${value} end; end;
     INSERT INTO log (entry) SELECT f();`,
  ][kind];
});

const TABLES =
  "CREATE TABLE log (id serial, entry text, xid bigint DEFAULT txid_current()); CREATE TABLE bell (n int);";
const TRANSACTIONS = "SELECT array_agg(entry ORDER BY id)::text FROM log GROUP BY xid ORDER BY xid";

async function afterPsql(files: [name: string, sql: string][], query: string) {
  const db = await newDatabase();
  const dir = folder(Object.fromEntries(files));
  const args = ["-X", "-v", "ON_ERROR_STOP=1", ...files.flatMap(([name]) => ["-f", join(dir, name)])];
  await execa("psql", [...args, db.url.replace("no-verify", "require")], {
    env: { ...cleanEnv(), PGCLIENTENCODING: "UTF8" },
  });
  return db.column(query);
}

test("a file is divided into the statements that psql finds in it", async () => {
  const script = fc.array(fc.tuple(statement, gap), { minLength: 1, maxLength: 80, size: "max" });
  const property = fc.asyncProperty(script, fc.boolean(), async (statements, endsOpen) => {
    // With that marker, each statement that we find is a transaction.
    const sql = `-- no-transaction\n${TABLES}\n${statements.flat().join("")}${endsOpen ? logs("last").slice(0, -1) : ""}`;
    const db = await newDatabase();
    await db.migrate({ "1.sql": sql });
    expect(await db.column(TRANSACTIONS)).toEqual(await afterPsql([["1.sql", sql]], TRANSACTIONS));
  });
  await fc.assert(property, { seed: 19, numRuns: 15 });
});

const iso = (step: number) => new Date(Date.UTC(2019, 0, 1) + step * 7_777_000).toISOString();
const digits = (step: number) => iso(step).replace(/\D/g, "").slice(0, 14);

/** The ways in which one folder may name its files, given a number that grows with time. */
const NAMINGS: ((step: number) => string)[][] = [
  [(n) => `${n}_x.sql`, (n) => `${String(n).padStart(6, "0")}-x.up.sql`, (n) => `${n}_x/migration.sql`],
  [(n) => `V${n}__x.sql`, (n) => `V${n}.1__x.sql`, (n) => `later/V${n}_10__x.sql`],
  [
    (n) => `${digits(n)}_x.sql`,
    (n) => `${iso(n).slice(0, 10)}-${digits(n).slice(8)}_x.sql`,
    (n) => `${Date.parse(iso(n)) / 1000}_x.up.sql`,
    (n) => `${Date.parse(iso(n))}_x.sql`,
  ],
];

test("files run in the order in which they were added, however they are named and deployed", async () => {
  const file = fc.record({ step: fc.integer({ min: 1, max: 3000 }), way: fc.nat(11), deploys: fc.nat(4) });
  const history = fc.uniqueArray(file, { selector: ({ step }) => step, minLength: 2, maxLength: 14, size: "max" });
  const property = fc.asyncProperty(fc.constantFrom(...NAMINGS), history, async (ways, written) => {
    const added = written.toSorted((a, b) => a.step - b.step);
    const files = added.map(({ step, way }, index): [string, string] => [
      ways[way % ways.length](step),
      (index === 0 ? TABLES : "") + logs(String(step)),
    ]);
    const db = await newDatabase();
    for (const [index, { deploys }] of added.entries()) {
      if (deploys === 0 || index === added.length - 1) {
        await db.migrate(Object.fromEntries(files.slice(0, index + 1).reverse()));
      }
    }
    expect(await db.column(entries)).toEqual(await afterPsql(files, entries));
  });
  await fc.assert(property, { seed: 19, numRuns: 15 });
});
