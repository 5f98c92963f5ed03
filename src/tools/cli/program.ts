// What all verbs have in common: -C, the exit codes, and how a failure is reported.
import { Command } from "@commander-js/extra-typings";
import { readFileSync } from "node:fs";
import type { Verb } from "./shared/flags";
import { changeDirectory } from "./shared/paths";
import { fail } from "./shared/terminal";
import { USAGE_ERROR } from "./shared/usage";

const NOTES = `
-C goes before or after any verb. Other relative paths then start at its folder.

Results go to standard output, and progress and errors to standard error.
Exit code: 0 for success, 1 for a failure, 2 for a usage error, and 130 for an
interrupted verb other than dev and local. run and connect give their command's.

In dev and env, the first Ctrl-C lets Pulumi finish the steps that it has begun,
and then cleans up. A second stops it at once, which can leave real resources.`;

export function run(verbs: Verb[]): void {
  const manifest = readFileSync(require.resolve("pulumi-sless/package.json"), "utf8");
  const program = new Command("pulumi-sless")
    .description("A local loop, a look into a running stack, and an environment per pull request, for sless and Nubes.")
    .version((JSON.parse(manifest) as { version: string }).version)
    .enablePositionalOptions()
    .addHelpText("after", NOTES);
  for (const verb of verbs) program.addCommand(verb);
  addCommonBehaviour(program);

  // A closed terminal or pipe is no failure, and must not cut a clean-up short.
  process.stderr.on("error", () => {});
  process.stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    // But a full disk has cut the result short.
    if (code !== "EPIPE" && !process.stdout.isTTY) fail(new Error(`Cannot write the output: ${message}`));
  });

  program.parseAsync().catch(fail);
}

function addCommonBehaviour(command: Verb): void {
  command
    // It takes effect as it is parsed, so no verb has to know of it.
    .option("-C, --cwd <dir>", "run as if started in this folder", changeDirectory)
    .enablePositionalOptions()
    .showHelpAfterError("Add --help for the usage.")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_ERROR));
  command.commands.forEach(addCommonBehaviour);
}
