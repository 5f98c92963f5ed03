// Finds the lock that a package manager would use in a folder, and reads it.
import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { once } from "../../../base/remember";
import { SourceError } from "../../files/error";
import { decodeText } from "../../files/text";
import type { Lock } from "./lock";
import { readNpmLock } from "./npm";
import { readPnpmLock } from "./pnpm";
import { readYarnLock } from "./yarn";

type Ranges = Record<string, string>;

interface RootManifest {
  packageManager?: string;
  overrides?: Record<string, unknown>;
  resolutions?: Ranges;
  pnpm?: { overrides?: Ranges };
}

const MANAGERS = {
  "npm-shrinkwrap.json": "npm",
  "package-lock.json": "npm",
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
} as const;

export const LOCK_FILES = Object.keys(MANAGERS) as (keyof typeof MANAGERS)[];

export interface FoundLock {
  root: string;
  file: string;
  manager: string;
  /** What the package.json beside it forces on indirect dependencies. */
  overrides: Record<string, unknown>;
  read(): Lock;
  /** The error for a lock that has to be written anew. */
  refusal(fault: string): SourceError;
}

/** The lock in `root`, of those for which `counts` holds. */
export function lockIn(
  root: string,
  cache: Map<string, unknown>,
  counts: (name: string) => boolean = (name) => existsSync(join(root, name)),
): FoundLock | undefined {
  const names = LOCK_FILES.filter(counts);
  if (names.length === 0) return undefined;
  const key = JSON.stringify(["lock", root, names]);
  if (!cache.has(key)) cache.set(key, open(root, names));
  return cache.get(key) as FoundLock;
}

function open(root: string, names: typeof LOCK_FILES): FoundLock {
  const manifest = readRootManifest(root);
  const chosen = names.filter((name) => String(manifest.packageManager).startsWith(`${MANAGERS[name]}@`));
  const candidates = chosen.length > 0 ? chosen : names;
  const name = candidates[0]!;
  const [manager, file] = [MANAGERS[name], join(root, name)];
  const shownRoot = relative(".", root) || ".";
  if (candidates.some((other) => MANAGERS[other] !== manager)) {
    throw new SourceError(
      "sourceDir",
      `"${shownRoot}" has ${candidates.join(" and ")}, which may differ. Delete the lock that you do not use, or name ` +
        `your package manager in the "packageManager" of its package.json.`,
      candidates.map((one) => join(root, one)),
    );
  }
  const refusal = (fault: string): SourceError =>
    new SourceError(
      "sourceDir",
      `"${join(shownRoot, name)}" cannot be followed: ${fault}. Run \`${manager} install\` in "${shownRoot}", and commit the lock.`,
      [file],
    );
  const read = once(() => {
    const text = decodeText(readFileSync(file), file);
    if (/^<{7} /m.test(text)) throw refusal("it has a merge conflict");
    try {
      if (manager === "yarn") return readYarnLock(text, manifest.resolutions);
      return manager === "npm" ? readNpmLock(text, root) : readPnpmLock(text, root);
    } catch (error) {
      // The rest quotes the file, which may hold a token.
      throw refusal((error as Error).message.split(/\n|, (\.\.\.)?"/)[0]!);
    }
  });
  const { overrides, resolutions, pnpm } = manifest;
  const forced = { npm: overrides, yarn: resolutions, pnpm: { ...resolutions, ...pnpm?.overrides } }[manager];
  return { root, file, manager, overrides: forced ?? {}, read, refusal };
}

function readRootManifest(root: string): RootManifest {
  try {
    return { ...(JSON.parse(new TextDecoder().decode(readFileSync(join(root, "package.json")))) as RootManifest) };
  } catch {
    // A pnpm workspace needs none.
    return {};
  }
}
