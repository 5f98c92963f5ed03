import { stackVerb, type Verb } from "../shared/flags";
import { show, showJson } from "../shared/masked-output";

export const backup: Verb = stackVerb("backup")
  .description("back up a database's instance, and wait for that")
  .argument("<database>", "its name in the program")
  .action(async (name, flags) => {
    const { onStack } = await import("../shared/on-stack.js");
    const { backUp } = await import("../../stack/deployed/database.js");
    await onStack(flags, async (stack) => {
      const done = await backUp(stack, name);
      if (flags.json) showJson(done);
      else show(`Nubes reports a backup of the whole instance "${done.instance}" (operation ${done.operation}).`);
    });
  });
