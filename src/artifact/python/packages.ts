// The team's own packages: one under src/, and a workspace's siblings. They are not built or installed. Their sources go
// up, and onto the module path.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import { SourceError } from "../files/error";
import { type Folder, listFolder, readFiles, type SourceFile } from "../files/folder";
import { nameIn } from "../files/left-out";
import { pathFrom } from "../files/pattern";
import { normalName, PYPROJECT } from "./syntax/lines";
import type { Locked } from "./locks";

const SIBLINGS = "_sless_packages";
const COMPILES = /maturin|scikit.build|meson|cython|setuptools.rust|pybind11/i;

export interface OwnPackages {
  /** What the zip needs besides the folder's files. */
  files: SourceFile[];
  /** Those of them that are the user's, by their path from the folder. */
  sources: SourceFile[];
  /** Where those are on this machine. */
  paths: string[];
  /** Folders of the zip, for the module path. */
  importPaths: string[];
  /** Lines that have pip install archives of the zip. */
  lines: string[];
  /** Of the siblings, as `name==version`. */
  pins: string[];
}

const Named = z.object({ name: z.string().optional(), version: z.string().optional() }).optional();
const Manifest = z.object({
  project: Named,
  tool: z.object({ poetry: Named }).optional(),
  "build-system": z.object({ requires: z.array(z.string()).optional() }).optional(),
});

export function ownPackages(
  folder: Folder,
  files: SourceFile[],
  local: Locked["local"],
  programDir?: string,
): OwnPackages {
  const own: OwnPackages = { files: [], sources: [], paths: [], importPaths: [], lines: [], pins: [] };
  const addImportPath = (path: string, { name, version }: { name: string; version: string }): void => {
    own.importPaths.push(path);
    // For importlib.metadata. By it the wrapper also knows which folders a command needs on its PYTHONPATH.
    const metadata = `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`;
    own.files.push({
      path: `${path}/${name.replaceAll("-", "_")}-${version}.dist-info/METADATA`,
      bytes: Buffer.from(metadata),
    });
  };
  const addSource = (file: SourceFile, realPath: string, pathInZip: string): void => {
    own.files.push({ ...file, path: pathInZip });
    own.sources.push({ ...file, path: nameIn(folder, realPath) });
    own.paths.push(realPath);
  };

  if (files.some(({ path }) => path === PYPROJECT) && hasSrcLayout(files))
    addImportPath("src", describe(files, folder.root));

  for (const { path, rest } of local) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new SourceError("sourceDir", `"${folder.shown}" depends on ${path}, which does not exist.`);
    if (stats.isFile()) {
      addSource({ path, bytes: readFileSync(path) }, path, `${SIBLINGS}/${basename(path)}`);
      own.lines.push(`./${SIBLINGS}/${basename(path)}${rest}`);
      continue;
    }
    if (realpathSync.native(path) === folder.root) continue;

    const sibling = listFolder(path, [], { programDir, entryFiles: [] });
    const all = readFiles(sibling).filter(
      (file) => pathFrom(folder.root, join(sibling.root, file.path)) === undefined || isInside(folder, sibling),
    );
    const about = describe(all, sibling.root);
    if (about.isCompiled) {
      throw new SourceError(
        "sourceDir",
        `"${folder.shown}" depends on ${about.name}, which has to be compiled. Build a wheel of it for Linux, and depend on that file.`,
      );
    }
    const imported = hasSrcLayout(all) ? "src" : ".";
    const place = isInside(folder, sibling) ? pathFrom(folder.root, sibling.root)! : `${SIBLINGS}/${about.name}`;
    const needed = all.filter((file) =>
      imported === "src" ? file.path.startsWith("src/") : !/^tests?\//.test(file.path),
    );
    for (const file of isInside(folder, sibling) ? [] : needed) {
      addSource(file, join(sibling.root, file.path), `${place}/${file.path}`);
    }
    addImportPath(posix.join(place, imported), about);
    own.pins.push(`${about.name}==${about.version}`);
  }
  return own;
}

const isInside = (folder: Folder, sibling: Folder): boolean => pathFrom(folder.root, sibling.root) !== undefined;

/** Some projects have a package that is itself called src. */
function hasSrcLayout(files: SourceFile[]): boolean {
  const modules = files.filter(({ path }) => /^src\/.*\.py$/.test(path));
  const isImported = ({ path, bytes }: SourceFile): boolean =>
    path === "src/__init__.py" || /^\s*(from|import)\s+src\b/m.test(Buffer.from(bytes).toString());
  return modules.length > 0 && !modules.some(isImported);
}

function describe(files: SourceFile[], dir: string): { name: string; version: string; isCompiled: boolean } {
  let manifest: z.infer<typeof Manifest> = {};
  try {
    manifest = Manifest.parse(parseToml(new TextDecoder().decode(files.find(({ path }) => path === PYPROJECT)?.bytes)));
  } catch {
    // Where a pyproject.toml decides what is installed, it has been checked by now.
  }
  const { name = basename(dir), version = "0" } = { ...manifest.tool?.poetry, ...manifest.project };
  const isCompiled = COMPILES.test(manifest["build-system"]?.requires?.join() ?? "");
  return { name: normalName(name).replace(/[^\w-]/g, "_"), version: version.replace(/[^\w.+!]/g, "_"), isCompiled };
}
