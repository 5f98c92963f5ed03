// The function that applies a folder: the runner, its plan and the SQL.
import { type Plan, PLAN_FILE, sqlFile } from "../../pod/protocol/migrations/format";
import { hashFiles, prepareZip } from "../files/archive";
import type { Build, BuildRequest } from "../shared/builder";
import { readRunner } from "../shared/runner";
import { type MigrationFile, type MigrationFolder, NO_MIGRATIONS, readMigrations, readSeed } from "./plan";

/** Stands for the runner's bytes in the hash. Raise it only when all deployed runners must be replaced. */
const RUNNER_VERSION = 1;
const HASH_FORMAT = "sless-migrations-1";

export const DEFAULT_TIMEOUT_SEC = 600;

/** With no `dir` it follows the app's own tool, and only runs the seed and checks the logins. */
export function build({ dir, exclude, timeoutSec = DEFAULT_TIMEOUT_SEC, seedFile }: BuildRequest): Build {
  const folder = dir === undefined ? NO_MIGRATIONS : readMigrations(dir, exclude);
  const seed = seedFile === undefined ? undefined : readSeed(seedFile);
  const plan: Plan = { ...planOf(folder), seed: seed?.migration, timeoutSec };
  const files = folder.files.concat(seed ?? []);
  const shipped = [
    { path: PLAN_FILE, bytes: Buffer.from(JSON.stringify(plan)) },
    { path: "runner.js", bytes: readRunner("migrations") },
    ...files.map(({ sql }, index) => ({ path: sqlFile(index), bytes: sql })),
  ];
  return {
    runtime: "nodejs20",
    entrypoint: "runner.handle",
    codeHash: codeHashOf(folder),
    settings: [RUNNER_VERSION, timeoutSec, plan.unused.toSorted(), files.map(outlineOf)],
    traits: { needsRunKey: true, getsDatabase: true },
    zip: prepareZip(shipped, dir ?? "the seed"),
  };
}

export function planOf({ files, skipped, undo, ignored }: MigrationFolder): Pick<Plan, "migrations" | "unused"> {
  return {
    migrations: files.map(({ migration }) => migration),
    unused: [...skipped.map(({ name }) => name), ...undo, ...ignored],
  };
}

/** Each file but the undo files, in no order. */
function codeHashOf({ files, skipped }: MigrationFolder): string {
  const all = [...files.map(({ migration }) => migration), ...skipped];
  return hashFiles(
    HASH_FORMAT,
    all.map(({ name, checksum }) => ({ path: name, bytes: Buffer.from(checksum) })),
  );
}

/**
 * How a file runs, which a journal, a file beside it, a .slessignore and our own markers can change without changing its
 * checksum. It has lines and not offsets, which depend on how the file's lines end.
 */
function outlineOf({ migration: { name, checksum, id, kind, steps, doubt, template } }: MigrationFile): unknown {
  const lines = steps.map((step) => [step.kind, step.batches[0]?.line, step.batches.at(-1)?.line]);
  return [name, checksum, id, kind, lines, Boolean(doubt), template?.isCertain];
}
