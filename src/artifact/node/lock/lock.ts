// What is common to the locks of npm, pnpm and Yarn: a graph of packages.

/** What npm takes from a lock, and never from the package that it unpacks. */
export interface Facts {
  bin?: unknown;
  os?: unknown;
  cpu?: unknown;
  libc?: unknown;
  hasInstallScript?: boolean;
}

/** A lock gives one object for each of its entries, so two are the same copy only if they are the same object. */
export interface Locked {
  name: string;
  version: string;
  integrity?: string;
  /** Of one that is not from a registry: a git or a tarball's URL, or a path. */
  source?: string;
  /** Of one that is: the tarball's URL, if the lock is npm's and has it. */
  resolved?: string;
  facts: Facts;
  /** The lock leaves out some of its facts, which the registry has. */
  lacksFacts?: boolean;
  isPatched?: boolean;
  /** The names of packages that it must share with whatever depends on it. */
  peers: string[];
  edges(): Edge[];
}

export interface Edge {
  name: string;
  to: Locked;
  /** An optional peer is used if something else installs it. */
  kind: "required" | "optional" | "optionalPeer";
}

export interface Dependency {
  name: string;
  /** As the manifest has it. */
  written: string;
  /** The same, with a catalog looked up. */
  range: string;
}

export interface Lock {
  /** What a folder's dependency is locked to. Undefined if the lock does not know it as it is written. */
  find(dir: string, dependency: Dependency): Locked | "sibling" | undefined;
  /** What the folder's code finds under a name that it has not declared, where the lock says so. */
  hoisted?(dir: string, name: string): Locked | undefined;
}

/** "@scope/name@rest" as its two parts. */
export function splitAtVersion(text: string): [name: string, rest: string] {
  const at = text.indexOf("@", 1);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + 1)];
}

/** Each place where Node looks for a package from `location`, the nearest first. */
export function placesFor(location: string, name: string): string[] {
  const steps = location === "" ? [] : location.split("/");
  return Array.from({ length: steps.length + 1 }, (_, up) => steps.slice(0, steps.length - up))
    .filter((folder) => folder.at(-1) !== "node_modules")
    .map((folder) => [...folder, "node_modules", name].join("/"));
}

export const lacks = (name: string, parent: string): Error => new Error(`it lacks ${name}, which ${parent} needs`);
