// A database's rows, kept in memory and put back in one transaction. The app's connections live through that, which
// they would not if the database were made anew from a template.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, DatabaseError, QueryResult } from "pg";
import { Problem } from "../../../base/problem";
import { describeLockHolders } from "../../../pod/tasks/migrations/watchdog";
import { FULL_NAME, OWN_RELATIONS, refreshViews, withoutTriggers } from "../../stack/data/catalogue";

/** Of its rows as text. A larger database is made anew at each reset. */
const MAX_BYTES = 256 * 2 ** 20;
const PATIENCE_MS = 30_000;
/** Below `deadlock_timeout`, so that it is the reset that gives way, and never the app's request. */
const LOCK_WAIT = "'400ms'";
const BLOCKED = /^(55P03|40P01|57014)$/;

const COLUMNS = "FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped";
const RELATIONS = `SELECT ${FULL_NAME} AS name, relkind AS kind, relispopulated AS "isFilled",
  (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) ${COLUMNS} AND attgenerated = '') AS columns,
  (SELECT string_agg(attname || atttypid, ',' ORDER BY attnum) ${COLUMNS}) AS shape
  FROM ${OWN_RELATIONS} AND relkind IN ('r', 'p', 'S', 'm') ORDER BY c.oid`;
const LARGE_OBJECTS = "pg_largeobject_metadata";
const NOT_OURS = `SELECT FROM ${LARGE_OBJECTS} WHERE NOT pg_has_role(lomowner, 'USAGE') LIMIT 1`;
const FOR_WRITING = 0x20000;

/** Under `row_security = off` a policy is an error, and cannot hide a row. */
const SESSION = "SET LOCAL row_security TO off; SET LOCAL extra_float_digits TO 3";

interface Relation {
  name: string;
  kind: "r" | "p" | "S" | "m";
  isFilled: boolean;
  /** Those that an INSERT can set. */
  columns: string | null;
  shape: string | null;
}

/** A table's rows as an array's text, the arguments of a sequence's `setval`, or the digest of a view's rows. */
function contentOf({ name, kind, isFilled }: Relation): string {
  if (kind === "r") return `SELECT array_agg(t.*)::text AS text FROM ONLY ${name} t`;
  if (kind === "S") return `SELECT last_value || ', ' || is_called AS text FROM ${name}`;
  if (kind === "p" || !isFilled) return "SELECT NULL AS text";
  return `SELECT count(*) || ' ' || coalesce(sum(hashtextextended((t.*)::text, 0)), 0) AS text FROM ${name} t`;
}

/** In one round trip, since the database may be far away. */
async function ask<Row extends object>(client: Client, statements: string[]): Promise<Row[][]> {
  if (statements.length === 0) return [];
  return ([await client.query(statements.join(";"))].flat() as QueryResult<Row>[]).map(({ rows }) => rows);
}

async function contentsOf(client: Client, relations: Relation[]): Promise<(string | null)[]> {
  return (await ask<{ text: string | null }>(client, relations.map(contentOf))).map(([row]) => row!.text);
}

const outlineOf = (relations: Relation[]): string =>
  JSON.stringify(relations.map((one) => ({ ...one, isFilled: true })));

export class Snapshot {
  private constructor(
    private readonly relations: Relation[],
    private readonly contents: (string | null)[],
    private readonly largeObjects: { id: number; bytes: Buffer }[],
  ) {}

