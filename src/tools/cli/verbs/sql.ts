import { QUERY_LIMITS, type QueryResult } from "../../../pod/protocol/sql";
import { backUp, sql } from "../../stack/deployed/database";
import { findSession, hasRunDev } from "../shared/dev-session";
import { fail, say } from "../shared/terminal";
import { UsageError } from "../shared/usage";
import { onStack, type StackFlags } from "../shared/on-stack";
import { show, showJson, showTable } from "../shared/masked-output";

export interface SqlFlags extends StackFlags {
  write?: boolean;
}

export async function runQuery(name: string, query: string, { write = false, ...flags }: SqlFlags): Promise<void> {
  if (!query.trim()) throw new UsageError("the query is empty.");
  if (write && flags.stack === undefined) await refuseIfMeantForDev(flags.cwd ?? ".");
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
}

/** The same words that empty a table under `dev` would, once that has ended, empty it in the selected stack. */
async function refuseIfMeantForDev(cwd: string): Promise<void> {
  if (!hasRunDev(cwd) || (await findSession(cwd))) return;
  throw new UsageError("dev is not running in this project, so --write would change the selected stack.", {
    next: "Nothing was run. Start dev, or name the stack with --stack.",
  });
}

function showResult({ columns, rows, truncated, commands }: QueryResult, write: boolean): void {
  if (columns.length > 0) showTable([columns, ...rows.map((row) => row.map((value) => value ?? "NULL"))]);
  if (write || columns.length === 0) commands.forEach(show);
  else if (!truncated) say(`(${rows.length} ${rows.length === 1 ? "row" : "rows"})`);
}

export function backup(name: string, flags: StackFlags): Promise<void> {
  return onStack(flags, async (stack) => {
    const done = await backUp(stack, name);
    if (flags.json) showJson(done);
    else show(`Nubes reports a backup of the whole instance "${done.instance}" (operation ${done.operation}).`);
  });
}
