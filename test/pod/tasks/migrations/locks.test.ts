// A migration beside an app that is at work.
import { expect, test } from "vitest";
import { LOCK } from "../../../../src/pod/tasks/postgres/lock";
import { entries, first, logs, newDatabase } from "./databases";

const patiently = { timeout: 60_000, interval: 20 };
const lockWaitMs = 500;
const alter = "ALTER TABLE log ADD COLUMN extra int;";
const extra = "SELECT attname FROM pg_attribute WHERE attrelid = 'log'::regclass AND attname = 'extra'";
const runners = `SELECT wait_event_type FROM pg_stat_activity
  WHERE application_name = 'sless-migrations' AND datname = current_database()`;

async function behind(sql: string) {
  const db = await newDatabase();
  await db.migrate(first);
  const holder = await db.session(`BEGIN; ${sql}`);
  const waiting = () => expect.poll(() => db.column(runners), patiently).toContain("Lock");
  const gone = () => expect.poll(() => db.column(runners), patiently).toEqual([]);
  return { db, holder, waiting, gone };
}

test.each([
  ["a statement", alter],
  ["a file that turns lock_timeout off", `SET lock_timeout = 0; ${alter}`],
  ["a block that swallows errors", `DO $$ BEGIN ${alter} EXCEPTION WHEN OTHERS THEN NULL; END $$;`],
])("%s behind a long reader lets the app's reads through, and lands once the reader ends", async (_, sql) => {
  const { db, holder, waiting } = await behind("TABLE log");
  const lines: string[] = [];
  const files = { ...first, "2.sql": logs("once") + sql };
  // Long enough that the watcher comes before lock_timeout on a busy machine.
  const migrating = db.migrate(files, { lockWaitMs: 3000, log: (line) => lines.push(line) });
  await waiting();
  // This queues behind the migration, and the reader is still there when it returns.
  expect(await db.column(entries)).toEqual([]);

  await holder.query("COMMIT");
  await migrating;
  expect(lines[0]).toMatch(/^2.sql will try again for the AccessExclusiveLock on log/);
  expect(await db.column(extra)).toEqual(["extra"]);
  expect(await db.column(entries)).toEqual(["once"]);
});

test("at timeoutSec it names the lock and its holder, and nothing lands afterwards", async () => {
  const { db, holder, gone } = await behind("SELECT FROM log WHERE entry = 'a secret'");
  const [pid] = await db.column(
    "SELECT pid FROM pg_stat_activity WHERE query ~ 'a secret' AND pid <> pg_backend_pid()",
  );
  const { message } = await db.migrate({ ...first, "2.sql": alter }, { lockWaitMs, timeoutSec: 3 }).catch((e) => e);

  expect(message).toMatch(/^2.sql failed.*timeoutSec \(3\) ran out/);
  expect(message).toContain(`the AccessExclusiveLock on log, held by process ${pid} (user app, application "report"`);
  expect(message).not.toContain("a secret");
  await gone();
  await holder.query("COMMIT");
  expect(await db.column(extra)).toEqual([]);
  expect(await db.ledger()).toEqual(["1_init.sql"]);
});

test.each(["", "-- no-transaction\n"])("a slow statement after %j is stopped at timeoutSec", async (marker) => {
  const { db, gone } = await behind("SELECT");
  const files = { ...first, "2.sql": `${marker}INSERT INTO log (entry) SELECT pg_sleep(3600)::text;` };
  await expect(db.migrate(files, { timeoutSec: 2 })).rejects.toThrow("timeoutSec (2) ran out, and it was stopped");
  await gone();
  expect(await db.column(entries)).toEqual([]);
});

test("a concurrent build outwaits the limit for a lock, while the app writes", async () => {
  const { db, holder } = await behind(logs("slow"));
  const lines: string[] = [];
  const files = { ...first, "2.sql": "CREATE INDEX CONCURRENTLY a ON log (id);" };
  const migrating = db.migrate(files, { lockWaitMs, log: (line) => lines.push(line) });
  const waitedLong = `SELECT mode FROM pg_locks WHERE waitstart < now() - interval '${lockWaitMs * 3} ms'`;
  await expect.poll(() => db.column(waitedLong), patiently).toHaveLength(1);
  await db.column(logs("quick"));

  await holder.query("COMMIT");
  await migrating;
  expect(lines).toEqual(["Applied 2.sql"]);
});

test("a concurrent build that is stopped at timeoutSec does not land, or block the retry", async () => {
  const { db, holder, gone } = await behind(logs("slow"));
  const files = { ...first, "2.sql": "CREATE INDEX CONCURRENTLY a ON log (id);" };
  const valid = "SELECT indisvalid FROM pg_index WHERE indrelid = 'log'::regclass";
  await expect(db.migrate(files, { timeoutSec: 3 })).rejects.toThrow(/an older transaction, held by process.*invalid/s);
  await gone();
  await holder.query("COMMIT");
  expect(await db.column(valid)).toEqual([false]);

  await db.migrate(files);
  expect(await db.column(valid)).toEqual([true]);
});

test("another deployment's lock is waited for until timeoutSec, and its holder named", async () => {
  // As version 0.1.0 takes it.
  const { db } = await behind(`SELECT pg_advisory_xact_lock(${LOCK})`);
  await expect(db.migrate({ ...first, "2.sql": alter }, { timeoutSec: 1 })).rejects.toThrow(
    /another deployment .* 495739827059 is held by process \d+ \(user app/,
  );
});
