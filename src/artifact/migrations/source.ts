// The function that applies a folder: the runner, its plan and the SQL.
import { createHash } from "node:crypto";
import { hashFiles, prepareZip } from "../files/archive";
import { readRunner } from "../runner";
import { type Plan, PLAN_FILE, sqlFile } from "../../pod/protocol/migrations/format";
import { type MigrationFile, type MigrationFolder, readMigrations, readSeed } from "./plan";

/** Stands for the runner's bytes in the hash. Raise it only when all deployed runners must be replaced. */
const RUNNER_FORMAT = "sless-migrations-1";

export const DEFAULT_TIMEOUT_SEC = 600;

interface MigrationsSpec {
  dir: string;
  exclude?: string[];
  timeoutSec?: number;
  seedFile?: string;
}

interface MigrationsSource {
  runtime: string;
  entrypoint: string;
  hash: string;
  zip(): Uint8Array;
}

export function migrationsSource(spec: MigrationsSpec): MigrationsSource {
  const { dir, exclude, timeoutSec = DEFAULT_TIMEOUT_SEC, seedFile } = spec;
  const folder = readMigrations(dir, exclude);
  const seed = seedFile === undefined ? undefined : readSeed(seedFile);
  const plan: Plan = { ...planOf(folder), seed: seed?.migration, timeoutSec };
  const shipped = [
    { path: PLAN_FILE, bytes: Buffer.from(JSON.stringify(plan)) },
    { path: "runner.js", bytes: readRunner("migrations") },
    ...folder.files.concat(seed ?? []).map(({ sql }, index) => ({ path: sqlFile(index), bytes: sql })),
  ];
  return { runtime: "nodejs20", entrypoint: "runner.handle", hash: codeHashOf(folder), zip: prepareZip(shipped, dir) };
}

export function planOf({ files, skipped, undo, ignored }: MigrationFolder): Pick<Plan, "migrations" | "unused"> {
  return {
    migrations: files.map(({ migration }) => migration),
    unused: [...skipped.map(({ name }) => name), ...undo, ...ignored],
  };
}

/** Users' state holds this, so it is what version 0.1.0 hashed: each file but the undo files, in no order. */
function codeHashOf({ files, skipped }: MigrationFolder): string {
  const all = [...files.map(({ migration }) => migration), ...skipped];
  return hashFiles(
    RUNNER_FORMAT,
    all.map(({ name, checksum }) => ({ path: name, bytes: Buffer.from(checksum) })),
  );
}

/**
 * What the code hash cannot see: which files run, in what order, and which of their statements in which transactions.
 * Drizzle's journal, a file beside a migration, a .slessignore and our own markers change those without changing any checksum.
 */
export function planHashOf({ files }: MigrationFolder, seed?: MigrationFile): string {
  const hash = createHash("sha256").update(seed?.migration.checksum ?? "");
  for (const { name, id, kind, steps, doubt, template } of files.map(({ migration }) => migration)) {
    // Lines and not offsets, which depend on how the file's lines end.
    const outline = steps.map((step) => [step.kind, step.batches[0]?.line, step.batches.at(-1)?.line]);
    hash.update(JSON.stringify([name, id, kind, outline]));
    // A runner that was built before a doubt was known, or settled, must not be the one that runs.
    if (doubt) hash.update("doubt");
    if (template?.isCertain) hash.update("template");
  }
  return hash.digest("hex");
}
