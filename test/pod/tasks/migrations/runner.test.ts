import dns from "node:dns";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { newRunKey } from "../../../../src/pod/protocol/run-key";
import { buildArtifact } from "../../../../src/artifact";
import { archiveOf, folder } from "../../../artifact/folders";
import { entries, first, logs, newDatabase, run, server, urlOf } from "./databases";

test("each file runs once, in order, whatever its name holds", async () => {
  const db = await newDatabase();
  const files = { ...first, "10_d'été; --.sql": logs("ten"), "9_девять.sql": logs("девять"), "5_empty.sql": "" };
  await db.migrate(files);
  await db.migrate({ ...files, "11.sql": logs("eleven") });
  await db.migrate({ ...files, "11.sql": logs("eleven") });

  expect(await db.column(entries)).toEqual(["девять", "ten", "eleven"]);
  expect(await db.ledger()).toEqual(["1_init.sql", "5_empty.sql", "9_девять.sql", "10_d'été; --.sql", "11.sql"]);
});

test("the ledger in users' databases has not changed", async () => {
  const db = await newDatabase();
  await db.migrate({ "1.sql": "SELECT 1;\n" });
  expect(await db.column("SELECT to_json(m) FROM public.sless_migrations m ORDER BY version")).toEqual([
    { version: 0, name: null, md5: null, run_at: null },
    {
      version: 1,
      name: "1.sql",
      md5: "17db4fd369edb9244b9f91d9aeed145c3d04ad8ba6e95d06247f07a63527d11a",
      run_at: expect.any(String),
    },
  ]);
});

test("a database that the release migrated opens whole, and nothing runs again", async () => {
  const fixture = join(__dirname, "../../../fixtures/ledger-1");
  const dir = join(fixture, "migrations");
  const db = await newDatabase();
  await execa("psql", [
    "-v",
    "ON_ERROR_STOP=1",
    "-f",
    join(fixture, "dump.sql"),
    db.url.replace("no-verify", "require"),
  ]);
  const rows = "SELECT to_json(m) FROM public.sless_migrations m ORDER BY version";
  const before = await db.column(rows);
  expect(before).toHaveLength(7);

  const baseline = "2016-02-10_first_entry.sql";
  expect(await run(dir, { url: db.url, baseline })).toMatchObject({ ahead: [] });
  expect(await db.column(rows)).toEqual(before);
  expect(await db.column(entries)).toEqual([
    "before the baseline",
    "two\nlines",
    "in its own transaction",
    "2018",
    "2017",
  ]);
  // The hash that the release saved in the stack's state.
  expect((await buildArtifact({ dir, kind: "migrations" })).codeHash).toBe(
    "1e682136d50ca720d796760f848b1b2a556429cb953672d603b5e1a3899d9752",
  );

  const later = folder({ "2019-01-01_next.sql": logs("2019") });
  cpSync(dir, later, { recursive: true });
  await run(later, { url: db.url, baseline });
  expect((await db.column(entries)).slice(4)).toEqual(["2017", "2019"]);
  expect((await db.column(rows)).slice(7)).toMatchObject([{ version: 7, name: "2019-01-01_next.sql" }]);
});

test("runners that start together apply each file once, even under a stricter isolation level", async () => {
  const db = await newDatabase();
  await db.column(`ALTER DATABASE ${db.name} SET default_transaction_isolation = 'repeatable read'`);
  const files = { ...first, "2.sql": `SELECT pg_sleep(0.2); ${logs("two")}`, "3.sql": logs("three") };
  await Promise.all([1, 2, 3, 4].map(() => db.migrate(files)));
  expect(await db.column(entries)).toEqual(["two", "three"]);
});

