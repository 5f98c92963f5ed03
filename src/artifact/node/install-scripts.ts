// The platform's `npm install` runs a package's own install scripts, in a folder with no git and no devDependencies.
import { TOOLS } from "../start/check";
import { hasScript, type Package, readPackage, readWithScripts } from "../start/scripts";
import type { Call } from "../start/shell";
import type { Member } from "./packages/members";

const INSTALLING = ["preinstall", "install", "postinstall"];
const PREPARING = ["prepublish", "preprepare", "prepare", "postprepare"];
/** They set up a developer's checkout, and do nothing for the app. */
const FOR_A_CHECKOUT = /^git |\b(husky|lefthook|simple-git-hooks|pre-commit|only-allow)\b/;
/** They write into node_modules, so they have to run where that is installed. */
const FOR_THE_INSTALL = ["prisma", "patch-package"];

interface InstallScripts {
  /** All of its scripts, if any has changed. */
  scripts?: Record<string, unknown>;
  /** The devDependencies that they still run, which must then be installed. */
  tools: string[];
  notes: string[];
}

export function forThePlatform({ folder, given, place }: Member): InstallScripts {
  const written = { ...(given.scripts as Record<string, unknown> | undefined) };
  const names = [...INSTALLING, ...PREPARING].filter((name) => typeof written[name] === "string");
  const result: InstallScripts = { tools: [], notes: [] };
  if (names.length === 0) return result;
  const from = readPackage(folder);

  const canRun = (step: string, script: string): boolean => {
    const { calls } = readWithScripts(step, from);
    if (calls.some(({ program, args }) => FOR_A_CHECKOUT.test([program, ...args].join(" ")))) return false;
    const tools = calls.flatMap((call) => developmentTool(call, from) ?? []);
    const missing = tools.find((tool) => !FOR_THE_INSTALL.includes(tool) || !(tool in from.devDependencies));
    if (missing === undefined) result.tools.push(...tools);
    else {
      result.notes.push(
        `the "${script}" script of "${folder.shown}" does not run \`${step}\` on the platform, which does not install ` +
          `${missing}. If the app needs what that makes, run it as \`build\`.`,
      );
    }
    return missing === undefined;
  };

  for (const name of names) {
    const text = from.scripts[name]!;
    const steps = /["'`(|]|\b(if|for|cd)\b/.test(text) ? [text] : text.split(/&&|;/).map((step) => step.trim());
    // A sibling goes up built.
    const isBuild = place !== "" && PREPARING.includes(name);
    const kept = isBuild ? [] : steps.map((step) => withNpm(step, from)).filter((step) => step && canRun(step, name));
    if (kept.length === 0) delete written[name];
    else if (kept.join() !== steps.join()) written[name] = kept.join(" && ");
    // A tool whose program is not named after its package shows only when the shell cannot find it.
    if (kept.length > 0 && PREPARING.includes(name)) written[name] = `(${String(written[name])}\n) || [ $? -eq 127 ]`;
  }
  return { ...result, scripts: written };
}

function developmentTool({ program }: Call, from: Package): string | undefined {
  const name = TOOLS.get(program) ?? program;
  if (name in from.dependencies || name in from.optionalDependencies) return undefined;
  // In a workspace, the root may have it.
  return name in from.devDependencies || TOOLS.has(program) || FOR_THE_INSTALL.includes(name) ? name : undefined;
}

/** The platform has no other package manager. */
function withNpm(step: string, from: Package): string {
  return step.replace(/^(?:yarn|pnpm)(?: run| exec)? +([\w:@./][\w:@./-]*)/, (_, name: string) =>
    hasScript(from, name) ? `npm run ${name} --` : name,
  );
}
