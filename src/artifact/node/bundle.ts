import { existsSync, readFileSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type BuildFailure, type BuildOptions, type Plugin } from "esbuild";
import { getTsconfig } from "get-tsconfig";
import { SourceError } from "../files/error";
import type { Folder, SourceFile } from "../files/folder";
import { importGraph } from "./import-graph";
import { refuseBundled } from "../files/left-out";
import type { Packages } from "./manifest";

export interface Bundle {
  /** The bundle itself, beside the entrypoint's file. */
  file: SourceFile;
  /** What it needs around it. */
  companions: SourceFile[];
  /** What it was made from. Unlike the bundle, this does not depend on esbuild's version or the folder's place. */
  inputs: SourceFile[];
  /** Where on this machine those are. */
  paths: string[];
  /** Whether it holds anything but the folder's own files. */
  reachesOutside: boolean;
}

export const TYPESCRIPT = /\.([cm]?ts|tsx)$/;
const SCRIPT = /\.[cm]?[jt]sx?$/;
const ASKS_ITS_PLACE = /__dirname|__filename|import\.meta/;
const RESOLVER = "_sless_resolve.mjs";

/**
 * In a bundle every module would find itself in the handler's folder. So these names are read from `__place`, which
 * is the bundle's own place unless a module declares another.
 */
const PLACE = {
  __dirname: "__place.dirname",
  __filename: "__place.filename",
  "import.meta.dirname": "__place.dirname",
  "import.meta.filename": "__place.filename",
  "import.meta.url": "__place.url",
};
const placeOf = (bundlePath: string): string => `
const __placeOf = (path) => {
  const { dirname, resolve } = require("node:path");
  const filename = resolve(${bundlePath}, path);
  return { filename, dirname: dirname(filename), url: require("node:url").pathToFileURL(filename).href };
};
var __place = __placeOf(".");`;

/** Node can require an ES module, but does not find one whose package lists it under "import" alone. */
const REQUIRE_ANY_MODULE = `
require = ((load) => Object.assign((name) => {
  try {
    return load(name);
  } catch (error) {
    if (error.code !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw error;
    return load(load("./${RESOLVER}").resolve(name));
  }
}, load))(require);`;
const RESOLVER_CODE = `import { fileURLToPath } from "node:url";
export const resolve = (name) => fileURLToPath(import.meta.resolve(name));
`;

/** In a "type": "module" package, esbuild takes all that `require` returns for the default export, even an ES module. */
const WRAPS_AS_DEFAULT = "isNodeMode || !mod || !mod.__esModule ?";
const UNLESS_ES_MODULE = `require("node:util").types.isModuleNamespaceObject(mod) ? target : ${WRAPS_AS_DEFAULT}`;

