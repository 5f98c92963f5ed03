// No app loses a file in silence. Where one that is left out may be needed, the user is made to say which way it goes.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Metafile } from "esbuild";
import { choosesRegistry, isStateName } from "./credentials";
import { SourceError } from "./error";
import { patternFor, listSome } from "../../pod/protocol/messages";
import { pathFrom, pathIn } from "./pattern";
import { ancestorsInRepository, isRepository, trackedPaths } from "./repository";
import type { Reason, Rules, Verdict } from "./rules";
import { ancestorsOf, IGNORE_FILE, otherReadings } from "./slessignore";

/** A file or folder that .gitignore or the guard on credentials leaves out, and of which the user has said nothing. */
export interface Unsettled {
  /** Absolute. */
  path: string;
  isFolder: boolean;
  reason: Reason;
}

/** What these checks need of a folder that has been listed. */
interface Folder {
  shown: string;
  root: string;
  files: { realPath: string }[];
  rules: Rules;
  unsettled: Unsettled[];
}

export const isUnsettled = (reason?: Reason): reason is Reason => reason === "gitignore" || reason === "credentials";

/** Refuses what the app probably needs, and returns a note on the other credentials that git does not ignore. */
export function checkLeftOut(folder: Folder): string[] {
  const unsettled = folder.unsettled.filter(({ path }) => !isStateName(basename(path)));
  const tracked = trackedAmong(unsettled, folder.rules);
  if (tracked.length > 0) throw new SourceError("sourceDir", askToSettle(folder, tracked, "Git tracks"));

  const credentials = unsettled.filter(({ reason }) => reason === "credentials");
  const npmrc = credentials.find(({ path }) => dirname(path) === folder.root && choosesRegistry(path));
  if (npmrc) throw new SourceError("sourceDir", askToSettle(folder, [npmrc], "The build takes its registry from"));
  return credentials.length > 0 ? [askToSettle(folder, credentials, "The folder has")] : [];
}

/** For a function whose last upload was made without the rules on .gitignore and credentials. */
export function findLostFiles(folder: Folder): string | undefined {
  const { rules } = folder;
  const holdsAny = (dir: string): boolean =>
    readdirSync(dir, { withFileTypes: true }).some((entry) => {
      const path = join(dir, entry.name);
      return isUnsettled(rules.of(path, entry.isDirectory()).reason) && (!entry.isDirectory() || holdsAny(path));
    });
  const lost = folder.unsettled.filter(({ path, isFolder }) => !isFolder || holdsAny(path));
  return lost.length > 0 ? askToSettle(folder, lost, "An earlier release may have deployed") : undefined;
}

function trackedAmong(unsettled: Unsettled[], rules: Rules): Unsettled[] {
  const indexes = new Map<string, Set<string>>();
  return unsettled.flatMap((item) => {
    const top = ancestorsInRepository(dirname(item.path)).find(isRepository);
    if (!top) return [];
    if (!indexes.has(top)) indexes.set(top, new Set(trackedPaths(top).map((path) => path.normalize("NFC"))));
    const index = indexes.get(top)!;
    const nameOf = (path: string): string => pathFrom(top, path)?.normalize("NFC") ?? "";
    // A link to a folder is one entry, and so is a submodule.
    if (ancestorsOf(item.path).some((path) => index.has(nameOf(path)))) return [item];
    if (!item.isFolder) return [];
    const prefix = `${nameOf(item.path)}/`;
    return [...index]
      .filter((name) => name.startsWith(prefix) && !/\/\.(gitkeep|keep|gitignore)$/.test(name))
      .map((name) => join(top, name))
      .filter((path) => existsSync(path))
      .map((path) => ({ ...item, path, isFolder: lstatSync(path).isDirectory() }))
      .filter(({ path, isFolder }) => isUnsettled(rules.of(path, isFolder).reason));
  });
}

export const WHY_LEFT_OUT: Record<Reason, string> = {
  gitignore: "matches .gitignore",
  credentials: "looks like a key, a credential, state or a local database",
  line: `matches ${IGNORE_FILE} or exclude`,
  default: "is left out by default",
};