describe("a file that fails", () => {
  test("is named with its line and PostgreSQL's message, leaves nothing, and runs once it is fixed", async () => {
    const db = await newDatabase();
    const files = {
      ...first,
      "2.sql": "CREATE TABLE half (); -- 🙂🙂🙂🙂🙂🙂🙂🙂\nSELECT\nnope;\n\n",
      "3.sql": logs("3"),
    };
    await expect(db.migrate(files)).rejects.toThrow('2.sql failed at line 3: column "nope" does not exist');
    expect(await db.tables()).toEqual(["log"]);
    expect(await db.ledger()).toEqual(["1_init.sql"]);

    await db.migrate({ ...files, "2.sql": logs("2") });
    expect(await db.column(entries)).toEqual(["2", "3"]);
  });

  test.each([
    ["after its own COMMIT", "BEGIN; CREATE TABLE half (); COMMIT; SELECT 1/0;", /division by zero/],
    [
      "only at the commit",
      "CREATE TABLE half (a int UNIQUE INITIALLY DEFERRED); INSERT INTO half VALUES (1), (1);",
      /2.sql failed: duplicate key.*\n {2}Detail: Key \(a\)=\(1\)/,
    ],
    ["by losing its connection", "CREATE TABLE half (); SELECT pg_terminate_backend(pg_backend_pid());", /2.sql/],
  ])("%s leaves nothing", async (_, sql, message) => {
    const db = await newDatabase();
    await expect(db.migrate({ ...first, "2.sql": sql })).rejects.toThrow(message);
    expect(await db.tables()).toEqual(["log"]);
    expect(await db.ledger()).toEqual(["1_init.sql"]);
  });
});

test("a file from pg_dump applies, and its settings do not reach the next file", async () => {
  const [old, db] = [await newDatabase(), await newDatabase()];
  await old.column(`${first["1_init.sql"]} ${logs("it''s; commit;")}
    CREATE FUNCTION one() RETURNS int BEGIN ATOMIC SELECT 1; END;
    CREATE FUNCTION two() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 2; END;';`);
  const [programs] = await old.column("SELECT setting FROM pg_config WHERE name = 'BINDIR'", server.adminUrl());
  const dump = await execa(join(programs, "pg_dump"), ["--inserts", server.adminUrl(old.name)]);
  expect(dump.stdout).toContain("search_path");

  await db.migrate({ "1_dump.sql": dump.stdout, "2.sql": "BEGIN; INSERT INTO log (entry) SELECT one() + two(); END;" });
  expect(await db.column(entries)).toEqual(["it's; commit;", "3"]);
});

describe("once files are applied", () => {
  const applied = { ...first, "3.sql": logs("three") };
  const pending = { "4.sql": logs("four") };

  test("saving one with CRLF and a BOM is no edit", async () => {
    const db = await newDatabase();
    await db.migrate(applied);
    await db.migrate({
      ...applied,
      "1_init.sql": `\uFEFF${first["1_init.sql"].replaceAll("\n", "\r\n")}\r\n`,
      ...pending,
    });
    expect(await db.column(entries)).toEqual(["three", "four"]);
  });

  test("outOfOrder runs an earlier file, which then stays applied without it", async () => {
    const db = await newDatabase();
    await db.migrate(applied);
    const merged = { ...applied, "2.sql": logs("two") };
    await db.migrate(merged, { outOfOrder: true });
    await db.migrate({ ...merged, ...pending });
    expect(await db.column(entries)).toEqual(["three", "two", "four"]);
  });

  test("a revert succeeds and says what the database is ahead by, and bringing the file back runs nothing", async () => {
    const db = await newDatabase();
    await db.migrate(applied);
    expect(await db.migrate(first)).toMatchObject({ ahead: ["3.sql"] });
    expect(await db.migrate(applied)).toMatchObject({ ahead: [] });
    expect(await db.column(entries)).toEqual(["three"]);
  });

  test("one that Drizzle's journal does not list is not missed", async () => {
    const db = await newDatabase();
    await db.migrate(applied);
    const journal = { "meta/_journal.json": '{"entries":[{"tag":"1_init","when":1},{"tag":"4","when":2}]}' };
    expect(await db.migrate({ ...applied, ...pending, ...journal })).toMatchObject({ ahead: [] });
    expect(await db.column(entries)).toEqual(["three", "four"]);
  });

  test.each([
    [{ ...applied, "3.sql": logs("3") }, "3.sql was edited after it was applied"],
    [first, "3.sql was applied but is no longer in the folder"],
    [{ ...first, "003.sql": logs("three") }, "3.sql was renamed to 003.sql"],
    [{ ...applied, "2.sql": logs("two") }, /2.sql is new but comes before 3.sql.*outOfOrder: true/],
  ])("contradiction %# stops every file", async (files, message) => {
    const db = await newDatabase();
    await db.migrate(applied);
    await expect(db.migrate({ ...files, ...pending })).rejects.toThrow(message);
    expect(await db.column(entries)).toEqual(["three"]);
  });
});

