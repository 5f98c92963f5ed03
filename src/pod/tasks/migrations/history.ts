import { type Migration, type Plan, SEED } from "../../protocol/migrations/format";
import { isFile } from "../../protocol/migrations/tools";
import { type LedgerRow, LEDGER } from "./ledger";

export interface Comparison {
  /** In the order in which they should run. */
  pending: Migration[];
  /** What the database has, whole or in part, and the folder has not. */
  ahead: string[];
  /** Every reason to run nothing. */
  conflicts: string[];
}

/** Compares by name and never by place, so files stay applied in whatever order they ran. */
export function compare(plan: Pick<Plan, "migrations" | "unused">, all: LedgerRow[], outOfOrder: boolean): Comparison {
  const { migrations, unused } = plan;
  const entries = all.filter(({ name }) => !name.startsWith(SEED));
  const applied = new Map(entries.filter(({ doneBytes }) => !doneBytes).map(({ name, checksum }) => [name, checksum]));
  const pending = findPending(migrations, applied);
  const conflicts: string[] = [];

  for (const { name, checksum, kind } of migrations) {
    if (kind !== "repeatable" && (applied.get(name) ?? checksum) !== checksum) {
      conflicts.push(`${name} was edited after it was applied. Restore it, and put the change in a new file.`);
    }
  }

  // A file that is gone is what reverting a commit leaves, and the old code must be able to go out. But a new file
  // beside it may be the same one under another name, or assume a schema that this database no longer has.
  const known = new Set([...migrations.map(({ name }) => name), ...unused]);
  const gone = entries.filter(({ name }) => !known.has(name) && !isFile("repeatable", name));
  const added = new Set(pending.filter(({ kind, doubt }) => kind !== "repeatable" && !doubt));
  for (const { name, checksum, doneBytes } of added.size > 0 ? gone : []) {
    const renamed = [...added].find((candidate) => candidate.checksum === checksum);
    if (renamed) added.delete(renamed);
    conflicts.push(
      renamed
        ? `${name} was renamed to ${renamed.name} after it was applied. Give it its old name back.`
        : `${name} was applied${doneBytes ? " in part" : ""} but is no longer in the folder, and new files cannot ` +
            `run without it. Restore it; to undo it, add a new file. Or undo it by hand and delete its row from ${LEDGER}.`,
    );
  }

  const last = migrations.findLastIndex(({ name, kind }) => kind !== "repeatable" && applied.has(name));
  for (const file of outOfOrder ? [] : migrations.slice(0, last + 1).filter((file) => added.has(file))) {
    conflicts.push(
      `${file.name} is new but comes before ${migrations[last]!.name}, which is already applied. ` +
        `Give it a later number, or set outOfOrder: true to run it now.`,
    );
  }
  return { pending, ahead: gone.map(({ name }) => name), conflicts };
}

/** A database that has had nothing starts at the last snapshot. Any other passes snapshots over. */
function findPending(migrations: Migration[], applied: Map<string, string>): Migration[] {
  const start = migrations.findLastIndex(
    ({ name, kind }) => kind === "snapshot" && (applied.size === 0 || applied.has(name)),
  );
  return migrations.filter(({ name, kind, checksum }, index) => {
    if (kind === "repeatable") return applied.get(name) !== checksum;
    return !applied.has(name) && (kind === "snapshot" ? index === start : index > start);
  });
}
