import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { decodeText } from "./text";

export const IGNORE_FILE = ".slessignore";

// A change here changes the hash of every folder that holds such a file, and so redeploys it.
const DEFAULTS = [
  [".git", `/${IGNORE_FILE}`, ".env*", "Pulumi.yaml", "Pulumi.*.yaml"],
  ["node_modules", "__pycache__", "*.pyc", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
  [".idea", ".vscode", ".*.sw?", "*~", ".#*", "\\#*#", ".DS_Store", "._*", "Thumbs.db", "desktop.ini"],
].flat();

const compile = (patterns: string[]): Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true })
    .add(DEFAULTS)
    // To git, "./secrets" matches nothing, which would upload the very thing that the user named.
    .add(patterns.map((pattern) => pattern.trim().replace(/^(!?)\.\//, "$1/")));

const defaults = compile([]);

/** The defaults, then the folder's .slessignore, then `exclude`. As in git, the last matching pattern wins. */
export function readRules(root: string, shownDir: string, exclude: string[] = []): Ignore {
  const file = join(root, IGNORE_FILE);
  const saved = existsSync(file) ? decodeText(readFileSync(file), `${shownDir}/${IGNORE_FILE}`).split("\n") : [];
  const patterns = [...saved, ...exclude];
  return patterns.length > 0 ? compile(patterns) : defaults;
}
