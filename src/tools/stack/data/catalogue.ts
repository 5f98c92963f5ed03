// What a reset and a mask both do to a database's own tables, in a transaction that is open.
import type { Client, DatabaseError } from "pg";

/** Follows FROM: the relations that the user may change, as `c`. */
export const OWN_RELATIONS = `pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND pg_has_role(relowner, 'USAGE')
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`;

/** Of `c`, with its schema, whatever the search path is. */
export const FULL_NAME = "format('%I.%I', nspname, relname)";

/** For each of the user's triggers, the statements that turn it off and back to what it was. */
const TRIGGERS = `SELECT format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', name, tgname) AS off,
  format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', name, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname) AS on
  FROM pg_trigger JOIN (SELECT c.oid, ${FULL_NAME} AS name FROM ${OWN_RELATIONS} AND relkind IN ('r', 'p')) t ON t.oid = tgrelid
  WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')`;

const NOT_POPULATED = "55000";

export async function withoutTriggers(client: Client, work: () => Promise<unknown>): Promise<void> {
  const { rows } = await client.query<{ off: string; on: string }>(TRIGGERS);
  if (rows.length > 0) await client.query(rows.map(({ off }) => off).join(";"));
  await work();
  // A table with a check that is still due cannot be altered.
  if (rows.length > 0) await client.query(["SET CONSTRAINTS ALL IMMEDIATE", ...rows.map(({ on }) => on)].join(";"));
}

/**
 * The catalogue does not show that one view reads another through a function. But an empty view cannot be read, so
 * with all of them emptied first, each that comes too early fails, and is tried again later.
 */
export async function refreshViews(client: Client, names: string[]): Promise<void> {
  if (names.length === 0) return;
  await client.query(names.map((name) => `REFRESH MATERIALIZED VIEW ${name} WITH NO DATA`).join(";"));
  const queue = [...names];
  for (let failures = 0; queue.length > 0;) {
    const name = queue.shift()!;
    try {
      await client.query(`SAVEPOINT refresh; REFRESH MATERIALIZED VIEW ${name}; RELEASE refresh`);
      failures = 0;
    } catch (error) {
      failures++;
      if ((error as DatabaseError).code !== NOT_POPULATED || failures > queue.length) throw error;
      await client.query("ROLLBACK TO refresh");
      queue.push(name);
    }
  }
}
