// A database's rows, kept in memory and put back in one transaction. The app's connections live through that, which
// they would not if the database were made anew from a template.
import type { Client } from "pg";

const OWN = `pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND pg_has_role(relowner, 'USAGE')
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`;
const COLUMNS = "FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped";

const RELATIONS = `SELECT c.oid::regclass::text AS name, relkind AS kind,
  (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) ${COLUMNS} AND attgenerated = '') AS columns,
  (SELECT string_agg(attname || atttypid, ',' ORDER BY attnum) ${COLUMNS}) AS shape
  FROM ${OWN} AND (relkind IN ('r', 'p', 'S') OR relkind = 'm' AND relispopulated) ORDER BY c.oid`;

/** For each of the user's triggers, the statements that turn it off and back to what it was. */
const TRIGGERS = `SELECT format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', tgrelid::regclass, tgname) AS off,
  format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', tgrelid::regclass, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname) AS on
  FROM pg_trigger WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')
  AND tgrelid IN (SELECT c.oid FROM ${OWN} AND relkind IN ('r', 'p'))`;

/** Under `row_security = off` a policy is an error, and cannot hide a row. */
const SESSION = "SET LOCAL search_path TO ''; SET LOCAL row_security TO off";

interface Relation {
  name: string;
  kind: "r" | "p" | "S" | "m";
  /** Those that an INSERT can set. */
  columns: string | null;
  shape: string | null;
}

export class Snapshot {
  private constructor(
    private readonly relations: Relation[],
    /** By relation: a table's rows as an array's text, or the arguments of a sequence's `setval`. */
    private readonly contents: (string | null)[],
  ) {}

  static async take(client: Client): Promise<Snapshot> {
    await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ; ${SESSION}`);
    const { rows: relations } = await client.query<Relation>(RELATIONS);
    const contents: (string | null)[] = [];
    for (const { name, kind } of relations) {
      const read = {
        r: `array_agg(t.*)::text AS text FROM ONLY ${name} t`,
        S: `last_value || ', ' || is_called AS text FROM ${name}`,
      };
      const isKept = kind === "r" || kind === "S";
      contents.push(
        isKept ? (await client.query<{ text: string | null }>(`SELECT ${read[kind]}`)).rows[0]!.text : null,
      );
    }
    await client.query("COMMIT");
    return new Snapshot(relations, contents);
  }

  /** False, with nothing changed, if the tables are no longer those that it was taken of. */
  async restore(client: Client): Promise<boolean> {
    await client.query(`BEGIN; ${SESSION}`);
    if (JSON.stringify((await client.query(RELATIONS)).rows) !== JSON.stringify(this.relations)) return false;
    const { rows: triggers } = await client.query<{ off: string; on: string }>(TRIGGERS);
    const of = (...kinds: Relation["kind"][]): (Relation & { content: string | null })[] =>
      this.relations
        .map((one, index) => ({ ...one, content: this.contents[index]! }))
        .filter(({ kind }) => kinds.includes(kind));
    const run = (statements: string[]): Promise<unknown> => client.query(statements.join(";"));

    const tables = of("r", "p").map(({ name }) => name);
    await run([...triggers.map(({ off }) => off), tables.length > 0 ? `TRUNCATE ${tables.join(", ")}` : ""]);
    // As one statement, at whose end the foreign keys are checked: so no order is needed, and circles do no harm.
    const filled = of("r").filter(({ content }) => content !== null);
    const inserts = filled.map(({ name, columns }, index) => {
      const into = columns ? `${name} (${columns}) OVERRIDING SYSTEM VALUE` : name;
      return `t${index} AS (INSERT INTO ${into} SELECT ${columns ?? ""} FROM unnest($${index + 1}::${name}[]))`;
    });
    // A check or an index may call a function of the user's, which expects the usual search path.
    await client.query("SET LOCAL search_path TO DEFAULT");
    if (filled.length > 0)
      await client.query(
        `WITH ${inserts.join(", ")} SELECT`,
        filled.map(({ content }) => content),
      );
    await run([
      "SET CONSTRAINTS ALL IMMEDIATE",
      ...triggers.map(({ on }) => on),
      ...of("S").map(({ name, content }) => `SELECT setval(${client.escapeLiteral(name)}, ${content})`),
      ...of("m").map(({ name }) => `REFRESH MATERIALIZED VIEW ${name}`),
      "COMMIT",
    ]);
    return true;
  }
}
