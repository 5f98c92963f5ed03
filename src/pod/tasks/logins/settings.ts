// PostgreSQL reads settings and limits from the user that logs in, and not from the roles that it is a member of.
// So each later user gets a copy of its lasting role's.
import { type Client, escapeIdentifier, escapeLiteral } from "pg";
import { column } from "../postgres/column";
import { runIfAllowed } from "./attempt";
import { type Role, saveNotes, type Settings } from "./roles";

const RESET_ROLE = 'RESET "role"';
/** The server stores these as lists of quoted names, and would take the whole text for one name. As in pg_dump. */
const LISTS = /^(search_path|temp_tablespaces|\w+_preload_libraries)$/;

/**
 * Gives a user and its lasting role the same settings. What was changed on the user since the last time goes to the
 * role, and all else comes from the role. Returns the statements that the database's owner was not allowed to run.
 */
export async function shareSettings(client: Client, role: string, user: Role): Promise<string[]> {
  const actAsRole = `SET "role" TO ${escapeLiteral(role)}`;
  const shared = { ...user.notes.shared };
  const compare = async (): Promise<string[]> => {
    const [ofRole, ofUser] = [await readSettings(client, role), await readSettings(client, user.name)];
    const hasDefaultRole = RESET_ROLE in ofUser;
    if (ofUser[RESET_ROLE] === actAsRole) delete ofUser[RESET_ROLE];

    const statements: string[] = [];
    for (const undo of Object.keys({ ...ofRole, ...ofUser, ...shared })) {
      if (ofUser[undo] !== ofRole[undo]) {
        const [target, source] = ofUser[undo] === shared[undo] ? [user.name, ofRole] : [role, ofUser];
        statements.push(`ALTER ROLE ${escapeIdentifier(target)} ${source[undo] ?? undo}`);
      } else if (ofUser[undo] === undefined) delete shared[undo];
      else shared[undo] = ofUser[undo];
    }
    if (!hasDefaultRole) statements.unshift(`ALTER ROLE ${escapeIdentifier(user.name)} ${actAsRole}`);
    return statements;
  };

  let left = await compare();
  // A second round, since the first may have taken the user's default role away.
  for (let round = 0; round < 2 && left.length > 0; round++) {
    await runIfAllowed(client, left);
    left = await compare();
  }
  if (JSON.stringify(shared) !== JSON.stringify(user.notes.shared)) {
    user.notes.shared = shared;
    await saveNotes(client, user);
  }
  return left;
}

async function readSettings(client: Client, name: string): Promise<Settings> {
  const { rows } = await client.query<{ database: string | null; setting: string }>(
    `SELECT datname AS database, unnest(setconfig) AS setting FROM pg_db_role_setting
      JOIN pg_roles r ON r.oid = setrole LEFT JOIN pg_database d ON d.oid = setdatabase WHERE rolname = $1`,
    [name],
  );
  const settings: Settings = {};
  for (const { database, setting } of rows) {
    const key = setting.slice(0, setting.indexOf("="));
    const text = setting.slice(key.length + 1);
    const values = LISTS.test(key) ? splitList(text) : [text];
    const [scope, quoted] = [database ? `IN DATABASE ${escapeIdentifier(database)} ` : "", escapeIdentifier(key)];
    settings[`${scope}RESET ${quoted}`] = `${scope}SET ${quoted} TO ${values.map(escapeLiteral).join(", ")}`;
  }

  const attribute = async (undo: string, clause: string, isSet: string): Promise<void> => {
    const [found] = await column(client, `SELECT ${clause} FROM pg_roles WHERE rolname = $1 AND ${isSet}`, name);
    if (found) settings[undo] = found;
  };
  await attribute("CONNECTION LIMIT -1", "'CONNECTION LIMIT ' || rolconnlimit", "rolconnlimit <> -1");
  await attribute("NOREPLICATION", "'REPLICATION'", "rolreplication");
  // As JSON, a time is written the same under any DateStyle.
  const until = "to_json(rolvaliduntil AT TIME ZONE 'UTC') #>> '{}'";
  await attribute(
    "VALID UNTIL 'infinity'",
    `format('VALID UNTIL %L', (${until}) || ' UTC')`,
    "rolvaliduntil < 'infinity'",
  );
  return settings;
}

function splitList(text: string): string[] {
  const items = [...text.matchAll(/"((?:[^"]|"")*)"|[^,\s]+/g)];
  return items.length > 0 ? items.map(([plain, quoted]) => quoted?.replaceAll('""', '"') ?? plain) : [""];
}
