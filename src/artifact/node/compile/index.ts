// Adds to an upload what makes its TypeScript run. Each file stays where it is, and src/pod/loader gives Node its code.
import { basename, dirname, join, posix, resolve } from "node:path";
import { build } from "esbuild";
import { once } from "../../../base/remember";
import { ADDED, MODULE_TABLE, type ModuleTable, placeOutside, RESOLVER } from "../../../pod/protocol/modules";
import type { SourceFile } from "../../files/folder";
import { pathIn } from "../../files/pattern";
import { FOR_POD, WRAPPERS } from "../../shared/wrapped";
import type { Member } from "../packages/members";
import { refuseIfMetadataIsNeeded } from "./decorators";
import { type Graph, memberOf } from "./graph";
import { survey } from "./survey";
import type { Trace } from "./trace";
import { compileAll, type Options } from "./transform";

export const LOADER = `${ADDED}/loader.cjs`;

const RESOLVER_CODE = `import { fileURLToPath } from "node:url";
export const resolve = (name) => fileURLToPath(import.meta.resolve(name));
`;

/** Whether plain Node would find and load each file as the trace did, once npm has linked the siblings. */
export function runsAsItIs({ graph }: Trace, members: Member[]): boolean {
  return [...graph].every(([file, { imports }]) => {
    const member = memberOf(members, file);
    if (!member?.folder.files.some(({ realPath }) => realPath === file) || !/\.([cm]?js|json)$/.test(file))
      return false;
    return imports.every(({ specifier, kind, target }) => {
      const [isRequired, holder] = [kind === "require-call", memberOf(members, target)];
      if (!isRequired && target.endsWith(".json")) return false;
      if (!specifier.startsWith(".")) return holder !== undefined && member.links.get(specifier) === holder;
      return holder === member && (isRequired || resolve(dirname(file), specifier) === target);
    });
  });
}

export interface Compiled {
  /** The files of the graph that no member brings. */
  outside: SourceFile[];
  /** The table and the loader. */
  added: SourceFile[];
}

export async function compile(
  traced: Trace,
  members: Member[],
  options: Pick<Options, "debug" | "cache">,
): Promise<Compiled> {
  const { graph, hasTopLevelAwait } = traced;
  const surveyed = await survey(graph, members);
  if (traced.hasDecorators || surveyed.hasDecorators) refuseIfMetadataIsNeeded(graph, members);

  const places = new Map<string, string>();
  for (const { place, folder } of members) {
    for (const { path, realPath } of folder.files) {
      // A link is uploaded as a copy, and imports lead to its target.
      if (!places.has(realPath) || join(folder.root, path) === realPath) places.set(realPath, posix.join(place, path));
    }
  }
  const outside = [...graph].flatMap(([file, { bytes }]) => {
    if (places.has(file)) return [];
    const member = memberOf(members, file);
    const fromRoot = pathIn(members[0]!.folder.root, file);
    places.set(file, member ? posix.join(member.place, pathIn(member.folder.root, file)) : placeOutside(fromRoot));
    return { path: places.get(file)!, bytes };
  });

  const finish = once(() => {
    const isInEsPackage = (file: string): boolean => memberOf(members, file)?.given.type === "module";
    const modules: ModuleTable["modules"] = {};
    for (const [file, module] of compileAll(graph, { ...options, hasTopLevelAwait, isInEsPackage })) {
      const known = graph.get(file)!.imports.filter(({ target }) => places.has(target));
      const imports = Object.fromEntries(known.map(({ specifier, target }) => [specifier, places.get(target)!]));
      modules[places.get(file)!] = { ...module, imports };
    }
    const table: ModuleTable = { modules, needsHooks: hasTopLevelAwait || mayBeLoadedOtherwise(graph) };
    return Buffer.from(JSON.stringify(table));
  });
  const text = (path: string, contents: string): SourceFile => ({ path, bytes: Buffer.from(contents) });
  const added = [
    ...(await loaderFiles()),
    { ...text(`${ADDED}/${MODULE_TABLE}`, ""), finish },
    // The files from outside are not of the function's package, whose "type" may differ.
    text(`${ADDED}/package.json`, "{}"),
    ...members.map(({ place }) => text(posix.join(place, RESOLVER), RESOLVER_CODE)),
  ];
  return { outside, added };
}

/** Whether anything but `require` in the main thread may load a compiled file. */
function mayBeLoadedOtherwise(graph: Graph): boolean {
  const signs = /\bimport\s*\(|import\.meta|__dirname|__filename|\bcwd\(|worker_threads|child_process/;
  return [...graph].some(([file, { isReached, bytes }]) =>
    isReached ? signs.test(Buffer.from(bytes).toString()) : !/\.(test|spec|config)\.\w+$/.test(file),
  );
}

const loaderFiles = once(async (): Promise<SourceFile[]> => {
  const { outputFiles } = await build({
    ...FOR_POD,
    absWorkingDir: join(WRAPPERS, "../loader"),
    entryPoints: { loader: "./index.ts", hooks: "./hooks.ts" },
    outdir: ADDED,
    outExtension: { ".js": ".cjs" },
  });
  return outputFiles.map(({ path, contents }) => ({ path: `${ADDED}/${basename(path)}`, bytes: contents }));
});
