import type { Client } from "pg";
import Postgrator from "postgrator";
import type { Migration } from "../../../src/source";

// Users' databases hold this table, and runners of several versions may meet at this lock: neither can ever change.
export const LEDGER = "public.sless_migrations";
const LOCK = 0x736c657373; // "sless"

export interface Entry {
  name: string;
  checksum: string;
}

/** Postgrator keeps the ledger and runs the files. It has no lock or transaction, so those are around it. */
export class Ledger extends Postgrator {
  /** The base class's list, which its own `getMigrations` would fill from files with names of its choosing. */
  declare private migrations: Postgrator.Migration[];

  private constructor(private readonly client: Client) {
    super({
      driver: "pg",
      schemaTable: LEDGER,
      // `findConflicts` does that, and names the file.
      validateChecksums: false,
      execQuery: (sql) => client.query(sql),
      async execSqlScript(sql) {
        await client.query(sql);
        // The file may have changed either, and its record is written next.
        await client.query("RESET ROLE; SET standard_conforming_strings = on");
      },
    });
  }

  /** Starts a transaction that no other runner can share. */
  static async open(client: Client): Promise<Ledger> {
    // Under a stricter default, the snapshot would date from before the wait for the lock.
    await client.query("BEGIN ISOLATION LEVEL READ COMMITTED");
    await client.query("SELECT pg_advisory_xact_lock($1)", [LOCK]);
    return new Ledger(client);
  }

  /** What has been applied, in order. */
  async entries(): Promise<Entry[]> {
    if ((await this.getDatabaseVersion()) === 0) return [];
    const sql = `SELECT name, md5 AS checksum FROM ${LEDGER} WHERE version > 0 ORDER BY version`;
    return (await this.client.query<Entry>(sql)).rows;
  }

  /** Runs those of `files` that are pending, and commits. A file's version is its place in the list. */
  async commit(files: Migration[]): Promise<void> {
    this.migrations = files.map(({ name, checksum, sql }, index) => ({
      version: index + 1,
      action: "do",
      filename: name,
      // Postgrator puts it between quotes as it is.
      name: name.replaceAll("'", "''"),
      md5: checksum,
      getSql: () => sql,
    }));
    await this.migrate();
    await this.client.query("COMMIT");
  }

  override async getMigrations(): Promise<Postgrator.Migration[]> {
    return this.migrations;
  }
}

/** The tables that an application made: not PostgreSQL's, an extension's or the ledger. */
export async function listTables(client: Client): Promise<{ name: string; owned: boolean }[]> {
  const { rows } = await client.query<{ name: string; owned: boolean }>(`
    SELECT c.oid::regclass::text AS name, pg_get_userbyid(c.relowner) = current_user AS owned
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^(pg_|information_schema$)' AND c.oid IS DISTINCT FROM to_regclass('${LEDGER}')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY 1`);
  return rows;
}
