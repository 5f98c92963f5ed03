import { Command } from "commander";
import type { Flags } from "./command";

export function doctorCommand(): Command {
  return new Command("doctor")
    .summary("check your tools, token and endpoints, and this package's assumptions")
    .description(
      "Checks your tools, token and endpoints, then what this package assumes about sless and Nubes. " +
        "It only reads, unless --write is given, and it never writes to Nubes.",
    )
    .option("--write", "also build and call throwaway sless objects, and remove them")
    .option("-s, --stack <name>", "read the settings from this stack's config too")
    .option("-C, --cwd <dir>", "the Pulumi project that --stack belongs to")
    .option(
      "-c, --config <key=value>",
      "a setting, such as sless:namespace=default; may be repeated",
      (pair: string, earlier: string[] = []) => [...earlier, pair],
    )
    .option("--runtime <name>", "the runtime that your functions use, so that no other is asked for")
    .option("--json", "print the report as JSON")
    .addHelpText("after", "\nExit code: 0 if nothing differs but what the client tolerates, 1 otherwise.")
    .action(async (flags: Flags) => {
      // The other commands should not wait for the clients to load.
      const { run } = await import("./command.js");
      await run(flags);
    });
}
