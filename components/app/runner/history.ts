import type { Entry } from "./ledger";

/** Every way in which the files contradict the ledger. With none, the ledger is the start of the files. */
export function findConflicts(files: Entry[], applied: Entry[]): string[] {
  const filesByName = new Map(files.map((file) => [file.name, file]));
  const appliedNames = new Set(applied.map(({ name }) => name));
  const added = new Set(files.filter(({ name }) => !appliedNames.has(name)));
  const conflicts: string[] = [];

  for (const { name, checksum } of applied) {
    const file = filesByName.get(name);
    if (file?.checksum === checksum) continue;
    if (file) {
      conflicts.push(`${name} was edited after it was applied. Restore it, and put the change in a new file.`);
      continue;
    }
    const renamed = [...added].find((candidate) => candidate.checksum === checksum);
    if (renamed) added.delete(renamed);
    conflicts.push(
      renamed
        ? `${name} was renamed to ${renamed.name} after it was applied. Give it its old name back.`
        : `${name} was applied but is no longer in the folder. Restore it; to undo it, add a new file.`,
    );
  }

  const last = files.findLastIndex(({ name }) => appliedNames.has(name));
  for (const file of files.slice(0, last + 1).filter((file) => added.has(file))) {
    conflicts.push(
      `${file.name} is new but comes before ${files[last]!.name}, which is already applied. Give it a later number.`,
    );
  }
  return conflicts;
}