function askToSettle(folder: Folder, items: Unsettled[], opening: string): string {
  const names = items.map(({ path, isFolder }) => nameIn(folder, path) + (isFolder ? "/" : ""));
  const line = patternFor(names[0]!);
  return (
    `${opening} what the upload of "${folder.shown}" leaves out: ` +
    `${listSome(items.map(({ reason }, at) => `${names[at]} (${WHY_LEFT_OUT[reason]})`))}. ` +
    `Give each a line in "${join(folder.shown, IGNORE_FILE)}": "!${line}" uploads it, and "${line}" leaves it out.`
  );
}

export const nameIn = ({ root }: Folder, path: string): string => pathIn(root, path);

/** Refuses a line that leaves out nothing, while a file goes up that it was probably meant for. */
export function refuseNearMisses(folder: Folder, seen: { path: string; verdict: Verdict }[]): void {
  const { root, rules } = folder;
  const goingUp = seen.flatMap(({ path, verdict }) => (verdict.reason || verdict.isAskedFor ? [] : path));
  for (const { patterns, refuse } of rules.lines) {
    for (const pattern of patterns.filter(({ bringsBack }) => !bringsBack)) {
      const readings = otherReadings(pattern, root);
      const meant = goingUp.find((path) => readings.some((reading) => reading.matches(path, true)));
      if (!meant || seen.some(({ path }) => pattern.matches(path, true))) continue;
      const line = patternFor(nameIn(folder, meant));
      refuse(
        `matches nothing, and "${nameIn(folder, meant)}" would be uploaded. A line is one pattern, and letter case ` +
          `counts. In "${join(folder.shown, IGNORE_FILE)}", "${line}" leaves it out, and "!${line}" uploads it.`,
      );
    }
  }
}

/** The path in the name that esbuild gives an input, to which it adds any import attributes. */
export const fileOfInput = (input: string): string => input.replace(/ with \{.*\}$/, "");

/** An import would put a file into the upload, whatever the rules say of it. */
export function refuseBundled(folder: Folder, { inputs }: Metafile): void {
  const { root, rules } = folder;
  const place = (input: string): string => resolve(root, fileOfInput(input));
  const own = new Set(folder.files.map(({ realPath }) => realPath));
  const isInDoubt = (path: string): boolean =>
    !own.has(path) && !relative(root, path).split(sep).includes("node_modules") && existsSync(path);

  // A package of the monorepo comes with what its build made, as the function does.
  const packages: string[] = [];
  for (const { path, original = "" } of Object.values(inputs).flatMap(({ imports }) => imports)) {
    const dir = !original.startsWith(".") && isInDoubt(place(path)) ? packageNamed(original, place(path)) : undefined;
    if (!dir) continue;
    packages.push(dir);
    rules.startAt([place(path)]);
  }

  for (const path of Object.keys(inputs).map(place).filter(isInDoubt)) {
    const reason = rules.ofIncluded(path);
    const isOfPackage = packages.some((dir) => pathFrom(dir, path) !== undefined && rules.of(dir, true).reason);
    if (!reason || reason === "default" || (reason !== "credentials" && isOfPackage)) continue;
    throw includedByCode(folder, path, reason, "imports");
  }
}

/** The refusal of a file that is left out, and that the code would bring into the upload all the same. */
export function includedByCode(folder: Folder, path: string, reason: Reason, how: "imports" | "embeds"): SourceError {
  const [name, holder] = [nameIn(folder, path), how === "imports" ? "upload" : "binary"];
  return new SourceError(
    "sourceDir",
    `The code in "${folder.shown}" ${how} ${name}, which ${WHY_LEFT_OUT[reason]}, and the ${holder} would hold it. Pass its ` +
      `secrets in env; or to upload it, add "!${patternFor(name)}" to "${join(folder.shown, IGNORE_FILE)}".`,
    [path],
  );
}

/** The folder of the package that an import reaches by that package's name, and not by a path or an alias. */
function packageNamed(specifier: string, file: string): string | undefined {
  const name = /^(@[^/]+\/)?[^./][^/]*/.exec(specifier)?.[0];
  return ancestorsOf(dirname(file)).find((dir) => {
    const manifest = join(dir, "package.json");
    if (!name || !existsSync(manifest)) return false;
    return readFileSync(manifest, "utf8")
      .replace(/\s/g, "")
      .includes(`"name":${JSON.stringify(name)}`);
  });
}
