// Ends one version of a login, and after the last one drops the lasting role. No data goes with either.
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, type DatabaseError, escapeIdentifier } from "pg";
import type { Requests, Results, Target } from "../../protocol/sql";
import { column } from "../postgres/column";
import { listStatements } from "../logins/attempt";
import { handOver } from "../logins/hand-over";
import { findRole, isMarked, laterUsersOf, type Role, saveNotes } from "../logins/roles";
import { administer } from "./admin";
import { tryPassword } from "./password";
import { isRestricted } from "./rights";
import { beginAlone, withSession } from "./session";

const NO_SUCH_DATABASE = "3D000";
const STILL_NEEDED = "2BP01";
/** The class of the errors that turn a user away. */
const NOT_ADMITTED = "28";
const POLL_MS = 200;

const codeOf = (error: Error): string | undefined => (error.cause as DatabaseError | undefined)?.code;

export async function revoke(given: Target, request: Requests["revoke"]): Promise<Results["revoke"]> {
  const { role: user, lastingRole: role = user, markers, password, drainMs, keepRole, keepFor } = request;
  // A role outlives its database, and can be dropped from any other.
  const isGone = await withSession(given, async () => false, 0).catch(
    (error: Error) => codeOf(error) === NO_SUCH_DATABASE,
  );
  const target = isGone ? { ...given, database: "postgres" } : given;

  return withSession(target, async (client) => {
    const found = await findRole(client, user);
    // Whatever its comment says, a user that takes our password is ours, and must stop taking it.
    if (found && !isMarked(found, markers) && !(password && (await takesPassword({ ...target, user, password })))) {
      return { endedSessions: 0, kept: "it is not this stack's" };
    }
    const lasting = await findRole(client, role);
    const isRoleOurs = lasting && (role === user || isMarked(lasting, markers));
    return dropUser(client, target, {
      user,
      role,
      drainMs,
      keepRole: keepRole || !isRoleOurs,
      keepFor: isGone ? undefined : keepFor,
    });
  });
}

function takesPassword(target: Target): Promise<boolean> {
  return tryPassword(target, 0).then(
    () => true,
    (error: Error) => (codeOf(error)?.startsWith(NOT_ADMITTED) ? false : Promise.reject(error)),
  );
}

interface Drop {
  user: string;
  role: string;
  drainMs: number;
  keepRole?: boolean;
  keepFor?: string;
}

/** Drops a user that is known to be ours, and its lasting role too if that has no other. */
export async function dropUser(client: Client, owner: Target, drop: Drop): Promise<Results["revoke"]> {
  const exists = await findRole(client, drop.user);
  const endedSessions = exists ? await lockOut(client, owner, drop) : 0;

  // Read under the lock: a destroy may drop two versions at once.
  await beginAlone(client);
  const [user, role] = [await findRole(client, drop.user), await findRole(client, drop.role)];
  const others = (await laterUsersOf(client, drop.role)).filter(({ name }) => name !== drop.user);
  if (role && drop.user === drop.role) {
    role.notes.retired = true;
    if (role.marker) await saveNotes(client, role);
  }
  let isLast = role?.notes.retired && others.length === 0 && !drop.keepRole;

  const kept: (string | undefined)[] = [];
  // The data outlives a destroy, and the migration that made a restriction does not run again.
  if (role && isLast && drop.keepFor && (await isRestricted(client, role.name, role.notes.access))) {
    await saveNotes(client, { ...role, notes: { ...role.notes, database: owner.database, keptFor: drop.keepFor } });
    kept.push(`"${role.name}" has restrictions or policies, which the next \`up\` gives the login again`);
    isLast = false;
  }
  if (user && drop.user !== drop.role) {
    if (role && !isLast) await leaveAllToRole(client, role, user, others);
    kept.push(await dropRole(client, user));
  }
  if (role && isLast) kept.push(await dropRole(client, role));
  await client.query("COMMIT");
  return { endedSessions, kept: kept.find(Boolean) };
}

/** Returns how many sessions it had to end. */
async function lockOut(client: Client, owner: Target, { user, drainMs }: Drop): Promise<number> {
  await beginAlone(client);
  await administer(client, owner, user);
  await client.query("COMMIT; SELECT pg_advisory_unlock_all()");

  const sessions = (): Promise<string[]> => column(client, "SELECT pid FROM pg_stat_activity WHERE usename = $1", user);
  const drainBy = Date.now() + drainMs;
  while (Date.now() < drainBy && (await sessions()).length > 0) await sleep(POLL_MS);

  // A session outlives NOLOGIN, and even its role. One that was logging in just now shows a moment later.
  await client.query(`ALTER ROLE ${escapeIdentifier(user)} NOLOGIN PASSWORD NULL`);
  const ended = new Set<string>();
  do {
    for (const pid of await sessions()) {
      await client.query("SELECT pg_terminate_backend($1)", [pid]);
      ended.add(pid);
    }
    await sleep(POLL_MS);
  } while ((await sessions()).length > 0);
  return ended.size;
}

/** For what the user was given after its successor was made. */
async function leaveAllToRole(client: Client, role: Role, user: Role, others: Role[]): Promise<void> {
  const statements = await handOver(client, role.name, user);
  if (statements.length > 0 && !user.notes.pending) {
    throw new Error(
      `"${user.name}" can no longer log in, but has rights or settings that the database's owner may not move to its role. ` +
        `Have whoever gave them, or Nubes's support, run:${listStatements(statements)}`,
    );
  }
  for (const other of others) await handOver(client, role.name, other);
}

/** Returns why the role has to stay, if it does. */
async function dropRole(client: Client, role: Role): Promise<string | undefined> {
  const name = escapeIdentifier(role.name);
  // With the database's owner as theirs, these would lend all its rights to whoever calls them.
  const definers = "SELECT oid::regprocedure::text FROM pg_proc WHERE proowner = $1::regrole AND prosecdef";
  for (const routine of await column(client, definers, name))
    await client.query(`ALTER ROUTINE ${routine} SECURITY INVOKER`);
  // Alone, DROP OWNED would take what the role has made, such as large objects. After REASSIGN it takes only rights.
  await client.query(`REASSIGN OWNED BY ${name} TO CURRENT_USER; DROP OWNED BY ${name}; SAVEPOINT emptied`);
  try {
    await client.query(`DROP ROLE ${name}`);
    return undefined;
  } catch (error) {
    const { code, detail } = error as DatabaseError;
    if (code !== STILL_NEEDED) throw error;
    await client.query("ROLLBACK TO emptied");
    // It is no login's any more. One that gets its name starts from no access.
    if (role.marker) await saveNotes(client, { ...role, notes: { retired: true } });
    return `"${role.name}" has ${detail?.replaceAll("\n", ", ")}. It can no longer log in`;
  }
}
