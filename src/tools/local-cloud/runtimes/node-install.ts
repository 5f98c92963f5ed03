// Stands in for the `npm install` of the image build. Where that writes only node_modules, uploads share one installation.
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Children } from "./children";
import type { Libraries } from "./libraries";

const NPM_INSTALL = ["install", "--omit=dev", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"];

type Manifest = Record<string, Record<string, unknown> | undefined>;
type Lock = { packages?: Record<string, { link?: boolean; resolved?: string; bin?: unknown }> };

/** Returns the folders outside the code's that it may load from. */
export async function installForNode(codeDir: string, libraries: Libraries, children: Children): Promise<string[]> {
  const read = (name: string): Buffer | undefined =>
    existsSync(join(codeDir, name)) ? readFileSync(join(codeDir, name)) : undefined;
  const parse = (name: string): object => {
    try {
      return { ...(JSON.parse(new TextDecoder().decode(read(name)) || "{}") as object) };
    } catch (error) {
      throw new Error(`${name}: ${(error as Error).message}`, { cause: error });
    }
  };
  const root = parse("package.json") as Manifest;
  const locked = Object.entries((parse("package-lock.json") as Lock).packages ?? {});
  const links = locked.flatMap(([path, { link, resolved = "" }]) => (link ? [{ path, target: resolved }] : []));
  // The packages of the upload that the lock links to.
  const members = [...new Set(links.map(({ target }) => target))];
  const manifests = new Map([
    ["", root],
    ...members.map((dir) => [dir, parse(join(dir, "package.json"))] as [string, Manifest]),
  ]);

  const ranges = [...manifests.values()].flatMap((one) =>
    Object.entries({ ...one.dependencies, ...one.optionalDependencies }),
  );
  const hasScripts = [...manifests.values()].some(({ scripts }) => INSTALL_SCRIPTS.some((name) => scripts?.[name]));
  if (ranges.length === 0 && !hasScripts && !root.workspaces) return [];
  const isLinked = (name: string): boolean => links.some(({ path }) => path === `node_modules/${name}`);
  const needsTheCode =
    hasScripts ||
    Boolean(root.workspaces) ||
    members.some((dir) => manifests.get(dir)!.bin || /(^|\/)(\.\.|node_modules)(\/|$)/.test(dir)) ||
    links.some(({ path }) => !/^node_modules\/(@\w[^/]*\/)?\w[^/]*$/.test(path)) ||
    ranges.some(([name, range]) => /^(file:|\.)/.test(String(range)) && !isLinked(name));

  const files: Record<string, string | Buffer> = {};
  for (const name of ["package-lock.json", ".npmrc"]) if (read(name)) files[name] = read(name)!;
  for (const [dir, { dependencies, optionalDependencies, overrides }] of manifests) {
    files[join(dir, "package.json")] = JSON.stringify({ dependencies, optionalDependencies, overrides });
  }
  const install = (dir: string) =>
    children.run("npm", [...NPM_INSTALL, "--prefix", dir], dir).catch((error: Error) => {
      throw new Error(`npm install: ${error.message}`, { cause: error });
    });
  const platform = `node ${process.versions.modules} ${process.platform} ${process.arch}`;
  const installed = await libraries.provide({ files, platform, local: needsTheCode, install }, codeDir);
  if (needsTheCode) return [];

  const link = (path: string, target: string): void => {
    if (existsSync(path) || !existsSync(target)) return;
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  };
  // Above the code, where Node also looks, since the upload may bring a node_modules of its own.
  link(join(dirname(codeDir), "node_modules"), join(installed, "node_modules"));
  for (const { path, target } of links) link(join(codeDir, path), join(codeDir, target));
  for (const dir of members) link(join(codeDir, dir, "node_modules"), join(installed, dir, "node_modules"));
  return [installed];
}
