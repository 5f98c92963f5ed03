import { environmentsVerb, type Verb } from "../../shared/flags";
import { fail, print, printJson, say } from "../../shared/terminal";

export const sweep: Verb = environmentsVerb("sweep")
  .description("destroy the environments that have expired")
  .option("--dry-run", "only say which they are")
  .action(async (flags) => {
    const { destroy, hasExpired, inScratchProject, readableEnvironments } = await import("../../env/environments.js");
    await inScratchProject(flags.inline, async (scratch, { cancel }) => {
      const results: { name: string; expires?: Date; destroyed: boolean }[] = [];
      for await (const environment of readableEnvironments(scratch)) {
        if (cancel.aborted) break;
        if (!hasExpired(environment)) continue;
        const { name, expires } = environment;
        // One environment that is stuck must not keep the others alive.
        const destroyed = !flags.dryRun && (await destroy(scratch, environment).then(() => true, fail)) === true;
        results.push({ name, expires, destroyed });
        const verb = flags.dryRun ? "Would destroy" : destroyed ? "Destroyed" : "Could not destroy";
        (flags.json ? say : print)(`${verb} "${name}", which expired at ${expires?.toISOString()}.`);
      }
      if (flags.json) printJson(results);
      else if (results.length === 0 && !cancel.aborted) say("No environment has expired.");
    });
  });
