import { join } from "node:path";
import { hashFiles } from "../files/archive";
import { SourceError } from "../files/error";
import { readFiles } from "../files/folder";
import type { Build, BuildRequest } from "../shared/builder";
import type { Project } from "../shared/project";
import { packUnwrapped } from "../shared/unwrapped";
import { packWrapped } from "../shared/wrapped";
import { readDependencies } from "./dependencies";
import { forwarderTo } from "./forwarder";
import { REQUIREMENTS, versionsOf } from "./syntax/lines";
import { refuseLogins } from "./logins";
import { wrap } from "./wrap";

export async function build(project: Project, request: BuildRequest): Promise<Build> {
  const { folder, handler } = project;
  const files = readFiles(folder);
  const { written, lines, own, lock, paths, warnings } = await readDependencies(folder, files, request);
  const requirements = written === undefined ? [] : [{ path: REQUIREMENTS, bytes: Buffer.from(written) }];
  const added = [...requirements, ...own.files];
  // Only what the lock says of this function counts, and that is in the requirements.
  const withoutLock = files.filter(({ path }) => join(folder.root, path) !== lock);
  const shipped = [...withoutLock.filter(({ path }) => !added.some((file) => file.path === path)), ...added];
  refuseLogins(folder, shipped, lines);

  // A folder with a requirements.txt has always had the `codeHash` of its own files alone.
  const hashed = files.some(({ path }) => path === REQUIREMENTS) ? files : [...files, ...own.sources];
  const contents = { shipped, hashed, bundled: [...paths, ...own.paths], warnings };
  const isFoundInSrc = handler.file?.startsWith("src/") && !/^src[./]/.test(handler.entrypoint);
  if (request.wrapper === false && (own.pins.length > 0 || isFoundInSrc)) {
    throw new SourceError(
      "wrapper",
      `cannot be false for "${folder.shown}": it is the wrapper that puts src/ and a workspace's packages on the module path.`,
    );
  }
  const built =
    request.wrapper === false
      ? packUnwrapped(project, contents, request, forwarderTo(handler))
      : await packWrapped(project, contents, request, (wrapping) => wrap(shipped, wrapping, own.importPaths));
  const settings = added.length > 0 ? [built.settings, hashFiles("added", added)] : built.settings;
  const rebuildHash = withoutLock.length < files.length ? hashFiles("without the lock", withoutLock) : undefined;
  return { ...built, settings, rebuildHash, packages: versionsOf(lines), files: [...files, ...own.sources] };
}
