import type { Status } from "../../stack/deployed/status";
import { stackVerb, type Verb } from "../shared/flags";
import { show, showJson, showTable } from "../shared/masked-output";
import { say } from "../shared/terminal";

const NOTES = `
It calls each URL with its probe. What was changed outside Pulumi is listed, and
pulumi up --refresh undoes it. The last migration is the state's word, and
"backups on" means that the instance has a running storage for them.

Exit code: 1 if something is down or cannot be seen, or the last migration failed.`;

export const status: Verb = stackVerb("status")
  .description("show each function, trigger and database as it is now")
  .addHelpText("after", NOTES)
  .action(async (flags) => {
    const { onStack } = await import("../shared/on-stack.js");
    const { statusOf } = await import("../../stack/deployed/status.js");
    await onStack(flags, async (stack, isDev) => {
      const rows = await statusOf(stack);
      // `dev` uploads code without the engine.
      if (isDev) for (const row of rows) row.drift = row.drift.filter((change) => !change.includes("other code"));
      const ok = rows.every(({ problem }) => problem === undefined);
      if (!ok) process.exitCode = 1;
      if (flags.json) return showJson({ ok, resources: rows });
      if (rows.length === 0) return say("The stack has no function, trigger or database.");

      showTable([
        ["NAME", "KIND", "PHASE", "DETAILS"],
        ...rows.map((row) => [row.name, row.kind, row.phase, detailsOf(row)]),
      ]);
      for (const { name, kind, problem, drift } of rows) {
        if (problem) show(`\nProblem: the ${kind} ${name}. ${problem}`);
        if (drift.length > 0) show(`\nChanged outside Pulumi: the ${kind} ${name}: ${drift.join("; ")}.`);
      }
    });
  });

function detailsOf({ url, answers, schedule, lastMigration, backups, ...row }: Status): string {
  const details = [
    url,
    url && (answers === undefined ? "not called" : answers ? "answers" : "does not answer"),
    row.private && "private",
    schedule,
    lastMigration && `at ${lastMigration}`,
    backups !== undefined && `backups ${backups ? "on" : "off"}`,
  ];
  return details.filter(Boolean).join(", ");
}
