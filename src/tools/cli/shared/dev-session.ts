// How `status` and its kin find the `dev` that runs in a project: by a file outside it, which only this user can read.
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { cacheFolder } from "../../../base/cache-folder";
import { hasStopped } from "../../../base/http/local-cloud";
import { sha256 } from "../../../base/sha256";
import { findProjectDir } from "../../stack/project";
import { Pulumi, type Variables } from "../../stack/pulumi";
import { Stack } from "../../stack/stack";

interface Session {
  /** Where `pulumi` runs. */
  dir: string;
  name: string;
  /** The stack's own variables, which take the place of all of the shell's with these prefixes. */
  env: Variables;
  persists: boolean;
}

const STACKS_OWN = /^(SLESS|NUBES|PULUMI)_/;

function fileOf(projectDir: string): string {
  const name = sha256(realpathSync(projectDir)).slice(0, 24);
  return cacheFolder("dev", `${name}.json`);
}

const variables = (env: Variables, isOwn: boolean): Variables =>
  Object.fromEntries(Object.entries(env).filter(([name]) => STACKS_OWN.test(name) === isOwn));

/** Returns the way to withdraw it. */
export function announce(projectDir: string, { dir, name, pulumi }: Stack, persists: boolean): () => void {
  const file = fileOf(projectDir);
  const text = JSON.stringify({ dir, name: name!, env: variables(pulumi.env, true), persists } satisfies Session);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, text, { mode: 0o600 });
  writeFileSync(`${file}.has-run`, "");
  return () => void (existsSync(file) && readFileSync(file, "utf8") === text && rmSync(file));
}

/** Whether this user has ever run `dev` in the project that `cwd` is in. */
export function hasRunDev(cwd: string): boolean {
  const projectDir = findProjectDir(cwd);
  return projectDir !== undefined && existsSync(`${fileOf(projectDir)}.has-run`);
}

/** A `dev` that was killed has left its file, so its cloud must answer too. */
export async function findSession(cwd: string): Promise<{ stack: Stack; persists: boolean } | undefined> {
  // From a subfolder Pulumi would find the project, and with it the real stack.
  const projectDir = findProjectDir(cwd);
  if (!projectDir || !existsSync(fileOf(projectDir))) return undefined;
  const { dir, name, env, persists } = JSON.parse(readFileSync(fileOf(projectDir), "utf8")) as Session;
  if (await hasStopped(env.SLESS_ENDPOINT!, env.SLESS_LOCAL!)) return undefined;
  return { stack: new Stack(new Pulumi({ ...variables(process.env, false), ...env }), dir, name), persists };
}
