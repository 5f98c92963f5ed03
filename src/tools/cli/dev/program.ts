import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import type { Project } from "../../stack/project";

const SETTINGS = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json", "package.json", "tsconfig.json"];
const LOCK_FILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];

/** Where Pulumi runs the program, and so where the paths in its state start. */
export function programDir({ dir, main = "." }: Project): string {
  const entry = resolve(dir!, main);
  return statSync(entry, { throwIfNoEntry: false })?.isDirectory() ? entry : dirname(entry);
}

/** Follows a workspace's link to a sibling, and stops at any package that is installed. */
const ownCodeOnly: Plugin = {
  name: "own code only",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData) return undefined;
      if (/^(@pulumi\/|pulumi-sless(\/|$))/.test(path)) return { external: true };
      const found = await bundler.resolve(path, { kind, resolveDir, pluginData: true });
      return found.errors.length > 0 || found.path.includes("node_modules") ? { external: true } : found;
    }),
};

/** The files of the Pulumi program: what it imports, and its settings. Undefined if its imports cannot be followed. */
export async function programFiles(project: Project): Promise<string[] | undefined> {
  const dir = project.dir!;
  const bundled = await build({
    ...{ entryPoints: [resolve(dir, project.main ?? ".")], absWorkingDir: dir, plugins: [ownCodeOnly] },
    ...{ bundle: true, platform: "node", format: "esm", metafile: true, write: false, logLevel: "silent" },
  }).catch(() => undefined);
  if (!bundled) return undefined;
  const settings = [dir, programDir(project)].flatMap((folder) =>
    [...SETTINGS, ...LOCK_FILES].map((name) => join(folder, name)),
  );
  return [...settings, ...Object.keys(bundled.metafile!.inputs).map((path) => resolve(dir, path))];
}
