import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "pg";
import { describeDoubts } from "../../protocol/migrations/doubts";
import { type Migration, type Plan, PLAN_FILE, SEED, sqlFile } from "../../protocol/migrations/format";
import type { Outcome } from "../../protocol/migrations/outcome";
import type { Placeholders } from "../../protocol/migrations/placeholders";
import { configFor, connect } from "../postgres/connect";
import { LOCK, takeLock } from "../postgres/lock";
import { reviewLogins } from "../logins/review";
import { FileRun, type Session } from "./apply";
import { findBaseline } from "./baseline";
import { PlaceholderValues } from "./fill";
import { compare } from "./history";
import { Ledger, LEDGER } from "./ledger";
import { Script } from "./script";
import { describeAdvisoryHolders } from "./watchdog";

export interface MigrateOptions {
  /** The unpacked archive. */
  folder: string;
  url: string;
  /** A certificate authority, with which to verify the server. */
  ca?: string;
  baseline?: string;
  outOfOrder?: boolean;
  placeholders?: Placeholders;
  /** How long the database may refuse connections. */
  connectWithinMs: number;
  /** How long a statement may wait for one lock, and so hold up the app. */
  lockWaitMs: number;
  log(line: string): void;
}

/** Applies every file that the database has not had yet. */
export async function migrate(options: MigrateOptions): Promise<Outcome> {
  const { folder, url, connectWithinMs, lockWaitMs, log } = options;
  const plan = JSON.parse(readFileSync(join(folder, PLAN_FILE), "utf8")) as Plan;
  const values = options.placeholders ? new PlaceholderValues(options.placeholders) : undefined;
  if (values) plan.migrations = plan.migrations.map((migration) => values.withChecksum(migration));
  const mask = values?.mask ?? ((text: string): string => text);
  const { timeoutSec } = plan;
  const deadline = Date.now() + timeoutSec * 1000;
  const connectBy = (): number => Math.min(deadline, Date.now() + connectWithinMs);
  const server = { ...configFor(url, options.ca), application_name: "sless-migrations" };

  // Opened first: once the app's requests queue behind a lock, the server may have no connection to spare.
  const watcher = await connect({ ...server, query_timeout: 15_000 }, connectBy());
  try {
    for (;;) {
      // A connection for each file, so that none inherits another's SET, and runs the same alone as in a batch.
      const client = await connect({ ...server, lock_timeout: lockWaitMs }, connectBy());
      try {
        const pid = await lock(client, deadline, timeoutSec);
        const ledger = await Ledger.read(client);
        const ahead = await advance(
          plan,
          { client, pid, ledger, watcher, deadline, timeoutSec, lockWaitMs, log, mask },
          { ...options, values },
        );
        if (ahead) return { last: plan.migrations.at(-1)?.name ?? "the schema that the command left", ahead };
      } finally {
        // This also rolls back what was not committed, and gives up the lock.
        await client.end();
      }
    }
  } finally {
    await watcher.end();
  }
}

type Options = MigrateOptions & { values?: PlaceholderValues };

/** Moves the ledger on by a baseline or by one file. Once nothing is pending, returns what the database is ahead by. */
async function advance(plan: Plan, session: Session, options: Options): Promise<string[] | undefined> {
  const { client, ledger, log } = session;
  const { entries } = ledger;
  // After the app's own tool there are no files, and the ledger serves only the seed.
  const hasFiles = plan.migrations.length > 0;
  const { pending, ahead, conflicts } = compare(plan, hasFiles ? entries : [], options.outOfOrder ?? false);
  const isSeeded = entries.some(({ name, doneBytes }) => name.startsWith(SEED) && !doneBytes);
  const toRun = pending.concat((!isSeeded && plan.seed) || []);
  const doubts = describeDoubts(toRun, options.placeholders && Object.keys(options.placeholders));
  if (doubts) throw new Error(`Some files are in doubt, so none was applied.\n  ${doubts}`);
  if (conflicts.length > 0) {
    throw new Error([`The files disagree with ${LEDGER}, so none was applied.`, ...conflicts].join("\n  "));
  }

  const existing = hasFiles && entries.length === 0 ? await findBaseline(client, plan.migrations, options) : [];
  if (existing.length > 0) {
    await client.query("BEGIN");
    for (const file of existing) await ledger.record(file);
    await client.query("COMMIT");
    log(`Recorded the files up to ${options.baseline} without running them`);
    return undefined;
  }

  const [next] = toRun;
  if (!next) {
    // For what no transaction covered. It fails each run until it is cured.
    await client.query("BEGIN");
    await reviewLogins(client);
    await client.query("COMMIT");
    return ahead;
  }
  const { migration, script } = open(plan, next, options);
  await new FileRun(session, migration, script, pending.length <= 1).apply().finally(() => script.close());
  log(`Applied ${next.name}`);
  return undefined;
}

function open(plan: Plan, file: Migration, { folder, values }: Options): { migration: Migration; script: Script } {
  const path = join(folder, sqlFile([...plan.migrations, plan.seed].indexOf(file)));
  if (!values || !file.template) return { migration: file, script: new Script(path) };
  const { migration, sql } = values.fill(file, readFileSync(path));
  return { migration, script: new Script(sql) };
}

async function lock(client: Client, deadline: number, timeoutSec: number): Promise<number> {
  const pid = await takeLock(client, deadline);
  if (pid !== undefined) return pid;
  throw new Error(
    `timeoutSec (${timeoutSec}) ran out while another deployment was migrating this database: advisory lock ` +
      `${LOCK} is held by ${await describeAdvisoryHolders(client, LOCK)}. Run again once it has ended.`,
  );
}
