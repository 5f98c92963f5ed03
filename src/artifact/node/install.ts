// Writes what the platform's `npm install` reads: each member's package.json, and one lock for all of them.
import { posix } from "node:path";
import satisfies from "semver/functions/satisfies";
import validRange from "semver/ranges/valid";
import { SourceError } from "../files/error";
import type { SourceFile } from "../files/folder";
import { forThePlatform } from "./install-scripts";
import { lookUpFacts } from "./lock/facts";
import type { FoundLock } from "./lock/find";
import type { Dependency, Edge, Locked } from "./lock/lock";
import { layOut, type Tree } from "./lock/tree";
import { checkLocked, lockedIn, LOGIN_ADVICE, sectionsOf, URL_WITH_LOGIN, writeLock } from "./write-lock";
import { type Manifest, MANIFEST, type Section } from "./packages/manifest";
import type { Member } from "./packages/members";

export interface Install {
  /** By each member's place. */
  manifests: Map<string, Manifest>;
  lock?: SourceFile;
  packages?: Record<string, string>;
  /** The locks that were read. */
  paths: string[];
  warnings: string[];
}

type Wanted = Dependency & { kind: Edge["kind"]; isPeer?: boolean };

export function planInstall(members: Member[]): Install {
  const app = members[0]!;
  const warnings: string[] = [];
  const manifests = new Map<string, Manifest>();
  const importers = members.map((member) => {
    const { scripts, tools, notes } = forThePlatform(member);
    const wanted = wantedBy(member, app, tools);
    const edges = follow(member, wanted, app.lock);
    const shown = `"${member.folder.shown}"`;
    if (!edges && wanted.some(({ isPeer }) => !isPeer)) {
      warnings.push(
        `${shown} has no lock of npm, pnpm or Yarn, so its versions float: each build installs the newest that the ` +
          `ranges allow. Run \`npm install\` there, and commit the lock.`,
      );
    }
    warnings.push(...notes);
    manifests.set(member.place, { ...manifestOf(member, wanted, edges), ...(scripts && { scripts }) });
    const links = new Map([...member.links].map(([name, { place }]) => [name, place]));
    return { place: member.place, edges: edges ?? [], links };
  });
  const locks = [...new Set(members.flatMap(({ lock }) => lock ?? []))];
  const paths = locks.map(({ file }) => file);
  if (locks.length === 0 || importers.every(({ edges, links }) => edges.length + links.size === 0)) {
    return { manifests, paths, warnings };
  }

  let tree: Tree;
  try {
    tree = layOut(importers, (name) => app.lock?.read().hoisted?.(app.folder.root, name));
  } catch (error) {
    throw locks[0]!.refusal((error as Error).message);
  }
  const all = lockedIn(tree);
  const direct = new Set(importers.flatMap(({ edges }) => edges.map(({ to }) => to)));
  const isUploaded = (locked: Locked): boolean => direct.has(locked) && Boolean(locked.source?.startsWith("file:"));
  for (const locked of all) if (!isUploaded(locked)) checkLocked(locked, app.folder.shown);
  if (app.lock)
    checkOverrides(
      app.lock,
      all.filter((locked) => !direct.has(locked)),
    );

  // The URLs in the folder's own package-lock.json may be all that names its registry.
  const options = { manifests, keepsUrls: app.lock?.root === app.folder.root };
  const npmrc = app.files.find(({ path }) => path === ".npmrc")?.bytes;
  const lock: SourceFile = {
    path: "package-lock.json",
    bytes: Buffer.from(writeLock(tree, { ...options, factsOf: ({ facts }) => facts })),
    finish: () => Buffer.from(writeLock(tree, { ...options, factsOf: lookUpFacts(all, npmrc) })),
  };
  return { manifests, lock, packages: versionsOf(all), paths, warnings };
}

