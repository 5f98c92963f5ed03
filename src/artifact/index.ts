// Turns a function's code into an artifact. A new kind of code is a folder with a `build`, and a row in KINDS.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/sha256";
import { WRAPPER_ENTRYPOINT } from "../pod/protocol/wrapper";
import { SourceError } from "./files/error";
import type { Build, BuildRequest, Code } from "./shared/builder";
import { type Language, pythonFiles } from "./shared/handler";
import { openProject, type Project } from "./shared/project";
import { findWrongRuntime } from "./versions/runtime";

export { SourceError };
export type { BuildRequest, Code };
export { isEntrypoint } from "./shared/handler";

/** A user's own code is known by its `language`. Any other kind is asked for by its name. */
type Kind =
  | { language: Language; load(): Promise<{ build(project: Project, request: BuildRequest): Build | Promise<Build> }> }
  | { language?: undefined; load(): Promise<{ build(request: BuildRequest): Build | Promise<Build> }> };

const nodeFiles = (module: string): string[] =>
  ["js", "ts", "mjs", "cjs", "mts", "cts", "tsx", "jsx"].map((extension) => `${module}.${extension}`);

// Each builder loads on demand: programs import this module too, and would each pay for esbuild, zod and the parsers.
const KINDS = {
  node: {
    language: { runtime: "nodejs20", family: "nodejs", files: nodeFiles, isWrapped: true },
    load: () => import("./node/index.js"),
  },
  python: {
    language: { runtime: "python3.11", family: "python", files: pythonFiles, isWrapped: true },
    load: () => import("./python/index.js"),
  },
  go: {
    // How Go's runtime finds a module is not known (A15).
    language: { runtime: "go1.21", files: (module) => [`${module}.go`], exported: "Handle", mayLackFile: true },
    load: () => import("./go/handler.js"),
  },
  migrations: { load: () => import("./migrations/index.js") },
  sql: { load: () => import("./sql/index.js") },
  tunnel: { load: () => import("./tunnel/index.js") },
} satisfies Record<string, Kind>;

const ROWS = new Map<string, Kind>(Object.entries(KINDS));
const LANGUAGES = [...ROWS.values()].flatMap(({ language }) => language ?? []);

export interface Artifact extends Build {
  /**
   * Covers all that decides the zip, but for the version of this package's own code in it and what belongs to one
   * upload: its id, its token and a former entrypoint. A function is built again when it changes.
   */
  hash: string;
}

/** Reads, checks and hashes the code, whose `build` the caller has run. Throws a `SourceError` for anything that the user can put right. */
export async function buildArtifact(request: BuildRequest): Promise<Artifact> {
  const build = await runBuilder(request);
  const { runtime, entrypoint, codeHash, rebuildHash = codeHash, settings } = build;
  const decidedBy = JSON.stringify([runtime, entrypoint, rebuildHash, settings]);
  return { ...build, hash: sha256(decidedBy) };
}

async function runBuilder(request: BuildRequest): Promise<Build> {
  if (request.kind !== undefined) {
    const named = ROWS.get(request.kind);
    if (!named || named.language)
      throw new SourceError("sourceDir", `is required: "${request.kind}" is no kind of code.`);
    return (await named.load()).build(request);
  }
  const project = openProject(request, LANGUAGES);
  const wrongRuntime = request.runtime === undefined && findWrongRuntime(project);
  if (wrongRuntime) throw wrongRuntime;
  if (project.handler.start?.goPrograms) return (await import("./go/server.js")).build(project, request);
  const row = [...ROWS.values()].find(({ language }) => language && language === project.handler.language);
  // The folder of a runtime that we do not know goes up as it is, like Go's.
  const builder = await (row?.language ? row : KINDS.go).load();
  return builder.build(project, request);
}

interface DetectedStart {
  runtime: string;
  hasCommand: boolean;
  isGo: boolean;
}

/** What `buildArtifact` would find, without reading any code. Undefined where that would refuse the folder or its arguments. */
export function detectStart(code: Code): DetectedStart | undefined {
  const { runtime, start } = tryToOpen(code)?.handler ?? {};
  if (!runtime) return code.build && typeof code.dir === "string" ? startBeforeBuild(code) : undefined;
  return { runtime, hasCommand: start !== undefined && !code.task, isGo: start?.goPrograms !== undefined };
}

/** Why `buildArtifact` would refuse the folder as being for another version of its language, if it would. */
export function detectWrongRuntime(code: Code): string | undefined {
  const project = code.runtime === undefined ? tryToOpen(code) : undefined;
  return project && findWrongRuntime(project)?.message;
}

function tryToOpen(code: Code): Project | undefined {
  try {
    return openProject(code, LANGUAGES);
  } catch (error) {
    // A program in JavaScript may give an argument of any type.
    if (error instanceof SourceError || error instanceof TypeError) return undefined;
    throw error;
  }
}

/** The program asks before the provider has run `build`, so the handler's file may not be there yet. */
function startBeforeBuild({ dir = "", runtime, command, task }: Code): DetectedStart {
  const { language } = existsSync(join(dir, "package.json")) ? KINDS.node : KINDS.python;
  return { runtime: runtime ?? language.runtime, hasCommand: command !== undefined && !task, isGo: false };
}

/** The code of a function with these inputs. A program writes its parts as arguments, each of which it can ignore. */
export function codeOf(inputs: { code?: Code; sourceDir?: string } & Omit<Code, "kind" | "dir">): Code {
  const { code, sourceDir, exclude, runtime, command, task, build, wrapper, unpublished } = inputs;
  // That of a function that starts by a command comes back from the state, and names no handler.
  const entrypoint = inputs.entrypoint === WRAPPER_ENTRYPOINT && wrapper !== false ? undefined : inputs.entrypoint;
  return code ?? { dir: sourceDir, exclude, runtime, entrypoint, command, task, build, wrapper, unpublished };
}

/** Whether the uploads of this runtime get the wrapper. */
export function isWrapped(runtime: string): boolean {
  const name = runtime.trim().toLowerCase();
  return LANGUAGES.some((one) => one.isWrapped && name.startsWith(one.family ?? one.runtime));
}
