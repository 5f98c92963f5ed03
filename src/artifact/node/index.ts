import { join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { hashFiles } from "../files/archive";
import { SourceError } from "../files/error";
import { type Folder, readFiles, type SourceFile } from "../files/folder";
import type { Build, BuildRequest } from "../shared/builder";
import { NEEDS_COMPILING } from "../shared/handler";
import type { Contents, Project } from "../shared/project";
import { packUnwrapped } from "../shared/unwrapped";
import { packWrapped } from "../shared/wrapped";
import type { Shipment } from "./bridge";
import { compile, LOADER, runsAsItIs } from "./compile";
import { TYPESCRIPT } from "./compile/graph";
import { trace } from "./compile/trace";
import { forwarderTo } from "./forwarder";
import { type Install, planInstall } from "./install";
import { LOCK_FILES } from "./lock/find";
import { type Manifest, MANIFEST, parseManifest } from "./packages/manifest";
import { findMembers, type Member } from "./packages/members";
import { wrap } from "./wrap";

interface NodeContents extends Contents, Shipment, Pick<Build, "packages" | "otherCodeHash"> {
  isEsPackage: boolean;
  /** Of the package.json files and the lock that were written for the platform. */
  installHash?: string;
}

export async function build(project: Project, request: BuildRequest): Promise<Build> {
  const contents = await readContents(project, request);
  const packed =
    request.wrapper === false
      ? packUnwrapped(project, contents, request, forwarderTo(project.handler, contents))
      : await packWrapped(project, contents, request, (wrapping) => wrap(contents, wrapping));
  const { packages, otherCodeHash, installHash } = contents;
  const settings = otherCodeHash || installHash ? [packed.settings, otherCodeHash, installHash] : packed.settings;
  return { ...packed, settings, packages, otherCodeHash };
}

/** The folder keeps its shape. Its siblings go beside it, and what plain Node could not load is compiled. */
async function readContents({ folder, handler }: Project, request: BuildRequest): Promise<NodeContents> {
  const { debug = false, cache = new Map<string, unknown>(), programDir } = request;
  const entry = handler.file;
  const files = readFiles(folder);
  const isSource = NEEDS_COMPILING.test(entry ?? "");
  const own = readManifest(folder, files, isSource) ?? {};
  const wanted = request.task === "migrations" ? withDevelopmentDependencies(own) : own;
  const members = findMembers(folder, files, wanted, { cache, programDir, siblings: request.siblings });
  const [app, ...siblings] = members as [Member, ...Member[]];
  const install = planInstall(members);

  const traced = entry && (isSource || app.packages.local.length > 0) ? await trace(members, entry, cache) : undefined;
  const mustCompile = traced && !runsAsItIs(traced, members);
  if (mustCompile && request.wrapper === false) throw cannotGoAsItIs(entry!, isSource);
  const compiled = mustCompile ? await compile(traced, members, { debug, cache }) : undefined;
  const manifest = install.manifests.get("")!;
  // Any Node can then load the wrapper, and a library that goes by the type loads the compiled files with `require`.
  if (compiled && !traced!.hasTopLevelAwait) delete manifest.type;

  const placed = ({ place }: Member, file: SourceFile): SourceFile => ({ ...file, path: posix.join(place, file.path) });
  const ofSiblings = siblings.flatMap((member) => uploadOf(member, install).map((file) => placed(member, file)));
  const written = writtenFor([{ ...app, given: own }, ...siblings], install);
  const isWritten = new Set(written.map(({ path }) => path));
  const shipped = [
    ...members
      .flatMap((member) =>
        uploadOf(member, install).map((file) => placed(member, debug ? withOrigin(file, member.folder) : file)),
      )
      .filter(({ path }) => !isWritten.has(path)),
    ...written,
    ...(compiled ? [...compiled.outside, ...compiled.added] : []),
  ];

  // These are as they were when TypeScript was bundled, since users' jobs run again when `codeHash` changes.
  const { fromCatalogs } = app.packages;
  const catalogs = fromCatalogs.length > 0 ? [{ path: "/catalogs", bytes: Buffer.from(fromCatalogs.join("\n")) }] : [];
  const uncompiled = isSource ? files.filter(({ path }) => !TYPESCRIPT.test(path)) : files;
  const hashed = [...uncompiled, ...catalogs, ...(traced && (isSource || traced.reachesOutside) ? traced.inputs : [])];
  const isLoadedByPath = ({ path }: SourceFile): boolean => !traced?.graph.get(join(folder.root, path))?.isReached;
  const otherCode = [
    ...(isSource ? files.filter((file) => TYPESCRIPT.test(file.path) && isLoadedByPath(file)) : []),
    ...ofSiblings,
    ...(compiled?.outside.filter(({ path }) => !path.includes("/modules/")) ?? []),
  ];

  return {
    shipped,
    hashed,
    otherCodeHash: otherCode.length > 0 ? hashFiles("", otherCode) : undefined,
    installHash: written.length > 0 ? hashFiles("", written) : undefined,
    packages: install.packages,
    module: entry,
    loader: compiled && LOADER,
    isEsPackage: manifest.type === "module",
    warnings: [...siblings.flatMap((member) => member.folder.warnings), ...install.warnings],
    bundled: [
      ...(traced?.graph.keys() ?? []),
      ...siblings.flatMap((member) => member.folder.files.map(({ realPath }) => realPath)),
      ...install.paths,
    ],
  };
}

/** The platform may install with --omit=dev. */
function withDevelopmentDependencies({ devDependencies, ...manifest }: Manifest): Manifest {
  return devDependencies ? { ...manifest, dependencies: { ...devDependencies, ...manifest.dependencies } } : manifest;
}

/** The team's own lock may name a registry with its token, and npm would read a yarn.lock too. */
function uploadOf({ files, lock, place }: Member, install: Install): SourceFile[] {
  const isLock = ({ path }: SourceFile): boolean => LOCK_FILES.some((name) => name === path);
  return place !== "" || install.lock || (lock && files.some(({ path }) => path === MANIFEST))
    ? files.filter((file) => !isLock(file))
    : files;
}

/** A package.json that the platform can follow as it is stays as it is. */
function writtenFor(members: Member[], { manifests, lock }: Install): SourceFile[] {
  const changed = members.flatMap(({ place, given, folder }) => {
    const text = JSON.stringify(manifests.get(place), null, 2);
    const isThere = place === "" || folder.files.some(({ path }) => path === MANIFEST);
    const isSame = isThere && text === JSON.stringify(given, null, 2);
    return isSame ? [] : { path: posix.join(place, MANIFEST), bytes: Buffer.from(text) };
  });
  return lock ? [...changed, lock] : changed;
}

function cannotGoAsItIs(entry: string, isSource: boolean): SourceError {
  return new SourceError(
    "wrapper",
    `With wrapper: false the folder goes up as it is, and sless cannot load ${isSource ? "" : "what is imported by "}${entry}. ` +
      `Compile it, and set entrypoint to the JavaScript, as in "dist/handler.handle".`,
  );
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
