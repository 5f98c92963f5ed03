// What the builders of a user's own code share: its folder, its handler, and its hash.
import { linesFor } from "../build/step";
import { filesOfStart, refuseIfUnbuilt } from "../build/unbuilt";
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
  const { dir, exclude = [], programDir, build } = request;
  const entryFiles = handlerFilesOf(request, languages);
  const folder = listFolder(dir!, [...linesFor(build), ...exclude], { programDir, entryFiles });
  if (build === undefined) refuseIfUnbuilt(folder, entryFiles, { mayBeMissing: request.entrypoint !== undefined });
  const handler = findHandler(folder, request, languages);
  if (build === undefined && handler.start)
    refuseIfUnbuilt(folder, filesOfStart(handler.start), { mayBeMissing: true });
  return { folder, handler };
}

export function packProject({ folder, handler }: Project, contents: Contents): Build {
  const uploaded = folder.files.map(({ realPath }) => realPath);
  return {
    runtime: handler.runtime,
    entrypoint: handler.entrypoint,
    codeHash: hashFiles(HASH_FORMAT, contents.hashed),
    warnings: [...folder.warnings, ...(handler.start?.warnings ?? []), ...(contents.warnings ?? [])],
    paths: [...uploaded, ...(contents.bundled ?? []), ...folder.rules.paths],
    // What is hashed under an absolute name is no file.
    files: contents.hashed.filter(({ path }) => !path.startsWith("/")),
    uploaded,
    findLostFiles: () => findLostFiles(folder),
    zip: prepareZip(contents.shipped, folder.shown),
  };
}
