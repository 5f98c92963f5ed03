import type { Client } from "pg";
import { column } from "../postgres/column";
import { handOver } from "./hand-over";
import { requireReadOnly } from "./read-only";
import { readRoles } from "./roles";

/**
 * Holds this database's logins to their promises after a change of its schema, in the open transaction: what names a
 * user goes to its lasting role, and a reader that could now write is an error.
 */
export async function reviewLogins(client: Client): Promise<void> {
  const [database, searchPath] = await column(client, "SELECT current_database(), current_setting('search_path')");
  const roles = await readRoles(client);
  await client.query("SET LOCAL search_path TO ''");
  for (const { name, notes } of roles.filter((role) => role.notes.database === database)) {
    // What the owner may not move is reported by the next rotation, which is when it would be lost.
    for (const user of roles.filter((role) => role.notes.role === name)) await handOver(client, name, user);
    if (notes.access === "read") await requireReadOnly(client, name, "functions");
  }
  // Deferred triggers run at the commit, and expect the migration's own.
  await client.query("SELECT set_config('search_path', $1, true)", [searchPath]);
}
