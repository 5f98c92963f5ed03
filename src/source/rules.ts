import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ignore from "ignore";
import { SourceError } from "./error";
import { decodeText } from "./text";

export const IGNORE_FILE = ".slessignore";

// A change here changes the hash of every folder that holds such a file, and so redeploys it.
const DEFAULTS = [
  [".git", `/${IGNORE_FILE}`, ".env*", "Pulumi.yaml", "Pulumi.*.yaml"],
  ["node_modules", "__pycache__", "*.pyc", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
  [".idea", ".vscode", ".*.sw?", "*~", ".#*", "\\#*#", ".DS_Store", "._*", "Thumbs.db", "desktop.ini"],
].flat();

/** A backslash that escapes nothing, as in a Windows path. */
const SEPARATING_BACKSLASH = /\\(?![ !#*?[\]])/;

/** Whether a path is left out. A folder's ends with a slash. */
type Rules = (path: string) => boolean;

function compile(patterns: string[]): Rules {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add([...DEFAULTS, ...patterns]);
  return (path) => rules.ignores(path.normalize("NFC"));
}

const defaults = compile([]);

/** The defaults, then the folder's .slessignore, then `exclude`. As in git, the last matching pattern wins. */
export function readRules(root: string, shownDir: string, exclude: string[] = []): Rules {
  const file = join(root, IGNORE_FILE);
  const shown = join(shownDir, IGNORE_FILE);
  const saved = existsSync(file) ? decodeText(readFileSync(file), shown).split("\n") : [];
  const patterns = [
    ...saved.map((line, index) => asMeant(line, "sourceDir", `"${shown}", line ${index + 1}: `)),
    ...exclude.map((pattern) => asMeant(pattern, "exclude")),
  ];
  return patterns.length > 0 ? compile(patterns) : defaults;
}

/** To git, `./secrets` and `lib\secrets` match nothing, which would upload the very thing that the user named. */
function asMeant(typed: string, property: SourceError["property"], place = ""): string {
  // macOS may spell a file's name in another way than a keyboard does.
  const pattern = typed.trim().normalize("NFC");
  if (!pattern.startsWith("#") && SEPARATING_BACKSLASH.test(pattern.replaceAll("\\\\", ""))) {
    throw new SourceError(property, `${place}"${pattern}" has a backslash. Separate folders with /, on Windows too.`);
  }
  return pattern.replace(/^(!?)\.\//, "$1/");
}
