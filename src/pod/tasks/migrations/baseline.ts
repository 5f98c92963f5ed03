// Taking on a database that has tables, and nothing in our ledger.
import type { Client } from "pg";
import type { Migration } from "../../protocol/migrations/format";
import { compareVersions, versionOf } from "../../protocol/migrations/versions";
import { type ForeignLedger, TOOLS } from "../../protocol/migrations/tools";
import { listSome } from "../../protocol/messages";
import { LEDGER } from "./ledger";

interface Table {
  /** As SQL, with its schema if it needs one. */
  name: string;
  bareName: string;
  columns: string[];
  owned: boolean;
  readable: boolean;
}

interface ForeignHistory {
  table: Table;
  /** Such as "the ledger of Prisma, _prisma_migrations". */
  label: string;
  isEmpty: boolean;
  applied: Migration[];
  failed: string[];
}

/**
 * The files to record without running them. An empty database ignores the baseline: that is how a recreated one, or
 * a test's, gets every file.
 */
export async function findBaseline(
  client: Client,
  migrations: Migration[],
  { baseline, outOfOrder }: { baseline?: string; outOfOrder?: boolean },
): Promise<Migration[]> {
  const files = migrations.filter(({ kind }) => kind !== "repeatable");
  const all = await listTables(client);
  const histories: ForeignHistory[] = [];
  let unreadable: string | undefined;
  for (const table of all) {
    const tool = TOOLS.find(({ ledger }) => ledger?.table === table.bareName && table.columns.includes(ledger.column));
    if (tool && table.readable) histories.push(await readHistory(client, table, tool.name, tool.ledger!, files));
    else if (tool) unreadable = `${labelOf(tool.name, table)}, which this user may not read`;
  }

  // A team that has changed tools before has several, and the one that got furthest is the one in use.
  const reach = ({ applied }: ForeignHistory): number => files.indexOf(applied.at(-1)!);
  const [history] = histories.filter(({ applied }) => applied.length > 0).sort((a, b) => reach(b) - reach(a));
  if (history) return checkAgainst(history, files, baseline, outOfOrder);

  const tables = all.filter((table) => !histories.some((found) => found.table === table && found.isEmpty));
  if (baseline === undefined) {
    const unmatched = histories.find(({ isEmpty }) => !isEmpty);
    const own = tables.filter(({ owned }) => owned).map(({ name }) => name);
    const foreign = unmatched ? `${unmatched.label}, which records none of these files` : unreadable;
    if (own.length === 0 && !foreign) return [];
    const found = foreign ?? `tables (${listSome(own, 5)}) but no record of migrations`;
    throw new Error(
      `The database already has ${found}, so none was applied. Set baseline to the last file that it already has. ` +
        `If it has none of them, add an empty 000_baseline.sql and name that.`,
    );
  }
  if (tables.length === 0) return [];

  const count = files.findIndex(({ name }) => name === baseline) + 1;
  if (count === 0) throw new Error(`The baseline, ${baseline}, is not one of the files.`);
  return files.slice(0, count);
}

/** An earlier baseline would run files twice, and a later one would record files that never ran. */
function checkAgainst(
  { label, applied, failed }: ForeignHistory,
  files: Migration[],
  baseline?: string,
  outOfOrder?: boolean,
): Migration[] {
  const last = applied.at(-1)!;
  const refuse = (problem: string): never => {
    throw new Error(
      `The database has ${label}, so no file was applied. ${problem}\n  ` +
        `If that table is out of date, rename it, and set baseline to the last file that the database really has.`,
    );
  };
  if (failed.length > 0)
    refuse(`It records that ${listSome(failed)} failed half way. Resolve that with its own tool first.`);

  const missed = files
    .slice(0, files.indexOf(last))
    .filter((file) => file.kind === "versioned" && !applied.includes(file));
  const gaps =
    missed.length > 0 && !outOfOrder
      ? ` It lacks the earlier ${listSome(missed.map(({ name }) => name))}: to run those now, set outOfOrder: true.`
      : "";
  if (baseline !== last.name || gaps) {
    const current = baseline === undefined || baseline === last.name ? "" : `, not ${baseline}`;
    refuse(
      `It ends at ${last.name}${current}. To carry on from there, set baseline: ${JSON.stringify(last.name)}.${gaps}`,
    );
  }
  // A recorded snapshot would stand for the files that are missed.
  return applied.filter((file) => file.kind === "versioned" || missed.length === 0);
}

async function readHistory(
  client: Client,
  table: Table,
  tool: string,
  { query, idOf }: ForeignLedger,
  files: Migration[],
): Promise<ForeignHistory> {
  const { rows } = await client.query<{ id: string; failed: boolean; covers: boolean }>(
    `WITH ledger AS (TABLE ${table.name}) SELECT id::text, failed, covers FROM (${query}) AS found (id, failed, covers)`,
  );
  // A number may be stored without the zeros that its file's name has.
  const plain = (id: string): string => id.normalize("NFC").replace(/(?<!\d)0+(?=\d)/g, "");
  const ids = new Set(rows.map(({ id }) => plain(id)));
  const covering = rows.filter(({ covers }) => covers).map(({ id }) => versionOf(id));
  const applied = files.filter((file) => {
    const id = idOf(file);
    return id && (ids.has(plain(id)) || covering.some((version) => compareVersions(versionOf(id), version) <= 0));
  });
  const failed = rows.filter((row) => row.failed).map(({ id }) => id);
  return { table, label: labelOf(tool, table), isEmpty: rows.length === 0, applied, failed };
}

function labelOf(tool: string, table: Table): string {
  return `the ledger of ${tool}, ${table.name}`;
}

/** The tables that an application made: not PostgreSQL's, an extension's or our ledger. */
async function listTables(client: Client): Promise<Table[]> {
  const { rows } = await client.query<Table>(`
    SELECT c.oid::regclass::text AS name, c.relname AS "bareName", pg_get_userbyid(c.relowner) = current_user AS owned,
      has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
      ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid) AS columns
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^(pg_|information_schema$)' AND c.oid IS DISTINCT FROM to_regclass('${LEDGER}')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY 1`);
  return rows;
}
