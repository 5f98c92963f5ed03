import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { BuildFailure, Metafile, Plugin } from "esbuild";
import { z } from "zod";
import { SourceError } from "./error";
import type { Folder, SourceFile } from "./folder";
import { decodeText } from "./text";

interface Bundled {
  /** What goes into the archive. */
  shipped: SourceFile[];
  /** What it was made from. Unlike the bundle, this does not depend on esbuild's version or the folder's place. */
  inputs: SourceFile[];
}

const Dependencies = z.record(z.string(), z.string()).optional();
const Manifest = z.looseObject({
  dependencies: Dependencies,
  optionalDependencies: Dependencies,
  devDependencies: Dependencies,
});
type Manifest = z.infer<typeof Manifest>;

const MANIFEST = "package.json";
const ON_THIS_MACHINE = /^(workspace:|link:|portal:|(file:)?(\.\.|\/))/;

/** Replaces the folder's TypeScript files with one CommonJS file in the handler's place. */
export async function bundleTypeScript(folder: Folder, files: SourceFile[], entry: string): Promise<Bundled> {
  const others = files.filter((file) => !/\.([cm]?ts|tsx)$/.test(file.path));
  const manifestFile = others.find((file) => file.path === MANIFEST);
  const manifest = manifestFile && forThePlatform(parseManifest(manifestFile, folder.shown));
  const external = Object.keys({ ...manifest?.dependencies, ...manifest?.optionalDependencies });

  const { code, metafile, loaded } = await build(folder, entry, external);
  const shipped = others.map((file) =>
    file === manifestFile ? { ...file, bytes: Buffer.from(JSON.stringify(manifest, null, 2)) } : file,
  );
  return {
    shipped: [...shipped, { path: entry.replace(/\.ts$/, ".js"), bytes: code }],
    inputs: [...others, ...importGraph(metafile, entry, (input) => loaded.get(resolve(folder.root, input)))],
  };
}

function parseManifest(file: SourceFile, shownDir: string): Manifest {
  const shown = `${shownDir}/${MANIFEST}`;
  const text = decodeText(file.bytes, shown);
  try {
    return Manifest.parse(JSON.parse(text));
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new SourceError("sourceDir", `"${shown}" is not valid: ${reason}`);
  }
}

/** The bundle is CommonJS, which any Node runtime can load, and holds the packages that the platform cannot fetch. */
function forThePlatform(manifest: Manifest): Manifest {
  const fetchable = (all: Manifest["dependencies"]) =>
    all && Object.fromEntries(Object.entries(all).filter(([, version]) => !ON_THIS_MACHINE.test(version)));
  return {
    ...manifest,
    type: "commonjs",
    dependencies: fetchable(manifest.dependencies),
    optionalDependencies: fetchable(manifest.optionalDependencies),
    devDependencies: fetchable(manifest.devDependencies),
  };
}

async function build(folder: Folder, entry: string, external: string[]) {
  const esbuild = await import("esbuild");
  const loaded = new Map<string, Uint8Array>();
  // Reading the files for esbuild makes sure that what is hashed is what was bundled.
  const record: Plugin = {
    name: "record",
    setup: (bundler) =>
      bundler.onLoad({ filter: /./, namespace: "file" }, ({ path }) => {
        if (!loaded.has(path)) loaded.set(path, readFileSync(path));
        return { contents: loaded.get(path), loader: "default" };
      }),
  };
  try {
    const { outputFiles, metafile } = await esbuild.build({
      absWorkingDir: folder.root,
      entryPoints: [`./${entry}`],
      bundle: true,
      platform: "node",
      target: "node20",
      format: "cjs",
      external,
      define: {
        "import.meta.url": "__importMetaUrl",
        "import.meta.dirname": "__dirname",
        "import.meta.filename": "__filename",
      },
      banner: { js: `"use strict";\nconst __importMetaUrl = require("node:url").pathToFileURL(__filename).href;` },
      plugins: [record],
      metafile: true,
      write: false,
      logLevel: "silent",
    });
    return { code: outputFiles[0]!.contents, metafile, loaded };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    const lines = errors.slice(0, 5).map(({ location, text }) => {
      const hint = /^Could not resolve "[^.]/.test(text) ? ". Install it, or add it to the folder's package.json." : "";
      return `\n  ${location ? `${location.file}:${location.line}: ` : ""}${text}${hint}`;
    });
    throw new SourceError("sourceDir", `Cannot bundle ${entry} in "${folder.shown}":${lines.join("")}`);
  }
}

/**
 * Names each module by its place in the import graph, as "/<entry>/<number>/<file name>><numbers of its imports>".
 * A path would not do: that of a linked package depends on where the checkout is.
 */
function importGraph(metafile: Metafile, entry: string, read: (input: string) => Uint8Array | undefined): SourceFile[] {
  const numbers = new Map<string, number>();
  const visit = (input: string): void => {
    if (numbers.has(input)) return;
    numbers.set(input, numbers.size);
    importsOf(input).forEach(visit);
  };
  const importsOf = (input: string): string[] =>
    (metafile.inputs[input]?.imports ?? []).filter(({ external }) => !external).map(({ path }) => path);
  visit(Object.values(metafile.outputs)[0]!.entryPoint!);
  // No import leads to the files that a pattern matched, as in require(`./texts/${language}.json`).
  Object.keys(metafile.inputs).sort().forEach(visit);

  return [...numbers].map(([input, number]) => {
    // esbuild adds import attributes to a file's name.
    const file = input.replace(/ with \{.*\}$/, "");
    const edges = importsOf(input).map((path) => numbers.get(path));
    return { path: `/${entry}/${number}/${basename(file)}>${edges.join(",")}`, bytes: read(file) ?? new Uint8Array() };
  });
}
