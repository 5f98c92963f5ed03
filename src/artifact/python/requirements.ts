// The platform installs requirements.txt and nothing else (A23), and sees nothing outside the folder.
import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import { refuseAll, SourceError, whyInvalid } from "../files/error";
import type { Folder } from "../files/folder";
import { decodeText } from "../files/text";
import { poetryClauses } from "../versions/python";
import { normalName, PYPROJECT } from "./syntax/lines";

/** For the locks that are not read here, the command that writes their versions. */
const EXPORTS = {
  "pdm.lock": "pdm export --prod -o requirements.txt",
  Pipfile: "pipenv requirements > requirements.txt",
};

/** A line that names a file or a folder: after an option, after "name @", or by itself. */
const NAMES_A_PATH =
  /^(?:(?<option>-[rcef]|--(?:requirement|constraint|editable|find-links))[\s=]*|[^\s@]+\s*@\s*(?=file:|[./])|(?=file:|[./]|[a-z]:\\))["']?(?<path>[^"';]+)/i;

const Table = z.record(z.string(), z.unknown());
const Groups = z.object({ dev: z.array(z.unknown()).optional() }).optional();
const Pyproject = z.object({
  "dependency-groups": Groups,
  project: z
    .object({
      dependencies: z.array(z.string()).optional(),
      dynamic: z.array(z.string()).optional(),
      "optional-dependencies": Groups,
    })
    .optional(),
  tool: z
    .object({
      uv: z
        .object({ sources: Table.optional(), index: z.unknown().optional(), "index-url": z.unknown().optional() })
        .optional(),
      poetry: z
        .object({
          dependencies: Table.optional(),
          group: z.object({ dev: z.object({ dependencies: Table.optional() }).optional() }).optional(),
          source: z.unknown().optional(),
        })
        .optional(),
      pdm: z.object({ source: z.unknown().optional() }).optional(),
    })
    .optional(),
});

/** For a folder with neither a lock nor a requirements file. */
export function requirementsFromManifest(
  folder: Folder,
  files: Map<string, Uint8Array>,
  withDevelopment = false,
): string[] {
  const [other, command] = Object.entries(EXPORTS).find(([name]) => files.has(name)) ?? [];
  const pyproject = files.get(PYPROJECT);
  const lines = pyproject ? requirementsOf(pyproject, `${folder.shown}/${PYPROJECT}`, withDevelopment) : [];
  if (lines instanceof Error || (lines.length === 0 && other === "Pipfile")) {
    const cause = lines instanceof Error ? lines.message : "they are in a Pipfile";
    const advice = command ? `Run \`${command}\`.` : "List them in a requirements.txt, or lock them with uv or Poetry.";
    throw new SourceError(
      "sourceDir",
      `The platform cannot install the dependencies of "${folder.shown}": ${cause}. ${advice}`,
    );
  }
  refuseAll(pathsOutside(folder, new Map([[PYPROJECT, Buffer.from(lines.join("\n"))]]), PYPROJECT));
  return lines;
}

/** The lines of a requirements.txt that says the same, or why there can be none. */
function requirementsOf(bytes: Uint8Array, shown: string, withDevelopment: boolean): string[] | Error {
  let parsed: z.infer<typeof Pyproject>;
  try {
    parsed = Pyproject.parse(parseToml(decodeText(bytes, shown)));
  } catch (error) {
    if (error instanceof SourceError) return new Error(`${PYPROJECT} is not UTF-8 text`);
    return new Error(`${PYPROJECT} is not valid (${whyInvalid(error)})`);
  }
  const { project, tool: { uv, poetry, pdm } = {} } = parsed;
  const groups = withDevelopment ? [parsed["dependency-groups"], project?.["optional-dependencies"]] : [];
  const forDevelopment = groups.flatMap((group) => group?.dev ?? []).filter((line) => typeof line === "string");
  const tables = { ...(withDevelopment && poetry?.group?.dev?.dependencies), ...poetry?.dependencies };
  const fromPoetry = Object.entries(tables).filter(([name]) => name !== "python");
  if (!project?.dependencies?.length && fromPoetry.length === 0) {
    if (project?.dynamic?.includes("dependencies")) return new Error(`${PYPROJECT} has them as dynamic`);
    if (forDevelopment.length === 0) return [];
  }
  const listed = [...(project?.dependencies ?? []), ...forDevelopment];
  // pip would look for these names in the public index, where anyone may have taken them.
  const elsewhere = uv?.index ?? uv?.["index-url"] ?? poetry?.source ?? pdm?.source;
  const names = listed.map((line) => normalName(/^[\w.-]*/.exec(line.trim())![0]));
  const sourced = Object.keys(uv?.sources ?? {}).find((name) => names.includes(normalName(name)));
  if (elsewhere || sourced)
    return new Error(`${PYPROJECT} says where ${sourced ?? "packages"} must come from, which pip ignores`);

  const translated = fromPoetry.map(([name, constraint]) => poetryRequirement(name, constraint));
  const unclear = fromPoetry[translated.indexOf(undefined)]?.[0];
  if (unclear) return new Error(`only Poetry can read what ${PYPROJECT} says of ${unclear}`);
  return [...listed, ...(translated as string[]).filter(Boolean)];
}

const PoetryConstraint = z.union([
  z.string().transform((version) => ({ version, extras: undefined, optional: false })),
  z.strictObject({ version: z.string(), extras: z.array(z.string()).optional(), optional: z.boolean().optional() }),
]);

/** "" for one that is not installed by default, and nothing for one that pip has no words for. */
function poetryRequirement(name: string, constraint: unknown): string | undefined {
  const { version, extras, optional } = PoetryConstraint.safeParse(constraint).data ?? {};
  if (optional) return "";
  const clauses = version === undefined ? undefined : poetryClauses(version);
  return clauses && name + (extras ? `[${extras.join(",")}]` : "") + clauses.join(",");
}

/** Follows `-r` and `-c`, whose paths start at the file that names them. pip takes all others from the top. */
export function pathsOutside(
  folder: Folder,
  files: Map<string, Uint8Array>,
  file: string,
  seen = new Set([file]),
): string[] {
  const bytes = files.get(file)!;
  // pip reads the UTF-16 that PowerShell writes.
  const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  return text.split(/\r?\n/).flatMap((written) => {
    const line = written.replace(/(^|\s)#.*/, "").trim();
    const { option = "", path: typed } = NAMES_A_PATH.exec(line)?.groups ?? {};
    if (!typed || /^(?!file:)[\w+]{2,}:/i.test(typed)) return [];
    const includes = /^--?[rc]/.test(option);
    const path = typed
      .trim()
      .replace(/^file:(\/\/)?/i, "")
      .replaceAll("\\", "/");
    const inFolder = posix.join(includes ? posix.dirname(file) : ".", path);
    if (/^(\/|~|\$|[a-z]:)/i.test(path) || inFolder.split("/")[0] === "..") {
      return (
        `"${folder.shown}/${file}" has "${line}", a path outside the folder, which the platform's build cannot see. ` +
        (includes
          ? "Copy those lines in."
          : "Build it with `pip wheel --no-deps -w wheels <path>` and list ./wheels/<file>.whl, or copy its code in.")
      );
    }
    if (!includes || seen.has(inFolder) || !files.has(inFolder)) return [];
    return pathsOutside(folder, files, inFolder, seen.add(inFolder));
  });
}
