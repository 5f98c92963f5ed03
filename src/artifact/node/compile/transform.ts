// Compiles each file of a graph by itself, as tsx does.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Loader, type TransformOptions, transformSync } from "esbuild";
import { getTsconfig } from "get-tsconfig";
import { sha256 } from "../../../base/sha256";
import type { CompiledModule } from "../../../pod/protocol/modules";
import { ancestorsOf } from "../../files/slessignore";
import { type Graph, type GraphFile, SCRIPT, TYPESCRIPT } from "./graph";

export interface Options {
  /** The entrypoint has top-level await, so all that it imports stays an ES module. */
  hasTopLevelAwait: boolean;
  /** Tells a debugger on this machine where each file came from. */
  debug: boolean;
  /** Whether the file's package has "type": "module". */
  isInEsPackage(file: string): boolean;
  /** Functions share siblings, whose files need compiling only once. */
  cache: Map<string, unknown>;
}

/** An ES module has these too, and CommonJS has `import.meta`. */
const AS_ES_MODULE = {
  format: "esm",
  define: { __dirname: "import.meta.dirname", __filename: "import.meta.filename", require: "__ownRequire" },
  banner: `import { createRequire as __createRequire } from "node:module"; const __ownRequire = __createRequire(import.meta.url);`,
} satisfies TransformOptions;
const META = `const __importMeta = { dirname: __dirname, filename: __filename,
  url: require("node:url").pathToFileURL(__filename).href,
  resolve: (name) => name[0] === "." ? new URL(name, __importMeta.url).href : require("node:url").pathToFileURL(require.resolve(name)).href };`;

/** In esbuild's helpers. The first marks a module's exports as Node marks an ES module's, and the second looks for that. */
const MARKS_EXPORTS = `__defProp({}, "__esModule", { value: true })`;
const WRAPS_AS_DEFAULT = "isNodeMode || !mod || !mod.__esModule ?";
const EXPORTS_NOTE = /^0 && \(module\.exports = \{\n([^]*?)\n\}\);$/m;

export function compileAll(graph: Graph, options: Options): Map<string, Omit<CompiledModule, "imports">> {
  const tsconfigs = new Map<string, unknown>();
  const compiled = new Map<string, CompiledModule>();
  const compile = (path: string, isEsModule: boolean): void => {
    try {
      compiled.set(path, compileFile(path, graph.get(path)!, isEsModule, options, tsconfigs));
    } catch (error) {
      const { message } = error as Error;
      if (!isEsModule && /Top-level await/.test(message)) return compile(path, true);
      if (graph.get(path)!.isReached) throw error;
      compiled.set(path, { code: `throw new SyntaxError(${JSON.stringify(message)});` });
    }
  };
  for (const [path, { isReached, format }] of graph) {
    compile(path, options.hasTopLevelAwait && isReached && format !== "cjs");
  }
  const tried = new Set<string>();
  // `require` cannot wait for a module, so whatever imports an ES module is one too.
  const mustFollow = ([path, { imports, format }]: [string, GraphFile]): boolean =>
    format === "esm" &&
    !tried.has(path) &&
    !compiled.get(path)!.isEsModule &&
    imports.some(({ kind, target }) => kind === "import-statement" && compiled.get(target)?.isEsModule);
  for (let next; (next = [...graph].filter(mustFollow)).length > 0;) {
    for (const [path] of next) {
      tried.add(path);
      compile(path, true);
    }
  }
  return compiled;
}

function compileFile(
  path: string,
  { bytes, format }: GraphFile,
  isEsModule: boolean,
  { debug, isInEsPackage, cache }: Options,
  tsconfigs: Map<string, unknown>,
): CompiledModule {
  const text = new TextDecoder().decode(bytes);
  if (path.endsWith(".json")) return { names: namesOfJson(text) };
  if (path.endsWith(".css")) return { code: "" };
  if (!SCRIPT.test(path)) return path.endsWith(".txt") ? { code: `module.exports = ${JSON.stringify(text)};` } : {};
  if (format !== "esm" && /\.[cm]?js$/.test(path)) return {};

  const isStrict = format === "esm" || TYPESCRIPT.test(path);
  const asCommonJs: TransformOptions = {
    format: "cjs",
    define: { "import.meta": "__importMeta" },
    // In a block, the code may declare a __dirname of its own.
    ...(isStrict && { banner: `"use strict";${text.includes("import.meta") ? META : ""}{`, footer: "}" }),
  };
  const settings: TransformOptions = {
    ...(isEsModule ? AS_ES_MODULE : asCommonJs),
    loader: extname(path).replace(/^\.[cm]?/, "") as Loader,
    platform: "node",
    target: "node20",
    keepNames: true,
    tsconfigRaw: tsconfigFor(path, tsconfigs),
    sourcefile: basename(path),
    sourcemap: "inline",
    sourcesContent: debug,
    sourceRoot: debug ? `${pathToFileURL(dirname(path)).href}/` : undefined,
    logLevel: "silent",
  };
  const key = `compiled ${sha256(JSON.stringify([settings, text]))}`;
  if (!cache.has(key)) cache.set(key, transformSync(text, settings).code);
  const code = cache.get(key) as string;
  if (isEsModule) return { code, isEsModule };

  // For Node, the default export of a CommonJS package is all that it exports.
  const followsNode = /\.m[jt]s$/.test(path) || isInEsPackage(path);
  const exported = EXPORTS_NOTE.exec(code)?.[1] ?? "";
  return {
    code: code
      .replace(MARKS_EXPORTS, `__defProp(${MARKS_EXPORTS}, Symbol.toStringTag, { value: "Module" })`)
      .replace(
        WRAPS_AS_DEFAULT,
        `mod?.[Symbol.toStringTag] === "Module" ? target : ${followsNode} || !mod?.__esModule ?`,
      ),
    names: [...exported.matchAll(/^ {2}"?([^.\s"][^:,"\n]*)/gm)].map(([, name]) => name!),
    stars: [...exported.matchAll(/\.\.\.require\("(.*)"\)/g)].map(([, specifier]) => specifier!),
  };
}

function namesOfJson(text: string): string[] {
  try {
    const value: unknown = JSON.parse(text);
    return Array.isArray(value)
      ? []
      : Object.keys(value ?? {}).filter((name) => /^(?!default$)[a-z_$][\w$]*$/i.test(name));
  } catch {
    // Node reports it, if it is ever loaded.
    return [];
  }
}

function tsconfigFor(path: string, cache: Map<string, unknown>): string | undefined {
  if (/[/\\]node_modules[/\\]/.test(path)) return undefined;
  try {
    return JSON.stringify({ compilerOptions: getTsconfig(dirname(path), undefined, cache)?.config.compilerOptions });
  } catch {
    // It extends a file that is not installed. Its own options still count.
    const files = ancestorsOf(dirname(path)).map((dir) => join(dir, "tsconfig.json"));
    return readFileSync(
      files.find((file) => existsSync(file))!,
      "utf8",
    );
  }
}
