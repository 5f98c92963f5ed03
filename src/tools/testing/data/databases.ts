import type { Client, QueryResult } from "pg";
import { Problem } from "../../../base/problem";
import type { Ways } from "../../stack/data/way";
import type { Deployed } from "../../stack/deployed";
import { dropDatabase, refuseUnlessOwn, targetOf } from "../../stack/deployed/database";
import type { DeployedDatabase } from "../../stack/deployed/model";
import { Snapshot } from "./snapshot";

/** The databases of one environment, as they are and as they were when they were new. */
export class Databases {
  /** By the generation of a database, and the run of its migrations. */
  private readonly snapshots = new Map<string, Snapshot>();
  private readonly seen = new Set<string>();

  constructor(private readonly ways: Ways) {}

  /** Runs a statement as the owner. */
  async query(stack: Deployed, name: string | undefined, text: string, values?: unknown[]): Promise<object[]> {
    const database = name === undefined ? onlyDatabase(stack) : stack.database(name);
    const replies = await this.withClient(stack, database, (client) => client.query(text, values));
    return ([replies].flat() as QueryResult<object>[]).findLast(({ fields }) => fields.length > 0)?.rows ?? [];
  }

  /** Call it after each deployment. A database that is not new may hold a test's rows by now, and is passed over. */
  async note(stack: Deployed): Promise<void> {
    for (const database of stack.databases.filter(({ saved }) => !this.seen.has(saved.generation))) {
      this.seen.add(database.saved.generation);
      // Forced row security, say, rules a snapshot out. That leaves the slow way, and must not fail a deployment.
      const snapshot = await this.withClient(stack, database, Snapshot.take).catch(() => undefined);
      if (snapshot) this.snapshots.set(keyOf(stack, database), snapshot);
    }
  }

  /** Leaves the databases that an earlier process has made out of `note`. */
  passOver(stack: Deployed): void {
    for (const { saved } of stack.databases) this.seen.add(saved.generation);
  }

  /** Returns whether a database had to be dropped, so that a deployment must make it anew. */
  async reset(stack: Deployed): Promise<boolean> {
    for (const database of stack.databases) await refuseUnlessOwn(stack, database);
    let hasDropped = false;
    for (const database of stack.databases) {
      const snapshot = this.snapshots.get(keyOf(stack, database));
      if (snapshot && (await this.withClient(stack, database, (client) => snapshot.restore(client)))) continue;
      await dropDatabase(stack, database);
      hasDropped = true;
    }
    return hasDropped;
  }

  private async withClient<T>(
    stack: Deployed,
    database: DeployedDatabase,
    work: (client: Client) => Promise<T>,
  ): Promise<T> {
    const target = await targetOf(stack, database);
    const through = database.saved.site.local ? undefined : { stack, site: stack.siteNear(database) };
    return (await this.ways.to(target, through)).withClient(target, work);
  }
}

function onlyDatabase({ databases }: Deployed): DeployedDatabase {
  if (databases.length === 1) return databases[0]!;
  if (databases.length === 0) throw new Problem("the stack has no database.");
  throw new Problem(`the stack has several databases: ${databases.map(({ name }) => name).join(", ")}.`, {
    next: "Name one, as in sql(database, query).",
  });
}

function keyOf({ functions }: Deployed, { saved, migrations }: DeployedDatabase): string {
  const runners = functions.filter((one) => migrations?.functions.includes(one.saved.name));
  return [saved.generation, ...runners.map((one) => one.saved.artifact.hash)].join();
}
