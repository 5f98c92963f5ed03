// Checks the arguments of a `Migrations` against its folder.
import { relative, resolve } from "node:path";
import { listSome } from "../../pod/protocol/messages";
import { describeDoubts } from "../../pod/protocol/migrations/doubts";
import { SourceError } from "../files/error";
import { findMemoryProblem } from "./memory";
import { NO_MIGRATIONS, readMigrations, readSeed } from "./plan";

interface Arguments {
  /** Absent after a `command`. */
  dir?: string;
  baseline: string;
  memoryMb: number;
  seed?: string;
  /** Whether this stack is one in which a seed runs. */
  runsSeed?: boolean;
}

interface CheckedMigrations {
  code: { kind: string; dir?: string; seedFile?: string };
  /** In the order in which they run. */
  names: string[];
  /** The same, each with a digest if a change runs it again, for a preview to compare. */
  files: string[];
  warnings: string[];
  /** Why an empty database would refuse the files, given the names in `placeholders`. */
  findDoubts: (placeholders?: string[] | false) => string | undefined;
}

export function checkMigrations(
  { dir, baseline, memoryMb, seed, runsSeed }: Arguments,
  badArgument: (property: string, reason: string) => Error,
): CheckedMigrations {
  if (dir !== undefined && typeof dir !== "string")
    throw badArgument("dir", "must be the path of a folder of .sql files.");
  if (seed !== undefined && typeof seed !== "string") throw badArgument("seed", "must be the path of a .sql file.");
  const blaming = <T>(property: string, read: () => T): T => {
    try {
      return read();
    } catch (error) {
      throw error instanceof SourceError ? badArgument(property, error.message) : error;
    }
  };
  const folder = dir === undefined ? NO_MIGRATIONS : blaming("dir", () => readMigrations(dir));
  const migrations = folder.files.map(({ migration }) => migration);
  if (seed && migrations.some(({ name }) => resolve(dir!, name) === resolve(seed).normalize("NFC"))) {
    throw badArgument(
      "seed",
      `"${seed}" is one of the migrations too, and so would run in every stack. Move it out of "${dir}".`,
    );
  }
  const seedFile = seed && runsSeed ? resolve(seed) : undefined;
  const files = folder.files.concat(seedFile ? blaming("seed", () => readSeed(seed!)) : []);

  const versioned = migrations.filter(({ kind }) => kind !== "repeatable").map(({ name }) => name);
  if (baseline !== "" && !versioned.includes(baseline)) {
    throw badArgument("baseline", `"${baseline}" is not one of the files in "${dir}": ${listSome(versioned)}.`);
  }
  // The function's own check refuses what is not a number.
  const problem = typeof memoryMb === "number" && files.length > 0 && findMemoryProblem(files, memoryMb);
  if (problem) throw badArgument("memoryMb", problem);

  const all = files.map(({ migration }) => migration);
  return {
    code: { kind: "migrations", dir, seedFile },
    names: migrations.map(({ name }) => name),
    files: migrations.map(({ name, kind, checksum }) => `${name} ${kind === "repeatable" ? checksum.slice(-8) : ""}`),
    warnings: folder.warnings,
    findDoubts(placeholders) {
      const doubts = describeDoubts(all, placeholders);
      const subject = dir === undefined ? "the seed is" : `some files in "${relative(".", dir) || "."}" are`;
      return doubts && `${subject} in doubt.\n  ${doubts}`;
    },
  };
}
