import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { LocalCloudEnv } from "../../local-cloud";
import { cloudOptions, cloudVerb, type Verb } from "../shared/flags";
import { catchInterrupts, SIGNALS } from "../shared/interrupts";
import { print, printJson, printTable, say } from "../shared/terminal";

const NOTES = `
Functions' logs go to standard error. Give pulumi a stack that holds nothing
real. Exit code: the command's, or 127 if there is no such command.`;

export const local: Verb = cloudVerb("local")
  .summary("run a local cloud, alone or around a command")
  .description("Starts a local cloud. Prints its variables and waits for Ctrl-C, or runs a command under them.")
  .usage("[options] [-- command...]")
  .argument("[command...]", "the command to run, whose exit code becomes this one's")
  .option("--list-faults", "print the known faults, and start nothing")
  .option("--json", "print the variables or the faults as JSON")
  .passThroughOptions()
  .addHelpText("after", NOTES)
  .action(async ([command, ...args], flags) => {
    const { knownFaults, startLocalCloud } = await import("../../local-cloud/index.js");
    if (flags.listFaults) {
      if (flags.json) return printJson(knownFaults);
      return printTable(knownFaults.map(({ id, api, description }) => [id, api, description]));
    }
    const cloud = await startLocalCloud(cloudOptions(flags, process.stderr));
    try {
      if (command === undefined) await serve(cloud.env, flags.json);
      else process.exitCode = await run(command, args, cloud.env);
    } finally {
      await cloud.stop();
    }
  });

async function serve(env: LocalCloudEnv, json = false): Promise<void> {
  const { cancel } = catchInterrupts();
  if (json) printJson(env);
  else for (const [name, value] of Object.entries(env)) print(`export ${name}=${value}`);
  say("The local cloud is running. Ctrl-C stops it and removes its data.");
  await once(cancel, "abort");
}

/** Returns the exit code that a shell would give. The cloud stays up for as long as the command takes to end. */
async function run(command: string, args: string[], env: LocalCloudEnv): Promise<number> {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: "inherit" });
  // A terminal sends Ctrl-C to the command too, and a second one would cut its clean-up short.
  const inTerminal = [process.stdin, process.stdout, process.stderr].some(({ isTTY }) => isTTY);
  for (const signal of SIGNALS) process.on(signal, () => (signal === "SIGINT" && inTerminal) || child.kill(signal));
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    process.exitCode = missing ? 127 : 126;
    throw new Error(`Cannot run "${command}": ${missing ? "no such command" : (error as Error).message}.`, {
      cause: error,
    });
  }
}
