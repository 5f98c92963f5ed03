// What the builders of a user's own code share: its folder, its handler, and its hash.
import { hashFiles, prepareZip } from "../files/archive";
import { type Folder, listFolder, type SourceFile } from "../files/folder";
import { findLostFiles } from "../files/left-out";
import type { Build, BuildRequest } from "./builder";
import { findHandler, type Handler, handlerFilesOf, type Language } from "./handler";

const HASH_FORMAT = "sless-source-1";

export interface Project {
  folder: Folder;
  handler: Handler;
}

export interface Contents {
  /** What goes into the zip. */
  shipped: SourceFile[];
  /** What `codeHash` covers. A change here redeploys users' functions. */
  hashed: SourceFile[];
  /** The files of this machine that a bundle was made from. */
  bundled?: string[];
  warnings?: string[];
}

/** Lists the folder and finds its handler. It reads no code. */
export function openProject(request: BuildRequest, languages: Language[]): Project {
  const { dir, exclude, programDir } = request;
  const folder = listFolder(dir!, exclude, { programDir, entryFiles: handlerFilesOf(request, languages) });
  return { folder, handler: findHandler(folder, request, languages) };
}

export function packProject({ folder, handler }: Project, contents: Contents): Build {
  const uploaded = folder.files.map(({ realPath }) => realPath);
  return {
    runtime: handler.runtime,
    entrypoint: handler.entrypoint,
    codeHash: hashFiles(HASH_FORMAT, contents.hashed),
    warnings: [...folder.warnings, ...(handler.start?.warnings ?? []), ...(contents.warnings ?? [])],
    paths: [...uploaded, ...(contents.bundled ?? []), ...folder.rules.paths],
    uploaded,
    findLostFiles: () => findLostFiles(folder),
    zip: prepareZip(contents.shipped, folder.shown),
  };
}
