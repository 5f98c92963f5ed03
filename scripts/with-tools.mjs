// Usage: node scripts/with-tools.mjs [--core] COMMAND [ARGS...]. Sets up every tool, or with --core only Pulumi and
// PostgreSQL, and then runs the command with them on PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { prepare } from "./setup.mjs";
import { root } from "./shell.mjs";
import { tools } from "./tools.mjs";

try {
  const isCore = process.argv[2] === "--core";
  const [command, ...args] = process.argv.slice(isCore ? 3 : 2);
  if (!command) throw new Error("Usage: node scripts/with-tools.mjs [--core] COMMAND [ARGS...]");
  const needed = isCore ? ["pulumi", "postgres"] : Object.keys(tools);
  // Under another run of this script, that one sets them up.
  const { env, rest } = await prepare(process.env.TOOLS_OF === root ? [] : needed);
  const child = spawn(command, args, { env: { ...env, TOOLS_OF: root }, stdio: "inherit" });
  rest.catch(() => child.kill());

  // The terminal sends Ctrl-C to the command too, and a second one would cut its clean-up short.
  process.on("SIGINT", () => {});
  process.on("SIGTERM", () => child.kill());
  const [code, signal] = await once(child, "exit");
  await rest;
  process.exitCode = code ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)];
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
