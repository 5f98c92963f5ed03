// package-lock.json and npm-shrinkwrap.json, versions 1 to 3.
import satisfies from "semver/functions/satisfies";
import { once, remembering } from "../../../base/remember";
import { pathIn } from "../../files/pattern";
import { type Edge, type Facts, lacks, type Lock, type Locked, placesFor, splitAtVersion } from "./lock";

type Ranges = Record<string, string>;

interface Entry extends Facts {
  name?: string;
  version?: string;
  resolved?: string;
  integrity?: string;
  link?: boolean;
  inBundle?: boolean;
  dependencies?: Ranges;
  devDependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

interface OldEntry {
  version: string;
  resolved?: string;
  integrity?: string;
  bundled?: boolean;
  optional?: boolean;
  requires?: Ranges;
  dependencies?: Record<string, OldEntry>;
}

const IS_URL = /^(https?|git(\+\w+)?|github|gitlab|bitbucket|file):/;

export function readNpmLock(text: string, root: string): Lock {
  const lock = JSON.parse(text) as { packages?: Record<string, Entry>; dependencies?: Record<string, OldEntry> };
  const isOld = !lock.packages;
  const entries = new Map(lock.packages ? Object.entries(lock.packages) : flatten(lock.dependencies));
  const locate = (from: string, name: string) => placesFor(from, name).find((place) => entries.has(place));
  const rangesOf = (entry?: Entry): Ranges => ({
    ...entry?.peerDependencies,
    ...entry?.devDependencies,
    ...entry?.dependencies,
    ...entry?.optionalDependencies,
  });
  // Only what asks for a tarball tells it from a registry's.
  const tarballs = new Set([...entries.values()].flatMap((entry) => Object.values(rangesOf(entry))));

  const at = remembering((location: string): Locked => {
    const entry = entries.get(location)!;
    const { version = "", resolved, integrity, bin, os, cpu, libc, hasInstallScript } = entry;
    const name = entry.name ?? location.replace(/^(.*\/)?node_modules\//, "");
    const isOfRegistry = !entry.link && (!resolved || (/^https?:/.test(resolved) && !tarballs.has(resolved)));
    return {
      name,
      version,
      integrity,
      ...(isOfRegistry ? { resolved } : { source: entry.link ? `link:${resolved}` : resolved }),
      facts: { bin, os, cpu, libc, hasInstallScript },
      lacksFacts: isOld,
      peers: Object.keys(entry.peerDependencies ?? {}),
      edges: once(() =>
        Object.keys(rangesOf(entry)).flatMap((needed): Edge[] => {
          const place = locate(location, needed);
          const isPeer = !entry.dependencies?.[needed] && !entry.optionalDependencies?.[needed];
          // --legacy-peer-deps leaves peers out.
          if (!place && !isPeer && !entry.optionalDependencies?.[needed]) throw lacks(needed, name);
          if (!place || entries.get(place)!.inBundle || (isPeer && entries.get(place)!.link)) return [];
          const ofPeer = entry.peerDependenciesMeta?.[needed]?.optional ? "optionalPeer" : "required";
          const kind = isPeer ? ofPeer : entry.optionalDependencies?.[needed] ? "optional" : "required";
          return [{ name: needed, to: at(place), kind }];
        }),
      ),
    };
  });

  return {
    find(dir, { name, written }) {
      const location = pathIn(root, dir);
      const place = isOld || entries.has(location) ? locate(location, name) : undefined;
      if (!place) return undefined;
      const entry = entries.get(place)!;
      if (entry.link) return "sibling";
      const recorded = rangesOf(entries.get(location))[name];
      const range = written.startsWith("npm:") ? splitAtVersion(written.slice(4))[1] : written;
      // Version 1 has no record of what the manifest asked for.
      const isMet = satisfies(entry.version ?? "", range) || (isOld && !/^[\d^~<>=]/.test(range));
      return recorded === written || (isMet && (isOld || recorded !== undefined)) ? at(place) : undefined;
    },
    hoisted(dir, name) {
      const place = locate(pathIn(root, dir), name);
      return place === undefined ? undefined : at(place);
    },
  };
}

/** Version 1's tree, in the shape of the later ones. */
function flatten(tree: Record<string, OldEntry> = {}, parent = ""): [string, Entry][] {
  return Object.entries(tree).flatMap(([key, old]): [string, Entry][] => {
    const [name, version] = old.version.startsWith("npm:") ? splitAtVersion(old.version.slice(4)) : [key, old.version];
    const { integrity, requires, bundled } = old;
    const resolved = IS_URL.test(version) ? version : old.resolved;
    const location = `${parent}node_modules/${key}`;
    // It does not say which are optional, and a package for another system must not fail the install.
    const entry = { name, version, resolved, integrity, inBundle: bundled, optionalDependencies: requires };
    return [[location, entry], ...flatten(old.dependencies, `${location}/`)];
  });
}
