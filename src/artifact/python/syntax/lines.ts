// Reads pip's requirement files as far as names, pins and includes go.
import { posix } from "node:path";

export const REQUIREMENTS = "requirements.txt";
export const PYPROJECT = "pyproject.toml";

const INCLUDE = /^(?:-[rc]|--(?:requirement|constraint))[\s=]*["']?([^"']+)/;

/** Those of a file and of all that it includes. */
export function linesOf(files: Map<string, Uint8Array>, path: string, seen = new Set<string>()): string[] {
  const bytes = files.get(path);
  if (!bytes || seen.has(path)) return [];
  seen.add(path);
  return split(new TextDecoder(encodingOf(bytes)).decode(bytes)).flatMap((line) => {
    const included = INCLUDE.exec(line)?.[1]?.trim();
    return included ? linesOf(files, posix.join(posix.dirname(path), included), seen) : line;
  });
}

export function split(text: string): string[] {
  const lines = text.replace(/(^|[ \t])#.*/gm, "").replace(/\\\r?\n\s*?(?=\S|$)/gm, "");
  return lines.split(/\s*[\r\n]\s*/).flatMap((line) => line.trim() || []);
}

export const normalName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");

/** The package that a line names, also as the path of a wheel. "" if it names none. */
export function packageOf(line: string): string {
  const [, name = ""] = /(\w+)-[^\s/]+\.whl\b/.exec(line) ?? /^(\w[\w.-]*)/.exec(line) ?? [];
  return normalName(name);
}

/** The one version that a line allows, or the commit. */
export function pinOf(line: string): string | undefined {
  const pinned = /^[^;@]*?===?\s*([\w.!+-]+)(?=$|[\s;,)])/.exec(line);
  return (pinned ?? /\w-([^\s/-]+)-[^\s/]+\.whl\b/.exec(line) ?? /@([\da-f]{12})[\da-f]{28}\b/.exec(line))?.[1];
}

/** By name. Where markers choose between versions of a package, it has them all. */
export function versionsOf(lines: string[]): Record<string, string> {
  const versions = new Map<string, Set<string>>();
  for (const line of lines) {
    const [name, pin] = [packageOf(line), pinOf(line)];
    if (name && pin) versions.set(name, (versions.get(name) ?? new Set<string>()).add(pin));
  }
  return Object.fromEntries([...versions].map(([name, pins]) => [name, [...pins].join(" or ")]));
}

/** pip reads the UTF-16 that PowerShell writes, by its BOM. */
export function encodingOf(bytes: Uint8Array): string {
  return { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]!] ?? "utf-8";
}
