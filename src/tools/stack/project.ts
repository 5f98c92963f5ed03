import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "yaml";

/** What this package needs to know of a Pulumi project. */
export interface Project {
  name: string;
  /** Absent for an inline program that belongs to no folder. */
  dir?: string;
  main?: string;
  backend?: { url?: string };
  config?: Record<string, unknown>;
}

export const INLINE_PROJECT = "inline";

function projectFileIn(dir: string): string | undefined {
  return ["yaml", "yml", "json"].map((extension) => join(dir, `Pulumi.${extension}`)).find(existsSync);
}

/** The project that Pulumi would work on in this folder: the nearest at or above it. */
export function findProjectDir(folder: string): string | undefined {
  const dir = resolve(folder);
  if (!existsSync(dir)) return undefined;
  return projectFileIn(dir) ? dir : dirname(dir) === dir ? undefined : findProjectDir(dirname(dir));
}

/** Unlike Pulumi, this does not look in parent folders: a mistyped path must not deploy some other project. */
export function readProject(folder: string): Project {
  const dir = resolve(folder);
  const file = projectFileIn(dir);
  if (!file) throw new Error(`${dir} ${existsSync(dir) ? "holds no Pulumi.yaml" : "does not exist"}.`);

  let settings: Partial<Project> | null;
  try {
    settings = parse(readFileSync(file, "utf8"), { merge: true }) as Partial<Project> | null;
  } catch (error) {
    throw new Error(`${file} cannot be read: ${(error as Error).message}`, { cause: error });
  }
  const { name, main, backend, config } = settings ?? {};
  if (!name) throw new Error(`${file} gives the project no name.`);
  return { name: String(name), dir, main, backend, config };
}
