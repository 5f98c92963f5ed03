// Runs a function's `build` on this machine.
import { spawn } from "node:child_process";
import { existsSync, realpathSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import { SourceError } from "../files/error";
import { ancestorsOf } from "../files/slessignore";
import { type BuildStep, outputsOf } from "./step";

/** The platform's tokens, Pulumi's login, passphrase and config, and what Pulumi sets for its own Node processes. */
const NOT_FOR_A_BUILD = /^((SLESS|NUBES|PULUMI)_|KUBECONFIG$|TS_NODE_)/i;
const SHOWN_LINES = 20;

export interface Caller {
  /** Gets each line of the command's output. */
  say?(line: string): void;
  /** Builds that share this run each command once in each folder. */
  cache?: Map<string, unknown>;
  signal?: AbortSignal;
}

export async function runBuildStep(dir: string, step: BuildStep, caller: Caller): Promise<void> {
  const { cache = new Map<string, unknown>() } = caller;
  const outputs = outputsOf(step);
  const stray = outputs.find((path) => isAbsolute(path) || /^\.\.?(\/|$)/.test(path));
  if (stray !== undefined) {
    throw new SourceError("build", `its output "${stray}" must be a folder or file inside "${dir}", such as "dist".`);
  }
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SourceError(
      "sourceDir",
      `There is no folder "${dir}" for the build to run in. Give the one with the sources.`,
    );
  }
  const root = realpathSync(dir);
  const [key, lastKey] = [JSON.stringify(["build", root, step.command]), JSON.stringify(["last build", root])];
  if (!cache.has(key)) {
    // Two commands in one folder would trip over each other's files.
    const last = Promise.allSettled([cache.get(lastKey)]);
    const running = last.then(() => run(root, step.command, caller));
    cache.set(key, running).set(lastKey, running);
  }
  await cache.get(key);

  const missing = outputs.find((path) => !existsSync(join(root, path)));
  if (missing !== undefined) {
    throw new SourceError(
      "build",
      `\`${step.command}\` made no "${missing}" in "${dir}". Set output to what it makes.`,
    );
  }
}

function run(cwd: string, command: string, { say, signal }: Caller): Promise<void> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_FOR_A_BUILD.test(name)));
  const path = Object.keys(env).find((name) => name.toUpperCase() === "PATH") ?? "PATH";
  env[path] = [...ancestorsOf(cwd).map((dir) => join(dir, "node_modules", ".bin")), env[path]].join(delimiter);

  say?.(`$ ${command}`);
  const child = spawn(command.replace(/\r\n?/g, "\n"), {
    cwd,
    env,
    signal,
    shell: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      if (line.trim() === "") return;
      lines = [...lines.slice(1 - SHOWN_LINES), line];
      say?.(line);
    });
  }
  return new Promise((resolve, reject) => {
    const fail = (how: string): void => {
      const ending = lines.length > 0 ? ` Its last lines:\n  ${lines.join("\n  ")}` : "";
      reject(new SourceError("build", `\`${command}\` ${how}.${ending}`));
    };
    child.once("error", (error) => fail(`did not run: ${error.message}`));
    child.once("close", (code, killedBy) => {
      if (code === 0) resolve();
      else fail(code === null ? `was ended by ${killedBy}` : `failed with exit code ${code}`);
    });
  });
}
