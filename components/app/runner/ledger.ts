import type { Client } from "pg";

// Users' databases hold this table, and runners of several versions may meet at this lock: neither can ever change.
export const LEDGER = "public.sless_migrations";
const LOCK = 0x736c657373; // "sless"

export interface Entry {
  name: string;
  checksum: string;
}

/** Starts a transaction that no other runner can share, and returns what has been applied, in order. */
export async function openLedger(client: Client): Promise<Entry[]> {
  // Under a stricter default, the snapshot would date from before the wait for the lock.
  await client.query("BEGIN ISOLATION LEVEL READ COMMITTED");
  await client.query("SELECT pg_advisory_xact_lock($1)", [LOCK]);
  await client.query(`
    CREATE TABLE IF NOT EXISTS ${LEDGER} (
      position   integer PRIMARY KEY,
      name       text NOT NULL UNIQUE,
      checksum   text NOT NULL,
      baseline   boolean NOT NULL DEFAULT false,
      applied_at timestamptz NOT NULL DEFAULT now()
    )`);
  return (await client.query<Entry>(`SELECT name, checksum FROM ${LEDGER} ORDER BY position`)).rows;
}

export async function record(client: Client, { name, checksum }: Entry, baseline = false): Promise<void> {
  await client.query(
    `INSERT INTO ${LEDGER} (position, name, checksum, baseline)
     SELECT coalesce(max(position), 0) + 1, $1, $2, $3 FROM ${LEDGER}`,
    [name, checksum, baseline],
  );
}

/** The tables that an application made: not PostgreSQL's, an extension's or the ledger. */
export async function listTables(client: Client): Promise<{ name: string; owned: boolean }[]> {
  const { rows } = await client.query<{ name: string; owned: boolean }>(`
    SELECT c.oid::regclass::text AS name, pg_get_userbyid(c.relowner) = current_user AS owned
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^(pg_|information_schema$)' AND c.oid <> '${LEDGER}'::regclass
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY 1`);
  return rows;
}
