// What a binary is made from: the files of this machine, wherever they are, and versions of other modules.
import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Folder, SourceFile } from "../files/folder";
import { includedByCode, nameIn } from "../files/left-out";
import type { GoPackage } from "./toolchain";

export interface Sources {
  /** Those that are not among the folder's own: in a `replace`, in a go.work's other modules, or ignored by git. */
  files: SourceFile[];
  paths: string[];
  versions: Record<string, string>;
}

export function sourcesOf(folder: Folder, packages: GoPackage[]): Sources {
  const versions: Record<string, string> = {};
  const local = new Set<string>();
  for (const { Dir, Module, GoFiles = [], SFiles = [], HFiles = [], SysoFiles = [], EmbedFiles = [] } of packages) {
    if (!Module) continue;
    const { Path, Version, GoMod } = Module.Replace ?? Module;
    if (Version) {
      versions[Module.Path] = Path === Module.Path ? Version : `${Path} ${Version}`;
      continue;
    }
    const dir = realpathSync.native(Dir);
    for (const name of EmbedFiles) refuseIfLeftOut(folder, join(dir, name));
    for (const name of [GoFiles, SFiles, HFiles, SysoFiles, EmbedFiles].flat()) local.add(join(dir, name));
    if (GoMod) local.add(realpathSync.native(GoMod));
  }
  for (const { realPath } of folder.files) local.delete(realPath);
  const paths = [...local];
  return { files: paths.map((path) => ({ path: nameIn(folder, path), bytes: readFileSync(path) })), paths, versions };
}

/** What git ignores may be embedded, as a front end's build is. */
function refuseIfLeftOut(folder: Folder, path: string): void {
  const reason = folder.rules.ofIncluded(path);
  if (reason === "credentials" || reason === "line") throw includedByCode(folder, path, reason, "embeds");
}
