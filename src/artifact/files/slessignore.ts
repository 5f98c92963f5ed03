// The user's own patterns. To git, "./api/secrets", "*.{pem,key}" and "secrets/ # keys" match nothing, which would
// upload the very thing that was named. So each is read as it was meant, or refused.
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, parse, posix, relative, resolve } from "node:path";
import { SourceError } from "./error";
import { literalStart, pathFrom, Pattern } from "./pattern";
import { ancestorsInRepository } from "./repository";
import { decodeText } from "./text";

export const IGNORE_FILE = ".slessignore";

const MISSPELT = /^\.?sless[-_.]?ignore(\.txt)?$/i;
/** A backslash that escapes nothing, as in a Windows path. No file has a "*" in its name. */
const SEPARATING_BACKSLASH = /\\(?![ !#?[\]{}])/;
const COMMENT = /(?<!\\)\s+#(\s.*)?$|(?<=\/)\s+#.*/;
const ALTERNATIVES = /(?<!\\)\{([^{}]*,[^{}]*)\}/;

export interface Place {
  /** The function's folder, with no link in its path. */
  root: string;
  /** As the user gave it. */
  shown: string;
  /** Where the program runs. */
  programDir: string;
}

/** A line of a .slessignore, or an item of `exclude`. */
export interface Line {
  /** One, or with braces several. */
  patterns: Pattern[];
  /** It is written in a folder other than the function's, so it may have been meant for other functions. */
  isInherited: boolean;
  refuse(problem: string): never;
}

/** The .slessignore files of the project, of the folder's parents and of the folder, and then `exclude`. */
export function readLines(place: Place, exclude: string[]): { lines: Line[]; files: string[] } {
  const { root, shown } = place;
  const project = findProject(place.programDir);
  const parents = ancestorsInRepository(root);
  const isElsewhere = project !== undefined && !parents.includes(project);
  const dirs = [...(isElsewhere ? [project] : []), ...parents.toReversed()];
  for (const dir of new Set([project ?? root, root])) refuseMisspelt(dir, dir === root ? shown : dir);

  const files = dirs.map((dir) => join(dir, IGNORE_FILE)).filter((file) => existsSync(file));
  const saved = files.flatMap((file) => {
    const dir = dirname(file);
    const name = dir === root ? join(shown, IGNORE_FILE) : relative(".", file);
    return decodeText(readFileSync(file), name)
      .split("\n")
      .map((text, index) => readLine(text, dir, place, "sourceDir", `"${name}", line ${index + 1}: `));
  });
  return { lines: [...saved, ...exclude.map((text) => readLine(text, root, place, "exclude", ""))], files };
}

function readLine(typed: string, dir: string, place: Place, property: SourceError["property"], where: string): Line {
  const text = typed.trim();
  const refuse = (problem: string): never => {
    throw new SourceError(property, `${where}"${text}" ${problem}`);
  };
  const line = { isInherited: dir !== place.root, refuse };
  if (text === "" || text.startsWith("#")) return { ...line, patterns: [] };

  const [, mark, glob] = /^(!?)\s*(.*)$/s.exec(text.replace(COMMENT, "")) as unknown as [string, string, string];
  // In a program, "lib\tests" has become "lib", a tab and "ests".
  if (SEPARATING_BACKSLASH.test(glob) || /\p{Cc}/u.test(glob)) {
    refuse("has a backslash or a control character. Give one pattern, and separate folders with /, on Windows too.");
  }
  if (/^(~|\$\w+|\$\{\w+\})\//.test(glob)) refuse("starts with what only a shell fills in. Start it at the folder.");
  const patterns = expand(glob).map((one) => {
    const { base, rest } = locate(one, dir, place, refuse);
    return new Pattern(mark + rest, base);
  });
  return { ...line, patterns };
}

function expand(glob: string): string[] {
  const found = ALTERNATIVES.exec(glob);
  if (!found) return [glob];
  const [before, after] = [glob.slice(0, found.index), glob.slice(found.index + found[0].length)];
  return found[1]!.split(",").flatMap((choice) => expand(before + choice.trim() + after));
}

/** Finds the folder that a pattern starts from: `dir`, unless it is written from the program's folder or the disk's top. */
function locate(glob: string, dir: string, place: Place, refuse: Line["refuse"]): { base: string; rest: string } {
  const { root } = place;
  if (!/\/./.test(glob)) {
    // The project's names count in each of its functions, wherever that is.
    return { base: dir === root ? root : parse(root).root, rest: glob };
  }
  const [, ups, path] = /^((?:\.\.\/)*)\/?(.*)$/s.exec(posix.normalize(glob.replace(/^[a-z]:\//i, "/")))!;
  const start = literalStart(path!);
  const from = (folder: string): { base: string; rest: string } => {
    const base = resolve(folder, ups!);
    // The way to the function's folder may lead through a link.
    const names = start.split("/");
    const depth = names.findIndex((_, at) => realPathOf(join(base, ...names.slice(0, at + 1))) === root) + 1;
    const inside = path!.split("/").slice(depth).join("/");
    return depth > 0 && inside && base !== root ? { base: root, rest: `/${inside}` } : { base, rest: `/${path}` };
  };
  const plain = from(dir);
  if (start === "") return dir !== root && path!.startsWith("**/") ? { ...plain, base: parse(root).root } : plain;

  const namesSomething = ({ base, rest }: typeof plain): boolean => {
    const named = join(base, literalStart(rest));
    return (named === root || pathFrom(root, named) !== undefined) && existsSync(named);
  };
  if (existsSync(resolve(dir, ups!, start))) return plain;
  if (dir !== root) {
    if (!namesSomething(from(root))) return [from(parse(root).root)].find(namesSomething) ?? plain;
    return refuse(
      `matches nothing from that file's folder, but would in "${place.shown}". ` +
        `Write the path from there, or move the line to "${join(place.shown, IGNORE_FILE)}".`,
    );
  }
  const others = [place.programDir, ...ancestorsOf(root).slice(1), ...ancestorsOf(resolve(place.shown)).slice(1)];
  const meant = others.map(from).find(namesSomething);
  if (!meant) return plain;
  if (!ups && existsSync(join(root, start.split("/")[0]!))) {
    refuse(`matches nothing in "${place.shown}", where patterns start. If you mean "${meant.rest}" there, write that.`);
  }
  return meant;
}

/** Other ways to read a line that matches nothing: in any letter case, as a list, without quotes, or as a path of another machine. */
export function otherReadings({ glob, base }: Pattern, root: string): Pattern[] {
  const globs = [
    glob,
    glob.replaceAll("\\", "/"),
    ...expand(glob.replace(/[@+]?\(([^()]*\|[^()]*)\)/g, (_, list: string) => `{${list.replaceAll("|", ",")}}`)),
    ...glob.replace(/\s+#.*/, "").split(/[\s,;"'`]+/),
  ];
  const [, inside] = /^\/(home|Users)\//.test(glob) ? glob.split(`/${basename(root)}/`) : [];
  const readings = [...new Set(globs)].filter((one) => /[^*/.]/.test(one)).map((one) => new Pattern(one, base, true));
  return inside ? [...readings, new Pattern(`/${inside}`, root)] : readings;
}

function refuseMisspelt(dir: string, shown: string): void {
  const name = readdirSync(dir).find((one) => one !== IGNORE_FILE && MISSPELT.test(one));
  if (name) throw new SourceError("sourceDir", `"${join(shown, name)}" would have no effect. Name it ${IGNORE_FILE}.`);
}

function findProject(programDir: string): string | undefined {
  return ancestorsOf(realPathOf(programDir) ?? programDir).find((dir) =>
    ["yaml", "yml", "json"].some((extension) => existsSync(join(dir, `Pulumi.${extension}`))),
  );
}

/** From the folder itself up. */
export function ancestorsOf(dir: string): string[] {
  return dirname(dir) === dir ? [dir] : [dir, ...ancestorsOf(dirname(dir))];
}

function realPathOf(path: string): string | undefined {
  return existsSync(path) ? realpathSync.native(path) : undefined;
}
