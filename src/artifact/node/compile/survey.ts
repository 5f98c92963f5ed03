// Any file of an upload may be loaded by its path, as migrations and workers are. So the files that no import leads to
// are compiled too. But they may as well be tests or a front end: what is wrong with one shows only if it is loaded.
import { isBuiltin } from "node:module";
import { build, type BuildFailure, type Plugin } from "esbuild";
import type { Member } from "../packages/members";
import { type Graph, type GraphFile, isInstalled, isLeftToThePlatform, memberOf } from "./graph";
import { onDisk, placeOfInput, readInput, SCRIPT, TYPESCRIPT } from "./graph";

/** Larger JavaScript is some build's product, and needs nothing done to it. */
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Adds them to the graph, with what they import. Returns whether any has decorators. */
export async function survey(graph: Graph, members: Member[]): Promise<{ hasDecorators: boolean }> {
  const { root, rules } = members[0]!.folder;
  const listed = members.flatMap(({ folder }) => folder.files);
  const uploaded = new Set(listed.map(({ realPath }) => realPath));
  const mayGoUp = (file: string): boolean =>
    uploaded.has(file) ||
    graph.has(file) ||
    (!memberOf(members, file) &&
      !isInstalled(root, file) &&
      !rules.of(file, false).reason &&
      !rules.isCredential(file));

  const found = new Map<string, GraphFile["imports"]>();
  const noteImports: Plugin = {
    name: "imports",
    setup: (bundler) =>
      bundler.onResolve({ filter: /./ }, async ({ path: specifier, kind, importer, resolveDir, pluginData }) => {
        if (kind === "entry-point" || pluginData) return undefined;
        if (!isBuiltin(specifier) && !isLeftToThePlatform(members, importer, specifier)) {
          const resolved = await bundler.resolve(specifier, { kind, importer, resolveDir, pluginData: true });
          const target = resolved.namespace === "file" && !resolved.external && onDisk(resolved.path);
          if (target && mayGoUp(target))
            found.set(importer, [...(found.get(importer) ?? []), { specifier, kind, target }]);
        }
        return { path: specifier, external: true };
      }),
  };

  let hasDecorators = false;
  let batch = listed
    .filter(({ path, size }) => SCRIPT.test(path) && (TYPESCRIPT.test(path) || size < MAX_SCRIPT_BYTES))
    .filter(({ path }) => !/\.d\.[cm]?ts$/.test(path))
    .map(({ realPath }) => realPath);
  const tried = new Set(graph.keys());
  while ((batch = [...new Set(batch)].filter((file) => !tried.has(file))).length > 0) {
    found.clear();
    const scripts = batch.filter((file) => SCRIPT.test(file));
    const result = await build({
      entryPoints: scripts.map((file, at) => ({ in: file, out: String(at) })),
      bundle: true,
      platform: "node",
      format: "esm",
      absWorkingDir: root,
      outdir: "survey",
      plugins: [noteImports],
      metafile: true,
      write: false,
      logLevel: "silent",
    }).catch((error: BuildFailure) => {
      const broken = (error.errors ?? []).flatMap(({ location }) =>
        location ? placeOfInput(root, location.file) : [],
      );
      // With a fault in a file that they share, such as a tsconfig.json, none of them can be compiled.
      for (const file of scripts.some((one) => broken.includes(one)) ? broken : scripts) tried.add(file);
    });
    if (!result) continue;

    hasDecorators ||= result.outputFiles.some(({ text }) => text.includes("__decorateClass("));
    const inputs = Object.entries(result.metafile.inputs);
    const formats = new Map(inputs.map(([input, { format }]) => [placeOfInput(root, input), format]));
    for (const file of batch) {
      const imports = (found.get(file) ?? []).sort((a, b) => (a.specifier < b.specifier ? -1 : 1));
      graph.set(file, { bytes: readInput(file), format: formats.get(file), imports, isReached: false });
      tried.add(file);
    }
    // The inputs include what a pattern matched.
    batch = [...[...found.values()].flat().map(({ target }) => target), ...[...formats.keys()].filter(mayGoUp)];
  }
  return { hasDecorators };
}
