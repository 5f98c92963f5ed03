// Which functions may write. PostgreSQL stops a STABLE or IMMUTABLE function from writing itself, but not from calling a
// volatile one that does. It records no dependencies for a body that is text, so the text is searched for names.
import type { Client } from "pg";

/** A function, view or operator, with the text that runs when it is used. */
interface Code {
  id: string;
  kind: "function" | "view" | "operator";
  name: string;
  text: string;
  isVolatile: boolean;
}

const OURS = "nspname NOT IN ('pg_catalog', 'information_schema')";
/** Their functions are volatile only for being random. */
const HARMLESS_EXTENSIONS = "'pgcrypto', 'uuid-ossp'";

const CODE = `
  SELECT p.oid::text AS id, 'function' AS kind, proname::text AS name, provolatile = 'v' AS "isVolatile",
    concat_ws(' ', prosrc, pg_get_function_sqlbody(p.oid), pg_get_expr(proargdefaults, 0),
      (SELECT format('%s() %s()', aggtransfn, aggfinalfn) FROM pg_aggregate WHERE aggfnoid = p.oid)) AS text
  FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
  WHERE ${OURS} AND NOT EXISTS (SELECT FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
    WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e' AND extname IN (${HARMLESS_EXTENSIONS}))
  UNION ALL SELECT 'view ' || c.oid, 'view', relname, false, pg_get_viewdef(c.oid)
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE ${OURS} AND relkind = 'v'
  UNION ALL SELECT 'operator ' || o.oid, 'operator', oprname, false, oprcode::text || '()'
  FROM pg_operator o JOIN pg_namespace n ON n.oid = oprnamespace WHERE ${OURS}`;

/** Built-in functions that write, and ways to run a statement that is put together at run time. */
const WRITES =
  /\b(nextval|setval|lowrite|lo_(creat|create|from_bytea|put|import|unlink|truncate\w*)|query_to_xml\w*|ts_stat|ts_rewrite)"?\s*\(|\bexecute\b/i;

/** The ids of the functions that are volatile, or that reach one that is. Where names are alike, it errs towards "may". */
export async function findWriters(client: Client): Promise<Set<string>> {
  const { rows } = await client.query<Code>(CODE);
  const writers = new Set(rows.filter(({ isVolatile, text }) => isVolatile || WRITES.test(text)));
  // A Set's loop also visits what is added meanwhile.
  for (const writer of writers) {
    const use = useOf(writer);
    for (const code of rows) if (!writers.has(code) && use.test(code.text)) writers.add(code);
  }
  return new Set([...writers].map(({ id }) => id));
}

function useOf({ kind, name }: Code): RegExp {
  const literal = name.replaceAll('"', '""').replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const [before, after] = ["(?<![\\p{L}\\d_])", kind === "function" ? '"?\\s*\\(' : "(?![\\p{L}\\d_])"];
  return new RegExp(kind === "operator" ? literal : before + literal + after, "iu");
}
