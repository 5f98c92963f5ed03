// What `access` gives a lasting role. The owner is no superuser, and `pg_read_all_data` would open every database of the
// instance: so each object that exists gets a grant, and default privileges cover those that the owner makes later.
import { type Client, escapeIdentifier } from "pg";
import type { Access } from "../../protocol/sql";
import { column } from "../postgres/column";
import { namesOf } from "../logins/read-only";
import { LEDGER } from "../migrations/ledger";

const OURS = "nspname !~ '^pg_' AND nspname <> 'information_schema'";
const RELATIONS = `pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE ${OURS}`;
/** What the owner may pass on. The rest is the operator's, or an extension's. */
const OWN_RELATIONS = `SELECT c.oid::regclass::text FROM ${RELATIONS}
  AND pg_has_role(relowner, 'USAGE') AND has_schema_privilege(n.oid, 'USAGE')`;
const OWN_SCHEMAS = `SELECT quote_ident(nspname) FROM pg_namespace
  WHERE ${OURS} AND has_schema_privilege(oid, 'USAGE WITH GRANT OPTION')`;

const KINDS = [
  {
    kind: "TABLE",
    objects: `${OWN_RELATIONS} AND relkind IN ('r', 'p', 'v', 'm', 'f')`,
    defaultType: "r",
    given: "INSERT, UPDATE, DELETE",
    taken: "INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER",
  },
  {
    kind: "SEQUENCE",
    objects: `${OWN_RELATIONS} AND relkind = 'S'`,
    defaultType: "S",
    given: "USAGE",
    taken: "USAGE, UPDATE",
  },
];

const selects = (acl: string): string =>
  `EXISTS (SELECT FROM aclexplode(${acl}) WHERE grantee = $1::regrole AND privilege_type = 'SELECT')`;
/** The scopes of the owner's default privileges for a type of object, as ALTER DEFAULT PRIVILEGES names them. */
const DEFAULTS = `SELECT concat('IN SCHEMA ' || nullif(defaclnamespace, 0)::regnamespace) FROM pg_default_acl
  WHERE defaclrole = quote_ident(current_user)::regrole AND defaclobjtype = $2`;

/**
 * Takes a role from one access to another, and touches no other right: what the owner has revoked stays revoked.
 * Without `from`, the role is new to this database.
 */
export async function changeAccess(client: Client, role: string, from: Access | undefined, to: Access): Promise<void> {
  const name = escapeIdentifier(role);
  if (from === undefined) await allowReading(client, name);
  if (to === "write" && from !== "write") await allowWriting(client, name);
  if (to === "read" && from === "write") await forbidWriting(client, name);
}

async function allowReading(client: Client, name: string): Promise<void> {
  const [database] = await column(client, "SELECT quote_ident(current_database())");
  await client.query(`GRANT CONNECT ON DATABASE ${database} TO ${name}`);
  for (const { kind, objects } of [{ kind: "SCHEMA", objects: OWN_SCHEMAS }, ...KINDS]) {
    const right = kind === "SCHEMA" ? "USAGE" : "SELECT";
    const names = await column(client, objects);
    if (names.length > 0) await client.query(`GRANT ${right} ON ${kind} ${names.join(", ")} TO ${name}`);
    await client.query(`ALTER DEFAULT PRIVILEGES GRANT ${right} ON ${kind}S TO ${name}`);
  }
}

/** Only where it reads the whole table, so that one which was hidden from it, or a column of one, stays so. */
async function allowWriting(client: Client, name: string): Promise<void> {
  for (const { kind, objects, defaultType, given } of KINDS) {
    const names = (await column(client, `${objects} AND ${selects("relacl")}`, name)).filter((one) => one !== LEDGER);
    if (names.length > 0) await client.query(`GRANT ${given} ON ${kind} ${names.join(", ")} TO ${name}`);
    for (const scope of await column(client, `${DEFAULTS} AND ${selects("defaclacl")}`, name, defaultType)) {
      await client.query(`ALTER DEFAULT PRIVILEGES ${scope} GRANT ${given} ON ${kind}S TO ${name}`);
    }
  }
}

async function forbidWriting(client: Client, name: string): Promise<void> {
  for (const { kind, objects, defaultType, taken } of KINDS) {
    const names = await column(client, objects);
    if (names.length > 0) await client.query(`REVOKE ${taken} ON ${kind} ${names.join(", ")} FROM ${name}`);
    const scopes = `${DEFAULTS} AND $1::regrole IN (SELECT grantee FROM aclexplode(defaclacl))`;
    for (const scope of await column(client, scopes, name, defaultType)) {
      await client.query(`ALTER DEFAULT PRIVILEGES ${scope} REVOKE ${taken} ON ${kind}S FROM ${name}`);
    }
  }
}

/** The access that a role's rights in this database look like. Undefined if nothing here names it. */
export async function observeAccess(client: Client, role: string): Promise<Access | undefined> {
  const sql = `
    SELECT CASE WHEN EXISTS (SELECT FROM pg_default_acl, aclexplode(defaclacl)
      WHERE grantee = $1::regrole AND privilege_type = 'INSERT') THEN 'write' ELSE 'read' END
    FROM pg_shdepend, pg_database d
    WHERE datname = current_database() AND refobjid = $1::regrole AND (dbid = d.oid OR dbid = 0 AND objid = d.oid) LIMIT 1`;
  return (await column(client, sql, escapeIdentifier(role)))[0] as Access | undefined;
}

/** Whether a policy names the role, or it lacks something on a table that its access would give a new one. */
export async function isRestricted(client: Client, role: string, access: Access | undefined): Promise<boolean> {
  const lacking = (...rights: string[]): Promise<string[]> => {
    const has = rights.map((right) => `has_table_privilege($1::name, c.oid, '${right}')`).join(" AND ");
    return column(
      client,
      `${KINDS[0]!.objects} AND NOT (has_schema_privilege($1::name, n.oid, 'USAGE') AND ${has})`,
      role,
    );
  };
  const policies = "SELECT polname FROM pg_policy WHERE quote_ident($1)::regrole = ANY (polroles)";
  const unwritable = access === "write" ? await lacking("INSERT", "UPDATE", "DELETE") : [];
  const found = [
    await column(client, policies, role),
    await lacking("SELECT"),
    unwritable.filter((one) => one !== LEDGER),
  ];
  return found.flat().length > 0;
}

/** Where a new role's rights are not what its access suggests. */
export async function findExceptions(client: Client, role: string): Promise<string[]> {
  const list = async (sql: string, ...values: string[]): Promise<string> =>
    namesOf((await client.query<{ name: string }>(`${sql} ORDER BY 1`, values)).rows);
  const tables = `SELECT c.oid::regclass::text AS name FROM ${RELATIONS} AND relkind IN ('r', 'p')
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`;

  const unreadable = await list(
    `${tables} AND NOT (has_table_privilege($1, c.oid, 'SELECT') AND has_schema_privilege($1, n.oid, 'USAGE'))`,
    role,
  );
  const filtered = await list(`${tables} AND relrowsecurity`);
  const open = await list(
    `SELECT nspname::text AS name FROM pg_namespace WHERE ${OURS} AND has_schema_privilege($1, oid, 'CREATE')`,
    role,
  );
  return [
    unreadable && `it cannot read ${unreadable}, which the database's owner does not own.`,
    filtered && `row security is on in ${filtered}, so it sees only the rows that a policy gives it.`,
    open && `every role may create tables in the schema ${open}, and so may this one.`,
  ].filter(Boolean);
}
