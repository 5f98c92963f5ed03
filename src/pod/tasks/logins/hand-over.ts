// What somebody gave to a later user by name would go when that user is dropped. So it moves to the lasting role.
import { type Client, escapeIdentifier } from "pg";
import { column } from "../postgres/column";
import { runIfAllowed } from "./attempt";
import type { Role } from "./roles";
import { shareSettings } from "./settings";

/** Each query below can use `old`, the user, and `new`, the lasting role. Both print as quoted names. */
const PAIR = "(SELECT quote_ident($1)::regrole AS old, quote_ident($2)::regrole AS new) pair";
const GRANT_OPTION = "CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END";

const PRIVILEGES = `
  SELECT format('GRANT %1$s%2$s ON %3$s TO %4$s%5$s; REVOKE %1$s%2$s ON %3$s FROM %6$s',
    privilege_type, columns, object, new, ${GRANT_OPTION}, old)
  FROM ${PAIR}, (
    SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass, '', relacl FROM pg_class
    UNION ALL SELECT 'TABLE ' || attrelid::regclass, format(' (%I)', attname), attacl FROM pg_attribute WHERE NOT attisdropped
    UNION ALL SELECT 'ROUTINE ' || oid::regprocedure, '', proacl FROM pg_proc
    UNION ALL SELECT 'TYPE ' || oid::regtype, '', typacl FROM pg_type
    UNION ALL SELECT format('SCHEMA %I', nspname), '', nspacl FROM pg_namespace
    UNION ALL SELECT format('DATABASE %I', datname), '', datacl FROM pg_database
    UNION ALL SELECT format('LANGUAGE %I', lanname), '', lanacl FROM pg_language
    UNION ALL SELECT format('TABLESPACE %I', spcname), '', spcacl FROM pg_tablespace
    UNION ALL SELECT format('FOREIGN SERVER %I', srvname), '', srvacl FROM pg_foreign_server
    UNION ALL SELECT format('FOREIGN DATA WRAPPER %I', fdwname), '', fdwacl FROM pg_foreign_data_wrapper
    UNION ALL SELECT 'LARGE OBJECT ' || oid, '', lomacl FROM pg_largeobject_metadata
  ) objects (object, columns, acl), aclexplode(acl)
  WHERE acl IS NOT NULL AND grantee = old AND grantor <> old`;

/** Those that the user is to get, and those that others are to get on what it makes. */
const DEFAULT_PRIVILEGES = `
  SELECT format('ALTER DEFAULT PRIVILEGES FOR ROLE %1$s%2$s GRANT %3$s ON %4$s TO %5$s%6$s; '
      'ALTER DEFAULT PRIVILEGES FOR ROLE %7$s%2$s REVOKE %3$s ON %4$s FROM %8$s',
    CASE defaclrole WHEN old THEN new ELSE defaclrole::regrole END,
    ' IN SCHEMA ' || nullif(defaclnamespace, 0)::regnamespace, privilege_type,
    CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS' WHEN 'T' THEN 'TYPES'
      WHEN 'n' THEN 'SCHEMAS' ELSE 'LARGE OBJECTS' END,
    CASE grantee WHEN old THEN new ELSE grantee::regrole END, ${GRANT_OPTION}, defaclrole::regrole, grantee::regrole)
  FROM ${PAIR}, pg_default_acl, aclexplode(defaclacl)
  WHERE grantee <> 0 AND (grantee = old) <> (defaclrole = old)`;

const POLICIES = `
  SELECT format('ALTER POLICY %I ON %s TO %s', polname, polrelid::regclass,
    (SELECT string_agg(DISTINCT one::regrole::text, ', ') FROM unnest(array_replace(polroles, old::oid, new::oid)) one))
  FROM ${PAIR}, pg_policy WHERE old = ANY (polroles)`;

/** Its memberships, and its members. Only from version 16 has a membership the options INHERIT and SET. */
const MEMBERSHIPS = `
  SELECT format('GRANT %s TO %s%s; REVOKE %s FROM %s',
    CASE roleid WHEN old THEN new ELSE roleid::regrole END, CASE member WHEN old THEN new ELSE member::regrole END,
    ' WITH ' || nullif(concat_ws(', ', CASE WHEN admin_option THEN 'ADMIN OPTION' END,
      'INHERIT ' || (to_jsonb(m) ->> 'inherit_option'), 'SET ' || (to_jsonb(m) ->> 'set_option')), ''),
    roleid::regrole, member::regrole)
  FROM ${PAIR}, pg_auth_members m
  WHERE member = old AND roleid <> new OR roleid = old AND member <> quote_ident(current_user)::regrole`;

/** These count for the role that a session acts as, so the user needs no copy. */
const ATTRIBUTES = `
  SELECT format('ALTER ROLE %1$s %2$s; ALTER ROLE %3$s NO%2$s', new, attribute, old)
  FROM ${PAIR}, pg_roles,
    LATERAL (VALUES ('CREATEDB', rolcreatedb), ('CREATEROLE', rolcreaterole), ('BYPASSRLS', rolbypassrls)) a (attribute, has)
  WHERE oid = old AND has`;

const OWNED = `
  SELECT format('REASSIGN OWNED BY %s TO %s', old, new) FROM ${PAIR}
  WHERE EXISTS (SELECT FROM pg_shdepend JOIN pg_database d ON d.oid = dbid WHERE datname = current_database()
    AND refobjid = old AND deptype = 'o' AND classid <> 'pg_default_acl'::regclass)`;

/**
 * Moves all that names `user` in this database to `role`, in the open transaction, which must have no search path.
 * Returns the statements that the database's owner was not allowed to run.
 */
export async function handOver(client: Client, role: string, user: Role): Promise<string[]> {
  const left: string[] = [];
  for (const query of [PRIVILEGES, DEFAULT_PRIVILEGES, POLICIES, MEMBERSHIPS, ATTRIBUTES, OWNED]) {
    const statements = await column(client, query, user.name, role);
    if (statements.length === 0) continue;
    await runIfAllowed(client, statements);
    // A grant that is not allowed may be only a warning, so it is the catalogue that says what has moved.
    left.push(...(await column(client, query, user.name, role)));
  }
  return [...left, ...(await shareSettings(client, role, user))];
}

/** What still names a user after a hand-over, such as rights in another database. */
export async function describeLeftovers(client: Client, user: string): Promise<string[]> {
  const sql = `
    SELECT DISTINCT CASE WHEN dbid = 0 OR datname = current_database() THEN pg_describe_object(classid, objid, objsubid)
      ELSE format('something in the database %I', datname) END
    FROM pg_shdepend LEFT JOIN pg_database d ON d.oid = dbid
    WHERE refobjid = $1::regrole AND NOT (classid = 'pg_default_acl'::regclass AND deptype = 'o')`;
  return column(client, sql, escapeIdentifier(user));
}
