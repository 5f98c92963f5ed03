// Follows the entrypoint's imports, by bundling it. The bundle is thrown away: the upload keeps the files apart.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { build, type BuildFailure, type BuildOptions, type Plugin } from "esbuild";
import { SourceError } from "../../files/error";
import type { SourceFile } from "../../files/folder";
import { refuseBundled } from "../../files/left-out";
import type { Member } from "../packages/members";
import { findMonorepo } from "../packages/monorepo";
import { type Graph, graphOf, isLeftToThePlatform, onDisk, placeOfInput, readInput } from "./graph";
import { importGraph } from "./import-graph";
import { type Bundle, bundleInTurn } from "./shared-bundler";

export interface Trace {
  graph: Graph;
  hasTopLevelAwait: boolean;
  hasDecorators: boolean;
  /** What `codeHash` covers of it. It does not depend on esbuild's version or the folder's place. */
  inputs: SourceFile[];
  /** Whether those hold anything but the folder's own files. */
  reachesOutside: boolean;
}

/** A zip's name has its package's version and checksum. */
const zipped = (path: string): string | undefined => /[^/\\]+\.zip[/\\]node_modules[/\\].*/.exec(path)?.[0];

export async function trace(members: Member[], entry: string, cache?: Map<string, unknown>): Promise<Trace> {
  const { folder, packages } = members[0]!;
  const leaveDependencies: Plugin = {
    name: "dependencies",
    setup: (bundler) =>
      bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer }) =>
        isLeftToThePlatform(members, importer, path) ? { path, external: true } : undefined,
      ),
  };
  const options = {
    bundle: true,
    platform: "node",
    target: "node20",
    format: "cjs",
    outfile: "bundle.js",
    external: packages.installed,
    metafile: true,
    write: false,
    logLevel: "silent",
  } satisfies BuildOptions;
  const bundleAs = async (format: "cjs" | "esm", plugins: Plugin[]): Promise<Bundle & { isEsModule?: boolean }> => ({
    ...(await build({ ...options, entryPoints: [`./${entry}`], format, absWorkingDir: folder.root, plugins })),
    isEsModule: format === "esm",
  });
  // CommonJS takes more: any name from any package. Only top-level await rules it out.
  const bundle = (...plugins: Plugin[]) =>
    bundleAs("cjs", plugins).catch((error: Error) =>
      /Top-level await/.test(error.message) ? bundleAs("esm", plugins) : Promise.reject(error),
    );
  const monorepo = members.length > 1 ? findMonorepo(folder.root, cache) : undefined;
  const bundleFirst = (): ReturnType<typeof bundle> =>
    monorepo?.dirs.has(folder.root)
      ? bundleInTurn(join(folder.root, entry), { ...options, absWorkingDir: monorepo.root }).catch(() => bundle())
      : bundle();
  // `codeHash` covers what siblings import from their dependencies too, unless that cannot be followed, as into a native module.
  const {
    isEsModule = false,
    outputFiles,
    metafile,
  } = await bundleFirst()
    .catch((error: Error) => (members.length > 1 ? bundle(leaveDependencies) : Promise.reject(error)))
    .catch((error: unknown) => Promise.reject(explain(error, members[0]!, entry)));
  refuseBundled(folder, metafile);

  const loaded = new Map<string, Uint8Array>();
  // So that what is hashed is what goes up.
  const read = new Map(
    members.flatMap((one) => one.files.map(({ path, bytes }) => [join(one.folder.root, path), bytes])),
  );
  for (const path of Object.keys(metafile.inputs).map((input) => placeOfInput(folder.root, input))) {
    const name = zipped(path);
    // An input may also be a data URL.
    const bytes = name ? Buffer.from(name) : (read.get(path) ?? (existsSync(onDisk(path)) && readInput(path)));
    if (bytes) loaded.set(path, bytes);
  }
  const own = new Set(folder.files.map(({ realPath }) => realPath));
  return {
    graph: graphOf(metafile, members, (path) => (!zipped(path) && loaded.get(path)) || readInput(path)),
    hasTopLevelAwait: isEsModule,
    hasDecorators: outputFiles.some(({ text }) => text.includes("__decorateClass(")),
    inputs: importGraph(metafile, folder.root, entry, loaded),
    reachesOutside: [...loaded.keys()].some((file) => !own.has(file)),
  };
}

function explain(error: unknown, { folder, packages }: Member, entry: string): unknown {
  const { errors } = error as Partial<BuildFailure>;
  if (!errors) return error;
  const lines = errors.slice(0, 5).map(({ location, text }) => {
    const missing = /^Could not resolve "((?:@[^/]+\/)?[^./"][^/"]*)/.exec(text)?.[1];
    const hint = packages.local.includes(missing!)
      ? ". It comes from this machine: run the monorepo's install, and that package's build if it has one."
      : ". Install it, or add it to the folder's package.json.";
    return `\n  ${location ? `${location.file}:${location.line}: ` : ""}${text}${missing ? hint : ""}`;
  });
  const paths = errors.flatMap(({ location }) => (location ? onDisk(resolve(folder.root, location.file)) : []));
  return new SourceError("sourceDir", `Cannot compile ${entry} in "${folder.shown}":${lines.join("")}`, paths);
}
