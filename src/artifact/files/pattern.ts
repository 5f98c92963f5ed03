import { relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";

const WILDCARD = /(?<!\\)[*?[]/;

/** The way from `dir` to `path`, with forward slashes. */
export const pathIn = (dir: string, path: string): string => relative(dir, path).replaceAll(sep, "/");

/** The same for two normal paths, but undefined unless `path` is inside `dir`. */
export function pathFrom(dir: string, path: string): string | undefined {
  const prefix = dir.endsWith(sep) ? dir : dir + sep;
  return path.startsWith(prefix) && path !== prefix ? path.slice(prefix.length).replaceAll(sep, "/") : undefined;
}

/** A path as the state holds it. An absolute one would tie the state to one machine. */
export const portablePath = (path: string): string => pathIn(".", path) || ".";

/** Whether one of these patterns matches a path itself. What they say of the folders above it does not count. */
export function matcherOf(globs: string[], ignorecase = false): (path: string) => boolean {
  let compiled: Ignore | undefined;
  // macOS may spell a file's name in another way than a keyboard does.
  const lines = (): string[] => globs.map((glob) => glob.normalize("NFC").replace(/^[!#]/, "\\$&"));
  // Every path is asked about as a file, so "!*/" clears only the folders above it.
  return (path) =>
    (compiled ??= ignore({ ignorecase, allowRelativePaths: true }).add([...lines(), "!*/"])).ignores(
      path.normalize("NFC"),
    );
}

/** One line in the syntax of .gitignore. */
export class Pattern {
  /** It starts with "!". */
  readonly bringsBack: boolean;
  /** Without that, and without a last slash. */
  readonly glob: string;
  private readonly foldersOnly: boolean;
  private readonly test: (path: string) => boolean;
  private ways?: { test(path: string): boolean; isSpeltOut: boolean }[];

  constructor(
    text: string,
    /** The folder that it speaks of. */
    readonly base: string,
    ignoreCase = false,
  ) {
    this.bringsBack = text.startsWith("!");
    this.foldersOnly = text.endsWith("/");
    this.glob = text.slice(this.bringsBack ? 1 : 0, this.foldersOnly ? -1 : undefined);
    this.test = matcherOf([this.glob], ignoreCase);
  }

  matches(path: string, isFolder: boolean): boolean {
    const inside = isFolder || !this.foldersOnly ? pathFrom(this.base, path) : undefined;
    return inside !== undefined && this.test(inside);
  }

  /** Whether it ends in a name, as "certs/server.key" does and "certs/*" does not. */
  get endsInName(): boolean {
    return !WILDCARD.test(this.glob.split("/").at(-1)!);
  }

  /** Whether it spells out this folder on the way to something inside, as "dist/*.js" does "dist". */
  leadsThrough(folder: string): boolean {
    return this.waysThrough(folder).includes(true);
  }

  mayMatchInside(folder: string): boolean {
    return this.waysThrough(folder).length > 0;
  }

  /** For each start of the pattern that matches the folder, whether it ends in more than stars. */
  private waysThrough(folder: string): boolean[] {
    const names = this.glob.replace(/^\//, "").split("/");
    this.ways ??= names.slice(0, -1).map((name, at) => ({
      test: matcherOf([`/${names.slice(0, at + 1).join("/")}`]),
      isSpeltOut: /[^*]/.test(name),
    }));
    const inside = pathFrom(this.base, folder);
    return this.ways.flatMap(({ test, isSpeltOut }) => (inside !== undefined && test(inside) ? isSpeltOut : []));
  }
}

/** The names at the start of a pattern, up to the first that has a wildcard. */
export function literalStart(glob: string): string {
  const names = glob.split("/").filter(Boolean);
  const wild = names.findIndex((name) => WILDCARD.test(name));
  return (wild < 0 ? names : names.slice(0, wild)).join("/").replace(/\\(.)/g, "$1");
}
