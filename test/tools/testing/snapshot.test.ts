import { expect, test } from "vitest";
import { Snapshot } from "../../../src/tools/testing/snapshot";
import { ask, clientOf, useServer } from "../../pod/tasks/sql/servers";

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
