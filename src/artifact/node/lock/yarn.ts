// yarn.lock, of Yarn 1 and of its successors ("Berry"). Both map "name@range" to what that resolved to.
import { parseResolution, parseSyml } from "@yarnpkg/parsers";
import { once, remembering } from "../../../base/remember";
import { type Edge, lacks, type Lock, type Locked, splitAtVersion } from "./lock";

type Ranges = Record<string, string>;

interface Entry {
  version: string;
  dependencies?: Ranges;
  // Yarn 1's.
  resolved?: string;
  integrity?: string;
  optionalDependencies?: Ranges;
  // Berry's.
  resolution?: string;
  dependenciesMeta?: Record<string, { optional?: string }>;
  peerDependencies?: Ranges;
  conditions?: string;
  bin?: Ranges;
}

type Description = Omit<Locked, "edges" | "peers" | "version">;

/** `resolutions` are those of the package.json beside the lock. */
export function readYarnLock(text: string, resolutions: Ranges = {}): Lock {
  const { __metadata: isBerry, ...parsed } = parseSyml(text) as Record<string, Entry>;
  const entries = new Map<string, { key: string; entry: Entry }>();
  for (const [keys, entry] of Object.entries(parsed)) {
    const row = { key: keys.split(", ")[0]!, entry };
    // A path's descriptor also names the package that it starts from.
    for (const key of keys.split(", ")) entries.set(key.replace(/::locator=.*/, ""), row);
  }
  // Yarn 1 has them worked into the lock. Berry applies them each time that it reads it.
  const rules = Object.entries(isBerry ? resolutions : {}).map(([key, to]) => ({ ...parseResolution(key), to }));
  const plain = (range: string): string => range.replace(/^npm:/, "");

  const follow = (name: string, range: string, parent?: Pick<Locked, "name" | "version">): Locked | undefined => {
    const rule = rules.find(
      ({ from, descriptor }) =>
        descriptor.fullName === name &&
        plain(descriptor.description ?? range) === plain(range) &&
        (!from || (from.fullName === parent?.name && plain(from.description ?? parent.version) === parent.version)),
    );
    const wanted = rule?.to ?? range;
    const row = entries.get(`${name}@${wanted}`) ?? entries.get(`${name}@npm:${wanted}`);
    return row && at(row);
  };
  const at = remembering(({ key, entry }: { key: string; entry: Entry }): Locked => {
    const described = { ...(isBerry ? describeBerry(entry) : describeClassic(key, entry)), version: entry.version };
    const needs = Object.entries({ ...entry.dependencies, ...entry.optionalDependencies });
    return {
      ...described,
      peers: Object.keys(entry.peerDependencies ?? {}),
      edges: once(() =>
        needs.flatMap(([name, range]): Edge[] => {
          // Berry adds it to native packages, and npm brings its own.
          if (isBerry && name === "node-gyp" && plain(range) === "latest") return [];
          const to = follow(name, range, described);
          if (!to) throw lacks(name, described.name);
          const isOptional = entry.optionalDependencies?.[name] ?? entry.dependenciesMeta?.[name]?.optional === "true";
          return [{ name, to, kind: isOptional ? "optional" : "required" }];
        }),
      ),
    };
  });

  return {
    find(_dir, { name, range }) {
      const found = follow(name, range);
      return found?.source?.startsWith("workspace:") ? "sibling" : found;
    },
  };
}

function describeClassic(key: string, { resolved = "", integrity }: Entry): Description {
  const [alias, range] = splitAtVersion(key);
  const name = range.startsWith("npm:") ? splitAtVersion(range.slice(4))[0] : alias;
  const isGit = /^git|\.git#/.test(resolved);
  const [url, sha1] = resolved.split("#");
  const isOfRegistry = range.startsWith("npm:") || !/[:/]/.test(range);
  return {
    name,
    // Of several hashes, npm takes the strongest.
    integrity: integrity ?? (sha1 && !isGit ? `sha1-${Buffer.from(sha1, "hex").toString("base64")}` : undefined),
    source: isGit ? resolved.replace(/^(?=https?:|ssh:)/, "git+") : isOfRegistry ? undefined : url || range,
    facts: { hasInstallScript: true },
    lacksFacts: true,
  };
}

/** Its checksum is of Yarn's own zip, so npm cannot check it. */
function describeBerry({ resolution = "", conditions = "", bin }: Entry): Description {
  const [name, reference] = splitAtVersion(resolution);
  const allowed = (what: string): string[] | undefined => {
    const found = [...conditions.matchAll(new RegExp(`(!?)${what}=(\\w+)`, "g"))];
    return found.length > 0 ? found.map(([, not, value]) => not! + value!) : undefined;
  };
  const commit = /^(?:git\+)?(.*)#commit=(\w+)$/.exec(reference);
  const source = commit ? `git+${commit[1]!.replace(/^git@/, "ssh://git@")}#${commit[2]}` : reference;
  return {
    name,
    source: reference.startsWith("npm:") ? undefined : source,
    isPatched: reference.startsWith("patch:"),
    facts: { bin, os: allowed("os"), cpu: allowed("cpu"), libc: allowed("libc"), hasInstallScript: true },
  };
}
