// Usage: node scripts/with-tools.mjs COMMAND [ARGS...]. Sets up every tool, then runs the command with them on PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { prepare } from "./setup.mjs";
import { tools } from "./tools.mjs";

try {
  const [command, ...args] = process.argv.slice(2);
  if (!command) throw new Error("Usage: node scripts/with-tools.mjs COMMAND [ARGS...]");
  const child = spawn(command, args, { env: await prepare(Object.keys(tools)), stdio: "inherit" });

  // The terminal sends Ctrl-C to the command too, and a second one would cut its clean-up short.
  process.on("SIGINT", () => {});
  process.on("SIGTERM", () => child.kill());
  const [code, signal] = await once(child, "exit");
  process.exitCode = code ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)];
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
