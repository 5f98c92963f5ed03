// Finds the lock that decides a folder's versions: its own, or that of its workspace.
import { existsSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { parse as parseToml } from "smol-toml";
import { globSync } from "tinyglobby";
import { z } from "zod";
import { sha256 } from "../../../base/sha256";
import { SourceError, whyInvalid } from "../../files/error";
import type { Folder } from "../../files/folder";
import { ancestorsInRepository } from "../../files/repository";
import { decodeText } from "../../files/text";
import { PYPROJECT } from "../syntax/lines";

const NAMES = ["uv.lock", "poetry.lock"] as const;

/** The little that is needed of either format. The versions come from the tool. */
const LockFile = z.object({
  package: z
    .array(
      z.object({
        name: z.string(),
        source: z.record(z.string(), z.unknown()).default({}),
        dependencies: z.unknown().optional(),
      }),
    )
    .default([]),
  metadata: z.object({ "python-versions": z.string().optional() }).optional(),
});

export interface Lock extends z.infer<typeof LockFile> {
  name: (typeof NAMES)[number];
  /** The folder that holds it. */
  root: string;
  shown: string;
  /** The function's folder as one of its packages. Without one, the project at `root` is meant. */
  member?: string;
  /** The lock and the manifests that it must agree with. */
  paths: string[];
  digest: string;
}

/** `hasManifest`: the folder lists dependencies of its own. A lock above it then counts only if it has the folder as a package. */
export function findLock(folder: Folder, hasManifest: boolean): Lock | undefined {
  const uploaded = new Set(folder.files.map(({ path }) => path));
  for (const root of ancestorsInRepository(folder.root)) {
    const isOwn = root === folder.root;
    const has = (name: string): boolean => (isOwn ? uploaded.has(name) : existsSync(join(root, name)));
    const [name, other] = NAMES.filter(has);
    if (!name || !has(PYPROJECT)) continue;
    const lock = readLock(folder, root, name);
    if (!isOwn && !lock.member && hasManifest && !isDeclaredMember(folder, root)) return undefined;
    if (other)
      throw new SourceError(
        "sourceDir",
        `"${lock.shown}" has a ${other} beside it. Remove the one that is not in use.`,
      );
    return lock;
  }
  return undefined;
}

function readLock(folder: Folder, root: string, name: Lock["name"]): Lock {
  const shown = join(folder.shown, relative(folder.root, root), name);
  const paths = [join(root, name), join(root, PYPROJECT), join(folder.root, PYPROJECT)].filter(existsSync);
  const contents = paths.map((path) => readFileSync(path));
  let parsed: z.infer<typeof LockFile>;
  try {
    parsed = LockFile.parse(parseToml(decodeText(contents[0]!, shown)));
  } catch (error) {
    throw new SourceError("sourceDir", `"${shown}" is not valid: ${whyInvalid(error).split("\n")[0]}`, paths);
  }
  const member = parsed.package.find(({ source: { editable, virtual, type, url } }) => {
    const path = editable ?? virtual ?? (type === "directory" && url);
    return typeof path === "string" && resolve(root, path) === folder.root;
  });
  return { ...parsed, name, root, shown, member: member?.name, paths, digest: sha256(contents.join("\0")) };
}

const Workspace = z.object({
  tool: z.object({
    uv: z.object({ workspace: z.object({ members: z.array(z.string()), exclude: z.array(z.string()).default([]) }) }),
  }),
});

/** A member that was added since the lock was made is not in it. uv then says that the lock is out of date. */
function isDeclaredMember(folder: Folder, root: string): boolean {
  if (!existsSync(join(folder.root, PYPROJECT))) return false;
  const manifest = parseToml(decodeText(readFileSync(join(root, PYPROJECT)), join(root, PYPROJECT)));
  const { members = [], exclude = [] } = Workspace.safeParse(manifest).data?.tool.uv.workspace ?? {};
  const options = { cwd: root, ignore: exclude, onlyDirectories: true, expandDirectories: false };
  return globSync(members, options).some((dir) => resolve(root, dir) === folder.root);
}
