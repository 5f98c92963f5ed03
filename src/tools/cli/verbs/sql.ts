import { QUERY_LIMITS, type QueryResult } from "../../../pod/protocol/sql";
import { stackVerb, type Verb } from "../shared/flags";
import { show, showJson, showTable } from "../shared/masked-output";
import { fail, say } from "../shared/terminal";
import { UsageError } from "../shared/usage";

const NOTES = `
Each run builds a function, and so leaves an image in the registry.

It is one transaction, read-only without --write. A query may have 64 KiB. A
statement may take 5 minutes, and wait 5 seconds for a lock. A result is cut at
1,000 rows or 32 KiB, and says so. A write that had committed before Ctrl-C stays.

In a project where you use dev, --write needs either that running, or --stack.

--json prints { columns, rows, truncated, commands }, with values as PostgreSQL
writes them.`;

export const sql: Verb = stackVerb("sql")
  .description("run a query inside the platform, as the database's owner")
  .argument("<database>", "its name in the program")
  .argument("<query>", "one statement, or with --write several")
  .option("--write", "let it change the database")
  .addHelpText("after", NOTES)
  .action(async (name, query, { write = false, ...flags }) => {
    if (!query.trim()) throw new UsageError("the query is empty.");
    if (write && flags.stack === undefined) await refuseIfMeantForDev();
    const { onStack } = await import("../shared/on-stack.js");
    const { sql } = await import("../../stack/deployed/database.js");
    await onStack(flags, async (stack) => {
      const { result, leftover } = await sql(stack, name, { sql: query.trim(), write });
      if (flags.json) showJson({ ...result, types: undefined });
      else showResult(result, write);
      if (result.truncated) {
        const { rows, bytes } = QUERY_LIMITS;
        say(`The result was cut after ${result.rows.length} rows: the limit is ${rows} rows or ${bytes / 1024} KiB.`);
      }
      if (leftover) fail(leftover);
    });
  });

/** The same words that empty a table under `dev` would, once that has ended, empty it in the selected stack. */
async function refuseIfMeantForDev(): Promise<void> {
  const { findSession, hasRunDev } = await import("../shared/dev-session.js");
  if (!hasRunDev(".") || (await findSession("."))) return;
  throw new UsageError("dev is not running in this project, so --write would change the selected stack.", {
    next: "Nothing was run. Start dev, or name the stack with --stack.",
  });
}

function showResult({ columns, rows, truncated, commands }: QueryResult, write: boolean): void {
  if (columns.length > 0) showTable([columns, ...rows.map((row) => row.map((value) => value ?? "NULL"))]);
  if (write || columns.length === 0) commands.forEach(show);
  else if (!truncated) say(`(${rows.length} ${rows.length === 1 ? "row" : "rows"})`);
}