describe("baseline", () => {
  const files = { ...first, "2.sql": logs("two"), "3.sql": logs("three") };

  test("takes on a database that has its tables, which is left alone without it", async () => {
    const db = await newDatabase();
    await db.column(first["1_init.sql"]);
    await expect(db.migrate(files)).rejects.toThrow(/already has tables \(log\).*Set baseline/);
    await expect(db.migrate(files, { baseline: "0.sql" })).rejects.toThrow("0.sql, is not one of the files");

    await db.migrate(files, { baseline: "2.sql" });
    expect(await db.column(entries)).toEqual(["three"]);
    expect(await db.ledger()).toHaveLength(3);
  });

  test("skips nothing in an empty database, even when the first run stops half way", async () => {
    const db = await newDatabase();
    await expect(db.migrate({ ...files, "2.sql": "nope" }, { baseline: "3.sql" })).rejects.toThrow("2.sql failed");
    await db.migrate(files, { baseline: "3.sql" });
    expect(await db.column(entries)).toEqual(["two", "three"]);
  });

  test("is not needed for tables that the instance's administrator put there", async () => {
    const db = await newDatabase();
    await db.column("CREATE TABLE monitoring ()", server.adminUrl(db.name));
    await db.migrate(files);
    expect(await db.column(entries)).toEqual(["two", "three"]);
  });
});

test("a database that is not there yet is waited for, and then named without its password", async () => {
  const url = urlOf("late");
  await expect(run(folder(first), { url })).rejects.toThrow(
    new Error(`Cannot connect to database "late" at 127.0.0.1:${server.port}: database "late" does not exist`),
  );
  const lines: string[] = [];
  const waiting = run(folder(first), { url, connectWithinMs: 60_000, log: (line) => lines.push(line) });
  await new Promise((resolve) => setTimeout(resolve, 200));
  await server.createDatabase("late", "app");
  await waiting;
  expect(lines).toEqual(["Applied 1_init.sql"]);
});

test("a host that does not answer or resolve points to the network argument", async () => {
  const advice = /internal host resolves in one Kubernetes cluster only.*set network: "external" on the Database/;
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  const refused = await run(folder(first), { url: `postgresql://a:b@127.0.0.1:${port}/c` }).catch((error) => error);
  expect(refused.message).toMatch(/ECONNREFUSED/);
  expect(refused.message).toMatch(advice);

  const notFound = Object.assign(new Error("getaddrinfo ENOTFOUND localhost"), { code: "ENOTFOUND" });
  const lookup = vi
    .spyOn(dns, "lookup")
    .mockImplementation((...args: any[]) => process.nextTick(args.at(-1), notFound));
  onTestFinished(() => lookup.mockRestore());
  const unknown = await run(folder(first), { url: `postgresql://a:b@localhost:${port}/c` }).catch((error) => error);
  expect(unknown.message).toMatch(/ENOTFOUND/);
  expect(unknown.message).toMatch(advice);
});

