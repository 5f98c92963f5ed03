// Reads the table of compiled modules, for the loader and for its hooks, which run on a thread of their own.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { type CompiledModule, MODULE_TABLE, type ModuleTable, placeOutside } from "../protocol/modules";

const ROOT = dirname(__dirname);
const ENDINGS = ["", ".ts", ".tsx", ".js", ".jsx", ".json", "/index.ts", "/index.tsx", "/index.js"];

export const table = JSON.parse(readFileSync(join(__dirname, MODULE_TABLE), "utf8")) as ModuleTable;
const modules = new Map(Object.entries(table.modules).map(([path, module]) => [current(join(ROOT, path)), module]));

/** While a function moves to the wrapper, its handler's file has another name (see src/artifact/node/bridge.ts). */
function current(file: string): string {
  const moved = file.replace(/\.js$/, ".unwrapped.js");
  return existsSync(moved) ? moved : file;
}

export const moduleAt = (file: string): CompiledModule | undefined => modules.get(file);

/** What an import was found to lead to when it was compiled. */
export function recorded(specifier: string, parent: string): string | undefined {
  const { imports = {} } = modules.get(parent) ?? {};
  return Object.hasOwn(imports, specifier) ? current(join(ROOT, imports[specifier]!)) : undefined;
}

/** For a path that the code put together as it ran: the module that it means, by TypeScript's rules. */
export function guessed(specifier: string, parent: string): string | undefined {
  if (!/^\.{0,2}\//.test(specifier)) return undefined;
  const named = resolve(dirname(parent), specifier);
  const fromRoot = relative(ROOT, named);
  const path = fromRoot.startsWith("../") ? join(ROOT, placeOutside(fromRoot)) : named;
  const sources = ["ts", "tsx"].map((ending) => path.replace(/(?<=\.[cm]?)jsx?$/, ending));
  return [...ENDINGS.map((ending) => path + ending), ...sources].find((file) => modules.has(file));
}
