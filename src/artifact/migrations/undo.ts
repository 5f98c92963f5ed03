// Finds the files that are named as the undo half of a pair. Skipping a forward file is as silent as running an undo
// file, and "add_drill_down" ends as "tags_down" does. So a name alone decides only where its other half proves it.
import { groupByNumber, isNumbered, isNumberedByDay, wordsOf } from "./names";
import { isFile } from "../../pod/protocol/migrations/tools";

const UNDO = "(?:down|downgrade|undo|rollback|revert)";
const UNDO_EXTENSION = new RegExp(`[./]${UNDO}\\.sql$`);
const UNDO_WORD = new RegExp(`([ ._/-])${UNDO}(?=[ ._/-])`, "g");
const UNDO_SUFFIX = new RegExp(`^((?:.*/)?v?\\d[\\d._-]*)[^/]*[ _-]${UNDO}\\.sql$`);
const UP_SUFFIX = /^((?:.*\/)?v?\d[\d._-]*)[^/]*[ ._-]up\.sql$/;

export const REMOVING_VERB = /^(drop|remove|delete)$/;

export interface UndoFiles {
  certain: string[];
  /** Why each of the others may be one. */
  doubtful: Map<string, string>;
}

/** How a file's name pairs it with a forward file. */
type Pairing =
  /** U2__tags.sql, 2.undo.tags.sql */
  | "tool"
  /** 2_tags_down.sql and 2_tags_up.sql */
  | "same name"
  /** 2_tags_down.sql and 2_tags.sql */
  | "suffix"
  /** 2_tags.down.sql or 2_tags/down.sql, with neither of those */
  | "extension"
  /** 2_drop_tags_down.sql and 2_add_tags_up.sql */
  | "same number";

export function findUndoFiles(sql: string[]): UndoFiles {
  const lowerCase = new Set(sql.map((path) => path.toLowerCase()));
  const upNumbers = new Set([...lowerCase].map((path) => UP_SUFFIX.exec(path)?.[1]));
  const pairings = new Map(sql.map((path) => [path, pairingOf(path.toLowerCase(), lowerCase, upNumbers)]));
  const forward = sql.filter((path) => !pairings.get(path) && !isFile("repeatable", path));
  const withNumberOf = groupByNumber(forward);
  const allSayUp = forward.every((path) => wordsOf(path).some((word) => word === "up" || word === "upgrade"));

  const isCertain = (path: string, pairing: Pairing): boolean => {
    const hasOwnNumber = !isNumberedByDay(path);
    switch (pairing) {
      case "tool":
        return true;
      case "same name":
        return hasOwnNumber || allSayUp || UNDO_EXTENSION.test(path.toLowerCase());
      case "suffix":
        return hasOwnNumber || /(\.\w+|rollback|revert)\.sql$/i.test(path);
      case "extension":
        if (!isNumbered(path) && !/(^|\/)V\d[^/]*$/.test(path)) return true;
        return withNumberOf(path).length > 0 && (hasOwnNumber || /\/[a-z]+\.sql$/i.test(path));
      case "same number":
        return hasOwnNumber && allSayUp && REMOVING_VERB.test(wordsOf(path)[0] ?? "");
    }
  };

  const found: UndoFiles = { certain: [], doubtful: new Map() };
  for (const [path, pairing] of pairings) {
    if (!pairing) continue;
    const [other] = withNumberOf(path);
    if (isCertain(path, pairing)) found.certain.push(path);
    else if (other) found.doubtful.set(path, `may undo ${other}, or be a migration of its own`);
    else found.doubtful.set(path, "is named as a down migration, but has no up migration beside it");
  }
  return found;
}

function pairingOf(name: string, names: Set<string>, upNumbers: Set<string | undefined>): Pairing | undefined {
  if (isFile("undo", name) || /^\d+\.undo\./.test(name)) return "tool";
  for (const { 0: word, 1: separator, index } of name.matchAll(UNDO_WORD)) {
    const [before, after] = [name.slice(0, index), name.slice(index + word.length)];
    if (["up", "upgrade"].some((up) => names.has(before + separator + up + after))) return "same name";
    if (after === ".sql" && names.has(before + after)) return "suffix";
  }
  if (UNDO_EXTENSION.test(name)) return "extension";
  const [, number] = UNDO_SUFFIX.exec(name) ?? [];
  return number && upNumbers.has(number) ? "same number" : undefined;
}
