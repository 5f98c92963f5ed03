// Finds the files that are numbered as migrations are, and yet may be something else: a rollback script, a copy that
// an editor or a sync left, or a file that the folder's own tool would ignore.
import { posix } from "node:path";
import type { Listing } from "./layouts";
import { groupByNumber, isNumbered, wordsOf } from "./names";
import { type Tool, TOOLS } from "../../pod/protocol/migrations/tools";
import { REMOVING_VERB } from "./undo";

const UNDO =
  "(downs?|dn|downgrades?|undo|roll(ed)? ?backs?|rb|revert(ed)?|revers(ed?|al)|rev|back ?out|teardown|uninstall|откат)";
const FILLER = /^(tables?|columns?|index(es)?|to|from|in|on|of|for|and|up|migrations?)$/;
const SAYS_UNDO = new RegExp(`(^| )${UNDO}( |$)`);
const SAYS_ONLY_UNDO = new RegExp(`^${UNDO}( (all|migrations?|scripts?))?$`);
const UNDO_HEADING = /^\s*(--|\/\*)[\s*=-]*(down migration|undo|roll ?back|revert)/i;
const SET_ASIDE = /^(archived?|archives|old|bak|backups?|deprecated|obsolete|disabled|unused|drafts?|wip|tmp|temp)$/;

/** What file managers, sync clients, merge tools and people put in the name of a copy. */
const COPY_MARKS = [
  / (copy|копия)( \(?\d+\)?)?(\.|$)/i,
  /\((\d+|(\w+ )?copy( \d+)?|копия)\)(\.|$)|conflicted copy|конфликтующая копия|sync-conflict/i,
  /\.(old|bak|backup|orig|tmp|disabled|skip)(\.|$)|~(\.|$)|_(BACKUP|BASE|LOCAL|REMOTE)_\d+\./,
];
/** These make a copy only beside the file that they are added to. */
const COPY_WORD =
  /^(v?\d+|(copy|копия|old|new|bak|bkp|backup|orig|original|prev|tmp|temp|draft|wip|test|final|fix|fixed|alt|conflict)\d*)$/;
const OTHER_DATABASE = /\.(mysql|mariadb|sqlite3?|mssql|sqlserver|oracle|h2|cockroach)\./i;

/** Why a file is in doubt, or nothing. `siblings` are the other files with its number. */
type Rule = (path: string, siblings: string[]) => string | undefined | false;

/** Why each file that is in doubt is. `tool` is the one that listed the numbered `files`. */
export function findStrays(
  files: string[],
  repeatable: string[],
  { paths, read }: Pick<Listing, "paths" | "read">,
  tool?: Tool,
): Map<string, string> {
  const withNumberOf = groupByNumber(files);
  const rules = [
    asCopy,
    asUndo(read),
    asSetAside(tool),
    ...(tool ? [] : [asIgnoredByGolangMigrate(files, paths), asInSubfolder(files, read)]),
  ];
  const doubts = new Map<string, string>();
  for (const path of files) {
    const reason = rules.map((rule) => rule(path, withNumberOf(path))).find(Boolean);
    if (reason) doubts.set(path, reason);
  }
  for (const path of repeatable) {
    const isUndo = SAYS_ONLY_UNDO.test(wordsOf(path.replace(/(^|\/)R__/, "$1")).join(" "));
    const reason = asCopy(path, repeatable) || (isUndo && "is named as a rollback script");
    if (reason) doubts.set(path, reason);
  }
  // Last, so that of a file and its copy only the copy is named.
  const clear = files.filter((path) => !doubts.has(path));
  const clearWithNumberOf = groupByNumber(clear);
  for (const path of clear) {
    const twin = clearWithNumberOf(path).find((other) => areOneMigration(path, other));
    if (twin) doubts.set(path, `has the same version as ${twin}, so one of the two may be left over`);
  }
  return doubts;
}

const asCopy: Rule = (path, siblings) => {
  const original = siblings.find((other) => isNamedAfter(path, other));
  if (original) return `looks like a copy of ${original}`;
  if (OTHER_DATABASE.test(path)) return "is named for another kind of database";
  return path.split("/").some((part) => COPY_MARKS.some((mark) => mark.test(part))) && "is named as a copy is";
};

