import { resolve } from "node:path";
import { readMigrations } from "../../../artifact/migrations/plan";
import { planOf } from "../../../artifact/migrations";
import { compare } from "../../../pod/tasks/migrations/history";
import { Ledger } from "../../../pod/tasks/migrations/ledger";
import type { Deployed } from "../../stack/deployed";
import { withConnection } from "../../stack/deployed/database";
import type { DeployedDatabase } from "../../stack/deployed/model";

export interface Conflict {
  database: DeployedDatabase;
  /** A sentence, such as "001.sql was edited after it was applied." */
  reason: string;
}

/** The databases whose migrations would be refused, since what they have had is no longer what the folder says. */
export async function findConflicts(stack: Deployed, programDir: string): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  for (const database of stack.databases) {
    const runner = stack.functions.find(({ saved }) => saved.name === database.migrations?.function);
    if (!runner) continue;
    try {
      const plan = planOf(readMigrations(resolve(programDir, runner.code.dir!)));
      const entries = await withConnection(stack, database, async (client) => (await Ledger.read(client)).entries);
      const [conflict] = compare(plan, entries, runner.saved.env.MIGRATIONS_OUT_OF_ORDER === "true").conflicts;
      if (conflict) conflicts.push({ database, reason: conflict.replace(/\. .*/s, ".") });
    } catch {
      // The deployment that follows reports a folder that cannot be read, and makes a database that is missing.
    }
  }
  return conflicts;
}
