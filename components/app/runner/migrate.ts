import { setTimeout as sleep } from "node:timers/promises";
import { Client, DatabaseError } from "pg";
import type { Migration } from "../../../src/source";
import { findConflicts } from "./history";
import { Ledger, LEDGER, listTables } from "./ledger";

interface MigrateOptions {
  url: string;
  migrations: Migration[];
  baseline?: string;
  /** How long a database may refuse connections: a new one, or one that is restarting, does for a while. */
  connectWithinMs: number;
  log(line: string): void;
}

/** Applies every file that the database has not had yet. */
export async function migrate(options: MigrateOptions): Promise<void> {
  for (let more = true; more;) {
    // A connection for each file, so that none inherits another's SET, and runs the same alone as in a batch.
    const client = await connect(options);
    try {
      more = await step(client, options);
    } finally {
      // This also rolls back what was not committed.
      await client.end();
    }
  }
}

/** Moves the ledger on by one transaction, and says whether files remain. */
async function step(client: Client, options: MigrateOptions): Promise<boolean> {
  const { migrations, log } = options;
  const ledger = await Ledger.open(client);
  const applied = await ledger.entries();
  const conflicts = findConflicts(migrations, applied);
  if (conflicts.length > 0) {
    throw new Error([`The files disagree with ${LEDGER}, so none was applied.`, ...conflicts].join("\n  "));
  }
  if (applied.length === 0 && (await takeOnExistingTables(client, ledger, options))) return true;

  const [next, ...later] = migrations.slice(applied.length);
  if (!next) return false;

  try {
    await ledger.commit(migrations.slice(0, applied.length + 1));
  } catch (error) {
    throw new Error(describeFailure(next, error as Error), { cause: error });
  }
  log(`Applied ${next.name}`);
  return later.length > 0;
}

/** An empty database ignores the baseline: that is how a recreated one, or a test's, gets every file. */
async function takeOnExistingTables(
  client: Client,
  ledger: Ledger,
  { migrations, baseline, log }: MigrateOptions,
): Promise<boolean> {
  const tables = await listTables(client);
  if (baseline === undefined) {
    const own = tables.filter(({ owned }) => owned).map(({ name }) => name);
    if (own.length === 0) return false;
    throw new Error(
      `The database already has tables (${own.slice(0, 5).join(", ")}) but no record of migrations, so none was ` +
        `applied. Set baseline to the last file that it already has. If it has none of them, ` +
        `add an empty 000_baseline.sql and name that.`,
    );
  }
  if (tables.length === 0) return false;

  const count = migrations.findIndex(({ name }) => name === baseline) + 1;
  if (count === 0) throw new Error(`The baseline, ${baseline}, is not one of the files.`);
  await ledger.commit(migrations.slice(0, count).map((migration) => ({ ...migration, sql: "" })));
  log(`Recorded the files up to ${baseline} without running them`);
  return true;
}

function describeFailure({ name, sql }: Migration, error: Error): string {
  if (!(error instanceof DatabaseError)) {
    return `The connection was lost during ${name}: ${error.message}. The next run carries on from ${LEDGER}.`;
  }
  // PostgreSQL counts characters, where a string's index counts UTF-16 units.
  const before = error.position && [...sql].slice(0, Number(error.position) - 1);
  const line = before ? ` at line ${before.filter((character) => character === "\n").length + 1}` : "";
  return [
    `${name} failed${line}: ${error.message} (SQLSTATE ${error.code})`,
    error.detail && `Detail: ${error.detail}`,
    error.hint && `Hint: ${error.hint}`,
    error.where && `Context: ${error.where}`,
    "Nothing of this file was applied, and no later file was run.",
  ]
    .filter(Boolean)
    .join("\n  ");
}

async function connect({ url, connectWithinMs }: MigrateOptions): Promise<Client> {
  const deadline = Date.now() + connectWithinMs;
  for (;;) {
    const client = new Client({
      connectionString: url,
      application_name: "sless-migrations",
      connectionTimeoutMillis: 10_000,
    });
    // The query that was running rejects with the same error.
    client.on("error", () => {});
    try {
      await client.connect();
      return client;
    } catch (error) {
      if (Date.now() >= deadline) {
        const place = `database "${client.database}" at ${client.host}:${client.port}`;
        throw new Error(`Cannot connect to ${place}: ${(error as Error).message}`, { cause: error });
      }
      await sleep(500);
    }
  }
}
