// The files of a function's code, and which imports which.
import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { ImportKind, Metafile } from "esbuild";
import { unzipSync } from "fflate";
import { fileOfInput } from "../../files/left-out";
import { pathFrom } from "../../files/pattern";
import type { Member } from "../packages/members";

export const TYPESCRIPT = /\.([cm]?ts|tsx)$/;
export const SCRIPT = /\.[cm]?[jt]sx?$/;

export interface GraphFile {
  bytes: Uint8Array;
  /** By its syntax. Some files have neither's. */
  format?: "esm" | "cjs";
  /** Those of other files of the graph, and not of what the platform installs. */
  imports: { specifier: string; kind: ImportKind; target: string }[];
  /** The entrypoint imports it, directly or not. */
  isReached: boolean;
}

/** By each file's place on this machine. */
export type Graph = Map<string, GraphFile>;

export const placeOfInput = (root: string, input: string): string => resolve(root, fileOfInput(input));

export const isInstalled = (root: string, file: string): boolean =>
  relative(root, file).split(sep).includes("node_modules");

/** The nearest member that holds a file. */
export function memberOf(members: Member[], file: string): Member | undefined {
  const holders = members.filter(
    ({ folder }) => pathFrom(folder.root, onDisk(file)) && !isInstalled(folder.root, file),
  );
  return holders.sort((a, b) => b.folder.root.length - a.folder.root.length)[0];
}

/** Whether an import is of a package that the platform installs for the file's member. */
export function isLeftToThePlatform(members: Member[], file: string, specifier: string): boolean {
  const name = /^(@[^/]+\/)?[^./][^/]*/.exec(specifier)?.[0];
  if (!name || isAbsolute(specifier)) return false;
  const { packages, links } = memberOf(members, file) ?? members[0]!;
  const isPeer = packages.manifest.peerDependencies?.[name] !== undefined && packages !== members[0]!.packages;
  return (packages.installed.includes(name) || isPeer) && !links.has(name);
}

/** Yarn gives a sibling that has peer dependencies a path that is not there: `__virtual__/<hash>/<folders up>/…`. */
export function onDisk(path: string): string {
  const [, before, up, after] = /^(.*)[/\\]__virtual__[/\\][^/\\]+[/\\](\d+)[/\\](.*)$/.exec(path) ?? [];
  return before === undefined || existsSync(path) ? path : join(before, "../".repeat(Number(up)), after!);
}

/** Yarn keeps packages in zips. */
export function readInput(path: string): Uint8Array {
  const [, zip, inside] = /^(.*\.zip)[/\\](node_modules[/\\].*)$/.exec(onDisk(path)) ?? [];
  if (!zip) return readFileSync(onDisk(path));
  const name = inside!.replaceAll(sep, "/");
  return unzipSync(readFileSync(zip), { filter: (file) => file.name === name })[name]!;
}

/** What the entrypoint needs of a bundle's inputs, where each member has its own dependencies installed. */
export function graphOf({ inputs, outputs }: Metafile, members: Member[], read: (path: string) => Uint8Array): Graph {
  const { root } = members[0]!.folder;
  const imported = new Set(Object.values(inputs).flatMap(({ imports }) => imports.map(({ path }) => path)));
  // No import leads to the files that a pattern matched, as in require(`./texts/${language}.json`).
  const matched = Object.keys(inputs).filter(
    (input) => !imported.has(input) && !isInstalled(root, resolve(root, input)),
  );
  const queue = new Set([Object.values(outputs)[0]!.entryPoint!, ...matched]);
  const graph: Graph = new Map();
  for (const input of queue) {
    const file = placeOfInput(root, input);
    const { format, imports } = inputs[input]!;
    const own = imports.filter((one) => !one.external && !isLeftToThePlatform(members, file, one.original ?? one.path));
    for (const { path } of own) queue.add(path);
    graph.set(onDisk(file), {
      bytes: read(file),
      format,
      isReached: true,
      imports: own.map(({ path, original = path, kind }) => ({
        specifier: original,
        kind,
        target: onDisk(placeOfInput(root, path)),
      })),
    });
  }
  return graph;
}
