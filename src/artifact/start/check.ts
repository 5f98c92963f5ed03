// Refuses a start that works on its author's machine, and plainly cannot in a pod. What is not plain is left to `up`.
import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { patternFor } from "../../pod/protocol/messages";
import { SourceError } from "../files/error";
import type { Folder } from "../files/folder";
import { WHY_LEFT_OUT } from "../files/left-out";
import { IGNORE_FILE } from "../files/slessignore";
import type { Start } from "./index";
import { hasScript, type Package, readPackage } from "./scripts";
import type { Call } from "./shell";

/** Programs that are seldom installed in production, each with its package. Any other is taken to have its package's name. */
export const TOOLS = new Map([
  ...["nodemon", "tsx", "ts-node", "ts-node-dev", "cross-env"].map((name) => [name, name] as const),
  ["ts-node-esm", "ts-node"],
  ["tsnd", "ts-node-dev"],
  ["tsc", "typescript"],
  ["nest", "@nestjs/cli"],
  ["ng", "@angular/cli"],
  ["babel-node", "@babel/node"],
  ["sequelize", "sequelize-cli"],
]);

const PRELOADS = /^(?:-r|--require|--import|--(?:experimental-)?loader)(?:=(.*))?$/;
/** The calls that make no file. */
const HARMLESS = ["exec", "env", "cross-env", "export", "set", "echo"];
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];

/** What runs before another call may make the files that it starts from, so only the first one's are checked. */
export const firstCallOf = ({ calls }: Start): Call | undefined =>
  calls.find(({ program }) => !HARMLESS.includes(program));

export function checkStart(folder: Folder, start: Start, runtime: string): void {
  if (!start.isStraight) return;
  const from = start.family === "nodejs" ? readPackage(folder) : undefined;
  const first = firstCallOf(start);
  const isBuilt = from && INSTALL_SCRIPTS.some((name) => hasScript(from, name));
  const faults = [
    ...start.calls.map((call) => from && (missingPackage(call, from, start) ?? uncompiled(call, runtime))),
    first && missingFile(folder, first, { mayBeMade: Boolean(isBuilt) }),
  ];
  const lines = [...new Set(faults)].flatMap((fault) => (fault ? `${capitalised(start.shown)} ${fault}` : []));
  if (lines.length > 0) throw new SourceError(start.property, lines.join("\n"));
}

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

function missingPackage(call: Call, from: Package, { task }: Start): string | undefined {
  const forMigrations = task === "migrations" ? from.devDependencies : {};
  const installed = { ...forMigrations, ...from.dependencies, ...from.optionalDependencies, ...from.peerDependencies };
  const preloaded = readNodeArguments(call).preloads.map((name) => /^(@[^/]+\/)?[^/]*/.exec(name)![0]);
  for (const used of [call.program, ...preloaded]) {
    const name = (used === call.program && TOOLS.get(used)) || used;
    const isForDevelopment = Object.hasOwn(from.devDependencies, name);
    if (Object.hasOwn(installed, name) || used === "node" || used === "npm") continue;
    if (!isForDevelopment && !TOOLS.has(used)) continue;
    return (
      `needs ${used}, and the platform does not install it: ${name} is ` +
      `${isForDevelopment ? "only in devDependencies" : "not in the folder's package.json"}. ` +
      `${task ? "Put" : 'Set command to what starts the server in production, such as "node dist/main.js", or put'} ${name} in dependencies.`
    );
  }
  return undefined;
}

function uncompiled(call: Call, runtime: string): string | undefined {
  const { file = "", preloads } = readNodeArguments(call);
  if (runtime !== "nodejs20" || preloads.length > 0 || !/\.[cm]?ts$/.test(file)) return undefined;
  return `gives ${file} to Node 20, which cannot run TypeScript. Start the compiled file, or put tsx in dependencies and run "tsx ${file}".`;
}

function missingFile(folder: Folder, call: Call, { mayBeMade }: { mayBeMade: boolean }): string | undefined {
  const { paths, isRequired } = startFilesOf(call);
  const inFolder = paths.map((path) => posix.normalize(path));
  if (inFolder.length === 0 || /^\/|^node_modules\/|[$`*?~]/.test(inFolder[0]!)) return undefined;
  const [named] = inFolder as [string];
  if (named.startsWith("../"))
    return `starts ${named}, which is outside the folder. Set sourceDir to one that holds it.`;

  const uploaded = folder.files.find(({ path }) => inFolder.includes(path));
  if (uploaded) {
    const isProgram = uploaded.path === posix.normalize(call.program);
    if (!isProgram || uploaded.executable) return undefined;
    return `runs ${named}, which is not executable. Run \`chmod +x\` on it, or name its interpreter, as in "sh ${named}".`;
  }
  if (mayBeMade) return undefined;
  const leftOut = inFolder.find(
    (path) => existsSync(join(folder.root, path)) && statSync(join(folder.root, path)).isFile(),
  );
  if (leftOut === undefined) {
    if (!isRequired) return undefined;
    return `starts ${named}, and "${folder.shown}" has no such file. If a build makes it, give its command as \`build\`.`;
  }
  const { reason = "gitignore" } = folder.rules.of(join(folder.root, leftOut), false);
  const steps = leftOut.split("/");
  const depth = steps.findIndex((_, at) => {
    return folder.rules.of(join(folder.root, ...steps.slice(0, at + 1)), at < steps.length - 1).reason;
  });
  const topmost = depth < 0 || depth === steps.length - 1 ? leftOut : `${steps.slice(0, depth + 1).join("/")}/`;
  return (
    `starts ${leftOut}, which ${WHY_LEFT_OUT[reason]} and so is not uploaded. ` +
    `Add "!${patternFor(topmost)}" to "${join(folder.shown, IGNORE_FILE)}".`
  );
}

/** Where the file that a call starts from may be. It is not required where an installed package may stand in. */
export function startFilesOf(call: Call): { paths: string[]; isRequired: boolean } {
  const { program, args } = call;
  const [first = ""] = args;
  const { file } = readNodeArguments(call);
  if (file !== undefined) {
    const endings = ["", ".js", "/index.js", "/package.json"];
    return { paths: endings.map((ending) => file + ending), isRequired: true };
  }
  if (program.includes("/")) return { paths: [program], isRequired: true };
  const isScript = /^python[\d.]*$/.test(program)
    ? first.endsWith(".py")
    : /^(ba)?sh$/.test(program) && /^[^-]/.test(first);
  if (isScript) return { paths: [first], isRequired: true };
  const module =
    /^(gunicorn|uvicorn|hypercorn|daphne)$/.test(program) && args.find((arg) => /^[a-z_][\w.]*:[a-z_]/i.test(arg));
  return { paths: module ? [`${module.split(":")[0]!.replaceAll(".", "/")}.py`] : [], isRequired: false };
}

/** Of a call of `node`. It has no `file` after an option that may take the next word as its value. */
function readNodeArguments({ program, args }: Call): { preloads: string[]; file?: string } {
  const preloads: string[] = [];
  for (let at = 0; program === "node" && at < args.length; at++) {
    const arg = args[at]!;
    const preload = PRELOADS.exec(arg);
    if (preload) preloads.push(preload[1] ?? args[++at] ?? "");
    else if (!arg.startsWith("-")) return { preloads, file: arg };
    else if (!/^--(?!eval|print).*=|^--(no-|enable-|trace-|experimental-)/.test(arg)) break;
  }
  return { preloads };
}
