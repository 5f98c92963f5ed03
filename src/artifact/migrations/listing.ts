// Lists a folder of migrations, and reads what the user's .slessignore files settle about it.
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { type Folder, listFolder } from "../files/folder";
import { literalStart, pathFrom, type Pattern } from "../files/pattern";
import { patternFor } from "../../pod/protocol/messages";
import { isNumbered } from "./names";
import { isFile } from "../../pod/protocol/migrations/tools";

interface ListedFolder {
  folder: Folder;
  /** The files that a "!" line says are migrations. */
  settled: Set<string>;
  /** Why some files that a line leaves out are listed all the same, as files in doubt. */
  contested: Map<string, string>;
  /** The other files that are named as migrations are, and that a line leaves out. */
  ignored: string[];
}

export function listMigrations(dir: string, exclude: string[] = []): ListedFolder {
  const folder = listFolder(dir, exclude);
  const leftOut = findLeftOut(folder);
  const contested = findContested(folder, leftOut);
  const broughtBack = [...contested.keys()].map((path) => `!${patternFor(path)}`);
  return {
    folder: contested.size > 0 ? listFolder(dir, [...exclude, ...broughtBack]) : folder,
    settled: new Set(folder.rules.lines.flatMap(({ patterns }) => patterns.flatMap((one) => fileNamedBy(one, folder)))),
    contested,
    ignored: leftOut.filter((path) => !contested.has(path)),
  };
}

/** Only a whole path counts: whoever wrote `!*.sql` has not looked at any one file. */
function fileNamedBy({ bringsBack, glob, base }: Pattern, { root }: Folder): string[] {
  const path = literalStart(glob);
  const isWhole = path.split("/").length === glob.split("/").filter(Boolean).length;
  const named = bringsBack && isWhole && pathFrom(root, join(base, path));
  return named ? [named.normalize("NFC")] : [];
}

function findLeftOut({ root, rules, files }: Folder): string[] {
  if (rules.lines.length === 0) return [];
  const listed = new Set(files.map(({ path }) => path));
  return globSync("**/*.sql", { cwd: root, caseSensitiveMatch: false, followSymbolicLinks: false })
    .filter((path) => !listed.has(path))
    .filter((path) => isNumbered(path) || /(^|\/)[VB]\d[^/]*$/.test(path) || isFile("repeatable", path))
    .map((path) => path.normalize("NFC"));
}

/** The project's `*test*` was written for its functions, and must not drop "3_add_test_results.sql" in silence. */
function findContested({ root, rules }: Folder, leftOut: string[]): Map<string, string> {
  const [general, own]: [Pattern[], Pattern[]] = [[], []];
  for (const { patterns, isInherited } of rules.lines) {
    for (const pattern of patterns.filter(({ bringsBack }) => !bringsBack)) {
      const namesFile = pattern.endsInName && /\.sql$/i.test(pattern.glob);
      const leadsHere = pattern.base === root || pattern.leadsThrough(root);
      (isInherited && !leadsHere && !namesFile ? general : own).push(pattern);
    }
  }
  const contested = new Map<string, string>();
  for (const path of leftOut) {
    const parts = path.split("/");
    const leavesOut = (pattern: Pattern): boolean =>
      parts.some((_, at) => pattern.matches(join(root, ...parts.slice(0, at + 1)), at < parts.length - 1));
    const pattern = !own.some(leavesOut) && general.find(leavesOut);
    if (pattern) {
      const reason = `matches "${pattern.glob}" in another folder's .slessignore, which may be meant for functions`;
      contested.set(path, reason);
    }
  }
  return contested;
}
