import { expect, onTestFinished, test } from "vitest";
import { explain } from "../../../src/base/redact";
import { Snapshot } from "../../../src/tools/testing/data/snapshot";
import { ask, clientOf, useServer } from "../../pod/tasks/sql/servers";
import { until } from "../../support/until";

const newDatabase = useServer("the installed PostgreSQL");

const SCHEMA = `
  CREATE TYPE mood AS ENUM ('ok'); CREATE SCHEMA "Ещё; --";
  CREATE FUNCTION is_fine(text) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT true';
  CREATE FUNCTION calls_it(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN is_fine($1); END';
  CREATE TABLE a (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, b int, gone int, t text CHECK (calls_it(t)), twice int GENERATED ALWAYS AS (id * 2) STORED,
    m mood[], j jsonb, bytes bytea, f float8, at timestamptz DEFAULT clock_timestamp());
  ALTER TABLE a DROP gone;
  CREATE TABLE "Ещё; --"."b'" (id serial PRIMARY KEY, a int NOT NULL REFERENCES a ON DELETE RESTRICT);
  ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES "Ещё; --"."b'" DEFERRABLE INITIALLY DEFERRED;
  CREATE TABLE parts (id int REFERENCES a) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parts DEFAULT;
  CREATE TABLE audit (what text); CREATE TABLE child () INHERITS (audit); CREATE TABLE bare (); CREATE SEQUENCE unused;
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.audit VALUES (TG_OP); RETURN NULL; END';
  CREATE TRIGGER noting AFTER INSERT ON a FOR EACH ROW EXECUTE FUNCTION note();
  CREATE TRIGGER noting AFTER INSERT ON parts FOR EACH ROW EXECUTE FUNCTION note();
  CREATE TRIGGER wiping AFTER TRUNCATE ON parts EXECUTE FUNCTION note();
  INSERT INTO a (b, t, m, j, bytes, f) VALUES (1, E'"(,)\\\\ {}\\n', '{ok,NULL}', '{"a": [1]}', '\\x00ff', 0.1::float8 + 0.2), (NULL, '', NULL, 'null', '', 'NaN');
  INSERT INTO "Ещё; --"."b'" (a) VALUES (1); INSERT INTO parts VALUES (2); INSERT INTO child VALUES (NULL); INSERT INTO bare DEFAULT VALUES;
  CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM a`;
const DIRTY = `INSERT INTO a (t) VALUES ('new'); UPDATE a SET t = 'x'; DELETE FROM parts; DELETE FROM bare; SELECT nextval('unused');
  INSERT INTO "Ещё; --"."b'" (a) VALUES (3); REFRESH MATERIALIZED VIEW totals`;

test("a restore gives every row and sequence back, whatever the schema's circles, triggers and types", async () => {
  const { owner } = await newDatabase(SCHEMA);
  const dump = async () => {
    const tables = await ask(
      owner,
      "SELECT oid::regclass::text FROM pg_class WHERE relowner = (SELECT oid FROM pg_roles WHERE rolname = current_user) AND relkind IN ('r', 'm') ORDER BY 1",
    );
    const rows = await Promise.all(
      tables.map((table) => ask(owner, `SELECT (one.*)::text FROM ONLY ${table} one ORDER BY 1`)),
    );
    const sequences = await ask(owner, "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1");
    return { rows, sequences, triggers: await ask(owner, "SELECT tgenabled FROM pg_trigger ORDER BY oid") };
  };
  const client = clientOf(owner);
  await client.connect();
  const [before, snapshot] = [await dump(), await Snapshot.take(client)];
  await ask(owner, DIRTY);
  expect(await dump()).not.toEqual(before);
  expect(await snapshot.restore(client)).toBe(true);
  expect(await dump()).toEqual(before);

  await ask(owner, "ALTER TABLE bare ADD more int");
  expect(await snapshot.restore(client)).toBe(false);
  await client.end();
});

async function connected(owner, settings = "") {
  const client = clientOf(owner);
  await client.connect();
  onTestFinished(() => client.end());
  if (settings) await client.query(settings);
  return client;
}

async function snapshotOf(sql: string) {
  const { owner } = await newDatabase(sql);
  const client = await connected(owner);
  const snapshot = await Snapshot.take(client);
  return { owner, client, restore: (patienceMs?: number) => snapshot.restore(client, patienceMs) };
}

test("a request in flight is waited for and never made to fail, and one that stays is named", async () => {
  const { owner, restore } = await snapshotOf(
    "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO a VALUES (1)",
  );
  const app = await connected(owner, "SET application_name = 'the app'; BEGIN; INSERT INTO b VALUES (2)");
  expect(await restore(100).catch(explain)).toMatch(/gave up[^]*application "the app", idle in transaction/);

  const restoring = restore();
  await until(async () => (await ask(owner, "SELECT 1 FROM pg_locks WHERE NOT granted")).length);
  // The reset holds a and waits for b.
  await app.query("INSERT INTO a VALUES (3); COMMIT");
  expect([await restoring, await ask(owner, "TABLE a UNION ALL TABLE b")]).toEqual([true, [1]]);
});

test("a view that reads a newer one, and large objects, are as the seed left them", async () => {
  const { owner, client, restore } = await snapshotOf(`CREATE TABLE t (n int); INSERT INTO t VALUES (1);
    CREATE VIEW between_them AS SELECT 0 AS n; CREATE MATERIALIZED VIEW older AS TABLE between_them;
    CREATE MATERIALIZED VIEW newer AS TABLE t; CREATE OR REPLACE VIEW between_them AS TABLE newer; REFRESH MATERIALIZED VIEW older;
    CREATE MATERIALIZED VIEW stale AS SELECT count(*)::int FROM t WHERE n = 7; INSERT INTO t VALUES (7);
    REFRESH MATERIALIZED VIEW newer; REFRESH MATERIALIZED VIEW older; SELECT lo_from_bytea(11, 'one'), lo_from_bytea(12, '\\x00ff')`);
  await ask(
    owner,
    `UPDATE t SET n = 5; REFRESH MATERIALIZED VIEW newer; REFRESH MATERIALIZED VIEW older;
    SELECT lo_put(11, 1, 'ther and longer'), lo_unlink(12), lo_from_bytea(13, 'new')`,
  );
  expect(await restore()).toBe(true);
  expect(await ask(owner, "TABLE older UNION ALL TABLE stale")).toEqual([1, 7, 0]);
  expect(await ask(owner, "SELECT oid, encode(lo_get(oid), 'hex') FROM pg_largeobject_metadata ORDER BY 1")).toEqual([
    11,
    "6f6e65",
    12,
    "00ff",
  ]);

  // No refresh gives a view the rows that it had before the seed.
  await ask(owner, "REFRESH MATERIALIZED VIEW stale; DELETE FROM t");
  expect([await restore(), await ask(owner, "TABLE t")]).toEqual([false, []]);
  expect(await Snapshot.take(client, 1)).toBeUndefined();
});
