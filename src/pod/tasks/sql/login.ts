// Makes one version of a login, or brings it up to date. ../logins/roles.ts says what a login consists of.
import { type Client, escapeIdentifier, escapeLiteral } from "pg";
import type { Access, Requests, Results, Target } from "../../protocol/sql";
import { column } from "../postgres/column";
import { listStatements } from "../logins/attempt";
import { describeLeftovers, handOver } from "../logins/hand-over";
import { requireReadOnly } from "../logins/read-only";
import { findRole, isMarked, laterUsersOf, readRoles, type Role, saveNotes } from "../logins/roles";
import { administer } from "./admin";
import { tryPassword, verifierOf } from "./password";
import { dropUser } from "./revoke";
import { changeAccess, findExceptions, observeAccess } from "./rights";
import { beginAlone, withSession } from "./session";

type Request = Requests["login"];

export function login(target: Target, request: Request): Promise<Results["login"]> {
  return withSession(target, async (client) => {
    // One transaction, so that a new user has every restriction from its first moment.
    await beginAlone(client);
    await requireCreateRole(client, target);
    await takeBackKeptRole(client, target, request);
    const role = await ensureRole(client, target, request);
    const others = (await laterUsersOf(client, role.name)).filter(({ name }) => name !== request.user);
    for (const other of others) await takeOverFrom(client, target, role, other);

    const user = request.user === role.name ? role : await ensureUser(client, target, request);
    const unshared = user === role ? [] : await handOver(client, role.name, user);
    const warnings = await giveAccess(client, target, request, role);
    const isNew = Boolean(user.notes.retired ?? user.notes.pending);
    if (isNew && unshared.length > 0) {
      // The user must exist for somebody else to run these. It cannot log in yet.
      await client.query("COMMIT");
      throw new Error(
        `Only a superuser may give the new user these settings of its role. Ask Nubes's support to run:${listStatements(unshared)}`,
      );
    }
    const canLogIn = await setPassword(client, user, request.password, isNew);
    await client.query("COMMIT");

    // The server's own rules may admit only the users that Nubes knows.
    if (canLogIn) await tryPassword({ ...target, user: user.name, password: request.password }, 10_000);
    else warnings.push(`"${user.name}" cannot log in: somebody has disabled it, or its VALID UNTIL has passed.`);

    // A run that was killed, or a state that was restored, leaves a user that no later run would drop.
    const isForgotten = ({ name, notes }: Role): boolean =>
      !notes.retired && request.otherUsers?.includes(name) === false;
    for (const { name } of [role, ...others].filter((one) => isNew && one !== user && isForgotten(one))) {
      await dropUser(client, target, { user: name, role: role.name, drainMs: 0, keepRole: true });
    }
    return { warnings };
  });
}

async function requireCreateRole(client: Client, { user }: Target): Promise<void> {
  const able = "SELECT rolname FROM pg_roles WHERE rolname = current_user AND (rolcreaterole OR rolsuper)";
  if ((await column(client, able)).length > 0) return;
  throw new Error(`The database's owner "${user}" lacks CREATEROLE, which only a ddl_user has.`);
}

/** After a destroy, the login starts from the role that was kept for it, under whatever name its role now has. */
async function takeBackKeptRole(
  client: Client,
  target: Target,
  { login, role: name, markers }: Request,
): Promise<void> {
  const isKept = ({ notes }: Role): boolean => notes.keptFor === login && notes.database === target.database;
  const kept = login && (await readRoles(client)).find(isKept);
  if (!kept) return;
  await administer(client, target, kept.name);
  if (kept.name !== name)
    await client.query(`ALTER ROLE ${escapeIdentifier(kept.name)} RENAME TO ${escapeIdentifier(name)}`);
  // A database that was made anew since has none of its rights.
  const access = (await observeAccess(client, name)) && kept.notes.access;
  await saveNotes(client, { name, marker: markers[0], notes: { ...kept.notes, access, keptFor: undefined } });
}

