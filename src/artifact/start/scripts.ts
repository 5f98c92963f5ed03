// The scripts of a package.json, run without npm, which would stay in memory beside the server and swallow its signals.
import { quote } from "shell-quote";
import { z } from "zod";
import { SourceError, whyInvalid } from "../files/error";
import { type Folder, readText } from "../files/folder";
import { type Call, readCommand, type Reading } from "./shell";

const Texts = z.record(z.string(), z.string()).default({});
const Package = z.object({
  name: z.string().optional().catch(undefined),
  version: z.string().optional().catch(undefined),
  // People keep notes among them, as in "//": ["…"].
  scripts: z.record(z.string(), z.string().catch("")).default({}),
  dependencies: Texts,
  optionalDependencies: Texts,
  peerDependencies: Texts,
  devDependencies: Texts,
});
export type Package = z.infer<typeof Package>;

export const PACKAGE_MANAGERS = ["npm", "yarn", "pnpm"];

/** A folder with no package.json reads as one with nothing in it. */
export function readPackage(folder: Folder): Package {
  const text = readText(folder, "package.json") ?? "{}";
  try {
    return Package.parse(JSON.parse(text));
  } catch (error) {
    throw new SourceError("sourceDir", `"${folder.shown}/package.json" is not valid: ${whyInvalid(error)}`);
  }
}

export const hasScript = ({ scripts }: Package, name: string): boolean =>
  Object.hasOwn(scripts, name) && scripts[name]!.trim() !== "";

/** A command that is just "npm start" or "npm run x" becomes that script's text. Any other stays as it is. */
export function withoutNpm(command: string, from: Package, runsToEnd = false): string {
  const text = expand(command, from, runsToEnd, []);
  if (text === command) return command;
  const variables = { npm_package_name: from.name, npm_package_version: from.version };
  // Only npm knows the rest of its variables.
  if (/\bnpm_(?!package_(name|version)\b)/.test(text)) return command;
  const exports = Object.entries(variables).map(([name, value]) => (value ? `export ${name}=${quote([value])}; ` : ""));
  return exports.join("") + text;
}

function expand(command: string, from: Package, runsToEnd: boolean, running: string[]): string {
  const [program = "", ...args] = command.trim().split(/[ \t]+/);
  const name = args.length === (/^run(-script)?$/.test(args[0] ?? "") ? 2 : 1) && scriptOf({ program, args }, from);
  if (!name || running.includes(name)) return command;
  const texts = scriptsRunBy(name, from, runsToEnd).map((text) => expand(text, from, runsToEnd, [...running, name]));
  // Each has a shell of its own, as under npm. The line break ends a comment.
  return texts.length > 1 ? texts.map((text) => `(${text}\n)`).join(" && ") : texts[0]!;
}

/** With the calls of each script that it runs, in place of the package manager's. */
export function readWithScripts(command: string, from: Package, running: string[] = []): Reading {
  const { calls, isStraight } = readCommand(command);
  const parts = calls.flatMap((call): Reading[] => {
    const name = scriptOf(call, from);
    if (!name || running.includes(name)) return [{ calls: [call], isStraight }];
    return scriptsRunBy(name, from).map((text) => readWithScripts(text, from, [...running, name]));
  });
  return { calls: parts.flatMap((part) => part.calls), isStraight: isStraight && parts.every((p) => p.isStraight) };
}

/** The script of this package that a call runs, if it runs one. */
function scriptOf({ program, args }: Call, from: Package): string | undefined {
  const [first = "", second = ""] = args;
  const isRun = /^run(-script)?$/.test(first);
  const name = isRun ? second : first;
  const isElsewhere = args.some((arg) => /^(-[wC]|--(workspaces?|prefix|cwd|dir|filter))(=|$)/.test(arg));
  if (!PACKAGE_MANAGERS.includes(program) || isElsewhere || !hasScript(from, name)) return undefined;
  return isRun || name === "start" || program !== "npm" ? name : undefined;
}

/** A server's "post" script would run only once that had ended. */
function scriptsRunBy(name: string, from: Package, runsToEnd = false): string[] {
  return [`pre${name}`, name, ...(runsToEnd ? [`post${name}`] : [])]
    .filter((one) => hasScript(from, one))
    .map((one) => from.scripts[one]!.trim());
}
