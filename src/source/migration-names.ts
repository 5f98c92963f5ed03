import { some, SourceError } from "./error";

const VERSION = /^v?(\d+(?:[._-]\d+)*)/i;
const YEAR_LAST = /^\d\d?([._-])\d\d?\1(19|20)\d\d(?!\d)/;
const UNDO_FILE = /[./](down|undo|rollback)\.sql$|^\d+\.undo\./;
const UNDO_SUFFIX = /([ _-])(down|undo|rollback)\.sql$/;

/** Those of a folder's files that are migrations. Refuses names that do not say when to run. */
export function chooseMigrations(paths: string[], dir: string): string[] {
  const lowerCase = new Set(paths.map((path) => path.toLowerCase()));
  const chosen = paths.filter((path) => /\.sql$/i.test(path) && !undoes(path.toLowerCase(), lowerCase));
  if (chosen.length === 0) {
    throw new SourceError("sourceDir", `"${dir}" has no .sql file to apply. Files found: ${some(paths.toSorted())}.`);
  }
  const refuse = (unclear: string[], advice: string): void => {
    if (unclear.length === 0) return;
    throw new SourceError("sourceDir", `Cannot tell when to run ${some(unclear.sort())} in "${dir}". ${advice}`);
  };
  refuse(
    chosen.filter((path) => !VERSION.test(path)),
    "Start each name with a number or a date, as in 001_init.sql, or list the file in a .slessignore.",
  );
  refuse(
    chosen.filter((path) => YEAR_LAST.test(path)),
    "Put the year first in a date, as in 2024-01-31_tags.sql.",
  );
  return chosen;
}

/** "3_scale_down.sql" undoes only if there is a "3_scale_up.sql" or a "3_scale.sql". */
function undoes(path: string, paths: Set<string>): boolean {
  if (UNDO_FILE.test(path)) return true;
  return UNDO_SUFFIX.test(path) && ["$1up.sql", ".sql"].some((end) => paths.has(path.replace(UNDO_SUFFIX, end)));
}

/**
 * Folder by folder: by the numbers that a name starts with (9 before 10, V1 before V1.1), then by the name.
 * Ledgers rely on this.
 */
export function compareNames(a: string, b: string): number {
  const [left, right] = [a.split("/"), b.split("/")];
  const parting = left.findIndex((name, index) => name !== right[index]);
  const [first = "", second = ""] = [left[parting], right[parting]];
  return compareVersions(versionOf(first), versionOf(second)) || (first < second ? -1 : 1);
}

function compareVersions(left: bigint[], right: bigint[]): number {
  for (let i = 0; i < Math.max(left.length, right.length); i++) {
    const [x = -1n, y = -1n] = [left[i], right[i]];
    if (x !== y) return x < y ? -1 : 1;
  }
  return 0;
}

const versionOf = (name: string): bigint[] => VERSION.exec(name)?.[1]!.split(/[._-]/).map(BigInt) ?? [];
