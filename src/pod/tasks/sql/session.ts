import type { Client } from "pg";
import type { Target } from "../../protocol/sql";
import { connect, tlsFor } from "../postgres/connect";
import { takeLock } from "../postgres/lock";

const CONNECT_MS = 60_000;
/** As long as a `Migrations` may take by default. */
const LOCK_MS = 600_000;
/** A statement that waits for a lock holds up all who come after it. */
const LOCK_WAIT_MS = 5000;

/** Runs `work` on a connection of its own, whose end rolls back what was not committed. */
export async function withSession<T>(
  target: Target,
  work: (client: Client) => Promise<T>,
  connectWithinMs = CONNECT_MS,
): Promise<T> {
  const client = await connect(
    { ...target, ssl: tlsFor(target.ca), application_name: "sless-sql", lock_timeout: LOCK_WAIT_MS },
    Date.now() + connectWithinMs,
  );
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

/** PostgreSQL fails one of two grants on the same table, and a table made meanwhile would get neither: so, in turn. */
export async function beginAlone(client: Client): Promise<void> {
  if ((await takeLock(client, Date.now() + LOCK_MS)) === undefined) {
    throw new Error("A migration of this database has been running for ten minutes. Run again once it has ended.");
  }
  // With no search path, the catalogue's names come with their schemas.
  await client.query("BEGIN; SET LOCAL search_path TO ''");
}
