// A statement that waits for a lock blocks everyone who asks for that table after it, so a migration behind one long
// report stops the whole app. lock_timeout alone does not prevent that: pg_dump's output turns it off, PL/pgSQL's
// `EXCEPTION WHEN OTHERS` swallows its error and reports success, and it does not say who held the lock. So a second
// connection watches each step, and cancels it. lock_timeout is only the backstop for a runner that has died.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";

const POLL_MS = 100;

interface Holder {
  pid: number;
  user: string | null;
  application: string | null;
  state: string | null;
  seconds: number | null;
  query: string | null;
}

interface Wait {
  type: string;
  mode: string;
  relation: string | null;
  ms: number | null;
  holders: Holder[] | null;
}

const holders = (pids: string): string => `(
  SELECT json_agg(h) FROM (
    SELECT pid, usename AS user, application_name AS application, state, left(query, 200) AS query,
      round(extract(epoch FROM now() - xact_start)) AS seconds
    FROM pg_stat_activity WHERE pid = ANY (${pids}) ORDER BY xact_start LIMIT 3) h)`;

// Reading pg_locks briefly stops the server's lock manager, so the cheap test comes first.
const WAIT = `
  SELECT locktype AS type, mode, extract(epoch FROM now() - waitstart)::float8 * 1000 AS ms,
    coalesce(relation, (SELECT min(relation) FROM pg_locks WHERE pid = $1 AND locktype = 'tuple'))::regclass::text AS relation,
    ${holders("pg_blocking_pids($1)")} AS holders
  FROM pg_locks
  WHERE pid = $1 AND NOT granted AND EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type = 'Lock')`;

/** What was seen and done while some work ran. */
export interface Watch {
  /** The last lock that it waited for, and who held it. */
  lock?: string;
  /** Whether it was still waiting for that lock when last seen. */
  waiting?: boolean;
  stopped?: "lock" | "deadline";
}

export interface Watched {
  client: Client;
  pid: number;
  deadline: number;
  /** How long it may wait for one lock. */
  maxWaitMs: number;
}

/** Runs `work`, and stops it on the server if it waits too long or is out of time. Says in `seen` what happened. */
export async function watch(watcher: Client, watched: Watched, seen: Watch, work: () => Promise<void>): Promise<void> {
  const { client, pid, deadline, maxWaitMs } = watched;
  const finished = new AbortController();

  const poll = async (): Promise<void> => {
    while (await sleep(POLL_MS, true, { signal: finished.signal }).catch(() => false)) {
      const [wait] = (await watcher.query<Wait>(WAIT, [pid])).rows;
      seen.waiting = wait !== undefined;
      if (wait?.holders) seen.lock = `${describeLock(wait)}, held by ${describeHolders(wait.holders)}`;
      if (Date.now() >= deadline) {
        seen.stopped = "deadline";
        // Closing our end would not do: the server would carry on, and a statement outside a transaction would land.
        await watcher.query("SELECT pg_terminate_backend($1, 5000)", [pid]);
        return client.end();
      }
      if ((wait?.ms ?? 0) >= maxWaitMs) {
        seen.stopped = "lock";
        await watcher.query("SELECT pg_cancel_backend($1)", [pid]);
      }
    }
  };
  // Work that nobody watches must not go on.
  const polling = poll().catch(() => client.end());
  try {
    await work();
  } finally {
    finished.abort();
    await polling;
  }
}

/** The sessions that hold an advisory lock in this database. */
export async function describeAdvisoryHolders(client: Client, key: number): Promise<string> {
  const pids = `SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32) + objid::bigint = $1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
  return describeSessions(client, pids, [key]);
}

/** The other sessions that hold a lock on a relation of this database, the oldest first. */
export async function describeLockHolders(client: Client): Promise<string> {
  const pids = `SELECT pid FROM pg_locks WHERE locktype = 'relation' AND granted AND pid <> pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
  return describeSessions(client, pids, []);
}

async function describeSessions(client: Client, pids: string, values: unknown[]): Promise<string> {
  const { rows } = await client.query<Pick<Wait, "holders">>(`SELECT ${holders(pids)} AS holders`, values);
  return describeHolders(rows[0]!.holders ?? []) || "a session that has just ended";
}

function describeLock({ type, mode, relation }: Wait): string {
  if (type === "virtualxid") return "the end of an older transaction";
  if (type === "transactionid" || type === "tuple") return `the lock on a row${relation ? ` of ${relation}` : ""}`;
  return `the ${mode} on ${relation ?? `a database object (${type})`}`;
}

function describeHolders(all: Holder[]): string {
  const describe = ({ pid, user, application, state, seconds, query }: Holder): string => {
    const facts = [
      user && `user ${user}`,
      application && `application "${application}"`,
      state,
      seconds !== null && `${seconds} s in its transaction`,
      // PostgreSQL hides another user's query. The strings in one's own may be secrets.
      state && query && `last query: ${query.replace(/'[^']*('|$)|\$\w*\$.*/gs, "'…'").replace(/\s+/g, " ")}`,
    ];
    return `process ${pid} (${facts.filter(Boolean).join(", ")})`;
  };
  return all.map(describe).join(" and ");
}