/** Bundles the entrypoint's file with all that it imports, but for the packages that the platform installs. */
export async function bundle(folder: Folder, entry: string, packages?: Packages, debug = false): Promise<Bundle> {
  const own = new Map(folder.files.map(({ realPath, path }) => [realPath, path]));
  const loaded = new Map<string, Uint8Array>();
  const placed = new Map<string, Uint8Array>();

  // Reading the files for esbuild makes sure that what is hashed is what was bundled.
  const record: Plugin = {
    name: "record",
    setup: (bundler) =>
      bundler.onLoad({ filter: /./, namespace: "file" }, ({ path }) => {
        // Yarn keeps packages in zips, which esbuild reads itself. A zip's name has its version and checksum.
        const zipped = /[^/\\]+\.zip[/\\]node_modules[/\\].*/.exec(path)?.[0];
        if (!loaded.has(path)) loaded.set(path, zipped ? Buffer.from(zipped) : readFileSync(onDisk(path)));
        if (zipped) return undefined;
        const bytes = loaded.get(path)!;
        const inFolder = own.get(path);
        const text = inFolder && inFolder !== entry && SCRIPT.test(path) ? Buffer.from(bytes).toString() : "";
        if (!ASKS_ITS_PLACE.test(text)) return { contents: bytes, loader: "default" };
        placed.set(inFolder!, bytes);
        // On the first line, so that no line moves.
        const declaration = `var __place = __placeOf(${JSON.stringify(posix.relative(`/${entry}`, `/${inFolder}`))});`;
        return { contents: declaration + text.replace(/^\uFEFF?#!/, "//"), loader: "default" };
      }),
  };

  const attempt = async (format: "cjs" | "esm") => {
    const path = entry.replace(/\.\w+$/, format === "cjs" ? ".bundle.cjs" : ".bundle.mjs");
    const { outputFiles, metafile } = await build({
      ...optionsFor(format, entry),
      ...(debug && { sourcesContent: true, sourceRoot: `${pathToFileURL(dirname(join(folder.root, path))).href}/` }),
      absWorkingDir: folder.root,
      outfile: join(folder.root, path),
      external: packages?.installed,
      plugins: [record],
      metafile: true,
      write: false,
    });
    return { path, code: outputFiles[0]!.text.replace(WRAPS_AS_DEFAULT, UNLESS_ES_MODULE), metafile };
  };
  // CommonJS takes more: any name from any package, and paths with no extension. Only top-level await rules it out.
  const { path, code, metafile } = await attempt("cjs")
    .catch((error: Error) => (/Top-level await/.test(error.message) ? attempt("esm") : Promise.reject(error)))
    .catch((error: unknown) => Promise.reject(explain(error, folder, entry, packages)));
  refuseBundled(folder, metafile);
  if (needsDecoratorMetadata(code, loaded, packages)) {
    throw new SourceError("sourceDir", decoratorAdvice(folder), [...loaded.keys()].map(onDisk));
  }

  return {
    file: { path, bytes: Buffer.from(code) },
    companions: [
      { path: posix.join(posix.dirname(entry), RESOLVER), bytes: Buffer.from(RESOLVER_CODE) },
      // Or a folder of TypeScript alone would not exist, and `${__dirname}/../page.html` would lead nowhere.
      ...[...placed].filter(([name]) => TYPESCRIPT.test(name)).map(([name, bytes]) => ({ path: name, bytes })),
    ],
    inputs: importGraph(metafile, entry, (input) => loaded.get(resolve(folder.root, input))),
    paths: [...loaded.keys()].map(onDisk),
    reachesOutside: [...loaded.keys()].some((file) => !own.has(file)),
  };
}

function optionsFor(format: "cjs" | "esm", entry: string): BuildOptions {
  const banner =
    format === "cjs"
      ? (TYPESCRIPT.test(entry) ? `"use strict";` : "") + REQUIRE_ANY_MODULE + placeOf("module.filename")
      : `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url);${placeOf("import.meta.filename")}`;
  return {
    entryPoints: [`./${entry}`],
    bundle: true,
    platform: "node",
    target: "node20",
    format,
    define: PLACE,
    banner: { js: banner },
    keepNames: true,
    sourcemap: "inline",
    sourcesContent: false,
    logLevel: "silent",
  };
}

/** Yarn gives a sibling that has peer dependencies a path that is not there: `__virtual__/<hash>/<folders up>/…`. */
function onDisk(path: string): string {
  const [, before, up, after] = /^(.*)[/\\]__virtual__[/\\][^/\\]+[/\\](\d+)[/\\](.*)$/.exec(path) ?? [];
  return before === undefined || existsSync(path) ? path : join(before, "../".repeat(Number(up)), after!);
}

function explain(error: unknown, folder: Folder, entry: string, packages?: Packages): unknown {
  const { errors } = error as Partial<BuildFailure>;
  if (!errors) return error;
  const lines = errors.slice(0, 5).map(({ location, text }) => {
    const missing = /^Could not resolve "((?:@[^/]+\/)?[^./"][^/"]*)/.exec(text)?.[1];
    const hint = packages?.local.includes(missing!)
      ? ". It is bundled from this machine: run the monorepo's install, and that package's build if it has one."
      : ". Install it, or add it to the folder's package.json.";
    return `\n  ${location ? `${location.file}:${location.line}: ` : ""}${text}${missing ? hint : ""}`;
  });
  const paths = errors.flatMap(({ location }) => (location ? resolve(folder.root, location.file) : []));
  return new SourceError("sourceDir", `Cannot bundle ${entry} in "${folder.shown}":${lines.join("")}`, paths);
}

/** The metadata is the checker's types, which esbuild does not have. Without a `Reflect.metadata`, tsc drops it too. */
function needsDecoratorMetadata(code: string, loaded: Map<string, Uint8Array>, packages?: Packages): boolean {
  const readers = /reflect-metadata|@abraham\/reflection|@nestjs\/|\btypeorm\b|\binversify\b/;
  if (!code.includes("__decorateClass(") || !readers.test([code, ...(packages?.installed ?? [])].join())) return false;
  const cache = new Map();
  const asksForIt = (file: string): boolean | undefined => {
    try {
      return getTsconfig(dirname(file), undefined, cache)?.config.compilerOptions?.emitDecoratorMetadata;
    } catch {
      // It extends a file that is not installed, which may ask for it.
      return true;
    }
  };
  return [...loaded.keys()].some((file) => TYPESCRIPT.test(file) && asksForIt(file));
}

function decoratorAdvice(folder: Folder): string {
  return (
    `"${folder.shown}" has decorators and emitDecoratorMetadata, which the bundler cannot honour: injection and ` +
    "validation by type would find no types. Compile it with tsc and set entrypoint to the JavaScript, as in " +
    `"dist/handler.handle". If nothing reads the types, turn that option off.`
  );
}
