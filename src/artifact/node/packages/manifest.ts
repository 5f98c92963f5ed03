// Turns the folder's package.json into one that `npm install` can follow on the platform, away from the monorepo.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import satisfies from "semver/functions/satisfies";
import { z } from "zod";
import { refuseAll, SourceError, whyInvalid } from "../../files/error";
import type { Folder, SourceFile } from "../../files/folder";
import { findMonorepo, type Monorepo, type Sibling } from "./monorepo";
import { decodeText } from "../../files/text";

export const MANIFEST = "package.json";

const Dependencies = z.record(z.string(), z.string()).optional();
const Manifest = z.looseObject({
  dependencies: Dependencies,
  optionalDependencies: Dependencies,
  peerDependencies: Dependencies,
  devDependencies: Dependencies,
});
export type Manifest = z.infer<typeof Manifest>;

const AT_RUN_TIME = ["dependencies", "optionalDependencies"] as const;
/** npm asks the registry about these too, even with --omit=dev. */
const SECTIONS = [...AT_RUN_TIME, "peerDependencies", "devDependencies"] as const;
export type Section = (typeof SECTIONS)[number];
const ON_THIS_MACHINE = /^(workspace:|link:|portal:|(file:)?(\.\.|\/))/;

export interface Packages {
  /** With no package that the platform cannot or must not fetch, and no "catalog:". */
  manifest: Manifest;
  /** What the platform installs for the code to load. */
  installed: string[];
  /** What the code may load and only this machine has. */
  local: string[];
  /** The ranges that came from outside the folder, as "name@range", which the hash must follow. */
  fromCatalogs: string[];
}

export function parseManifest(file: SourceFile, shownDir: string): Manifest {
  const shown = `${shownDir}/${file.path}`;
  const text = decodeText(file.bytes, shown);
  try {
    return Manifest.parse(JSON.parse(text));
  } catch (error) {
    throw new SourceError("sourceDir", `"${shown}" is not valid: ${whyInvalid(error)}`);
  }
}

export function sortPackages(folder: Folder, given: Manifest, cache?: Map<string, unknown>): Packages {
  const result: Packages = { manifest: { ...given }, installed: [], local: [], fromCatalogs: [] };
  const faults: string[] = [];
  const monorepo = SECTIONS.some((section) => given[section]) ? findMonorepo(folder.root, cache) : undefined;
  const shown = `"${folder.shown}/${MANIFEST}"`;

  for (const section of SECTIONS) {
    if (!given[section]) continue;
    const kept: Record<string, string> = (result.manifest[section] = {});
    const isLoaded = AT_RUN_TIME.some((name) => name === section);
    for (const [name, written] of Object.entries(given[section])) {
      const catalog = /^catalog:(.*)/.exec(written)?.[1];
      const range = catalog === undefined ? written : monorepo?.lookUp(catalog.trim(), name);
      if (range === undefined) {
        if (!isLoaded) continue;
        throw new SourceError("sourceDir", `${shown} takes ${name} from "${written}", and no catalog above it has it.`);
      }
      const sibling = monorepo?.siblings.get(name);
      if (ON_THIS_MACHINE.test(range) || (sibling && meansSibling(folder, monorepo!, sibling, range))) {
        if (isLoaded) result.local.push(name);
        continue;
      }
      if (sibling?.private && !/[:/]/.test(range)) {
        faults.push(
          `${shown} asks for ${name}@${range}, and the monorepo's private ${name} is ${sibling.version}, so the build ` +
            `would ask the registry for that name. Write "*" for your own, or "npm:${name}@${range}" for the registry's.`,
        );
      }
      kept[name] = range;
      if (isLoaded) result.installed.push(name);
      if (isLoaded && catalog !== undefined) result.fromCatalogs.push(`${name}@${range}`);
    }
  }
  refuseAll(faults);
  return result;
}

/** Whether a plain range, such as "*", stands for the monorepo's own package of that name. */
function meansSibling(folder: Folder, { isPnpm }: Monorepo, sibling: Sibling, range: string): boolean {
  if (range !== "*" && !satisfies(sibling.version, range, { includePrerelease: true })) return false;
  if (sibling.private) return true;
  // The team publishes this one, so the name is theirs in the registry too.
  if (sibling.publishConfig && range !== "*") return false;
  if (!isPnpm) return true;
  // pnpm takes a plain range from the registry, unless it is set to link.
  const link = join(folder.root, "node_modules", sibling.name);
  return existsSync(link) && realpathSync(link) === realpathSync(sibling.dir);
}
