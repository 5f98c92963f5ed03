// Refuses a folder that says it needs another version of Node or Python than the platform has.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import intersects from "semver/ranges/intersects";
import validRange from "semver/ranges/valid";
import { parse as parseToml } from "smol-toml";
import { SourceError } from "../files/error";
import type { Folder } from "../files/folder";
import { ancestorsInRepository } from "../files/repository";
import type { Project } from "../shared/project";
import { allowsPython } from "./python";

/** One way in which a project says what it runs on. */
interface Statement {
  files: string[];
  /** What the file says, if it says anything. */
  read(text: string): unknown;
  allows(said: string, version: string): boolean;
}

const LTS_NAMES: Record<string, string> = { iron: "20" };

const at = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((item, key) => (Object(item) as Record<string, unknown>)[key], value);

const firstLine = (text: string): string | undefined => /^\s*([^#\s]+)/m.exec(text)?.[1];

const LANGUAGES: Record<string, { name: string; statements: Statement[]; isRoot(dir: string): boolean }> = {
  nodejs: {
    name: "Node",
    statements: [
      {
        files: ["package.json"],
        read: (text) => at(JSON.parse(text), "engines", "node"),
        allows: (range, version) => !validRange(range, true) || intersects(range, version, true),
      },
      {
        files: [".nvmrc", ".node-version"],
        read: firstLine,
        allows(said, version) {
          // "node", "stable" and "lts/*" mean the newest, which the platform's is not.
          const major = /^v?(\d+)/i.exec(said)?.[1] ?? LTS_NAMES[said.toLowerCase().replace("lts/", "")];
          return major ? major === version : !/^(lts|node|stable|latest|current)\b/i.test(said);
        },
      },
    ],
    isRoot: (dir) =>
      existsSync(join(dir, "pnpm-workspace.yaml")) || /"workspaces"\s*:/.test(textOf(dir, "package.json")),
  },
  python: {
    name: "Python",
    statements: [
      {
        files: ["pyproject.toml"],
        read: (text) => at(parseToml(text), "project", "requires-python"),
        allows: allowsPython,
      },
      {
        files: ["pyproject.toml"],
        read: (text) => at(parseToml(text), "tool", "poetry", "dependencies", "python"),
        allows: allowsPython,
      },
      {
        files: [".python-version", "runtime.txt"],
        read: firstLine,
        // pyenv also takes the name of an environment.
        allows: (said, version) => (/^(?:c?python[-@]?|pypy)?(\d+\.\d+)/i.exec(said)?.[1] ?? version) === version,
      },
    ],
    isRoot: (dir) =>
      ["uv.lock", "poetry.lock"].some((lock) => existsSync(join(dir, lock))) ||
      textOf(dir, "pyproject.toml").includes("tool.uv.workspace"),
  },
};

/** For a runtime that the program does not give. What the folder says beats what its workspace's root says in the same way. */
export function findWrongRuntime({ folder, handler }: Project): SourceError | undefined {
  const [, family = "", version = ""] = /^([a-z]+)(.*)/.exec(handler.runtime) ?? [];
  const language = LANGUAGES[family];
  if (!language || handler.start?.goPrograms) return undefined;
  const root = ancestorsInRepository(dirname(folder.root)).find((dir) => language.isRoot(dir));
  const isOwnRoot = existsSync(join(folder.root, ".git")) || language.isRoot(folder.root);

  const against = language.statements.flatMap((statement) => {
    const own = saidIn(folder, folder.root, statement);
    const found = own.length > 0 || !root || isOwnRoot ? own : saidIn(folder, root, statement);
    return found.filter(({ said }) => !statement.allows(said, version));
  });
  if (against.length === 0) return undefined;
  const needs = against.map(({ said, shown }) => `"${said}" in "${shown}"`).join(", ");
  return new SourceError(
    "runtime",
    `The code is for another ${language.name} (${needs}), and the platform has ${language.name} ${version}. Make it ` +
      `work on ${version}, and say so there. If you know that it does, set runtime: "${handler.runtime}".`,
  );
}

function saidIn(folder: Folder, dir: string, statement: Statement): { said: string; shown: string }[] {
  return statement.files.flatMap((file) => {
    let said: unknown;
    try {
      said = statement.read(textOf(dir, file));
    } catch {
      // A manifest that is not valid is reported by what installs from it.
    }
    return typeof said === "string" ? { said, shown: join(folder.shown, relative(folder.root, dir), file) } : [];
  });
}

/** With no zero bytes and no BOM, the UTF-16 that PowerShell writes reads as well as UTF-8. */
function textOf(dir: string, file: string): string {
  const path = join(dir, file);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  return readFileSync(path, "utf8")
    .replace(/^[\uFEFF\uFFFD]+/, "")
    .replaceAll("\0", "");
}
