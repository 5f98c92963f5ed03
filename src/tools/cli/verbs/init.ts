import { Command, Option } from "@commander-js/extra-typings";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { Problem } from "../../../base/problem";
import type { Verb } from "../shared/flags";
import { quoteForShell, shown } from "../shared/paths";
import { print } from "../shared/terminal";

type Manifest = Partial<Record<"dependencies" | "devDependencies", Record<string, string>>>;

const PACKAGE = dirname(require.resolve("pulumi-sless/package.json"));
const MANIFEST = "package.json";

const NOTES = `
If one of its files exists, it writes nothing. Only a package.json with nothing
but dependencies is added to. The project depends on this package in the way
that it was itself installed: by the same tarball, git URL or version.`;

export const init: Verb = new Command("init")
  .summary("write a project that works: a function, a database, a migration and a test")
  .description("Writes a project with a function, a database, a migration and a test. It overwrites no file.")
  .argument("[dir]", "where to write it", ".")
  .option("--python", "write the handler in Python")
  .addOption(new Option("--go", "write a server in Go").conflicts("python"))
  .addHelpText("after", NOTES)
  .action((dir, { python, go }) => writeProject(resolve(dir), go ? "go" : python ? "python" : "node"));

function writeProject(dir: string, language: "node" | "python" | "go"): void {
  const name =
    basename(dir)
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-")
      .slice(0, 60) ?? "app";
  const files = new Map([...template("common"), ...template(language)]);
  files.set(
    "Pulumi.yaml",
    `name: ${JSON.stringify(name).replace(/^"(?!(?:true|false|null)")([a-z].*)"$/, "$1")}\n${files.get("Pulumi.yaml")}`,
  );

  // `npm install` in an empty folder leaves a package.json with dependencies and nothing else. That one is added to.
  const found = readManifest(dir);
  const isBare = found !== undefined && Object.keys(found).join() === "dependencies";
  const taken = [...files.keys()].filter(
    (path) => lstatSync(join(dir, path), { throwIfNoEntry: false }) && !(path === MANIFEST && isBare),
  );
  if (taken.length > 0) {
    throw new Problem(`${dir} has ${taken.join(", ")} already.`, {
      next: "Nothing was written. Run init in an empty folder.",
    });
  }

  const manifest = JSON.parse(files.get(MANIFEST)!) as Manifest;
  const dependencies = { ...manifest.dependencies, "pulumi-sless": ownSpecifier(dir), ...found?.dependencies };
  files.set(MANIFEST, `${JSON.stringify({ name, ...manifest, dependencies }, null, 2)}\n`);
  for (const [path, text] of files) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const cd = shown(dir) === "." ? "" : `cd ${quoteForShell(shown(dir))} && `;
  print(`Wrote ${[...files.keys()].sort().join(", ")}.\n\nNext:\n  ${cd}npm install && npm run dev`);
}

/** npm leaves a .gitignore out of a package, so a template has it without the dot. */
function template(name: string): [path: string, text: string][] {
  const root = join(PACKAGE, "templates", name);
  return readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(root, path)).isFile())
    .map((path) => [path.replace(/^gitignore$/, ".gitignore"), readFileSync(join(root, path), "utf8")]);
}

function readManifest(dir: string): Manifest | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(join(dir, MANIFEST)))) as Manifest;
  } catch {
    return undefined;
  }
}

/**
 * How this copy was asked for, by the project that has it or by `npx`, which writes a package.json too. A checkout or
 * a global install has none above it, and is depended on as a folder. A bare name is never guessed: it may be a stranger's.
 */
function ownSpecifier(dir: string): string {
  for (
    let above = dirname(PACKAGE);
    PACKAGE.includes("node_modules") && above !== dirname(above);
    above = dirname(above)
  ) {
    const { dependencies, devDependencies } = readManifest(above) ?? {};
    const specifier = dependencies?.["pulumi-sless"] ?? devDependencies?.["pulumi-sless"];
    if (specifier === undefined || /^(workspace|catalog):/.test(specifier)) continue;
    const [, path] = /^(?:file:|link:|(?=[./]))(.*)/.exec(specifier) ?? [];
    if (path === undefined) return specifier;
    if (existsSync(resolve(above, path))) return `file:${relative(dir, resolve(above, path))}`;
  }
  return `file:${relative(dir, PACKAGE)}`;
}
