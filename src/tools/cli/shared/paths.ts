import { statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { Problem } from "../../../base/problem";
import { UsageError } from "./usage";

/** Where the user's shell still is, once -C has moved this process. */
let shellDir: string | undefined;

/** What -C does. As in git and make, a second one starts at the first. */
export function changeDirectory(dir: string): void {
  // An unset variable in a script must not aim the verb at some other project.
  if (dir === "") throw new UsageError("-C is empty.", { next: "Name a folder, or leave the flag out." });
  const found = statSync(dir, { throwIfNoEntry: false });
  if (!found?.isDirectory()) throw new Problem(`-C: ${resolve(dir)} ${found ? "is not a folder" : "does not exist"}.`);
  shellDir ??= process.cwd();
  process.chdir(dir);
}

/** A path as the user's terminal or editor can open it. */
export function shown(path: string): string {
  return relative(shellDir ?? ".", path) || ".";
}

export function isWithin(dir: string, path: string): boolean {
  return path === dir || path.startsWith(dir + sep);
}

export function quoteForShell(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
