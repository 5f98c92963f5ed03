import { createHash, randomBytes } from "node:crypto";
import { migrationsSource } from "./migrations/source";
import { sqlSource } from "./sql";
import { hashFiles, prepareZip } from "./files/archive";
import { entryFilesOf, findEntry } from "./entry";
import { type Folder, listFolder, readFiles } from "./files/folder";
import { lostSinceEarlierRelease } from "./files/left-out";
import type { KnownSiblings } from "./node/monorepo";

export { SourceError } from "./files/error";

interface SourceSpec {
  /** Absolute, or relative to the working directory. */
  dir: string;
  runtime?: string;
  entrypoint?: string;
  /** gitignore patterns, applied after the defaults, .gitignore and .slessignore. */
  exclude?: string[];
  /** Where the program runs, if not in the working directory. */
  programDir?: string;
  /** With "migrations", `dir` holds .sql files and the source is the function that applies them. "sql" reads no folder. */
  kind?: "migrations" | "sql";
  /** The wrapper lets through only the callers who have this. */
  token?: string;
  /** An entrypoint that sless still has for the function. The archive serves that one too. */
  formerEntrypoint?: string;
  /** For migrations alone, whose runner has its time limit built in. */
  timeoutSec?: number;
  /** For migrations alone. */
  seedFile?: string;
  /** Tells a debugger on this machine where each file came from. The hash is the same. */
  debug?: boolean;
  /** Shared by the reads of one command. */
  siblings?: KnownSiblings;
}

export interface Source {
  runtime: string;
  /** The handler. For an archive with the wrapper, sless is given `WRAPPER_ENTRYPOINT` instead. */
  entrypoint: string;
  hash: string;
  /** Built into the wrapper, and new each time. Absent if the archive has no wrapper. */
  uploadId?: string;
  /** Reasons to refuse this code, though it can be read and hashed. */
  flaws?: string[];
  warnings?: string[];
  /** The files that it was made from, in its folder or outside. */
  paths?: string[];
  /** Those of its folder that the rules let up. */
  uploaded?: string[];
  /** Why this must not take the place of other code that a release before the rules on .gitignore uploaded. */
  lostSinceEarlierRelease?(): string | undefined;
  /** The archive of what was hashed, whatever has happened to the folder since. */
  zip(): Uint8Array;
}

const FILES_FORMAT = "sless-source-1";

/** Reads and hashes a function's folder. Throws a `SourceError` for anything that the user can put right. */
export async function readSource(spec: SourceSpec): Promise<Source> {
  if (spec.kind === "migrations") return migrationsSource(spec);
  if (spec.kind === "sql") return sqlSource();

  const folder = listCode(spec);
  const source = await readCode(folder, spec);
  const paths = [...(source.paths ?? []), ...folder.rules.paths];
  const uploaded = folder.files.map(({ realPath }) => realPath);
  return { ...source, paths, uploaded, lostSinceEarlierRelease: () => lostSinceEarlierRelease(folder) };
}

function listCode(spec: SourceSpec): Folder {
  return listFolder(spec.dir, spec.exclude, { programDir: spec.programDir, entryFiles: entryFilesOf(spec) });
}

async function readCode(folder: Folder, spec: SourceSpec): Promise<Source> {
  const { runtime, entrypoint, file } = findEntry(folder, spec);
  const files = readFiles(folder);
  if (file === undefined || file.endsWith(".go")) {
    const hash = hashFiles(FILES_FORMAT, files);
    return { runtime, entrypoint, hash, warnings: folder.warnings, zip: prepareZip(files, spec.dir) };
  }

  // Loaded on demand: programs import this module too, and would each pay for zod and the parsers.
  const { wrapNode, wrapPython } = await import("./wrap.js");
  const [prepared, wrap] = file.endsWith(".py")
    ? [(await import("./python/index.js")).preparePython(folder, files, file), wrapPython]
    : [await (await import("./node/index.js")).prepareNode(folder, files, file, spec), wrapNode];
  const uploadId = randomBytes(6).toString("hex");
  const tokenHash = spec.token && createHash("sha256").update(spec.token).digest("hex");
  const wrapped = await wrap(prepared, {
    entrypoint,
    file,
    uploadId,
    tokenHash,
    formerEntrypoint: spec.formerEntrypoint,
  });
  // Refuses what is too big now, in preview.
  prepareZip(prepared.shipped, spec.dir);
  return {
    runtime,
    entrypoint,
    hash: hashFiles(FILES_FORMAT, prepared.inputs),
    uploadId,
    paths: [...folder.files.map(({ realPath }) => realPath), ...(prepared.bundled ?? [])],
    flaws: prepared.flaws,
    warnings: [...folder.warnings, ...(prepared.warnings ?? [])],
    zip: () => prepareZip(wrapped, spec.dir)(),
  };
}

/** The runtime that `readSource` would give, without reading any code. */
export function detectRuntime(spec: Omit<SourceSpec, "kind">): string {
  return spec.runtime ?? findEntry(listCode(spec), spec).runtime;
}
