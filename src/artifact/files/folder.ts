import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { SourceError } from "./error";
import { checkLeftOut, isUnsettled, refuseNearMisses, type Unsettled } from "./left-out";
import { formatSize, HOW_TO_EXCLUDE, MAX_ENTRIES, MAX_RAW_BYTES, tooBig } from "./limits";
import { Rules, type Verdict } from "./rules";
import { IGNORE_FILE } from "./slessignore";
import { decodeText } from "./text";

// Synchronous throughout: for many small files that is several times quicker than the thread pool.

interface ListedFile {
  /** From the folder's root, with forward slashes. */
  path: string;
  realPath: string;
  size: number;
  executable: boolean;
}

export interface Folder {
  /** As the user gave it, for messages. */
  shown: string;
  root: string;
  files: ListedFile[];
  warnings: string[];
  rules: Rules;
  unsettled: Unsettled[];
}

export interface ListOptions {
  /** Where the program runs, if not in the working directory. */
  programDir?: string;
  /** Of a function: the files in which its code may start. Without them, the folder is one of migrations. */
  entryFiles?: string[];
  /** Files that others load. Each goes up with its folder, though git ignores it as the product of a build. */
  products?: string[];
}

export interface SourceFile {
  path: string;
  bytes: Uint8Array;
  executable?: boolean;
  /** Gives the bytes for the zip, where those are costly and follow from `bytes` or other files. A preview never calls it. */
  finish?(): Uint8Array;
}

/** Finds the files that go up. It reads only the start of those that may hold a key. */
export function listFolder(
  dir: string,
  exclude: string[] = [],
  { programDir = ".", entryFiles, products = [] }: ListOptions = {},
): Folder {
  return explainingFileErrors(dir, () => {
    const root = findRoot(dir);
    const place = { root, shown: dir, programDir: resolve(programDir) };
    const rules = new Rules(place, exclude, entryFiles ? "function" : "migrations");
    rules.startAt(entryFiles?.map((path) => join(root, path)) ?? []);
    for (const path of products.map((one) => join(root, one))) {
      if (existsSync(path) && statSync(path).isFile()) rules.startAt([path]);
    }
    const { files, unsettled, seen } = walk(root, dir, rules);
    const folder: Folder = { shown: dir, root, files, warnings: [], rules, unsettled };
    refuseNearMisses(folder, seen);
    folder.warnings = checkLeftOut(folder);
    const size = files.reduce((sum, file) => sum + file.size, 0);
    if (size > MAX_RAW_BYTES) {
      throw tooBig(`"${dir}" holds ${formatSize(size)}, and the limit is ${formatSize(MAX_RAW_BYTES)}`, files);
    }
    if (files.length === 0) {
      const state = readdirSync(root).length === 0 ? "is empty" : "has no files that are not excluded";
      throw new SourceError("sourceDir", `The folder "${dir}" ${state}.`);
    }
    return folder;
  });
}

export function readFiles({ shown, files }: Folder): SourceFile[] {
  return explainingFileErrors(shown, () =>
    files.map(({ path, realPath, executable }) => ({ path, executable, bytes: readFileSync(realPath) })),
  );
}

/** The text of one file that goes up, if the folder has it. */
export function readText(folder: Folder, path: string): string | undefined {
  const [file] = readFiles({ ...folder, files: folder.files.filter((one) => one.path === path) });
  return file && decodeText(file.bytes, `${folder.shown}/${path}`);
}

function findRoot(dir: string): string {
  if (dir.trim() === "")
    throw new SourceError("sourceDir", `The folder's path is empty. Use "." for the program's own.`);
  const stats = statSync(dir, { throwIfNoEntry: false });
  if (!stats) {
    const base = isAbsolute(dir) ? "" : ` in ${process.cwd()}`;
    throw new SourceError("sourceDir", `There is no folder "${dir}"${base}.`);
  }
  if (!stats.isDirectory()) throw new SourceError("sourceDir", `"${dir}" is a file. Give the folder that holds it.`);
  return realpathSync.native(dir);
}

