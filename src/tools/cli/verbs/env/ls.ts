import { formatDuration } from "../../../../base/duration";
import type { RemoteEnvironment } from "../../../testing/registry";
import { environmentsVerb, type Verb } from "../../shared/flags";
import { printJson, printTable, say } from "../../shared/terminal";

export const ls: Verb = environmentsVerb("ls")
  .description("list the project's environments")
  .action(async (flags) => {
    const { hasExpired, inScratchProject, readableEnvironments } = await import("../../env/environments.js");
    await inScratchProject(flags.inline, async (scratch) => {
      const found: RemoteEnvironment[] = [];
      for await (const environment of readableEnvironments(scratch)) found.push(environment);
      if (flags.json) {
        return printJson(
          found.map((one) => ({ name: one.name, expires: one.expires ?? null, expired: hasExpired(one) })),
        );
      }
      if (found.length === 0) return say("There are no environments.");
      const rows = found.map(({ name, expires }) => [name, expires?.toISOString() ?? "never", timeLeft(expires)]);
      printTable([["NAME", "EXPIRES", "LEFT"], ...rows]);
    });
  });

function timeLeft(expires?: Date): string {
  if (!expires) return "";
  const ms = expires.getTime() - Date.now();
  if (ms <= 0) return "expired";
  return ms < 3_600_000 ? formatDuration(ms) : `${Math.round(ms / 3_600_000)}h`;
}
