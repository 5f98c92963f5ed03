import { DatabaseError } from "pg";
import type { Batch, MigrationStep } from "../../protocol/migrations/format";
import { LEDGER } from "./ledger";
import type { Script } from "./script";

/** PostgreSQL quotes a bad value whole. */
const MAX_QUOTE_LENGTH = 1000;
/** In a transaction block, a procedure's COMMIT, a new enum value, and pending trigger events. */
const NEEDS_COMMIT = ["25001", "2D000", "55P04", "55006"];

export interface Failure {
  name: string;
  script: Script;
  step: MigrationStep;
  /** Absent if it was not one of the file's statements that failed, but its commit. */
  batch?: Batch;
  doneBytes: number;
  cause: Error | "lock" | "deadline";
  /** The lock that it had to wait for, and who held it. */
  lock?: string;
  timeoutSec: number;
  /** Takes the values of placeholders out of the server's words. */
  mask(text: string): string;
}

export function describeFailure(failure: Failure): string {
  const { name, step, cause, lock, timeoutSec } = failure;
  const quote = (text: string): string => failure.mask(shorten(text));
  const failed = `${name} failed${describePlace(failure)}`;
  const remains = describeRemains(failure);
  const waited = `End that session or wait for it, or raise timeoutSec.`;
  let lines: (string | false | undefined)[];

  if (cause instanceof DatabaseError && cause.severity !== "FATAL") {
    const needsCommit = step.kind === "transaction" && NEEDS_COMMIT.includes(cause.code!);
    lines = [
      `${failed}: ${quote(cause.message)} (SQLSTATE ${cause.code})`,
      cause.detail && `Detail: ${quote(cause.detail)}`,
      cause.hint && `Hint: ${quote(cause.hint)}`,
      cause.where && `Context: ${quote(cause.where)}`,
      needsCommit && `To commit each statement on its own, put the line "-- no-transaction" before that statement.`,
      remains,
    ];
  } else if (cause instanceof Error) {
    lines = [`The connection was lost during ${name}: ${cause.message}. The next run carries on from ${LEDGER}.`];
  } else if (cause === "lock" && step.kind === "procedure") {
    lines = [`${failed}: it waited too long for ${lock}.`, remains];
  } else if (lock) {
    lines = [`${failed}: timeoutSec (${timeoutSec}) ran out after it waited for ${lock}.`, waited, remains];
  } else {
    lines = [`${failed}: timeoutSec (${timeoutSec}) ran out, and it was stopped. Raise it, up to 900.`, remains];
  }
  // At the deadline, what kept the build waiting would keep DROP INDEX waiting too.
  if (step.builds && cause === "deadline") lines.push("It may have left an invalid index, which the next run drops.");
  return lines.filter(Boolean).join("\n  ");
}

function describePlace({ script, batch, cause }: Failure): string {
  if (!batch) return "";
  const position = cause instanceof DatabaseError && Number(cause.position);
  if (position) return ` at line ${script.lineAt(script.offsetOf(batch, position))}`;
  return batch.lastLine ? ` in a statement of lines ${batch.line} to ${batch.lastLine}` : ` at line ${batch.line}`;
}

function describeRemains({ script, step, doneBytes }: Failure): string {
  const procedure =
    step.kind === "procedure" ? "What that statement had committed stays, and it will start again. " : "";
  if (doneBytes === 0)
    return `${procedure}Nothing${procedure && " else"} of this file was applied, and no later file was run.`;
  return (
    `${procedure}The file is not one transaction: its statements up to line ${script.lineAt(doneBytes)} stay ` +
    `applied, and the next run carries on after them. No later file was run.`
  );
}

function shorten(text: string): string {
  return text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text;
}
