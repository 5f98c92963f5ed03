// Says in words what a new upload changes. The state keeps a short digest of each file, and the packages' versions.
import { createHash } from "node:crypto";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { Artifact } from "../../../src/artifact";
import { printableByPulumi } from "../../../src/base/printable";
import { listSome } from "../../../src/pod/protocol/messages";

/** A collision costs only a name in a message: it is `codeHash` that decides on a build. */
const DIGEST_LENGTH = 4;
const NAMES_SHOWN = 10;

type Listing = Record<"files" | "packages", Map<string, string>>;

/** What the state keeps. Undefined for code that this package makes. */
export function packContents({ files, packages = {} }: Artifact): string | undefined {
  if (!files) return undefined;
  const sorted = files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const digests = sorted.map(({ bytes, executable }) => {
    const hash = createHash("sha256").update(executable ? "x" : "-");
    return hash.update(bytes).digest("base64").slice(0, DIGEST_LENGTH);
  });
  const text = JSON.stringify([sorted.map(({ path }) => path), digests.join(""), packages]);
  return brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } }).toString("base64");
}

function unpack(contents: string): Listing {
  const text = brotliDecompressSync(Buffer.from(contents, "base64")).toString();
  const [paths, digests, packages] = JSON.parse(text) as [string[], string, Record<string, string>];
  const files = paths.map((path, at) => [path, digests.slice(at * DIGEST_LENGTH, (at + 1) * DIGEST_LENGTH)] as const);
  return { files: new Map(files), packages: new Map(Object.entries(packages)) };
}

/** At most four lines. Both arguments come from `packContents`. */
export function describeChanges(deployed: string, next: string): string[] {
  const [before, after] = [unpack(deployed), unpack(next)];
  const differing = (kind: keyof Listing): string[] =>
    [...new Set([...before[kind].keys(), ...after[kind].keys()])]
      .filter((name) => before[kind].get(name) !== after[kind].get(name))
      .sort();
  const files = differing("files");
  const lists = {
    "files added": files.filter((path) => !before.files.has(path)),
    "files changed": files.filter((path) => before.files.has(path) && after.files.has(path)),
    "files removed": files.filter((path) => !after.files.has(path)),
    versions: differing("packages").map((name) => {
      const [from, to] = [before.packages.get(name), after.packages.get(name)];
      return from && to ? `${name} ${from} -> ${to}` : `${name} ${from ?? to} (${to ? "new" : "removed"})`;
    }),
  };
  return Object.entries(lists).flatMap(([title, names]) =>
    names.length > 0 ? printableByPulumi(`${title}: ${listSome(names, NAMES_SHOWN)}`) : [],
  );
}
