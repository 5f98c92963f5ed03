// Refuses a `read` login that could write all the same.
import type { Client } from "pg";
import { column } from "../postgres/column";
import { listStatements } from "./attempt";
import { findWriters } from "./writing-functions";

/**
 * Whose rights count.
 * - `public`: only what every role has. For a step that changes no right.
 * - `functions`: also the functions that were granted to the login. A table that was granted to it is no accident.
 * - `all`: whatever it has. For a login that is becoming a reader.
 */
export type Scrutiny = "public" | "functions" | "all";

const OURS = "nspname !~ '^pg_' AND nspname <> 'information_schema'";
const GRANTEE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END";
/** Whether `grantee` is PUBLIC or, if $2 says so, a role that the login $1 can act as. */
const REACHES = "CASE grantee WHEN 0 THEN true ELSE $2 AND pg_has_role($1, grantee, 'MEMBER') END";

/** A view counts, since a write to it, or to a rule of its, runs with its owner's rights. */
const WRITABLE = `
  SELECT c.oid::regclass::text AS name, format('REVOKE %s ON %s FROM %s',
    string_agg(DISTINCT privilege_type, ', '), c.oid::regclass, string_agg(DISTINCT ${GRANTEE}, ', ')) AS cure
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
    LATERAL (SELECT coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))
      UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped) acls (acl),
    aclexplode(acl)
  WHERE ${OURS} AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND privilege_type NOT IN ('SELECT', 'REFERENCES')
    AND (relkind <> 'm' OR privilege_type = 'MAINTAIN') AND ${REACHES}
  GROUP BY c.oid ORDER BY 1`;

/**
 * What it may call that runs with another role's rights: `runs` is the function itself, or a part of an aggregate, whose
 * parts are checked against the aggregate's owner. A trigger function counts, since anyone can attach one to a temporary
 * table. A closed schema protects only a function that no view, operator or the like refers to.
 */
const CALLABLE = `
  SELECT p.oid::regprocedure::text AS name, array_agg(DISTINCT runs.oid::text) AS runs,
    format('REVOKE EXECUTE ON %s %s FROM %s', CASE p.prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END,
      p.oid::regprocedure, string_agg(DISTINCT ${GRANTEE}, ', ')) AS cure
  FROM pg_proc runs,
    LATERAL (SELECT runs.oid UNION SELECT aggfnoid::oid FROM pg_depend JOIN pg_aggregate ON aggfnoid = objid
      WHERE classid = 'pg_proc'::regclass AND refclassid = classid AND refobjid = runs.oid) entries (entry),
    pg_proc p, aclexplode(coalesce(p.proacl, acldefault('f', p.proowner)))
  WHERE runs.prosecdef AND runs.prorettype <> 'event_trigger'::regtype AND NOT pg_has_role($1, runs.proowner, 'MEMBER')
    AND p.oid = entry AND ${REACHES}
    AND (has_schema_privilege($1, p.pronamespace, 'USAGE')
      OR EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid))
  GROUP BY p.oid, p.prokind ORDER BY 1`;

const WRITES_ALL = `SELECT format('REVOKE pg_write_all_data FROM %s', member::regrole) FROM pg_auth_members
  WHERE roleid = 'pg_write_all_data'::regrole AND pg_has_role($1, member, 'MEMBER')`;

export class WritableByReader extends Error {}

interface Way {
  name: string;
  cure: string;
}

/** Throws, with the statements that cure it, if the role could write. The transaction must have no search path. */
export async function requireReadOnly(client: Client, role: string, scrutiny: Scrutiny): Promise<void> {
  const tables = (await client.query<Way>(WRITABLE, [role, scrutiny === "all"])).rows;
  if (scrutiny === "all") {
    tables.push(...(await column(client, WRITES_ALL, role)).map((cure) => ({ name: "every table", cure })));
  }
  const callable = (await client.query<Way & { runs: string[] }>(CALLABLE, [role, scrutiny !== "public"])).rows;
  const writers = callable.length > 0 ? await findWriters(client) : new Set<string>();
  const functions = callable.filter(({ runs }) => runs.some((oid) => writers.has(oid)));
  if (tables.length + functions.length === 0) return;

  const causes = [
    tables.length > 0 && `${scrutiny === "all" ? "it" : "every role"} may write ${namesOf(tables)}`,
    functions.length > 0 &&
      `it may call ${namesOf(functions)}, which may write with its owner's rights (SECURITY DEFINER)`,
  ];
  const advice =
    "\nThen grant EXECUTE to the roles that need it. If a function only reads, declare it and all that it calls STABLE instead.";
  throw new WritableByReader(
    `The read login "${role}" would not be read-only: ${causes.filter(Boolean).join(", and ")}. ` +
      "Run this in a migration, or with `pulumi-sless sql --write`:" +
      listStatements([...tables, ...functions].map(({ cure }) => cure)) +
      (functions.length > 0 ? advice : ""),
  );
}

export function namesOf(objects: { name: string }[]): string {
  const names = objects.slice(0, 5).map(({ name }) => name);
  return names.join(", ") + (objects.length > names.length ? ` and ${objects.length - names.length} more` : "");
}