/** As "2_tags-copy.sql" and "2_tags-LAPTOP.sql" are after "2_tags.sql", and "2_tags_index.sql" is not. */
function isNamedAfter(path: string, original: string): boolean {
  const [parts, originalParts] = [path.split("/"), original.split("/")];
  const parting = parts.findIndex((part, index) => part !== originalParts[index]);
  const stemOf = (part = ""): string => part.replace(/\.up(?=\.|$| )|\.sql$/gi, "");
  const [stem, originalStem] = [stemOf(parts[parting]), stemOf(originalParts[parting])];
  if (stem === originalStem || !stem.startsWith(originalStem)) return false;

  const added = stem.slice(originalStem.length);
  const hasOtherSeparator = /^[^\p{L}\d_]/u.test(added) && !originalStem.replace(/^[\d._-]+/, "").includes(added[0]!);
  return (
    wordsOf(`_${added}`).every((word) => COPY_WORD.test(word)) ||
    (hasOtherSeparator && wordsOf(originalStem).length > 0)
  );
}

/** A file with a number of its own is how a change is undone by going forward, whatever its name says. */
const asUndo =
  (read: Listing["read"]): Rule =>
  (path, siblings) => {
    if (siblings.length === 0) return undefined;
    const dropped = siblings.find((other) => removesWhatItNames(path, other));
    const saysUndo = (name: string): boolean => SAYS_UNDO.test(wordsOf(name).join(" "));
    const undone = dropped || ((saysUndo(path) || UNDO_HEADING.test(read(path))) && siblings[0]);
    return undone && `may undo ${undone}, which has the same number`;
  };

/** As "2_drop_tags.sql" may what "2_create_tags_table.sql" makes. */
function removesWhatItNames(path: string, other: string): boolean {
  const [words, otherWords] = [wordsOf(path), wordsOf(other)];
  const removes = (some: string[]): boolean => some.some((word) => REMOVING_VERB.test(word));
  return (
    removes(words) && !removes(otherWords) && words.some((word) => !FILLER.test(word) && otherWords.includes(word))
  );
}

/** A tool that is known runs "V5__rollback.sql" or "20240131_archive/migration.sql" as it runs any other. */
const asSetAside =
  (tool?: Tool): Rule =>
  (path) => {
    const parts = path.split("/").filter((part) => !tool || !isNumbered(part));
    const isFolder = (part: string): boolean => part !== posix.basename(path);
    const undo = parts.find((part) => SAYS_ONLY_UNDO.test(wordsOf(part).join(" ")));
    if (undo)
      return isFolder(undo) ? `is in ${undo}/, which may hold down migrations` : "is named as a rollback script";
    const aside = parts.find((part) => isFolder(part) && SET_ASIDE.test(wordsOf(part).join(" ")));
    return aside && `is in ${aside}/, which may hold files that were set aside`;
  };

const GOLANG_MIGRATE_FILE = /^\d+_[^/]*\.up\.sql$/;

/** Its folder is known by a pair, or by a serial number. A lone timestamp may be from a tool that the team has left. */
function asIgnoredByGolangMigrate(files: string[], paths: string[]): Rule {
  const isItsOwn = (path: string): boolean =>
    /^\d{1,7}_/.test(path) || paths.includes(path.replace(/up\.sql$/, "down.sql"));
  const example = files.find((path) => GOLANG_MIGRATE_FILE.test(path) && isItsOwn(path));
  return (path) =>
    example &&
    !/^\d[^/]*\.up\.sql$/i.test(path) &&
    `is not named and placed as ${example} is, so golang-migrate would ignore it`;
}

function asInSubfolder(files: string[], read: Listing["read"]): Rule {
  const top = files.some((path) => path.includes("/")) ? files.filter((path) => !path.includes("/")) : [];
  const tool = TOOLS.find(({ flatFolder }) => flatFolder && top.some((path) => flatFolder.test(read(path))));
  return (path) => tool && path.includes("/") && `is in a subfolder, which ${tool.name} would ignore`;
}

/** Two plain files may share a number, as after a merge. Flyway and golang-migrate allow a version only one file. */
function areOneMigration(a: string, b: string): boolean {
  const both = (pattern: RegExp): boolean => pattern.test(a) && pattern.test(b);
  const isSameName = wordsOf(a).join(" ") === wordsOf(b).join(" ");
  return isSameName || both(/(^|\/)V\d[\d._]*__[^/]*$/) || both(GOLANG_MIGRATE_FILE);
}
