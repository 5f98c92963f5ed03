import { sep } from "node:path";

export function isWithin(dir: string, path: string): boolean {
  return path === dir || path.startsWith(dir + sep);
}
