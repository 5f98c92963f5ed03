import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { strFromU8, unzipSync } from "fflate";
import { afterAll, expect } from "vitest";
import { buildArtifact, SourceError } from "../../src/artifact";

const scratch = mkdtempSync(join(tmpdir(), "sless-source-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A new folder with these files, written in the order given. */
export function folder(files: Record<string, string | Uint8Array>) {
  const dir = mkdtempSync(join(scratch, "моя функция "));
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), contents);
  }
  return dir;
}

export const hashOf = async (dir: string, spec = {}) => (await buildArtifact({ dir, ...spec })).codeHash;
export const artifactHashOf = async (dir: string, spec = {}) => (await buildArtifact({ dir, ...spec })).hash;

export async function archiveOf(dir: string, spec = {}) {
  const entries = Object.entries(unzipSync((await buildArtifact({ dir, ...spec })).zip()));
  return Object.fromEntries(entries.map(([path, bytes]) => [path, strFromU8(bytes)]));
}

/** The refusal, as "property: message". */
export async function refusalOf(dir: string, spec = {}) {
  const error = await buildArtifact({ dir, ...spec }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SourceError);
  return `${error.property}: ${error.message}`;
}

/** The archive of a JavaScript folder, with the wrapper taken off again. */
export async function unwrappedOf(dir: string, spec = {}) {
  const files = await archiveOf(dir, spec);
  for (const added of ["sless_entry.js", "_sless_wrapper.cjs"]) delete files[added];
  return files;
}

/** Unpacks the archive beside `installed`, and has a new Node process call it as the platform would. */
export async function resultOf(dir: string, installed = {}, spec = {}) {
  const cwd = folder({ ...(await archiveOf(dir, spec)), ...installed });
  const manifest = join(cwd, "package.json");
  const { dependencies = {} } = existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8").trim()) : {};
  // As npm links a sibling.
  for (const [name, range] of Object.entries<string>(dependencies).filter(([, range]) => range.startsWith("file:"))) {
    mkdirSync(dirname(join(cwd, "node_modules", name)), { recursive: true });
    symlinkSync(join(cwd, range.slice("file:".length)), join(cwd, "node_modules", name));
  }
  return callIn(cwd);
}

export async function callIn(cwd: string) {
  const script = `require("./sless_entry.js").handle({}).then((result) => console.log(JSON.stringify(result)))`;
  return JSON.parse((await execa(process.execPath, ["-e", script], { cwd })).stdout);
}

/** Why the folder is refused, or "" if it is not. */
export const faultsOf = (dir: string) =>
  buildArtifact({ dir }).then(
    () => "",
    (error: Error) => error.message,
  );
