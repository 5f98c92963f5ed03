// The packages of this machine that go into an upload: the function's own folder, and the siblings that it needs.
import { existsSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { ADDED } from "../../../pod/protocol/modules";
import { SourceError } from "../../files/error";
import { type Folder, listFolder, readFiles, type SourceFile } from "../../files/folder";
import { pathFrom } from "../../files/pattern";
import { ancestorsOf } from "../../files/slessignore";
import type { BuildRequest } from "../../shared/builder";
import { type FoundLock, lockIn } from "../lock/find";
import { type Manifest, MANIFEST, type Packages, parseManifest, sortPackages } from "./manifest";
import { findMonorepo } from "./monorepo";

export interface Member {
  /** Its folder in the upload: "" for the function's own. */
  place: string;
  folder: Folder;
  /** Those that it adds to the upload, by their paths in its folder. One inside another member adds none. */
  files: SourceFile[];
  given: Manifest;
  packages: Packages;
  lock?: FoundLock;
  /** The members that it depends on, by the names that it has for them. */
  links: Map<string, Member>;
}

type Context = Pick<BuildRequest, "programDir" | "siblings"> & { cache: Map<string, unknown> };

/** The function's own comes first. */
export function findMembers(folder: Folder, files: SourceFile[], given: Manifest, context: Context): Member[] {
  const { cache } = context;
  const members: Member[] = [];
  const add = (place: string, folder: Folder, files: SourceFile[], given: Manifest): Member => {
    const packages = sortPackages(folder, given, cache);
    members.push({ place, folder, files, given, packages, lock: findLock(folder, cache), links: new Map() });
    return members.at(-1)!;
  };
  const memberAt = (dir: string, name: string): Member => {
    const known = members.find((one) => one.folder.root === dir);
    if (known) return known;
    const around = members.find((one) => has(one.folder, `${pathFrom(one.folder.root, dir)}/${MANIFEST}`));
    const { folder: listed, files: own } = around ? partOf(around.folder, dir) : readSibling(dir, context);
    const manifest = own.find(({ path }) => path === MANIFEST);
    const read = manifest ? parseManifest(manifest, listed.shown) : {};
    if (around)
      return add([around.place, pathFrom(around.folder.root, dir)].filter(Boolean).join("/"), listed, [], read);
    const place = `${ADDED}/packages/${name}`;
    return add(members.some((one) => one.place === place) ? `${place}-${members.length}` : place, listed, own, read);
  };

  add("", folder, files, given);
  for (const member of members) {
    for (const [name, dir] of siblingsOf(member, cache)) member.links.set(name, memberAt(realpathSync(dir), name));
  }
  return members;
}

const has = ({ files }: Folder, path: string): boolean => files.some((file) => file.path === path);

/** As a package manager finds it: the workspace's, if the folder is a member. One that is not uploaded does not count. */
function findLock(folder: Folder, cache: Map<string, unknown>): FoundLock | undefined {
  const monorepo = findMonorepo(folder.root, cache);
  const isMember = monorepo && monorepo.root !== folder.root && monorepo.dirs.has(folder.root);
  return (
    (isMember ? lockIn(monorepo.root, cache) : undefined) ?? lockIn(folder.root, cache, (name) => has(folder, name))
  );
}

/** The folder of each package of this machine that a member needs. */
function siblingsOf(
  { folder, given, packages, lock, place }: Member,
  cache: Map<string, unknown>,
): Map<string, string> {
  const monorepo = findMonorepo(folder.root, cache);
  const found = new Map<string, string>();
  const isUploaded = (dir: string): boolean => has(folder, `${pathFrom(folder.root, dir)}/${MANIFEST}`);
  // npm installs all the members of a workspace that is the function's folder.
  for (const { name, dir } of place === "" && given.workspaces && monorepo ? monorepo.siblings.values() : []) {
    if (isUploaded(dir)) found.set(name, dir);
  }
  for (const [name, written] of Object.entries({ ...given.dependencies, ...given.optionalDependencies })) {
    const path = /^(?:(?:file|link|portal):|(?:workspace:)?(?=\.{0,2}\/))(.*)/.exec(written)?.[1];
    const named = path === undefined ? undefined : resolve(folder.root, path);
    const sibling = monorepo?.siblings.get(/^workspace:(@?[^@]+)@/.exec(written)?.[1] ?? name)?.dir;
    if (packages.local.includes(name)) {
      const installed = ancestorsOf(folder.root).map((dir) => join(dir, "node_modules", name));
      const isFolder = (dir?: string): dir is string => dir !== undefined && existsSync(`${dir}/.`);
      const dir = [named, sibling, ...installed].find(isFolder);
      if (dir) found.set(name, dir);
      else if (given.dependencies?.[name]) throw notHere(folder, name, written);
    } else if (named && isUploaded(named)) found.set(name, named);
    else if (sibling && lock) {
      const range = packages.manifest.dependencies?.[name] ?? packages.manifest.optionalDependencies?.[name] ?? written;
      const locked = lock.read().find(folder.root, { name, written, range });
      // Yarn 1 has no entry for a sibling.
      const isLinked = locked === "sibling" || (!locked && lock.manager === "yarn" && monorepo!.meets(name, range));
      if (isLinked) found.set(name, sibling);
    }
  }
  return found;
}

function notHere(folder: Folder, name: string, written: string): SourceError {
  return new SourceError(
    "sourceDir",
    `"${folder.shown}/${MANIFEST}" takes ${name} from "${written}", and this machine has no such package: run the monorepo's install.`,
  );
}

/** Of its files only the manifest is read, since the whole has the others. */
function partOf(whole: Folder, dir: string): { folder: Folder; files: SourceFile[] } {
  const prefix = `${pathFrom(whole.root, dir)}/`;
  const inside = whole.files.filter(({ path }) => path.startsWith(prefix));
  const files = inside.map((file) => ({ ...file, path: file.path.slice(prefix.length) }));
  const folder = { ...whole, root: dir, shown: `${whole.shown}/${prefix.slice(0, -1)}`, files, warnings: [] };
  return { folder, files: readFiles({ ...folder, files: files.filter(({ path }) => path === MANIFEST) }) };
}

function readSibling(
  dir: string,
  { programDir, siblings = new Map() }: Context,
): { folder: Folder; files: SourceFile[] } {
  if (!siblings.has(dir)) {
    const folder = listSibling(dir, programDir);
    siblings.set(dir, { folder, files: readFiles(folder) });
  }
  return siblings.get(dir)!;
}

/** A sibling goes up by the rules of a function's folder, and so with what its build has made for others to load. */
function listSibling(dir: string, programDir?: string): Folder {
  const file = join(dir, MANIFEST);
  const shown = relative(".", dir) || ".";
  const [own] = existsSync(file) ? readFiles({ shown, files: [{ path: MANIFEST, realPath: file }] } as Folder) : [];
  const { main = "index.js", exports, bin } = own ? parseManifest(own, shown) : ({} as Manifest);
  const textsIn = (value: unknown): string[] =>
    typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);
  const products = textsIn([main, exports, bin]).flatMap((path) =>
    path.includes("*") ? globSync(path.replace("*", "**/*"), { cwd: dir }) : [path, `${path}.js`, `${path}/index.js`],
  );
  return listFolder(shown, [], { programDir, entryFiles: [], products });
}
