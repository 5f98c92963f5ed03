import type { Client } from "pg";
import type { MigrationStep } from "../../protocol/migrations/format";

/**
 * A concurrent build that fails leaves an invalid index, which no query uses and every write maintains. The retry would
 * then fail on its name, or with IF NOT EXISTS report success and keep it. So this drops the invalid indexes that such
 * a statement leaves: the one of its name, or else those that PostgreSQL named. One that is being built is left alone.
 */
export async function dropInvalidIndexes(
  client: Client,
  { table, index }: NonNullable<MigrationStep["builds"]>,
): Promise<void> {
  const { rows } = await client.query<{ name: string }>(
    `SELECT c.oid::regclass::text AS name FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE NOT i.indisvalid AND c.relkind = 'i' AND pg_has_role(c.relowner, 'USAGE')
      AND c.relnamespace <> 'pg_toast'::regnamespace
      AND CASE
        WHEN $1::text IS NULL THEN c.relname ~ '_cc(new|old)[0-9]*$'
        WHEN $2::text IS NULL THEN i.indrelid = to_regclass($1) AND c.relname ~ '_idx[0-9]*$'
        ELSE i.indrelid = to_regclass($1) AND c.relname = (parse_ident($2))[1]::name
      END
      AND NOT EXISTS (SELECT FROM pg_stat_progress_create_index WHERE relid = i.indrelid AND datname = current_database())`,
    [table, index],
  );
  for (const { name } of rows) await client.query(`DROP INDEX CONCURRENTLY IF EXISTS ${name}`);
}
