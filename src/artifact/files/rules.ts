// Decides whether a path goes up. From the weakest: the defaults and .gitignore, then the user's own lines, and last
// the guard on credentials, which only a line that names them lifts.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { holdsCredentials, isCredentialName } from "./credentials";
import { Gitignores } from "./gitignore";
import { matcherOf, pathFrom, type Pattern } from "./pattern";
import { ancestorsOf, type Line, type Place, readLines } from "./slessignore";

// A change here changes the hash of every folder that holds such a file, and so redeploys it.
const isLeftOutByDefault = matcherOf(
  [
    [".git", ".env*", "Pulumi.yaml", "Pulumi.*.yaml", ".pulumi-sless"],
    ["node_modules", "__pycache__", "*.pyc", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
    [".idea", ".vscode", ".*.sw?", "*~", ".#*", "\\#*#", ".DS_Store", "._*", "Thumbs.db", "desktop.ini"],
  ].flat(),
);

/** A name that only a pattern for everything matches. */
const ANY_NAME = "\u2603";

export type Reason = "default" | "gitignore" | "line" | "credentials";

export interface Verdict {
  reason?: Reason;
  /** Of a folder that is left out: the "!" lines that lead into it. */
  waysIn: Pattern[];
  /** It is left out only because its folder is. */
  followsFolder?: boolean;
  /** A "!" line matches it. */
  isAskedFor?: boolean;
  /** A "!" line names it, or the folder of credentials that it is in. */
  isNamed?: boolean;
}

const GOES_UP: Verdict = { waysIn: [] };

export class Rules {
  readonly lines: Line[];
  private readonly ignoreFiles: string[];
  private readonly patterns: Pattern[];
  private readonly inherited: Set<Pattern>;
  private readonly git?: Gitignores;
  /** Patterns that do not count in or below a folder. With none given, no .gitignore does. */
  private readonly waivers: { pattern?: Pattern; folder: string }[] = [];
  private readonly folders = new Map<string, Verdict>();
  private readonly root: string;

  /** A migration is never passed over for what git thinks of it, or for what it holds. */
  constructor(
    place: Place,
    exclude: string[],
    private readonly kind: "function" | "migrations",
  ) {
    this.root = place.root;
    ({ lines: this.lines, files: this.ignoreFiles } = readLines(place, exclude));
    this.patterns = this.lines.flatMap(({ patterns }) => patterns);
    this.inherited = new Set(this.lines.flatMap(({ patterns, isInherited }) => (isInherited ? patterns : [])));
    if (kind === "function") this.git = new Gitignores();

    if (kind === "migrations") this.waiveBlanket(this.root, `${ANY_NAME}.sql`);
    else if (this.isRootIgnored()) this.waiveBlanket(this.root);
  }

  /** The files that it has read its patterns from. */
  get paths(): string[] {
    return [...this.ignoreFiles, ...(this.git?.paths ?? [])];
  }

  /**
   * Makes sure that the code starts somewhere. If each of these files that exists is ignored, as the product of a build
   * is, then the patterns that ignore it do not count in its folder.
   */
  startAt(files: string[]): void {
    const present = files.filter((file) => existsSync(file));
    if (present.some((file) => !this.of(file, false).reason)) return;
    for (const file of present) {
      for (const path of this.stepsTo(file)) {
        const parent = dirname(path);
        for (const pattern of this.ignoring(path, path !== file)) {
          // "dist/*" is about all of dist, though the file is in dist/src.
          const isOfParent = path === file || (!this.isAtOrAboveRoot(parent) && this.isBlanket(pattern, parent));
          this.waivers.push({ pattern, folder: isOfParent ? parent : path });
        }
      }
    }
    this.folders.clear();
  }

  /** `path` is absolute, and may be outside the function's folder. */
  of(path: string, isFolder: boolean): Verdict {
    if (!isFolder) return this.judge(path, false);
    if (!this.folders.has(path)) this.folders.set(path, this.isAtOrAboveRoot(path) ? GOES_UP : this.judge(path, true));
    return this.folders.get(path)!;
  }

  /** Why a file that would go up under a link's name must not: it is left out under its own. */
  ofLink(path: string, target: string): Reason | undefined {
    if (this.kind === "migrations" || this.of(path, false).isNamed) return undefined;
    const { reason, isNamed } = this.of(target, false);
    if (!isNamed && this.isCredential(target)) return "credentials";
    const isAskedFor = this.stepsTo(path).some((step) => this.of(step, step !== path).isAskedFor);
    return reason === "default" || isAskedFor ? undefined : reason;
  }

  /** Why a file that the code imports or embeds must not go up. */
  ofIncluded(file: string): Reason | undefined {
    const { reason, isNamed } = this.of(file, false);
    return !isNamed && this.isCredential(file) ? "credentials" : reason;
  }

  /** Whether a file is a credential or is in a folder of them, whatever else leaves it out. */
  isCredential(file: string): boolean {
    return this.stepsTo(file).some((path) => isCredentialName(basename(path))) || holdsCredentials(file);
  }

  private judge(path: string, isFolder: boolean): Verdict {
    const parent = this.of(dirname(path), true);
    const usable = parent.reason
      ? this.patterns.filter((pattern) => !pattern.bringsBack || parent.waysIn.includes(pattern))
      : this.patterns;
    const matching = usable.filter((pattern) => pattern.matches(path, isFolder) && !this.isWaived(pattern, path));
    const excluding = matching.findLast(({ bringsBack }) => !bringsBack);
    const asking = matching.slice(excluding ? matching.indexOf(excluding) + 1 : 0);
    const leftOut = (reason: Reason, after?: Pattern): Verdict => {
      const later = isFolder ? usable.slice(after ? usable.indexOf(after) + 1 : 0) : [];
      return { reason, waysIn: later.filter((pattern) => pattern.bringsBack && pattern.leadsThrough(path)) };
    };

    if (asking.length === 0) {
      if (excluding) return leftOut("line", excluding);
      if (this.isLitter(path, isFolder)) return leftOut("default");
      if (parent.reason) {
        const waysIn = parent.waysIn.filter((pattern) => isFolder && pattern.mayMatchInside(path));
        return { reason: parent.reason, waysIn, followsFolder: true };
      }
      if (this.isGitignored(path, isFolder)) return leftOut("gitignore");
    } else if (isFolder) {
      // All that it holds is ignored, so no pattern of git's says which part of it is meant.
      if (this.stepsTo(path).some((step) => this.isGitignored(step, true))) this.waivers.push({ folder: path });
      else if (asking.some(({ endsInName }) => endsInName)) this.waiveBlanket(path);
    }
    const verdict = { waysIn: [], isAskedFor: asking.length > 0 };
    if (this.kind === "migrations") return verdict;

    const isNamed = asking.some(({ endsInName }) => endsInName);
    const isGuarded = isCredentialName(basename(path));
    // A line that leads into a folder of credentials has named that.
    if (parent.isNamed || parent.reason === "credentials") return { ...verdict, isNamed: true };
    if (isNamed) return { ...verdict, isNamed: isGuarded || !isFolder };
    return isGuarded || (!isFolder && holdsCredentials(path)) ? leftOut("credentials") : verdict;
  }

  private isLitter(path: string, isFolder: boolean): boolean {
    if (isLeftOutByDefault(basename(path))) return true;
    return isFolder ? isVirtualEnvironment(path) : this.ignoreFiles.includes(path);
  }

  private isGitignored(path: string, isFolder: boolean): boolean {
    const last = this.git?.matching(path, isFolder).findLast((pattern) => !this.isWaived(pattern, path, true));
    return last !== undefined && !last.bringsBack;
  }

  /** The patterns that leave a path out, but for those that were written for this very function. */
  private ignoring(path: string, isFolder: boolean): Pattern[] {
    const inherited = [...this.inherited].filter((pattern) => pattern.matches(path, isFolder));
    return [this.git?.matching(path, isFolder) ?? [], inherited].flatMap((patterns) =>
      patterns.slice(patterns.findLastIndex(({ bringsBack }) => bringsBack) + 1),
    );
  }

  /** By its name or a parent's, or by a pattern for all that it holds but a file such as .gitkeep. */
  private isRootIgnored(): boolean {
    const isIgnored = (path: string, isFolder: boolean): boolean => this.ignoring(path, isFolder).length > 0;
    if (!isIgnored(join(this.root, ANY_NAME), false)) return false;
    if (ancestorsOf(this.root).some((dir) => dirname(dir) !== dir && isIgnored(dir, true))) return true;
    return readdirSync(this.root, { withFileTypes: true }).every(
      (entry) => entry.name.startsWith(".") || isIgnored(join(this.root, entry.name), entry.isDirectory()),
    );
  }

  private isBlanket(pattern: Pattern, folder: string): boolean {
    return pattern.matches(join(folder, ANY_NAME), true);
  }

  /** Sets aside the patterns for all that a folder holds, such as "dist/*". */
  private waiveBlanket(folder: string, name = ANY_NAME): void {
    for (const pattern of this.ignoring(join(folder, name), false)) this.waivers.push({ pattern, folder });
  }

  private isWaived(pattern: Pattern, path: string, isOfGit = false): boolean {
    return this.waivers.some(
      (waiver) =>
        (waiver.pattern ? waiver.pattern === pattern : isOfGit) &&
        (waiver.folder === path || pathFrom(waiver.folder, path) !== undefined),
    );
  }

  /** The folders on the way from the function's own to a path, and last the path itself. */
  private stepsTo(path: string): string[] {
    return ancestorsOf(path)
      .filter((step) => !this.isAtOrAboveRoot(step))
      .reverse();
  }

  private isAtOrAboveRoot(path: string): boolean {
    return path === this.root || dirname(path) === path || pathFrom(path, this.root) !== undefined;
  }
}

/** By what venv, virtualenv, uv and conda put in one, since people give them any name. */
function isVirtualEnvironment(dir: string): boolean {
  return ["pyvenv.cfg", "conda-meta", "Scripts/activate.bat"].some((mark) => existsSync(join(dir, mark)));
}
