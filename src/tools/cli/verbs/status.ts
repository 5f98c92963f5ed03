import { type Status, statusOf } from "../../stack/deployed/status";
import { say } from "../shared/terminal";
import { onStack, type StackFlags } from "../shared/on-stack";
import { show, showJson, showTable } from "../shared/masked-output";

export function status(flags: StackFlags): Promise<void> {
  return onStack(flags, async (stack, isDev) => {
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
}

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
