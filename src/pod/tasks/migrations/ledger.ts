import type { Client } from "pg";

/** Users' databases hold this table, so it can never change. */
export const LEDGER = "public.sless_migrations";

export interface LedgerRow {
  name: string;
  checksum: string;
  /** Of a file that is applied in part: how much of it. The checksum is then of those bytes. */
  doneBytes?: number;
}

/**
 * `version` counts from 1 in the order in which files ran. Row 0 is empty. A file that is applied in part has a
 * negative one, and "<bytes>:<checksum>" in `md5`.
 */
interface Row {
  version: number;
  name: string | null;
  md5: string | null;
}

/** The ledger as it was when it was read, which must be under the lock. */
export class Ledger {
  private constructor(
    private readonly client: Client,
    private readonly rows: Row[],
  ) {}

  static async read(client: Client): Promise<Ledger> {
    const sql = `SELECT json_agg(l ORDER BY version) AS rows FROM ${LEDGER} l`;
    const found = (await exists(client)) ? (await client.query<{ rows: Row[] | null }>(sql)).rows[0]!.rows : null;
    return new Ledger(client, found ?? [{ version: 0, name: null, md5: null }]);
  }

  get entries(): LedgerRow[] {
    return this.rows.flatMap(({ version, name, md5 }) => {
      if (version === 0) return [];
      const [bytes, checksum] = md5!.split(":");
      return version > 0
        ? { name: name!, checksum: md5! }
        : { name: name!, checksum: checksum!, doneBytes: Number(bytes) };
    });
  }

  /** Makes the table if it is not there: in a new database, or after a file that starts with DROP SCHEMA public. */
  async ensure(): Promise<void> {
    const { client } = this;
    if (await exists(client)) return;
    const { rowCount } = await client.query("SELECT FROM pg_namespace WHERE nspname = 'public'");
    if (rowCount === 0) await client.query("CREATE SCHEMA public");
    await client.query(`CREATE TABLE ${LEDGER} (version bigint PRIMARY KEY, name text, md5 text, run_at timestamptz)`);
    await client.query(`INSERT INTO ${LEDGER} SELECT * FROM json_populate_recordset(NULL::${LEDGER}, $1)`, [
      JSON.stringify(this.rows),
    ]);
    // The default privileges of a login that may write have just reached this table too.
    const grants = await client.query<{ role: string }>(`SELECT DISTINCT grantee::regrole::text AS role
      FROM pg_class, aclexplode(relacl) WHERE oid = '${LEDGER}'::regclass AND grantee NOT IN (0, relowner)`);
    for (const { role } of grants.rows) await client.query(`REVOKE INSERT, UPDATE, DELETE ON ${LEDGER} FROM ${role}`);
  }

  /** Writes an entry in the transaction that is open, in place of what the ledger had for that file. */
  async record({ name, checksum, doneBytes }: LedgerRow): Promise<void> {
    const { client } = this;
    // The file may have changed its role, and its later steps still need that one.
    await client.query("SET LOCAL role TO DEFAULT");
    await this.ensure();
    await client.query(`DELETE FROM ${LEDGER} WHERE name = $1 AND version < 0`, [name]);
    const values = [name, doneBytes ? `${doneBytes}:${checksum}` : checksum];
    if (!doneBytes) {
      const again = await client.query(`UPDATE ${LEDGER} SET md5 = $2, run_at = now() WHERE name = $1`, values);
      if (again.rowCount) return;
    }
    const version = doneBytes ? "least(min(version), 0) - 1" : "greatest(max(version), 0) + 1";
    await client.query(
      `INSERT INTO ${LEDGER} (version, name, md5, run_at) SELECT ${version}, $1, $2, now() FROM ${LEDGER}`,
      values,
    );
  }
}

async function exists(client: Client): Promise<boolean> {
  return (await client.query(`SELECT WHERE to_regclass('${LEDGER}') IS NOT NULL`)).rowCount === 1;
}
