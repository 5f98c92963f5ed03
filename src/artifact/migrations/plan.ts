import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../../base/sha256";
import { SourceError } from "../files/error";
import { listSome } from "../../pod/protocol/messages";
import { readFiles } from "../files/folder";
import { decodeText } from "../files/text";
import { chooseFiles } from "./choose";
import { type Migration, SEED, type Template } from "../../pod/protocol/migrations/format";
import type { Listed } from "./layouts";
import { listMigrations } from "./listing";
import { findUpHalf, OWN_MARKER_LINE, type Refuse } from "../../pod/protocol/migrations/markers";
import { findPlaceholders } from "../../pod/protocol/migrations/placeholders";
import type { Statement } from "../../pod/protocol/migrations/statements";
import { toSteps } from "../../pod/protocol/migrations/steps";
import { type FileText, isFile, TOOLS } from "../../pod/protocol/migrations/tools";

export interface MigrationFile {
  migration: Migration;
  /** The text that the migration's batches point into. */
  sql: Buffer;
  longestQuote: number;
}

export interface MigrationFolder {
  /** In the order in which they run. */
  files: MigrationFile[];
  /** The files that its tool would not run. */
  skipped: Pick<Migration, "name" | "checksum">[];
  undo: string[];
  /** The files that a .slessignore leaves out. */
  ignored: string[];
  warnings: string[];
}

export const NO_MIGRATIONS: MigrationFolder = { files: [], skipped: [], undo: [], ignored: [], warnings: [] };

/** Reads a folder of SQL. Throws a `SourceError` for anything that the user can put right. */
export function readMigrations(dir: string, exclude?: string[]): MigrationFolder {
  const { folder, settled, contested, ignored } = listMigrations(dir, exclude);
  // macOS and Linux may spell the same name differently, and the ledger must see one.
  const byPath = new Map(folder.files.map((file) => [file.path.normalize("NFC"), file]));
  const bytesOf = (path: string): Uint8Array => readFiles({ ...folder, files: [byPath.get(path)!] })[0]!.bytes;
  const read = (path: string): string => (byPath.has(path) ? decodeText(bytesOf(path), join(dir, path)) : "");

  const { tool, files: chosen, skipped, undo, doubts } = chooseFiles({ dir, paths: [...byPath.keys()], read }, settled);
  const procedures = new Set<string>();
  const files = chosen.map((file) => {
    const noTransaction = TOOLS.some(({ sidecar }) => sidecar?.noTransaction.test(read(sidecar.path(file.name))));
    const { name } = file;
    const settings = read(`${name}.conf`);
    const found = readFile(file, bytesOf(name), join(dir, name), { noTransaction, procedures, settings });
    const condition = findCondition({ name, text: found.sql.toString(), settings, owner: tool });
    const reasons = settled.has(name) ? [] : [contested.get(name), doubts.get(name), condition].filter(Boolean);
    if (reasons.length > 0) found.migration.doubt = reasons.join(", and ");
    return found;
  });

  const warnings: string[] = [];
  if (skipped.length > 0) {
    warnings.push(
      `Skipping ${listSome(skipped)} in "${dir}", which ${tool!.name} would not run either. ` +
        `To end this warning, delete it or list it in a .slessignore.`,
    );
  }
  const withChecksum = (name: string): Pick<Migration, "name" | "checksum"> => ({
    name,
    checksum: checksumOf(new TextDecoder().decode(bytesOf(name))),
  });
  return { files, skipped: skipped.map(withChecksum), undo, ignored, warnings };
}

/** A seed is read and run by the rules of a migration. */
export function readSeed(path: string): MigrationFile {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new SourceError("sourceDir", `There is no file "${path}".`);
  const name = SEED + basename(path).normalize("NFC");
  return readFile({ name }, readFileSync(path), path, { noTransaction: false, procedures: new Set(), settings: "" });
}

function findCondition(file: FileText): string | undefined {
  for (const tool of TOOLS) {
    const found = tool.findCondition?.(file);
    if (found) return `has "${found.trim()}", which only ${tool.name} can work out`;
  }
  return undefined;
}

function checksumOf(text: string): string {
  const plain = text.replace(/\r+\n?/g, "\n").replace(OWN_MARKER_LINE, "");
  return sha256(plain.trimEnd());
}

/** What the folder says about a file. */
interface Context {
  noTransaction: boolean;
  /** Those that commit, from the files before it. */
  procedures: Set<string>;
  /** The text of Flyway's .sql.conf. */
  settings: string;
}

function findTemplate(name: string, sql: Buffer, statements: Statement[], context: Context): Template | undefined {
  const { noTransaction, procedures, settings } = context;
  const names = [...new Set(findPlaceholders(sql, statements).map((use) => use.name))];
  if (names.length === 0 || /^\s*placeholderReplacement\s*=\s*false/im.test(settings)) return undefined;
  const file = { name, text: sql.toString(), settings };
  return { names, isCertain: TOOLS.some((tool) => tool.fillsIn?.(file)), noTransaction, procedures: [...procedures] };
}

function readFile({ name, id }: Listed, bytes: Uint8Array, shownPath: string, context: Context): MigrationFile {
  const refuse: Refuse = (line, problem) => {
    throw new SourceError("sourceDir", `"${shownPath}", line ${line}: ${problem}`);
  };
  const text = decodeText(bytes, shownPath);

  // Where every line ends in CRLF, that is the editor's or git's doing, and the result must not depend on it. Among
  // lines that end in LF, a CR is data: pg_dump writes a string's line breaks as they are.
  const raw = new TextDecoder().decode(bytes).trimEnd();
  const sql = Buffer.from(/(?<!\r)\n/.test(raw) ? raw : text.trimEnd());

  const half = findUpHalf(sql, refuse);
  half.noTransaction ||= context.noTransaction;
  const template = findTemplate(name, sql, half.statements, context);
  const { steps, settings } = toSteps(sql, half, context.procedures, refuse);
  const isSnapshot = half.snapshot || isFile("snapshot", name);
  const kind = isFile("repeatable", name) ? "repeatable" : isSnapshot ? "snapshot" : "versioned";
  const longestQuote = half.statements.reduce((most, statement) => Math.max(most, statement.longestQuote), 0);
  return { migration: { name, checksum: checksumOf(text), id, kind, steps, settings, template }, sql, longestQuote };
}
