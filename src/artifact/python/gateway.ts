// Has the platform's build install the libraries that the wrapper serves with (A23). No hash covers these lines.
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { TaskKind } from "../../pod/protocol/command";
import { SourceError } from "../files/error";
import type { SourceFile } from "../files/folder";
import { WRAPPERS } from "../shared/wrapped";
import { encodingOf, linesOf, packageOf, REQUIREMENTS, split } from "./syntax/lines";

export function withGateway(files: SourceFile[], task?: TaskKind): SourceFile[] {
  const ours = (forAll: string, forMigrations: string): string[] =>
    [forAll, ...(task === "migrations" ? [forMigrations] : [])].flatMap(ownLines);
  const wanted = ours("requirements.in", "migrations.in");
  const byPath = new Map(files.map(({ path, bytes }) => [path, bytes]));
  const theirs = linesOf(byPath, REQUIREMENTS);
  if (theirs.some((line) => /(^|\s)--no-index\b/.test(line))) refuseUnlessVendored(files, theirs, wanted);

  // One hash makes pip demand a version and a hash for every package, so then ours are listed down to their dependencies.
  const hasHashes = theirs.some((line) => /--hash\b|--require-hashes/.test(line));
  const named = new Set(theirs.map(packageOf));
  // Where they name one of ours, their version counts. It stays listed, since their line may be only a constraint.
  const added = hasHashes
    ? ours("pinned.txt", "migrations.txt").filter((line) => !named.has(packageOf(line)))
    : wanted.map((line) => (named.has(packageOf(line)) ? packageOf(line) : line));

  const given = byPath.get(REQUIREMENTS) ?? Buffer.alloc(0);
  // The empty line ends a last line that has no newline, or that has a backslash.
  const text = `\n\n# Added by pulumi-sless, for its wrapper.\n${added.join("\n")}\n`;
  const own = files.find(({ path }) => path === REQUIREMENTS);
  const written = { ...own, path: REQUIREMENTS, bytes: Buffer.concat([given, encode(text, encodingOf(given))]) };
  return [...files.filter((file) => file !== own), written];
}

/** With `--no-index`, pip has only what the folder or a `--find-links` URL holds. */
function refuseUnlessVendored(files: SourceFile[], lines: string[], wanted: string[]): void {
  if (lines.some((line) => /(^|\s)(-f|--find-links)[\s=]*https?:/.test(line))) return;
  const archives = files.map(({ path }) => posix.basename(path)).filter((name) => /\.(whl|tar\.gz)$/.test(name));
  const present = new Set(archives.map((name) => packageOf(name.split("-")[0]!)));
  const missing = wanted.map(packageOf).filter((name) => !present.has(name));
  if (missing.length === 0) return;
  throw new SourceError(
    "sourceDir",
    `${REQUIREMENTS} has --no-index, so the build cannot install ${missing.join(", ")}, with which a Python function ` +
      `is served. Remove that line; or run \`pip download -d wheels ${missing.join(" ")}\` with Python 3.11 on Linux, ` +
      "and add the line `--find-links wheels`.",
  );
}

const ownLines = (name: string): string[] => split(readFileSync(join(WRAPPERS, "python", name), "utf8"));

function encode(text: string, encoding: string): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  return encoding === "utf-16le" ? Buffer.from(text, "utf16le") : Buffer.from(text, "utf16le").swap16();
}
