import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { matcherOf, pathFrom, Pattern } from "./pattern";
import { ignoresCase, isRepository } from "./repository";

export const GITIGNORE = ".gitignore";

interface IgnoreFile {
  dir: string;
  patterns: Pattern[];
  /** One quick test for all its patterns, since most paths match none. */
  mayMatch(path: string): boolean;
}

/** The .gitignore files of this machine, each read when a path below it is first asked about. */
export class Gitignores {
  private readonly inForce = new Map<string, { files: IgnoreFile[]; ignoreCase: boolean }>();

  /** The patterns that match the path itself. The last one decides. */
  matching(path: string, isFolder: boolean): Pattern[] {
    return this.at(dirname(path))
      .files.filter((file) => file.mayMatch(pathFrom(file.dir, path)!))
      .flatMap(({ patterns }) => patterns.filter((pattern) => pattern.matches(path, isFolder)));
  }

  get paths(): string[] {
    const files = new Set([...this.inForce.values()].flatMap(({ files }) => files));
    return [...files].map(({ dir }) => join(dir, GITIGNORE));
  }

  /** Those of a folder and its parents: up to the top of the repository, or with none, of the disk. */
  private at(dir: string): { files: IgnoreFile[]; ignoreCase: boolean } {
    let found = this.inForce.get(dir);
    if (found) return found;
    if (isRepository(dir)) found = { files: [], ignoreCase: ignoresCase(dir) };
    else found = dirname(dir) === dir ? { files: [], ignoreCase: false } : this.at(dirname(dir));
    found = { ...found, files: [...found.files, ...read(dir, found.ignoreCase)] };
    this.inForce.set(dir, found);
    return found;
  }
}

function read(dir: string, ignoreCase: boolean): IgnoreFile[] {
  const file = join(dir, GITIGNORE);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  const patterns = decode(readFileSync(file))
    .split(/\r?\n|\r/)
    .map((line) => line.replace(/(?<!\\) +$/, ""))
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => new Pattern(line, dir, ignoreCase));
  const globs = patterns.map(({ glob }) => glob);
  return [{ dir, patterns, mayMatch: matcherOf(globs, ignoreCase) }];
}

/** PowerShell's `>` writes UTF-16, and its `>>` adds that to a file in UTF-8. Git passes over such lines, but they are meant. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  return new TextDecoder(encoding).decode(bytes).replaceAll("\0", "");
}
