// Stands in for the `npm install` of the image build. Where that writes only node_modules, uploads share one installation.
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Children } from "./children";
import type { Libraries } from "./libraries";

const NPM_INSTALL = ["install", "--omit=dev", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"];
const RANGES = ["dependencies", "optionalDependencies", "peerDependencies"];
const PATH_RANGE = /^(?:file:|(?=\.))(.*)/;

type Manifest = Record<string, Record<string, unknown> | undefined>;
type Lock = { packages?: Record<string, { link?: boolean; resolved?: string }> };

/** Returns the folders outside the code's that it may load from. */
export async function installForNode(codeDir: string, libraries: Libraries, children: Children): Promise<string[]> {
  const { manifests, needsTheCode } = survey(codeDir);
  if (!needsTheCode && rangesOf(manifests.get(".")!).length === 0) return [];

  const install = (dir: string) =>
    children.run("npm", [...NPM_INSTALL, "--prefix", dir], dir).catch((error: Error) => {
      throw new Error(`npm install: ${error.message}`, { cause: error });
    });
  if (!needsTheCode) {
    const platform = `node ${process.versions.modules} ${process.platform} ${process.arch}`;
    const files = filesThatDecide(codeDir, manifests);
    const installed = await libraries.provide({ files, platform, install });
    if (linkTo(installed, codeDir, [...manifests.keys()].slice(1))) return [installed];
  }
  await install(codeDir);
  return [];
}

/** The package.json of the upload, and of each of its folders that a range leads to. */
function survey(codeDir: string): { manifests: Map<string, Manifest>; needsTheCode: boolean } {
  const root = parse<Manifest>(codeDir, "package.json");
  const manifests = new Map([[".", root]]);
  let needsTheCode = Boolean(root.workspaces);
  for (const [dir, manifest] of manifests) {
    needsTheCode ||= INSTALL_SCRIPTS.some((name) => manifest.scripts?.[name]) || (dir !== "." && "bin" in manifest);
    for (const path of rangesOf(manifest).flatMap((range) => PATH_RANGE.exec(range)?.[1] ?? [])) {
      const member = join(dir, path, ".");
      const file = join(member, "package.json");
      const isMember = !/^[/~]/.test(path) && !/(^|\/)(\.\.?|node_modules)(\/|$)/.test(member);
      if (!isMember || !existsSync(join(codeDir, file))) needsTheCode = true;
      else if (!manifests.has(member)) manifests.set(member, parse(codeDir, file));
    }
  }
  return { manifests, needsTheCode };
}

function filesThatDecide(codeDir: string, manifests: Map<string, Manifest>): Record<string, string | Buffer> {
  const files: Record<string, string | Buffer> = {};
  for (const name of ["package-lock.json", ".npmrc"]) {
    if (existsSync(join(codeDir, name))) files[name] = readFileSync(join(codeDir, name));
  }
  for (const [dir, manifest] of manifests) {
    const fields = [...RANGES, "peerDependenciesMeta", "overrides", ...(dir === "." ? [] : ["name", "version"])];
    files[join(dir, "package.json")] = JSON.stringify(Object.fromEntries(fields.map((one) => [one, manifest[one]])));
  }
  return files;
}

/** The installation has only the package.json of each member. False unless npm linked each of them, at the top. */
function linkTo(installed: string, codeDir: string, members: string[]): boolean {
  const made = Object.entries(parse<Lock>(installed, "node_modules/.package-lock.json").packages ?? {});
  const links = made.flatMap(([path, { link, resolved = "" }]) => (link ? [{ path, target: resolved }] : []));
  const isAtTheTop = (path: string): boolean => /^node_modules\/(@\w[^/]*\/)?\w[^/]*$/.test(path);
  if (!links.every(({ path, target }) => isAtTheTop(path) && members.includes(target))) return false;
  if (!members.every((dir) => links.some(({ target }) => target === dir))) return false;

  const link = (path: string, target: string): void => {
    if (existsSync(path) || !existsSync(target)) return;
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  };
  // Above the code, where Node also looks, since the upload may bring a node_modules of its own.
  link(join(dirname(codeDir), "node_modules"), join(installed, "node_modules"));
  for (const { path, target } of links) link(join(codeDir, path), join(codeDir, target));
  for (const dir of members) link(join(codeDir, dir, "node_modules"), join(installed, dir, "node_modules"));
  return true;
}

const rangesOf = (manifest: Manifest): string[] =>
  RANGES.flatMap((one) => Object.values(manifest[one] ?? {}).map(String));

function parse<T extends object>(dir: string, name: string): T {
  const text = existsSync(join(dir, name)) ? new TextDecoder().decode(readFileSync(join(dir, name))) : "";
  try {
    return { ...(JSON.parse(text || "{}") as T) };
  } catch (error) {
    throw new Error(`${name}: ${(error as Error).message}`, { cause: error });
  }
}