test("a repeatable runs last, and again when it changes", async () => {
  const db = await newDatabase();
  const files = { "R__note.sql": logs("r1"), "V1__init.sql": first["1_init.sql"] };
  await db.migrate(files);
  await db.migrate({ ...files, "V2__a.sql": logs("two") });
  await db.migrate({ ...files, "V2__a.sql": logs("two"), "V3__b.sql": logs("three"), "R__note.sql": logs("r2") });
  expect(await db.column(entries)).toEqual(["r1", "two", "three", "r2"]);
});

test.each([
  ["B2__all.sql", ""],
  ["V2.1__all.sql", "-- atlas:checkpoint\n"],
])("the snapshot %s stands for earlier files in an empty database alone", async (name, marker) => {
  const [empty, old] = [await newDatabase(), await newDatabase()];
  const early = { "V1__init.sql": first["1_init.sql"] };
  await old.migrate(early);
  const snapshot = { [name]: marker + first["1_init.sql"] + logs("all") };
  const files = { ...early, "V2__a.sql": logs("two"), ...snapshot, "V3__b.sql": logs("three") };
  for (const db of [empty, old, empty, old]) await db.migrate(files);
  expect(await empty.column(entries)).toEqual(["all", "three"]);
  expect(await old.column(entries)).toEqual(["two", "three"]);
});

test("a CR in a string is kept, unless every line of the file ends in CRLF", async () => {
  const db = await newDatabase();
  await db.migrate({ ...first, "2.sql": `-- dump\n${logs("a\r\nb")}\n`, "3.sql": `-- saved\r\n${logs("c\r\nd")}\r\n` });
  expect(await db.column(entries)).toEqual(["a\r\nb", "c\nd"]);
});

test.each([
  ["one statement", (rows: string[]) => `INSERT INTO log VALUES\n${rows.join(",\n")};`],
  ["many statements", (rows: string[]) => rows.map((row) => `\nINSERT INTO log VALUES ${row};`).join("")],
])("a 19 MB file of %s fits in the job's memory, and so does its failure", async (_, toSql) => {
  const db = await newDatabase();
  const rows = Array.from({ length: 19_000 }, (_, id) => `(${id}, '${"я".repeat(500)}')`);
  const attempt = async (all: string[]) => {
    const cwd = folder(await archiveOf(folder({ ...first, "2.sql": toSql(all) }), { kind: "migrations" }));
    // Through a shell that stays, because a process that is forked from this one starts with its peak.
    const script =
      "process.on('exit', () => console.log(process.resourceUsage().maxRSS)); require('./runner').handle(process.env.PULUMI_SLESS_RUN_KEY)";
    const options = { cwd, env: { MIGRATIONS_URL: db.url, ...newRunKey() }, reject: false };
    const result = await execa("sh", ["-c", '"$0" -e "$1"; exit $?', process.execPath, script], options);
    expect(Number(result.stdout.split("\n").at(-1)) / 1024).toBeLessThan(80);
    return result;
  };
  expect((await attempt([...rows, "(nope, '')"])).stderr).toContain('2.sql failed at line 19002: column "nope"');
  expect((await attempt(rows)).exitCode).toBe(0);
  expect(await db.column("SELECT count(*)::int FROM log WHERE entry = repeat('я', 500)")).toEqual([19_000]);
});

test("the archive runs with nothing installed, and exits with 1 on a failure", async () => {
  const db = await newDatabase();
  const cwd = folder(await archiveOf(folder({ ...first, "2.sql": "nope" }), { kind: "migrations" }));
  const env = { MIGRATIONS_URL: db.url, ...newRunKey() };
  const result = await execa(process.execPath, ["-e", "require('./runner').handle(process.env.PULUMI_SLESS_RUN_KEY)"], {
    cwd,
    env,
    reject: false,
  });

  expect(result).toMatchObject({ exitCode: 1, stdout: "Applied 1_init.sql" });
  expect(result.stderr).toMatch(/^2.sql failed at line 1: syntax error/);
});
