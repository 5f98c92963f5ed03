import { environmentsVerb, type Verb } from "../../shared/flags";
import { print, printJson } from "../../shared/terminal";
import { checkUsage } from "../../shared/usage";

export const down: Verb = environmentsVerb("down")
  .description("destroy an environment with its data, if it exists")
  .argument("<name>", "the stack's name")
  .action(async (name, flags) => {
    const { checkName, findEnvironment } = await import("../../../testing/registry.js");
    const { destroy, inScratchProject } = await import("../../env/environments.js");
    checkUsage(() => checkName(name));
    await inScratchProject(flags.inline, async (scratch) => {
      const found = await findEnvironment(scratch, name);
      if (found) await destroy(scratch, found);
      if (flags.json) printJson({ name, destroyed: found !== undefined });
      else print(found ? `Destroyed "${name}".` : `There is no environment "${name}".`);
    });
  });
