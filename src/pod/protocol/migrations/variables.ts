// The function of a `Migrations` is built before its database exists. Its job then sets the one variable that it lacks.
import type { Traits } from "../traits";

type Variables = Record<string, string>;

export const DATABASE_VARIABLE = "MIGRATIONS_URL";
export const PLACEHOLDERS_VARIABLE = "MIGRATIONS_PLACEHOLDERS";

/** `env`, with the database that `other` has, if the function is one that gets a database from its job. */
export function withDatabaseOf({ artifact, env }: { artifact?: Traits; env: Variables }, other?: Variables): Variables {
  if (!artifact?.getsDatabase) return env;
  const own = Object.entries(env).filter(([name]) => name !== DATABASE_VARIABLE);
  const url = other?.[DATABASE_VARIABLE];
  return Object.fromEntries(url === undefined ? own : [...own, [DATABASE_VARIABLE, url]]);
}
