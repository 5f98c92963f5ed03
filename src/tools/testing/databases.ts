import { type QueryResult, types } from "pg";
import { Problem } from "../../base/problem";
import { QUERY_LIMITS } from "../../pod/protocol/sql";
import type { Deployed } from "../stack/deployed";
import { dropDatabase, refuseUnlessOwn, sql, withConnection } from "../stack/deployed/database";
import type { DeployedDatabase } from "../stack/deployed/model";
import { Snapshot } from "./snapshot";

/** Runs a statement as the owner: straight on a local cloud, and otherwise in a job. Both give the values that `pg` does. */
export async function queryRows(
  stack: Deployed,
  name: string | undefined,
  text: string,
  values?: unknown[],
): Promise<object[]> {
  const database = name === undefined ? onlyDatabase(stack) : stack.database(name);
  if (database.saved.site.local) {
    const replies = await withConnection(stack, database, (client) => client.query(text, values));
    return ([replies].flat() as QueryResult[]).findLast(({ fields }) => fields.length > 0)?.rows ?? [];
  }
  const { result, leftover } = await sql(stack, database.saved.name, {
    sql: text,
    write: true,
    values: values?.map(asText),
  });
  if (leftover) throw leftover;
  if (result.truncated) {
    throw new Problem(
      `the query ran, but its result is over ${QUERY_LIMITS.rows} rows or ${QUERY_LIMITS.bytes / 1024} KiB.`,
    );
  }
  const parse = (value: string | null, index: number): unknown =>
    value === null ? null : types.getTypeParser(result.types[index]!)(value);
  return result.rows.map((row) =>
    Object.fromEntries(row.map((value, index) => [result.columns[index], parse(value, index)])),
  );
}

/** As `pg` would send it. */
function asText(value: unknown): string | null {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- `pg` exports this file, but its types do not.
  const prepared = (require("pg/lib/utils") as { prepareValue(value: unknown): string | Buffer | null }).prepareValue(
    value,
  );
  return Buffer.isBuffer(prepared) ? `\\x${prepared.toString("hex")}` : prepared;
}

function onlyDatabase({ databases }: Deployed): DeployedDatabase {
  if (databases.length === 1) return databases[0]!;
  if (databases.length === 0) throw new Problem("the stack has no database.");
  throw new Problem(`the stack has several databases: ${databases.map(({ name }) => name).join(", ")}.`, {
    next: "Name one, as in sql(database, query).",
  });
}

/** The databases of one environment as they were when they were new. */
export class SeededData {
  /** By the generation of a database, and the run of its migrations. */
  private readonly snapshots = new Map<string, Snapshot>();
  private readonly seen = new Set<string>();

  /** Call it after each deployment. A database that is not new may hold a test's rows by now, and is passed over. */
  async note(stack: Deployed): Promise<void> {
    for (const database of stack.databases.filter(
      ({ saved }) => saved.site.local && !this.seen.has(saved.generation),
    )) {
      this.seen.add(database.saved.generation);
      // Forced row security, say, rules a snapshot out. That leaves the slow way, and must not fail a deployment.
      const snapshot = await withConnection(stack, database, Snapshot.take).catch(() => undefined);
      if (snapshot) this.snapshots.set(keyOf(stack, database), snapshot);
    }
  }

  /** Returns whether a database had to be dropped, so that a deployment must make it anew. */
  async reset(stack: Deployed): Promise<boolean> {
    for (const database of stack.databases) await refuseUnlessOwn(stack, database);
    let hasDropped = false;
    for (const database of stack.databases) {
      const snapshot = this.snapshots.get(keyOf(stack, database));
      if (snapshot && (await withConnection(stack, database, (client) => snapshot.restore(client)))) continue;
      await dropDatabase(stack, database);
      hasDropped = true;
    }
    return hasDropped;
  }
}

function keyOf({ functions }: Deployed, { saved, migrations }: DeployedDatabase): string {
  const runner = functions.find((one) => one.saved.name === migrations?.function);
  return [saved.generation, runner?.saved.artifact.hash].join();
}
