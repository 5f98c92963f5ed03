// Finding and running programs with Node alone, since set-up starts before `npm ci`.
import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const toolsBin = join(root, ".tools", "bin");

/** Without our own links, which must not pass for the user's installation. */
const PATH = (process.env.PATH ?? "")
  .split(delimiter)
  .filter((dir) => dir && resolve(dir) !== toolsBin)
  .join(delimiter);

/** Aborting it ends every program that `run` started. */
export const running = new AbortController();

/** @type {(program: string, folders?: string) => string} The program's path, or "". */
export const which = (program, folders = PATH) =>
  folders
    .split(delimiter)
    .map((dir) => dir && resolve(dir, program))
    .find(existsSync) ?? "";

/** @type {(program: string, args: string[]) => string} What a quick command prints, or "" if it cannot run. */
export const ask = (program, args) =>
  spawnSync(program, args, {
    encoding: "utf8",
    env: { ...process.env, PATH, PULUMI_SKIP_UPDATE_CHECK: "true" },
  }).stdout?.trim() ?? "";

/** @type {(text: string, minimum: string) => boolean} Whether the first version in `text` reaches `minimum`. */
export const atLeast = (text, minimum) =>
  (text.match(/\d+(\.\d+)+/)?.[0] ?? "0").localeCompare(minimum, "en", { numeric: true }) >= 0;

/**
 * Runs a program quietly. If it fails, the error holds the end of what it printed.
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd?: string, env?: Record<string, string> }} [options]
 * @returns {Promise<void>}
 */
export function run(program, args, { cwd = root, env } = {}) {
  return new Promise((done, fail) => {
    const child = spawn(program, args, {
      cwd,
      env: { ...process.env, PATH, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      signal: running.signal,
    });
    let tail = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (tail = (tail + text).slice(-4000)));
    }
    child.on("error", fail);
    child.on("close", (code) => (code === 0 ? done() : fail(new Error(`${program} ${args.join(" ")}\n${tail}`))));
  });
}