async function ensureRole(
  client: Client,
  target: Target,
  { role: name, markers, earlierAccess }: Request,
): Promise<Role> {
  const found = await findRole(client, name);
  if (found && !isMarked(found, markers)) {
    const cure = `COMMENT ON ROLE ${escapeIdentifier(name)} IS ${escapeLiteral(markers[0]!)};`;
    throw new Error(
      `The role "${name}" exists, and may be another stack's. Give the DatabaseLogin another name. ` +
        `If the role is this login's, and its comment was changed, run: ${cure}`,
    );
  }
  if (!found) await client.query(`CREATE ROLE ${escapeIdentifier(name)}`);
  await administer(client, target, name);
  if (!found) return { name, marker: markers[0], notes: { retired: true } };

  // Another marker is that of another database, unless the same one was adopted again.
  const observed = await observeAccess(client, name);
  const isNewHere = found.marker !== markers[0] && observed === undefined;
  const access = isNewHere ? undefined : (found.notes.access ?? earlierAccess ?? observed);
  return { name, marker: markers[0], notes: { ...found.notes, access } };
}

async function ensureUser(client: Client, target: Target, { user: name, role, markers }: Request): Promise<Role> {
  const found = await findRole(client, name);
  if (found && !(isMarked(found, markers) && found.notes.role === role)) {
    throw new Error(`The role "${name}" exists, and may be another stack's. Raise \`version\` to get another name.`);
  }
  if (!found) await client.query(`CREATE ROLE ${escapeIdentifier(name)} IN ROLE ${escapeIdentifier(role)}`);
  await administer(client, target, name);
  const user = { name, marker: markers[0], notes: found?.notes ?? { role, pending: true } };
  await saveNotes(client, user);
  return user;
}

/** Leaves an earlier user with nothing of its own, so that dropping it changes no right. */
async function takeOverFrom(client: Client, target: Target, role: Role, user: Role): Promise<void> {
  await administer(client, target, user.name);
  const statements = await handOver(client, role.name, user);
  const lost = `The user "${user.name}" has rights or settings of its own, which a rotation would lose`;
  // A user that was never let in has nothing but what it lacks.
  if (statements.length > 0 && !user.notes.pending) {
    throw new Error(
      `${lost}, and which the database's owner may not move. Have whoever gave them, or Nubes's support, run:${listStatements(statements)}`,
    );
  }
  const leftovers = await describeLeftovers(client, user.name);
  if (leftovers.length > 0) {
    throw new Error(`${lost}: ${leftovers.join(", ")}. Give them to "${role.name}", and take them from the user.`);
  }
}

async function giveAccess(client: Client, target: Target, { access }: Request, role: Role): Promise<string[]> {
  const before: Access | undefined = role.notes.access;
  await changeAccess(client, role.name, before, access);
  if (access === "read") await requireReadOnly(client, role.name, before === "read" ? "public" : "all");
  Object.assign(role.notes, { database: target.database, access });
  await saveNotes(client, role);
  return before === undefined ? findExceptions(client, role.name) : [];
}

/** Returns whether the user can log in. One that somebody has disabled stays so. */
async function setPassword(client: Client, user: Role, password: string, isNew: boolean): Promise<boolean> {
  const name = escapeIdentifier(user.name);
  await client.query(`ALTER ROLE ${name} ${isNew ? "LOGIN" : ""} PASSWORD ${escapeLiteral(verifierOf(password))}`);
  await saveNotes(client, { ...user, notes: { ...user.notes, retired: undefined, pending: undefined } });

  const usable = "SELECT 1 FROM pg_roles WHERE rolname = $1 AND rolcanlogin AND coalesce(rolvaliduntil > now(), true)";
  if ((await column(client, usable, user.name)).length > 0) return true;
  if (!isNew) return false;
  const role = escapeIdentifier(user.notes.role ?? user.name);
  throw new Error(
    `The login has expired, and so would its new password. To renew it: ALTER ROLE ${role} VALID UNTIL 'infinity';`,
  );
}
