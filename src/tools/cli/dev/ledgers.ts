import { resolve } from "node:path";
import { readMigrations } from "../../../artifact/migrations/plan";
import { planOf } from "../../../artifact/migrations";
import { compare } from "../../../pod/tasks/migrations/history";
import { Ledger } from "../../../pod/tasks/migrations/ledger";
import { withWay } from "../../stack/data/way";
import type { Deployed } from "../../stack/deployed";
import { targetOf } from "../../stack/deployed/database";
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
    const runner = stack.functions.find(
      ({ code, saved }) => code.kind === "migrations" && database.migrations?.functions.includes(saved.name),
    );
    if (!runner?.code.dir) continue;
    try {
      const plan = planOf(readMigrations(resolve(programDir, runner.code.dir)));
      const target = await targetOf(stack, database);
      const { result: ledger } = await withWay(target, {}, (way) =>
        way.withClient(target, (client) => Ledger.read(client)),
      );
      const [conflict] = compare(plan, ledger.entries, runner.saved.env.MIGRATIONS_OUT_OF_ORDER === "true").conflicts;
      if (conflict) conflicts.push({ database, reason: conflict.replace(/\. .*/s, ".") });
    } catch {
      // The deployment that follows reports a folder that cannot be read, and makes a database that is missing.
    }
  }
  return conflicts;
}
