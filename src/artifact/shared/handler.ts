import { SourceError } from "../files/error";
import { listSome } from "../../pod/protocol/messages";
import type { Folder } from "../files/folder";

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
}

type Given = { runtime?: string; entrypoint?: string };

const DEFAULT_MODULE = "handler";
const ENTRYPOINT = /^(.*[^./])\.[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

function candidatesFor(module: string, given: Given, languages: Language[]): { language: Language; path: string }[] {
  return languages
    .filter(({ runtime, family = runtime }) => given.runtime?.startsWith(family) ?? true)
    .flatMap((language) => language.files(module).map((path) => ({ language, path })));
}

/** Each file in which the code may start, for the rules of an upload: one is not left out for being git-ignored. */
export function handlerFilesOf(given: Given, languages: Language[]): string[] {
  const module = given.entrypoint === undefined ? DEFAULT_MODULE : ENTRYPOINT.exec(given.entrypoint)?.[1];
  return module === undefined ? [] : candidatesFor(module, given, languages).map(({ path }) => path);
}

/** Fills in the runtime and the entrypoint from the files, and checks that the entrypoint's file is among them. */
export function findHandler(folder: Folder, given: Given, languages: Language[]): Handler {
  const paths = new Set(folder.files.map((file) => file.path));
  const module = given.entrypoint === undefined ? DEFAULT_MODULE : moduleOf(given.entrypoint, paths);
  const entrypointIn = (language?: Language): string =>
    given.entrypoint ?? `${module}.${language?.exported ?? "handle"}`;

  const candidates = candidatesFor(module, given, languages);
  const found = candidates.filter(({ path }) => paths.has(path));
  const [first] = found;

  if (!first) {
    const known = languages.find(({ runtime }) => runtime === given.runtime);
    if (given.runtime !== undefined && (!known || known.mayLackFile)) {
      return { runtime: given.runtime, entrypoint: entrypointIn(known) };
    }
    const wanted = new Intl.ListFormat("en", { type: "disjunction" }).format(candidates.map(({ path }) => path));
    const byDepth = [...paths].sort().sort((a, b) => a.split("/").length - b.split("/").length);
    throw new SourceError(
      "entrypoint",
      `"${folder.shown}" has no ${wanted}. Files found: ${listSome(byDepth)}. ` +
        `Add the file, or set entrypoint to "module.funcName" of another.`,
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

export function pythonFiles(module: string): string[] {
  const path = module.replaceAll(".", "/");
  return [...new Set([`${module}.py`, `${path}.py`, `${path}/__init__.py`])];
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