  /** Undefined if the database is too large. */
  static async take(this: void, client: Client, maxBytes = MAX_BYTES): Promise<Snapshot | undefined> {
    await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ; ${SESSION}`);
    const { rows: relations } = await client.query<Relation>(RELATIONS);
    const sizes = await ask<{ size: string | null }>(client, [
      `SELECT 2 * sum(length(lo_get(oid))) AS size FROM ${LARGE_OBJECTS}`,
      ...relations.flatMap(({ name, kind }) =>
        kind === "r" ? `SELECT sum(octet_length((t.*)::text)) AS size FROM ONLY ${name} t` : [],
      ),
    ]);
    let snapshot: Snapshot | undefined;
    if (sizes.reduce((sum, [row]) => sum + Number(row!.size), 0) <= maxBytes) {
      const objects = await client.query(`SELECT oid AS id, lo_get(oid) AS bytes FROM ${LARGE_OBJECTS}`);
      snapshot = new Snapshot(relations, await contentsOf(client, relations), objects.rows as Snapshot["largeObjects"]);
    }
    await client.query("COMMIT");
    return snapshot;
  }

  /** False, with nothing changed, if it cannot give the database back as it was, as when its tables have changed. */
  async restore(client: Client, patienceMs = PATIENCE_MS): Promise<boolean> {
    const deadline = Date.now() + patienceMs;
    for (let pauseMs = 20; ; pauseMs = Math.min(2 * pauseMs, 1000)) {
      try {
        await client.query(`BEGIN; ${SESSION}; SET LOCAL lock_timeout TO ${LOCK_WAIT}`);
        const isRestored = await this.putBack(client);
        await client.query(isRestored ? "COMMIT" : "ROLLBACK");
        return isRestored;
      } catch (error) {
        if (!BLOCKED.test((error as DatabaseError).code ?? "")) throw error;
        await client.query("ROLLBACK");
      }
      if (Date.now() >= deadline) {
        throw new Problem(
          `the reset gave up after ${patienceMs / 1000} s of waiting for the tables. Nothing was changed.`,
          {
            said: `They are in use by ${await describeLockHolders(client)}.`,
            next: "Have the test or the app end its transaction first.",
          },
        );
      }
      await sleep(pauseMs);
    }
  }

  private async putBack(client: Client): Promise<boolean> {
    const [now, strangers] = (await ask<Relation>(client, [RELATIONS, NOT_OURS])) as [Relation[], object[]];
    if (outlineOf(now) !== outlineOf(this.relations) || strangers.length > 0) return false;
    const tables = this.of("r", "p")
      .map(({ name }) => name)
      .join(", ");
    // All at once, so that nothing is held for long while another table is waited for.
    if (tables)
      await client.query(
        `SET LOCAL statement_timeout TO ${LOCK_WAIT}; LOCK ${tables}; SET LOCAL statement_timeout TO 0`,
      );
    await withoutTriggers(client, async () => {
      if (tables) await client.query(`TRUNCATE ${tables}`);
      await this.insertRows(client);
    });
    await this.putBackLargeObjects(client);
    if (!(await this.putBackViews(client, now))) return false;
    // Last, since no rollback undoes it.
    await ask(
      client,
      this.of("S").map(({ name, content }) => `SELECT setval(${client.escapeLiteral(name)}, ${content})`),
    );
    return true;
  }

  /** As one statement, at whose end the foreign keys are checked: so no order is needed, and circles do no harm. */
  private async insertRows(client: Client): Promise<void> {
    const filled = this.of("r").filter(({ content }) => content !== null);
    const inserts = filled.map(({ name, columns }, index) => {
      const into = columns ? `${name} (${columns}) OVERRIDING SYSTEM VALUE` : name;
      return `t${index} AS (INSERT INTO ${into} SELECT ${columns ?? ""} FROM unnest($${index + 1}::${name}[]))`;
    });
    if (filled.length > 0)
      await client.query(
        `WITH ${inserts.join(", ")} SELECT`,
        filled.map(({ content }) => content),
      );
  }

  /** One that is still there is written over, and so keeps its grants. */
  private async putBackLargeObjects(client: Client): Promise<void> {
    const ids = this.largeObjects.map(({ id }) => id);
    await client.query(`SELECT lo_unlink(oid) FROM ${LARGE_OBJECTS} WHERE oid <> ALL ($1)`, [ids]);
    if (ids.length === 0) return;
    await client.query(
      `SELECT lo_create(id) FROM unnest($1::oid[]) id WHERE id NOT IN (SELECT oid FROM ${LARGE_OBJECTS})`,
      [ids],
    );
    await client.query(`SELECT lo_truncate(lo_open(id, ${FOR_WRITING}), 0) FROM unnest($1::oid[]) id`, [ids]);
    const contents = this.largeObjects.map(({ bytes }) => bytes);
    await client.query("SELECT lo_put(id, 0, bytes) FROM unnest($1::oid[], $2::bytea[]) AS o(id, bytes)", [
      ids,
      contents,
    ]);
  }

  /** A view's rows cannot be written, only worked out anew. False if that does not give those that it had. */
  private async putBackViews(client: Client, now: Relation[]): Promise<boolean> {
    const views = this.of("m");
    const present = await contentsOf(
      client,
      now.filter(({ kind }) => kind === "m"),
    );
    const changed = views.filter(({ content }, index) => content !== present[index]);
    const [filled, empty] = [changed.filter(({ isFilled }) => isFilled), changed.filter(({ isFilled }) => !isFilled)];
    await refreshViews(
      client,
      filled.map(({ name }) => name),
    );
    await ask(
      client,
      empty.map(({ name }) => `REFRESH MATERIALIZED VIEW ${name} WITH NO DATA`),
    );
    return (await contentsOf(client, filled)).every((content, index) => content === filled[index]!.content);
  }

  private of(...kinds: Relation["kind"][]): (Relation & { content: string | null })[] {
    return this.relations
      .map((one, index) => ({ ...one, content: this.contents[index]! }))
      .filter(({ kind }) => kinds.includes(kind));
  }
}
