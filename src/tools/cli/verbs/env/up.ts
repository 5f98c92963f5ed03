import { Command } from "@commander-js/extra-typings";
import { configOptions, jsonFlag, withConfigFlags, type Verb } from "../../shared/flags";
import { printJson, printTable, relay, say } from "../../shared/terminal";
import { checkUsage } from "../../shared/usage";

const NOTES = `
A new environment that fails is destroyed; an older one stays. Without
--config-from, it starts from the config of its last deployment.

--data-from fills each database once, when it is new. The environment remembers
it, so the flag may be repeated or left out later, but not added or changed.`;

export const up: Verb = withConfigFlags(new Command("up"))
  .description("create or update an environment, and renew its expiry")
  .argument("<name>", "the stack's name, such as pr-12")
  .option("--ttl <duration>", "how long until sweep may destroy it, such as 90m or 7d (default: 24h)")
  .option("--secrets-provider <provider>", "for a new stack, as in pulumi stack init")
  .option("--show-secrets", "print secret outputs in clear")
  .addOption(jsonFlag)
  .addHelpText("after", NOTES)
  .action(async (name, { ttl, secretsProvider, showSecrets = false, ...flags }) => {
    const { checkName, expiryAfter } = await import("../../../testing/registry.js");
    const { Deployment } = await import("../../../testing/deployment.js");
    const { interruptible } = await import("../../env/environments.js");
    checkUsage(() => checkName(name));
    if (ttl !== undefined) checkUsage(() => expiryAfter(ttl));
    const options = { ...configOptions(flags), dir: ".", remote: { name, ttl, secretsProvider }, onOutput: relay };
    const deployment = await Deployment.open(options, interruptible());
    try {
      const outputs = await deployment.upOrUndo(() => deployment.stack.outputs({ showSecrets }));
      if (flags.json) return printJson({ name, expires: deployment.expires, outputs });
      say(`"${name}" is up, and expires at ${deployment.expires?.toISOString()}.`);
      printTable(
        Object.entries(outputs).map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
      );
    } finally {
      deployment.close();
    }
  });
