import { some, SourceError } from "./files/error";
import type { Folder } from "./files/folder";

/** Where a function starts. */
export interface Entry {
  runtime: string;
  entrypoint: string;
  /** The entrypoint's file. Unknown for a runtime whose rules we do not know. */
  file?: string;
}

interface Language {
  runtime: string;
  /** How the names of its other versions start. */
  family?: string;
  /** Where a module of this name may be. The first is the usual place. */
  files(module: string): string[];
  defaultExport: string;
}

const NODE: Language = {
  runtime: "nodejs20",
  family: "nodejs",
  files: (m) => [`${m}.js`, `${m}.ts`],
  defaultExport: "handle",
};
const PYTHON: Language = {
  runtime: "python3.11",
  family: "python",
  files: pythonFiles,
  defaultExport: "handle",
};
const GO: Language = { runtime: "go1.21", files: (m) => [`${m}.go`], defaultExport: "Handle" };
const LANGUAGES = [NODE, PYTHON, GO];
/** These count only where there is no other handler's file, so that one beside it makes no folder ambiguous. */
const RARER_NODE_EXTENSIONS = ["mjs", "cjs", "mts", "cts", "tsx", "jsx"];

const DEFAULT_MODULE = "handler";
const ENTRYPOINT = /^(.*[^./])\.[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

/** Each file in which the code may start, for the rules of an upload: one is not left out for being git-ignored. */
export function entryFilesOf(given: { runtime?: string; entrypoint?: string }): string[] {
  const module = given.entrypoint === undefined ? DEFAULT_MODULE : ENTRYPOINT.exec(given.entrypoint)?.[1];
  if (module === undefined) return [];
  return LANGUAGES.filter(({ runtime, family = runtime }) => given.runtime?.startsWith(family) ?? true).flatMap(
    (language) => [
      ...language.files(module),
      ...(language === NODE ? RARER_NODE_EXTENSIONS.map((extension) => `${module}.${extension}`) : []),
    ],
  );
}

/** Fills in the runtime and the entrypoint from the files, and checks that the entrypoint's file is among them. */
export function findEntry(folder: Folder, given: { runtime?: string; entrypoint?: string }): Entry {
  const paths = new Set(folder.files.map((file) => file.path));
  const module = given.entrypoint === undefined ? DEFAULT_MODULE : moduleOf(given.entrypoint, paths);

  // A version that we do not know yet needs bundling and the wrapper all the same.
  const isAllowed = ({ runtime, family = runtime }: Language) => given.runtime?.startsWith(family) ?? true;
  const candidates = LANGUAGES.filter(isAllowed).flatMap((language) =>
    language.files(module).map((path) => ({ language, path })),
  );
  const found = candidates.filter(({ path }) => paths.has(path));
  if (found.length === 0 && isAllowed(NODE)) {
    const rarer = RARER_NODE_EXTENSIONS.map((extension) => ({ language: NODE, path: `${module}.${extension}` }));
    found.push(...rarer.filter(({ path }) => paths.has(path)));
  }
  const [first] = found;

  if (!first) {
    // How other runtimes find a module is not known, Go's included (A15).
    if (given.runtime !== undefined && given.runtime !== NODE.runtime && given.runtime !== PYTHON.runtime) {
      const name = given.runtime === GO.runtime ? GO.defaultExport : NODE.defaultExport;
      return { runtime: given.runtime, entrypoint: given.entrypoint ?? `${module}.${name}` };
    }
    const wanted = new Intl.ListFormat("en", { type: "disjunction" }).format(candidates.map(({ path }) => path));
    const byDepth = [...paths].sort().sort((a, b) => a.split("/").length - b.split("/").length);
    throw new SourceError(
      "entrypoint",
      `"${folder.shown}" has no ${wanted}. Files found: ${some(byDepth)}. ` +
        `Add the file, or set entrypoint to "module.funcName" of another.`,
    );
  }

  const ambiguity = `"${folder.shown}" has ${found.map(({ path }) => path).join(" and ")}`;
  if (found.some(({ language }) => language !== first.language)) {
    throw new SourceError("runtime", `${ambiguity}. Set runtime to say which one to run.`);
  }
  if (found.length > 1) throw new SourceError("exclude", `${ambiguity}. Remove or exclude all but the one to run.`);

  return {
    runtime: given.runtime ?? first.language.runtime,
    entrypoint: given.entrypoint ?? `${module}.${first.language.defaultExport}`,
    file: first.path,
  };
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
