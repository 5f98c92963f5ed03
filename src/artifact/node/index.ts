import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { bundle, TYPESCRIPT } from "./bundle";
import { SourceError } from "../files/error";
import { type Folder, readFiles, type SourceFile } from "../files/folder";
import type { Build, BuildRequest } from "../shared/builder";
import { NEEDS_COMPILING } from "../shared/handler";
import type { Contents, Project } from "../shared/project";
import { packUnwrapped } from "../shared/unwrapped";
import { packWrapped } from "../shared/wrapped";
import type { Shipment } from "./bridge";
import { forwarderTo } from "./forwarder";
import { type Manifest, MANIFEST, parseManifest, sortPackages } from "./manifest";
import { wrap } from "./wrap";

export async function build(project: Project, request: BuildRequest): Promise<Build> {
  const contents = await readContents(project, request);
  if (request.wrapper !== false) return packWrapped(project, contents, request, (wrapping) => wrap(contents, wrapping));
  return packUnwrapped(project, contents, request, forwarderTo(project.handler, contents));
}

/** JavaScript goes as it is. TypeScript is bundled, and so is JavaScript that needs packages of this machine. */
async function readContents(
  { folder, handler }: Project,
  { debug = false, cache, wrapper }: BuildRequest,
): Promise<Contents & Shipment & { isEsPackage: boolean }> {
  const entry = handler.file;
  const files = readFiles(folder);
  const isCompiled = NEEDS_COMPILING.test(entry ?? "");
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

  const isEsPackage = manifest?.type === "module";

  if (!isCompiled && !packages?.local.length) {
    const shipped = files.map(forThePlatform).map((file) => (debug ? withOrigin(file, folder) : file));
    return { shipped, hashed: [...files, ...catalogs], module: entry, isEsPackage };
  }
  if (entry === undefined || wrapper === false) throw cannotGoAsItIs(folder, entry, packages?.local ?? []);
  const bundled = await bundle(folder, entry, packages, debug);
  const others = isCompiled ? files.filter(({ path }) => !TYPESCRIPT.test(path)) : files;
  return {
    shipped: [...others.filter(({ path }) => path !== entry).map(forThePlatform), bundled.file, ...bundled.companions],
    hashed: [...others, ...catalogs, ...(isCompiled || bundled.reachesOutside ? bundled.inputs : [])],
    module: bundled.file.path,
    bundled: bundled.paths,
    isEsPackage,
  };
}

/** Nothing is bundled for a command, which may load any file, nor without the wrapper, which is what loads a bundle. */
function cannotGoAsItIs(folder: Folder, entry: string | undefined, local: string[]): SourceError {
  if (entry !== undefined && NEEDS_COMPILING.test(entry)) {
    return new SourceError(
      "wrapper",
      `With wrapper: false the folder goes up as it is, and sless cannot load ${entry}. Compile it, and set entrypoint ` +
        `to the JavaScript, as in "dist/handler.handle".`,
    );
  }
  const needs = `"${folder.shown}" needs ${local.join(", ")} from this machine, which the platform cannot install`;
  const pack = 'pack each into the folder with `npm pack`, and depend on "file:./<name>.tgz"';
  return entry === undefined
    ? new SourceError(
        "sourceDir",
        `${needs}, and a folder that starts by a command is not bundled. Export the app from a handler.js, which is ` +
          `bundled with them, and set no command; or ${pack}.`,
      )
    : new SourceError("wrapper", `${needs}, and with wrapper: false nothing is bundled. Remove that, or ${pack}.`);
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
