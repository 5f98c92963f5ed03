// Files that cannot be one plain transaction.
import { expect, test } from "vitest";
import { entries, first, logs, newDatabase } from "./databases";

const indexes = `SELECT indexrelid::regclass || ' ' || indisvalid FROM pg_index
  WHERE indrelid = 'log'::regclass ORDER BY 1`;

test.each(["", "-- +goose NO TRANSACTION\n-- +goose Up\n"])(
  "statements that refuse a transaction run, after %j",
  async (marker) => {
    const db = await newDatabase();
    const sql = `${marker}${logs("before")}
      CREATE INDEX CONCURRENTLY a ON log (id);
      create unique index /* live */ concurrently if not exists "B b" on only public.log (entry);
      REINDEX (CONCURRENTLY) INDEX a;
      DROP INDEX CONCURRENTLY a;
      VACUUM ANALYZE log;
      CREATE TABLE parts (n int) PARTITION BY LIST (n);
      CREATE TABLE part PARTITION OF parts FOR VALUES IN (1);
      ALTER TABLE parts DETACH PARTITION part CONCURRENTLY;
      CREATE PROCEDURE fill() LANGUAGE plpgsql AS $$ BEGIN ${logs("called")} COMMIT; END $$;
      CALL fill();
      DO $$ BEGIN ${logs("done")} COMMIT; END $$;`;
    await db.migrate({ ...first, "2.sql": sql });
    expect(await db.column(indexes)).toEqual(['"B b" true']);
    expect(await db.column(entries)).toEqual(["before", "called", "done"]);
    expect(await db.column("SELECT version::int FROM sless_migrations ORDER BY 1")).toEqual([0, 1, 2]);
  },
);

test.each(["", "COMMIT;"])("a new enum value can be used after %j", async (commit) => {
  const db = await newDatabase();
  await db.migrate({
    "1.sql": "CREATE TYPE size AS ENUM ('s'); CREATE TABLE cups (size size);",
    "2.sql": `ALTER TYPE size ADD VALUE 'xl'; ${commit} INSERT INTO cups VALUES ('xl');`,
  });
  expect(await db.column("TABLE cups")).toEqual(["xl"]);
});

test("a file gets the isolation level that it asks for", async () => {
  const db = await newDatabase();
  const note = "INSERT INTO log (entry) SELECT current_setting('transaction_isolation');";
  await db.migrate({
    ...first,
    "2.sql": `START TRANSACTION ISOLATION LEVEL REPEATABLE READ; ${note} END;`,
    "3.sql": `BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; ${note} COMMIT;`,
  });
  expect(await db.column(entries)).toEqual(["repeatable read", "serializable"]);
});

test("a file may drop the schema that holds the ledger", async () => {
  const db = await newDatabase();
  const reset = `DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${first["1_init.sql"]} ${logs("once")}`;
  for (let i = 0; i < 2; i++) await db.migrate({ ...first, "2.sql": reset });
  expect(await db.ledger()).toEqual(["1_init.sql", "2.sql"]);
  expect(await db.column(entries)).toEqual(["once"]);
});

test("after a failure half way, the retry repeats the file's settings and none of its work", async () => {
  const db = await newDatabase();
  const done = `SET my.word = 'kept';\n${logs("once")}\nVACUUM log;\n`;
  await expect(db.migrate({ ...first, "2.sql": `${done}SELECT nope;` })).rejects.toThrow(
    /2.sql failed at line 4.*up to line 3 stay applied/s,
  );
  expect(await db.ledger()).toEqual(["1_init.sql"]);

  const fixed = `${done}INSERT INTO log (entry) SELECT current_setting('my.word');`;
  await expect(db.migrate({ ...first, "2.sql": fixed.replace("once", "ONCE") })).rejects.toThrow(
    "2.sql was applied in part, and that part has been edited",
  );
  await db.migrate({ ...first, "2.sql": fixed });
  expect(await db.column(entries)).toEqual(["once", "kept"]);
});

test("an index that fails to build is not left to reject the app's writes", async () => {
  const db = await newDatabase();
  const files = {
    ...first,
    "2.sql": logs("a") + logs("a"),
    "3.sql": "CREATE UNIQUE INDEX CONCURRENTLY u ON log (entry);",
  };
  await expect(db.migrate(files)).rejects.toThrow("could not create unique index");
  expect(await db.column(indexes)).toEqual([]);
});

test.each([
  ["u", "u"],
  ["IF NOT EXISTS u", "u"],
  ["", "log_entry_idx"],
])("an invalid index is built again by CONCURRENTLY %s", async (name, built) => {
  const db = await newDatabase();
  const files = { ...first, "2.sql": logs("a") + logs("a") };
  const create = `CREATE UNIQUE INDEX CONCURRENTLY ${name} ON log (entry);`;
  await db.migrate(files);
  await expect(db.column(create)).rejects.toThrow("could not create unique index");
  expect(await db.column(indexes)).toEqual([`${built} false`]);

  await db.column("DELETE FROM log WHERE id = 2");
  await db.migrate({ ...files, "3.sql": create });
  expect(await db.column(indexes)).toEqual([`${built} true`]);
});

test("runners that start together do not deadlock on a concurrent index", async () => {
  const db = await newDatabase();
  const files = { ...first, "2.sql": "SELECT pg_sleep(0.3); CREATE INDEX CONCURRENTLY a ON log (id);" };
  await Promise.all([1, 2, 3].map(() => db.migrate(files)));
  expect(await db.column(indexes)).toEqual(["a true"]);
});
