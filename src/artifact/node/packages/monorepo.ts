// What the npm, pnpm, Yarn or Bun workspace around a function's folder says about its dependencies.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import satisfies from "semver/functions/satisfies";
import { globSync } from "tinyglobby";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { SourceError, whyInvalid } from "../../files/error";

const Catalog = z.record(z.string(), z.string());
const Settings = z.object({
  packages: z.array(z.string()).nullish(),
  catalog: Catalog.nullish(),
  catalogs: z.record(z.string(), Catalog).nullish(),
});
const Root = Settings.omit({ packages: true }).extend({
  workspaces: z.union([z.array(z.string()).transform((packages) => ({ packages })), Settings]).optional(),
});
const Sibling = z.object({
  name: z.string(),
  version: z.string().catch("0.0.0"),
  private: z.coerce.boolean().default(false),
  publishConfig: z.unknown().optional(),
});

export type Sibling = z.infer<typeof Sibling> & { dir: string };

export interface Monorepo {
  root: string;
  isPnpm: boolean;
  siblings: Map<string, Sibling>;
  /** The folders of its members, also of those with no name. */
  dirs: Set<string>;
  /** Whether it has a member of that name, with a version in the range. */
  meets(name: string, range: string): boolean;
  /** The range that "catalog:" or "catalog:<name>" stands for. */
  lookUp(catalog: string, dependency: string): string | undefined;
}

/** The nearest one at or above `dir`. Without `cache`, n functions in one would read n² manifests. */
export function findMonorepo(dir: string, cache = new Map<string, unknown>()): Monorepo | undefined {
  const key = `monorepo ${dir}`;
  if (!cache.has(key)) cache.set(key, search(dir, cache));
  return cache.get(key) as Monorepo | undefined;
}

function search(dir: string, cache: Map<string, unknown>): Monorepo | undefined {
  const pnpm = read(join(dir, "pnpm-workspace.yaml"), Settings);
  if (pnpm) return describe(dir, pnpm, true);
  const { workspaces, ...top } = read(join(dir, "package.json"), Root.catch({})) ?? {};
  if (workspaces) return describe(dir, { ...read(join(dir, ".yarnrc.yml"), Settings), ...top, ...workspaces }, false);
  return dirname(dir) === dir ? undefined : findMonorepo(dirname(dir), cache);
}

function describe(root: string, { packages, catalog, catalogs }: z.infer<typeof Settings>, isPnpm: boolean): Monorepo {
  const { siblings, dirs } = findSiblings(root, packages ?? []);
  const byName: Record<string, Record<string, string> | null | undefined> = { default: catalog, ...catalogs };
  return {
    root,
    isPnpm,
    siblings,
    dirs,
    meets: (name, range) => satisfies(siblings.get(name)?.version ?? "", range, { includePrerelease: true }),
    lookUp: (name, dependency) => byName[name || "default"]?.[dependency],
  };
}

function findSiblings(root: string, packages: string[]): Pick<Monorepo, "siblings" | "dirs"> {
  const patterns = packages.map((pattern) => `${pattern.replace(/\/+$/, "")}/package.json`);
  const siblings = new Map<string, Sibling>();
  const files = globSync(patterns, { cwd: root, absolute: true, ignore: ["**/node_modules/**"] }).sort();
  for (const file of files) {
    const sibling = read(file, Sibling.optional().catch(undefined));
    if (sibling) siblings.set(sibling.name, { ...sibling, dir: dirname(file) });
  }
  return { siblings, dirs: new Set(files.map((file) => dirname(file))) };
}

function read<T>(file: string, schema: z.ZodType<T>): T | undefined {
  if (!existsSync(file)) return undefined;
  try {
    const text = new TextDecoder().decode(readFileSync(file));
    // The failsafe schema keeps the version 1.10 from becoming the number 1.1.
    return schema.parse(file.endsWith(".json") ? JSON.parse(text) : parseYaml(text, { schema: "failsafe" }) || {});
  } catch (error) {
    // Somebody else's package.json, such as a template's, is no reason to refuse this function.
    if (file.endsWith(".json")) return undefined;
    throw new SourceError("sourceDir", `"${file}" is not valid: ${whyInvalid(error)}`);
  }
}
