import { relative, sep } from "node:path";

export function isWithin(dir: string, path: string): boolean {
  return path === dir || path.startsWith(dir + sep);
}

/** As a terminal or an editor can open it. */
export function shown(path: string): string {
  return relative(".", path) || ".";
}
