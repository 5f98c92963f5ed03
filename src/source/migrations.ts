import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { SourceError } from "./error";
import { listFolder, readFiles, type SourceFile } from "./folder";
import { chooseMigrations, compareNames } from "./migration-names";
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

/** How dbmate, goose, sql-migrate and node-pg-migrate start the half of a file that undoes the other. */
const UNDO_SECTION = /^--[ \t]*(migrate:down\b.*|\+(goose|migrate) down\b.*|down( migration)?[ \t]*)$/im;

/** The folder's migrations, in the order in which they run. */
export function readMigrations(dir: string, exclude?: string[]): Migration[] {
  const folder = listFolder(dir, exclude);
  const paths = folder.files.map(({ path }) => path);
  const chosen = new Set(chooseMigrations(paths, dir));
  const files = folder.files.filter(({ path }) => chosen.has(path));
  return readFiles({ ...folder, files })
    .map((file) => toMigration(file, dir))
    .sort((a, b) => compareNames(a.name, b.name));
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

/** The runner, as scripts/build.mjs bundled it. */
export function readRunner(): Uint8Array {
  return readFileSync(join(dirname(require.resolve("pulumi-sless/package.json")), "dist/migrations-runner.js"));
}
