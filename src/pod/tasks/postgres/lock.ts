import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";

/** Runners of several versions may meet at this advisory lock, so it can never change. */
export const LOCK = 0x736c657373; // "sless"

/**
 * Keeps other runners out until this connection ends. Returns its process id, or undefined at the deadline. It polls,
 * because a session that waits inside a statement has a snapshot, which the other runner's CREATE INDEX CONCURRENTLY
 * would wait for in turn.
 */
export async function takeLock(client: Client, deadline: number): Promise<number | undefined> {
  // With this the server stops a statement once its runner is killed. A server on Windows cannot.
  await client.query("SET client_connection_check_interval = '1s'").catch(() => {});
  for (;;) {
    const sql = "SELECT pg_backend_pid() AS pid WHERE pg_try_advisory_lock($1)";
    const [locked] = (await client.query<{ pid: number }>(sql, [LOCK])).rows;
    if (locked || Date.now() >= deadline) return locked?.pid;
    await sleep(100);
  }
}
