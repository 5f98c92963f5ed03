import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { bundle, TYPESCRIPT } from "./bundle";
import { SourceError } from "../files/error";
import { type Folder, readFiles, type SourceFile } from "../files/folder";
import type { Build, BuildRequest } from "../shared/builder";
import type { Contents, Project } from "../shared/project";
import { packWrapped } from "../shared/wrapped";
import type { Shipment } from "./bridge";
import { type Manifest, MANIFEST, parseManifest, sortPackages } from "./manifest";
import { wrap } from "./wrap";

export async function build(project: Project, request: BuildRequest): Promise<Build> {
  const contents = await readContents(project.folder, project.handler.file!, request);
  return packWrapped(project, contents, request, (wrapping) => wrap(contents, wrapping));
}

/** JavaScript goes as it is. TypeScript is bundled, and so is JavaScript that needs packages of this machine. */
async function readContents(
  folder: Folder,
  entry: string,
  { debug = false, cache }: BuildRequest,
): Promise<Contents & Shipment> {
  const files = readFiles(folder);
  const isCompiled = TYPESCRIPT.test(entry) || entry.endsWith(".jsx");
  const given = readManifest(folder, files, isCompiled);
  const packages = given && sortPackages(folder, given, cache);
  const fromCatalogs = packages?.fromCatalogs ?? [];
  const catalogs = fromCatalogs.length > 0 ? [{ path: "/catalogs", bytes: Buffer.from(fromCatalogs.join("\n")) }] : [];

  // A CommonJS package lets any Node load the wrapper.
  const manifest = packages && { ...packages.manifest, ...(isCompiled && { type: "commonjs" }) };
  const forThePlatform = (file: SourceFile): SourceFile =>
    file.path === MANIFEST && (isCompiled || !isDeepStrictEqual(manifest, given))
      ? { ...file, bytes: Buffer.from(JSON.stringify(manifest, null, 2)) }
      : file;

  if (!isCompiled && !packages?.local.length) {
    const shipped = files.map(forThePlatform).map((file) => (debug ? withOrigin(file, folder) : file));
    return { shipped, hashed: [...files, ...catalogs], module: entry };
  }
  const bundled = await bundle(folder, entry, packages, debug);
  const others = isCompiled ? files.filter(({ path }) => !TYPESCRIPT.test(path)) : files;
  return {
    shipped: [...others.filter(({ path }) => path !== entry).map(forThePlatform), bundled.file, ...bundled.companions],
    hashed: [...others, ...catalogs, ...(isCompiled || bundled.reachesOutside ? bundled.inputs : [])],
    module: bundled.file.path,
    bundled: bundled.paths,
  };
}

/** With this line, a breakpoint in the user's own file holds in the copy that runs. */
function withOrigin(file: SourceFile, { root }: Folder): SourceFile {
  if (!/\.[cm]?js$/.test(file.path)) return file;
  const line = `\n//# sourceURL=${pathToFileURL(join(root, file.path)).href}\n`;
  return { ...file, bytes: Buffer.concat([file.bytes, Buffer.from(line)]) };
}

function readManifest(folder: Folder, files: SourceFile[], isNeeded: boolean): Manifest | undefined {
  const file = files.find(({ path }) => path === MANIFEST);
  try {
    return file && parseManifest(file, folder.shown);
  } catch (error) {
    // npm takes some that we do not, and the build reports the rest.
    if (isNeeded || !(error instanceof SourceError)) throw error;
    return undefined;
  }
}
