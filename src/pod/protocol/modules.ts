// An upload with TypeScript keeps each file as it was written, and brings the compiled code in one table. The loader
// (src/pod/loader) gives Node that code when it loads the file, by an import or by its path.

/** The folder of an upload that holds what this package adds. */
export const ADDED = "_sless";
export const MODULE_TABLE = "modules.json";
/** In the folder of each package: finds what that package would get from an `import`. */
export const RESOLVER = "_sless_resolve.mjs";

export interface CompiledModule {
  /** Without it, Node can load the file itself. */
  code?: string;
  isEsModule?: boolean;
  /** What each import of another of the upload's files leads to. */
  imports?: Record<string, string>;
  /** Of CommonJS code, for an ES module that imports it: the names that it exports, and the modules that it passes on. */
  names?: string[];
  stars?: string[];
}

export interface ModuleTable {
  /** By their paths in the upload. */
  modules: Record<string, CompiledModule>;
  /** Something may load them with `import()`, or in a worker. That takes a thread, which the rest is spared. */
  needsHooks: boolean;
}

/** Where an upload has a file from outside the function's folder, whose path from there starts with "../". */
export function placeOutside(path: string): string {
  const [, ups = "", rest] = /^((?:\.\.\/)*)(.*)$/.exec(path)!;
  return `${ADDED}/up${ups.length / 3}/${rest!.replaceAll("node_modules/", "modules/")}`;
}