interface Walk {
  files: ListedFile[];
  unsettled: Unsettled[];
  /** Each file and folder that was judged. */
  seen: { path: string; verdict: Verdict }[];
}

function walk(root: string, shown: string, rules: Rules): Walk {
  const { files, unsettled, seen }: Walk = { files: [], unsettled: [], seen: [] };
  const entriesByTopLevel = new Map<string, number>();
  let entries = 0;

  const refuse = (path: string, problem: string): never => {
    throw new SourceError("sourceDir", `"${path}" in "${shown}" ${problem}`);
  };

  const follow = (path: string, link: string, ancestors: string[]): string => {
    let target: string;
    try {
      target = realpathSync.native(link);
    } catch (error) {
      const loops = (error as NodeJS.ErrnoException).code === "ELOOP";
      return refuse(path, `is a link that ${loops ? "loops" : "points to nothing"}. Remove or exclude it.`);
    }
    if (ancestors.includes(target)) refuse(path, "is a link that loops. Remove or exclude it.");
    const fromRoot = relative(root, target);
    if (fromRoot.split(sep)[0] === ".." || isAbsolute(fromRoot)) {
      refuse(path, `is a link that leaves the folder, to ${target}. Copy its target in, or exclude it.`);
    }
    return target;
  };

  const visit = (dir: string, prefix: string, ancestors: string[]): void => {
    for (const entry of readdirSync(dir, { withFileTypes: true })) {
      const path = prefix + entry.name;
      const [asNamed, place] = [join(root, path), join(dir, entry.name)];
      const isFolder = entry.isSymbolicLink()
        ? existsSync(place) && statSync(place).isDirectory()
        : entry.isDirectory();
      const verdict = rules.of(asNamed, isFolder);
      seen.push({ path: asNamed, verdict });
      if (isUnsettled(verdict.reason) && !verdict.followsFolder) {
        unsettled.push({ path: asNamed, isFolder, reason: verdict.reason });
      }
      if (verdict.reason && !(isFolder && verdict.waysIn.length > 0)) continue;
      if (prefix && entry.name === IGNORE_FILE) {
        refuse(path, `would have no effect. Move its rules to the top one, with "/${prefix}" in front of each path.`);
      }

      const topLevel = path.split("/", 1)[0]!;
      entriesByTopLevel.set(topLevel, (entriesByTopLevel.get(topLevel) ?? 0) + 1);
      if (++entries > MAX_ENTRIES) throw tooMany(shown, entriesByTopLevel);

      const realPath = entry.isSymbolicLink() ? follow(path, place, ancestors) : place;
      const stats = statSync(realPath);
      if (isFolder) visit(realPath, `${path}/`, [...ancestors, realPath]);
      if (!stats.isFile()) continue;

      const ofTarget = realPath === asNamed ? undefined : rules.ofLink(asNamed, realPath);
      if (ofTarget === "line") {
        const choice = `Exclude it too, or name the link after a "!" in ${IGNORE_FILE}.`;
        refuse(path, `leads by a link to ${relative(root, realPath)}, which is excluded. ${choice}`);
      }
      if (ofTarget) unsettled.push({ path: asNamed, isFolder, reason: ofTarget });
      // The owner's bit alone, as in git: the others follow the umask.
      else files.push({ path, realPath, size: stats.size, executable: (stats.mode & 0o100) !== 0 });
    }
  };

  visit(root, "", [root]);
  return { files, unsettled, seen };
}

function tooMany(shown: string, entriesByTopLevel: Map<string, number>): SourceError {
  const [fullest, count] = [...entriesByTopLevel].sort((a, b) => b[1] - a[1])[0]!;
  const where = count > 1 ? `, at least ${count} of them in ${fullest}/` : "";
  return new SourceError(
    "sourceDir",
    `"${shown}" holds more than the limit of ${MAX_ENTRIES} files and folders${where}. ${HOW_TO_EXCLUDE}`,
  );
}

function explainingFileErrors<T>(shown: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof SourceError || !(error as NodeJS.ErrnoException).code) throw error;
    throw new SourceError("sourceDir", `Cannot read "${shown}": ${(error as Error).message}`);
  }
}
