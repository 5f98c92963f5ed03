// Makes a clone ready to run: dependencies, the tools of tools.mjs in .tools/bin, and the build.
import fs from "node:fs";
import { delimiter, join, relative } from "node:path";
import { root, run, running, toolsBin } from "./shell.mjs";
import { tools } from "./tools.mjs";

const SOURCE_FOLDERS = ["components", "providers", "src"];
const BUILD_SETTINGS = ["package-lock.json", "tsconfig.json", "scripts/build.mjs"];

/** @type {(path: string) => number} */
const changedAt = (path) => fs.statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
/** @type {(name: string) => string} */
const receiptOf = (name) => join(root, ".tools", `${name}.json`);

/** @type {(title: string, work: () => Promise<void>) => Promise<void>} */
async function step(title, work) {
  const started = Date.now();
  const elapsed = () => `${Math.round((Date.now() - started) / 1000)} s`;
  const progress = setInterval(() => console.error(`${title}: still working, ${elapsed()}`), 30_000);
  console.error(`${title}...`);
  try {
    await work();
    console.error(`${title}: done in ${elapsed()}`);
  } catch (cause) {
    running.abort();
    throw new Error(`${title} failed: ${/** @type {Error} */ (cause).message}`, { cause });
  } finally {
    clearInterval(progress);
  }
}

/** The source that a tool was completely set up from, if any. @param {string} name */
function currentSource(name) {
  if (!fs.existsSync(receiptOf(name))) return undefined;
  /** @type {{ source: string, programs: string[] }} */
  const { source, programs } = JSON.parse(fs.readFileSync(receiptOf(name), "utf8"));
  if (!programs.every((program) => fs.existsSync(join(toolsBin, program)))) return undefined;
  return tools[name].sources.find(({ id }) => id === source);
}

/** @type {(name: string) => import("./tools.mjs").Source | undefined} */
const sourceOf = (name) => currentSource(name) ?? tools[name].sources.find(({ usable }) => usable(sourceOf));

/** @type {(path: string, create: (draft: string) => void) => void} */
function replaceAtomically(path, create) {
  const draft = join(root, ".tools", "draft");
  fs.rmSync(draft, { force: true });
  create(draft);
  fs.renameSync(draft, path);
}

/**
 * The links and the receipt come last, so what an interrupted run leaves is never used, and the next run clears it.
 * @type {(name: string, source: import("./tools.mjs").Source) => Promise<void>}
 */
async function install(name, source) {
  const dir = join(root, ".tools", name);
  for (const path of [receiptOf(name), dir]) fs.rmSync(path, { recursive: true, force: true });
  fs.mkdirSync(toolsBin, { recursive: true });
  if (source.minutes) console.error(`This takes about ${source.minutes} minutes, once. Installing Pulumi skips it.`);

  const programs = await source.provide(dir);
  for (const [program, path] of Object.entries(programs)) {
    const target = path.startsWith(dir) ? relative(toolsBin, path) : path;
    replaceAtomically(join(toolsBin, program), (draft) => fs.symlinkSync(target, draft));
  }
  const receipt = JSON.stringify({ source: source.id, programs: Object.keys(programs) });
  replaceAtomically(receiptOf(name), (draft) => fs.writeFileSync(draft, receipt));
}

async function installDependencies() {
  // npm writes this file last.
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  // The install script of @pulumi/kubernetes would download its plugin.
  const args = ["ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"];
  await step("Installing dependencies", () => run("npm", args));
}

/** Does nothing if dist is newer than all that it is made from. */
export async function build() {
  const unfinished = ".cache/build-unfinished";
  const sources = SOURCE_FOLDERS.filter(changedAt).flatMap((folder) => [
    folder,
    ...fs.readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((path) => join(folder, path)),
  ]);
  const builtAt = changedAt(unfinished) ? 0 : changedAt("dist");
  if ([...sources, ...BUILD_SETTINGS].every((path) => changedAt(path) < builtAt)) return;

  fs.mkdirSync(join(root, ".cache"), { recursive: true });
  fs.writeFileSync(join(root, unfinished), "");
  await step("Building the package", () => run(process.execPath, ["scripts/build.mjs"]));
  fs.rmSync(join(root, unfinished));
}

/**
 * Does whatever is missing or out of date. A failure is an Error whose message is written for the user.
 * @param {string[]} toolNames Keys of the table in tools.mjs.
 * @returns {Promise<{ env: NodeJS.ProcessEnv, rest: Promise<unknown> }>} The whole environment to run the tools with,
 * and the end of what goes on in the background.
 */
export async function prepare(toolNames) {
  const plan = toolNames.flatMap((name) => {
    const source = sourceOf(name);
    return source ? [{ name, source }] : [];
  });
  const missing = toolNames.filter((name) => !plan.some((tool) => tool.name === name));
  if (missing.length > 0) {
    throw new Error(missing.map((name) => `Cannot set up ${name}. ${tools[name].advice}`).join("\n"));
  }

  const dependencies = installDependencies();
  const setUp = (/** @type {boolean} */ inBackground) =>
    plan
      .filter(({ name }) => !currentSource(name) && Boolean(tools[name].inBackground) === inBackground)
      .map(async ({ name, source }) => {
        if (source.needsDependencies) await dependencies;
        await step(`Setting up ${name} from ${source.id}`, () => install(name, source));
      });
  const ready = Promise.all([...setUp(false), dependencies.then(build)]);
  const rest = Promise.all(setUp(true));
  // A failure of either ends the wait.
  await Promise.race([ready, rest.then(() => ready)]);

  const PATH = [toolsBin, join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  return { env: Object.assign({}, process.env, ...plan.map(({ source }) => source.env), { PATH }), rest };
}
