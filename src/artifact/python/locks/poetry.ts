import { runTool } from "../../shared/tool";
import { normalName, packageOf, split } from "../syntax/lines";
import type { Lock } from "./find";

const PLUGIN = "`poetry self add poetry-plugin-export`";

/** The lines of a requirements.txt, with hashes. */
export async function exportPoetry(lock: Lock, withDevelopment: boolean): Promise<string[]> {
  const { root, shown, member } = lock;
  const output = await runTool(
    "poetry",
    ["export", "--no-interaction", ...(member || withDevelopment ? ["--all-groups"] : [])],
    {
      cwd: root,
      env: { POETRY_VIRTUALENVS_CREATE: "false" },
      ifMissing: `The versions come from "${shown}", and there is no poetry on PATH to read it. Install Poetry (https://python-poetry.org/docs/#installation), and run ${PLUGIN}.`,
      ifFailed: (said) =>
        /command "?export"? does not exist/.test(said)
          ? `The versions come from "${shown}", and this Poetry cannot export it. Run ${PLUGIN}.`
          : `Poetry cannot export "${shown}". If it disagrees with pyproject.toml, run \`poetry lock\`.\n${said}`,
    },
  );
  const lines = split(output).map((line) => withoutOldestPython(line, lock));
  if (!member) return lines;
  // Poetry exports only a whole project, and the folder is one of its path dependencies.
  const needed = neededBy(member, lock);
  const places = lock.package.flatMap(({ name, source }) => {
    const isLocal = needed.has(normalName(name)) && source.type === "directory";
    return isLocal ? `./${String(source.url)}` : [];
  });
  const isFolder = (line: string): boolean => /file:/.test(line) && !/\.(whl|tar\.gz|zip)\b/.test(line);
  return [
    ...places,
    ...lines.filter((line) => !isFolder(line) && (line.startsWith("--") || needed.has(packageOf(line)))),
  ];
}

function neededBy(member: string, lock: Lock): Set<string> {
  const needed = new Set([normalName(member)]);
  for (const name of needed) {
    for (const { dependencies } of lock.package.filter((one) => normalName(one.name) === name)) {
      for (const other of Object.keys(dependencies ?? {})) needed.add(normalName(other));
    }
  }
  return needed;
}

/** Poetry puts the project's oldest Python into every line's marker. Given an older `runtime`, pip would install nothing. */
function withoutOldestPython(line: string, { metadata }: Lock): string {
  const oldest = /\d+\.\d+/.exec(metadata?.["python-versions"] ?? "")?.[0];
  return line.replace(/python(?:_full)?_version (>=|==) "(\d+\.\d+)[.\d]*"/g, (marker, operator, version) => {
    if (version !== oldest) return marker;
    return operator === "==" ? `python_version <= "${oldest}"` : 'python_version >= "3"';
  });
}
