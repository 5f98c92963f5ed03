import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { some, SourceError } from "./error";
import { listFolder, readFiles, type SourceFile } from "./folder";
import { forOneTransaction } from "./sql";
import { decodeText } from "./text";

export interface Migration {
  /** The file's path in its folder. */
  name: string;
  /** SHA-256 of its text with no BOM, LF line ends and no space at the end. Users' ledgers hold this. */
  checksum: string;
  /** What to run. */
  sql: string;
}

const VERSION = /^v?(\d+(?:[._-]\d+)*)/i;
const UNDO_FILE = /[./](down|undo)\.sql$|^\d+\.undo\./i;
/** How dbmate, goose, sql-migrate and node-pg-migrate start the half of a file that undoes the other. */
const UNDO_SECTION = /^--[ \t]*(migrate:down\b.*|\+(goose|migrate) down\b.*|down( migration)?[ \t]*)$/im;

/** The folder's migrations, in the order in which they run. */
export function readMigrations(dir: string, exclude?: string[]): Migration[] {
  const folder = listFolder(dir, exclude);
  const paths = new Set(folder.files.map(({ path }) => path));
  const files = folder.files.filter(({ path }) => /\.sql$/i.test(path) && !undoes(path, paths));
  if (files.length === 0) {
    const found = some(folder.files.map(({ path }) => path).sort());
    throw new SourceError("sourceDir", `"${dir}" has no .sql file to apply. Files found: ${found}.`);
  }
  const unnumbered = files.map(({ path }) => path).filter((path) => !VERSION.test(path));
  if (unnumbered.length > 0) {
    throw new SourceError(
      "sourceDir",
      `Cannot tell when to run ${some(unnumbered.sort())} in "${dir}". Start each name with a number or a date, ` +
        `as in 001_init.sql, or list the file in a .slessignore.`,
    );
  }
  return readFiles({ ...folder, files })
    .map((file) => toMigration(file, dir))
    .sort((a, b) => compareNames(a.name, b.name));
}

/** "3_scale_down.sql" undoes only if there is a "3_scale_up.sql". */
function undoes(path: string, paths: Set<string>): boolean {
  const up = path.replace(/([_-])down(\.sql)$/i, "$1up$2");
  return UNDO_FILE.test(path) || (up !== path && paths.has(up));
}

function toMigration({ path, bytes }: SourceFile, dir: string): Migration {
  const sql = decodeText(bytes, join(dir, path)).trimEnd();
  const undo = UNDO_SECTION.exec(sql);
  if (undo) {
    throw new SourceError(
      "sourceDir",
      `"${join(dir, path)}" has a section "${undo[0]}", which would run too and undo the rest. ` +
        `Remove it, or move it to a .down.sql file.`,
    );
  }
  return {
    // macOS and Linux may spell the same name differently, and the ledger must see one.
    name: path.normalize("NFC"),
    checksum: createHash("sha256").update(sql).digest("hex"),
    sql: forOneTransaction(sql, join(dir, path)),
  };
}

/** By the numbers that a name starts with (9 before 10, V1 before V1.1), then by the name. Ledgers rely on this. */
function compareNames(a: string, b: string): number {
  const [left, right] = [versionOf(a), versionOf(b)];
  for (let i = 0; i < Math.max(left.length, right.length); i++) {
    const [x = -1n, y = -1n] = [left[i], right[i]];
    if (x !== y) return x < y ? -1 : 1;
  }
  return a < b ? -1 : 1;
}

const versionOf = (name: string): bigint[] => VERSION.exec(name)![1]!.split(/[._-]/).map(BigInt);

/** The runner, as scripts/build.mjs bundled it. */
export function readRunner(): Uint8Array {
  return readFileSync(join(dirname(require.resolve("pulumi-sless/package.json")), "dist/migrations-runner.js"));
}
