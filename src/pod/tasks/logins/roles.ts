// A login is one lasting role, which has the rights, and a user for each version, which has the password.
//
// The first version's user is the lasting role itself. A later user is a member of it whose sessions start with SET ROLE,
// so that `current_user` and the owner of what they make stay the same too. What each of them is for is kept in its
// comment, which changes in the same transaction as the role does, and which pg_upgrade and pg_dumpall carry over.
import { type Client, escapeIdentifier, escapeLiteral } from "pg";
import type { Access } from "../../protocol/sql";

/** Clauses of ALTER ROLE. The key undoes a setting, and the value makes it. */
export type Settings = Record<string, string>;

/** What a comment says after its marker. A comment that is only a marker has no notes. */
export interface Notes {
  /** Of a lasting role: the database and the access that it was last given. */
  database?: string;
  access?: Access;
  /** Of a lasting role: its own version has ended, and only later users log in. */
  retired?: boolean;
  /** Of a lasting role: the login of a destroyed stack, which is to get these restrictions again. */
  keptFor?: string;
  /** Of a later user: its lasting role. */
  role?: string;
  /** Of a later user: the settings that it and that role had in common when they were last compared. */
  shared?: Settings;
  /** Of a later user: it could not be given all of them yet, and so has not been let in. */
  pending?: boolean;
}

export interface Role {
  name: string;
  /** Shows which stack made it. Absent if the comment is not one of ours. */
  marker?: string;
  notes: Notes;
}

const COMMENT = /^(.*?)(?: pulumi-sless-notes:(\{.*\}))?$/s;

/** All the instance's roles, the oldest first. */
export async function readRoles(client: Client): Promise<Role[]> {
  const { rows } = await client.query<{ name: string; comment: string | null }>(
    "SELECT rolname AS name, shobj_description(oid, 'pg_authid') AS comment FROM pg_roles ORDER BY oid",
  );
  return rows.map(({ name, comment }) => {
    const [, marker, notes = "{}"] = (comment && COMMENT.exec(comment)) || [];
    try {
      return { name, marker, notes: JSON.parse(notes) as Notes };
    } catch {
      return { name, notes: {} };
    }
  });
}

export async function findRole(client: Client, name: string): Promise<Role | undefined> {
  return (await readRoles(client)).find((role) => role.name === name);
}

/** The users of a lasting role, other than itself. */
export async function laterUsersOf(client: Client, role: string): Promise<Role[]> {
  return (await readRoles(client)).filter(({ notes }) => notes.role === role);
}

/** A role belongs to the whole instance, so its name may be that of another stack's. */
export function isMarked({ marker }: Role, markers: string[]): boolean {
  return marker !== undefined && markers.includes(marker);
}

export async function saveNotes(client: Client, { name, marker, notes }: Role): Promise<void> {
  const comment = `${marker} pulumi-sless-notes:${JSON.stringify(notes)}`;
  await client.query(`COMMENT ON ROLE ${escapeIdentifier(name)} IS ${escapeLiteral(comment)}`);
}
