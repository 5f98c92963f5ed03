// The right to change a role. Up to PostgreSQL 15, CREATEROLE is enough. From 16, it takes the ADMIN option on that role,
// which a role's creator gets by itself only if the role was made on 16 or later.
import { type Client, escapeIdentifier } from "pg";
import { adminCure, type Target } from "../../protocol/sql";
import { column } from "../postgres/column";

/** Makes the owner a member, who alone may end the role's sessions or take over what it owns, and its admin for good. */
export async function administer(client: Client, owner: Target, role: string): Promise<void> {
  const [hasAdminRule] = await column(client, "SELECT 1 WHERE current_setting('server_version_num')::int >= 160000");
  const [isAdmin] = await column(client, "SELECT 1 WHERE pg_has_role($1, 'MEMBER WITH ADMIN OPTION')", role);
  if (hasAdminRule && !isAdmin) throw new Error(adminCure(role, owner.user));
  await client.query(`GRANT ${escapeIdentifier(role)} TO CURRENT_USER ${hasAdminRule ? "" : "WITH ADMIN OPTION"}`);
}
