import { SourceError } from "../files/error";
import { listSome } from "../../pod/protocol/messages";
import { WRAPPER_ENTRYPOINT } from "../../pod/protocol/wrapper";
import { type Folder, readText } from "../files/folder";
import { givenStart, ownStart, type Start } from "../start";
import { findGoPrograms } from "../start/go";
import type { Code } from "./builder";

export interface Language {
  runtime: string;
  /** How the names of its other versions start. One that we do not know yet is built in the same way. */
  family?: string;
  /** Its builder adds the wrapper. */
  isWrapped?: boolean;
  /** Where a module of this name may be. */
  files(module: string): string[];
  /** The handler's usual name, if that is not "handle". */
  exported?: string;
  /** Its runtime may find a module in some other file. */
  mayLackFile?: true;
}

/** Where a function starts. */
export interface Handler {
  runtime: string;
  entrypoint: string;
  /** These two are unknown for a runtime whose rules we do not know. */
  language?: Language;
  file?: string;
  /** In place of a file: the command that starts a web server. */
  start?: Start;
}

type Given = Pick<Code, "runtime" | "entrypoint" | "command" | "task" | "wrapper" | "unpublished">;

const DEFAULT_MODULE = "handler";
/** The files that sless cannot load as they are. */
export const NEEDS_COMPILING = /\.([cm]?ts|[jt]sx)$/;
const ENTRYPOINT = /^(.*[^./])\.[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

function candidatesFor(module: string, given: Given, languages: Language[]): { language: Language; path: string }[] {
  return languages
    .filter(({ runtime, family = runtime }) => given.runtime?.startsWith(family) ?? true)
    .flatMap((language) => language.files(module).map((path) => ({ language, path })));
}

/** Each file in which the code may start, for the rules of an upload: one is not left out for being git-ignored. */
export function handlerFilesOf(given: Given, languages: Language[]): string[] {
  if (given.command !== undefined) return [];
  const module = given.entrypoint === undefined ? DEFAULT_MODULE : ENTRYPOINT.exec(given.entrypoint)?.[1];
  return module === undefined ? [] : candidatesFor(module, given, languages).map(({ path }) => path);
}

/**
 * Fills in the runtime and the entrypoint from the files, and checks that the entrypoint's file is among them. A folder
 * with no handler may start by a command of its own.
 */
export function findHandler(folder: Folder, given: Given, languages: Language[]): Handler {
  const startedBy = (start: Start): Handler => {
    const language = languages.find(({ family }) => family === start.family)!;
    return { runtime: given.runtime ?? language.runtime, entrypoint: WRAPPER_ENTRYPOINT, language, start };
  };
  if (given.command !== undefined) {
    refuseBesideCommand(given);
    return startedBy(givenStart(folder, given.command, given));
  }

  const paths = new Set(folder.files.map((file) => file.path));
  const module = given.entrypoint === undefined ? DEFAULT_MODULE : moduleOf(given.entrypoint, paths);
  const entrypointIn = (language?: Language): string =>
    given.entrypoint ?? `${module}.${language?.exported ?? "handle"}`;

  const candidates = candidatesFor(module, given, languages);
  const present = candidates.filter(({ path }) => paths.has(path) && !isPartOfGoProgram(folder, path, given));
  // Without the wrapper nothing is compiled, so a source beside its compiled file is no rival.
  const compiled = present.filter(({ path }) => !NEEDS_COMPILING.test(path));
  const found = given.wrapper === false && compiled.length > 0 ? compiled : present;
  const [first] = found;

  if (!first) {
    const mayBeServer = given.wrapper !== false && !given.unpublished;
    const start = mayBeServer && given.entrypoint === undefined && ownStart(folder, given.runtime);
    if (start) return startedBy(start);
    const known = languages.find(({ runtime }) => runtime === given.runtime);
    if (given.runtime !== undefined && (!known || known.mayLackFile)) {
      return { runtime: given.runtime, entrypoint: entrypointIn(known) };
    }
    const wanted = new Intl.ListFormat("en", { type: "disjunction" }).format(candidates.map(({ path }) => path));
    const byDepth = [...paths].sort().sort((a, b) => a.split("/").length - b.split("/").length);
    throw new SourceError(
      "entrypoint",
      `"${folder.shown}" has no ${wanted}. Files found: ${listSome(byDepth)}. ` +
        `Add the file, or set entrypoint to "module.funcName" of another.` +
        (mayBeServer ? ` For an app that listens on a port, set command to what starts it.` : "") +
        (given.unpublished ? ` A function with no HTTP trigger needs a handler or, as a CronFunction, a command.` : ""),
    );
  }

  const ambiguity = `"${folder.shown}" has ${found.map(({ path }) => path).join(" and ")}`;
  if (found.some(({ language }) => language !== first.language)) {
    throw new SourceError("runtime", `${ambiguity}. Set runtime to say which one to run.`);
  }
  if (found.length > 1) throw new SourceError("exclude", `${ambiguity}. Remove or exclude all but the one to run.`);

  const { language, path } = first;
  return { runtime: given.runtime ?? language.runtime, entrypoint: entrypointIn(language), language, file: path };
}

/** Many a Go server has a handler.go, which is no handler for sless's own Go runtime. */
function isPartOfGoProgram(folder: Folder, path: string, { runtime, entrypoint }: Given): boolean {
  if (!path.endsWith(".go") || runtime !== undefined || entrypoint !== undefined) return false;
  const programs = findGoPrograms(folder);
  if (programs.length === 0) return false;
  if (!/^(func|var)\s+Handle\b/m.test(readText(folder, path)!)) return true;
  throw new SourceError(
    "runtime",
    `"${folder.shown}" has a main package, and also a Handle in ${path}. To run the program, set command: ` +
      `"${programs[0]!.name}". To give the handler to sless's own Go runtime, set runtime: "go1.21".`,
  );
}

function refuseBesideCommand({ entrypoint, task, wrapper, unpublished }: Given): void {
  if (entrypoint !== undefined) {
    throw new SourceError("entrypoint", "cannot go with command: a function has a handler or a command. Remove one.");
  }
  if (wrapper === false) {
    throw new SourceError("wrapper", "cannot be false with command, since the wrapper is what runs it. Remove one.");
  }
  if (unpublished && !task) {
    throw new SourceError(
      "command",
      "starts a web server, and this function has no HTTP trigger. Declare one right after it. For a command that " +
        "runs to its end, use a CronFunction or Migrations.",
    );
  }
}

export function pythonFiles(module: string): string[] {
  const path = module.replaceAll(".", "/");
  const files = [`${path}.py`, `${path}/__init__.py`];
  // "shop.main" may be in a package under src/.
  const inSrc = module.includes(".") && !path.startsWith("src/") ? files.map((file) => `src/${file}`) : [];
  return [...new Set([`${module}.py`, ...files, ...inSrc])];
}

/** Whether it is of the form "module.funcName", with the module inside the folder. */
export function isEntrypoint(text: string): boolean {
  return ENTRYPOINT.test(text) && !/^\.*\//.test(text);
}

export function splitEntrypoint(entrypoint: string): { module: string; name: string } {
  const dot = entrypoint.lastIndexOf(".");
  return { module: entrypoint.slice(0, dot), name: entrypoint.slice(dot + 1) };
}

function moduleOf(entrypoint: string, paths: Set<string>): string {
  const { module } = splitEntrypoint(entrypoint);
  if (!isEntrypoint(entrypoint)) {
    throw new SourceError(
      "entrypoint",
      `"${entrypoint}" is not of the form "module.funcName", such as "handler.handle" or "src/api.main".`,
    );
  }
  if (paths.has(entrypoint)) {
    throw new SourceError("entrypoint", `"${entrypoint}" is a file. Name its function too, as in "${module}.handle".`);
  }
  return module;
}
