// pnpm-lock.yaml, of pnpm 8 and later.
import { parseSyml } from "@yarnpkg/parsers";
import { once, remembering } from "../../../base/remember";
import { pathIn } from "../../files/pattern";
import { type Edge, lacks, type Lock, type Locked, splitAtVersion } from "./lock";

type References = Record<string, string>;
type Specified = Record<string, { specifier: string; version: string }>;

interface Importer {
  dependencies?: Specified;
  optionalDependencies?: Specified;
  devDependencies?: Specified;
}

interface Entry {
  name?: string;
  version?: string;
  resolution?: { integrity?: string; tarball?: string; repo?: string; commit?: string };
  os?: string[];
  cpu?: string[];
  libc?: string[];
  hasBin?: string;
  dependencies?: References;
  optionalDependencies?: References;
  peerDependencies?: References;
  peerDependenciesMeta?: Record<string, { optional?: string }>;
}

interface PnpmLock extends Importer {
  lockfileVersion?: string;
  overrides?: References;
  catalogs?: Record<string, Specified>;
  importers?: Record<string, Importer>;
  packages?: Record<string, Entry>;
  snapshots?: Record<string, Entry>;
}

/** Without its peers and its patch. */
const bare = (key: string): string => key.replace(/\(.*/, "");

export function readPnpmLock(text: string, root: string): Lock {
  // This reads YAML with every value as text, and many times quicker than `yaml`. A first document is about pnpm itself.
  const lock = parseSyml(text.split(/^---$/m).at(-1)!) as PnpmLock;
  if (!(parseFloat(lock.lockfileVersion ?? "") >= 6)) throw new Error("it is not one of pnpm 8 or later");
  const { packages = {}, snapshots = packages, importers = { ".": lock } } = lock;
  const overridden = Object.keys(lock.overrides ?? {}).map((key) => splitAtVersion(key.replace(/^.*[^ |@]>/, ""))[0]);

  const follow = (name: string, reference: string): Locked | undefined => {
    const key = [`${name}@${reference}`, `/${name}@${reference}`, reference].find((one) => one in snapshots);
    return key === undefined ? undefined : at(key);
  };
  const at = remembering((key: string): Locked => {
    const entry = { ...packages[bare(key)], ...snapshots[key] };
    const [keyName, reference] = splitAtVersion(bare(key).replace(/^\//, ""));
    const { name = keyName, version = reference, os, cpu, libc } = entry;
    const { integrity, tarball, repo, commit } = entry.resolution ?? {};
    const source = repo
      ? `git+${repo.replace(/^git\+|^(?=git@)/, (plus) => (plus ? "" : "ssh://"))}#${commit}`
      : tarball;
    const needs = { ...entry.dependencies, ...entry.optionalDependencies };
    return {
      name,
      version,
      integrity,
      source: /^\d/.test(reference) ? undefined : (source ?? reference),
      facts: { os, cpu, libc, hasInstallScript: true },
      lacksFacts: entry.hasBin === "true",
      isPatched: /^[^(]*\(patch_hash=/.test(key),
      peers: Object.keys(entry.peerDependencies ?? {}),
      edges: once(() =>
        Object.entries(needs).flatMap(([needed, to]): Edge[] => {
          if (to.startsWith("link:") && entry.peerDependencies?.[needed]) return [];
          const locked = follow(needed, to);
          if (!locked) throw lacks(needed, name);
          const isOptionalPeer = entry.peerDependenciesMeta?.[needed]?.optional === "true";
          const kind = isOptionalPeer ? "optionalPeer" : entry.optionalDependencies?.[needed] ? "optional" : "required";
          return [{ name: needed, to: locked, kind }];
        }),
      ),
    };
  });

  return {
    find(dir, { name, written, range }) {
      const location = pathIn(root, dir) || ".";
      const importer = importers[location];
      if (!importer) {
        // A folder that is a "file:" dependency has a package's entry.
        const key = Object.keys(snapshots).find((one) => bare(one).endsWith(`file:${location}`));
        const reference = key && { ...snapshots[key]!.dependencies, ...snapshots[key]!.optionalDependencies }[name];
        return reference ? follow(name, reference) : undefined;
      }
      const found = { ...importer.devDependencies, ...importer.dependencies, ...importer.optionalDependencies }[name];
      if (!found) return undefined;
      const catalog = /^catalog:(.*)/.exec(found.specifier)?.[1];
      const recorded = catalog === undefined ? found : lock.catalogs?.[catalog.trim() || "default"]?.[name];
      if (![written, range].includes(recorded?.specifier ?? "") && !overridden.includes(name)) return undefined;
      return found.version.startsWith("link:") ? "sibling" : follow(name, found.version);
    },
  };
}
