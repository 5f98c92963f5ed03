// The function of a `Migrations` is built before its database exists. Its job then sets the one variable that it lacks.

type Variables = Record<string, string>;

export const DATABASE_VARIABLE = "MIGRATIONS_URL";
export const PLACEHOLDERS_VARIABLE = "MIGRATIONS_PLACEHOLDERS";

/** A function's variables, with the database that `other` has. Older releases saved that among the function's own. */
export function withDatabaseOf(
  { sourceKind, env }: { sourceKind?: string; env: Variables },
  other?: Variables,
): Variables {
  if (sourceKind !== "migrations") return env;
  const own = Object.entries(env).filter(([name]) => name !== DATABASE_VARIABLE);
  const url = other?.[DATABASE_VARIABLE];
  return Object.fromEntries(url === undefined ? own : [...own, [DATABASE_VARIABLE, url]]);
}