/** What a member takes from a registry or a URL. `tools` are the devDependencies that its install scripts run. */
function wantedBy(member: Member, app: Member, tools: string[]): Wanted[] {
  const { given, packages, links, folder } = member;
  const wanted = new Map<string, Wanted>();
  const take = (section: Section, kind: Edge["kind"], names?: string[]): void => {
    for (const [name, range] of Object.entries(packages.manifest[section] ?? {})) {
      if (links.has(name) || (names && !names.includes(name))) continue;
      if (URL_WITH_LOGIN.test(range))
        throw new SourceError("sourceDir", `"${folder.shown}" needs ${name} ${LOGIN_ADVICE}`);
      wanted.set(name, { name, written: given[section]![name]!, range, kind, isPeer: section === "peerDependencies" });
    }
  };
  const optionalPeers = (given.peerDependenciesMeta ?? {}) as Record<string, { optional?: boolean }>;
  // A sibling shares the function's copy of a peer.
  const isLeftToIt = (name: string): boolean =>
    !optionalPeers[name]?.optional && (member === app || !app.packages.installed.includes(name));
  take("peerDependencies", "required", Object.keys(given.peerDependencies ?? {}).filter(isLeftToIt));
  take("devDependencies", "required", tools);
  take("dependencies", "required");
  take("optionalDependencies", "optional");
  return [...wanted.values()];
}

/** Undefined for a member that no lock covers. A folder that is no member of a workspace may be in the function's. */
function follow(member: Member, wanted: Wanted[], ofFunction?: FoundLock): Edge[] | undefined {
  const { folder, given, place } = member;
  const lock = member.lock ?? ofFunction;
  if (!lock) return undefined;
  const edges: Edge[] = [];
  for (const dependency of wanted) {
    const { name, written, kind, isPeer } = dependency;
    const find = (range: string) => lock.read().find(folder.root, { ...dependency, written: range, range });
    const forDevelopment = isPeer && given.devDependencies?.[name];
    let to = lock.read().find(folder.root, dependency) ?? (forDevelopment ? find(forDevelopment) : undefined);
    if (!to && isPeer) continue;
    if (!to || to === "sibling") {
      if (!member.lock) return undefined;
      throw lock.refusal(`it does not have ${name}@${written}, which "${folder.shown}/${MANIFEST}" asks for`);
    }
    const file = /^(?:file:|(?=\.\/))(.*)/.exec(written)?.[1];
    // A lock has its path from its own folder.
    if (file) to = { ...to, source: `file:${posix.join(place, file)}` };
    edges.push({ name, to, kind });
  }
  return edges;
}

function manifestOf({ given, packages, links, place }: Member, wanted: Wanted[], edges?: Edge[]): Manifest {
  const manifest = { ...packages.manifest };
  // With it, npm refuses to install for a team that uses another package manager.
  delete manifest.devEngines;
  if (place !== "") for (const field of ["devDependencies", "workspaces"]) delete manifest[field];
  if (edges) {
    for (const field of ["devDependencies", "peerDependencies", "overrides"]) delete manifest[field];
    Object.assign(manifest, sectionsOf(edges));
  }
  const add = (name: string, spec: string, kind: Edge["kind"] = "required"): void => {
    const section = kind === "required" ? "dependencies" : "optionalDependencies";
    manifest[section] = { ...manifest[section], [name]: spec };
  };
  for (const { name, range, kind, isPeer } of wanted) {
    if (isPeer || (edges && !/^(file:|\.\/)/.test(range))) continue;
    add(name, range, kind);
    // npm leaves out a package that is in both.
    if (manifest.devDependencies?.[name] && !given.dependencies?.[name]) {
      manifest.devDependencies = Object.fromEntries(
        Object.entries(manifest.devDependencies).filter(([one]) => one !== name),
      );
    }
  }
  for (const [name, to] of links) {
    add(
      name,
      `file:${posix.relative(`/${place}`, `/${to.place}`)}`,
      given.optionalDependencies?.[name] ? "optional" : "required",
    );
  }
  return manifest;
}

/** Finds an override that was written after the lock. One that has conditions, or a rival, is left to the package manager. */
function checkOverrides(lock: FoundLock, indirect: Locked[]): void {
  const all = JSON.stringify(lock.overrides);
  for (const { name, version, source } of indirect) {
    const range = lock.overrides[name];
    if (typeof range !== "string" || !validRange(range) || source || all.split(name).length > 2) continue;
    if (satisfies(version, range, { includePrerelease: true })) continue;
    throw lock.refusal(`it has ${name}@${version}, and the package.json beside it overrides that with ${range}`);
  }
}

function versionsOf(all: Locked[]): Record<string, string> {
  const versions = new Map<string, Set<string>>();
  for (const { name, version } of all) versions.set(name, (versions.get(name) ?? new Set<string>()).add(version));
  const inOrder = (some: Set<string>) => [...some].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  return Object.fromEntries([...versions.keys()].sort().map((name) => [name, inOrder(versions.get(name)!).join(", ")]));
}
