import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import type { Client } from "pg";
import type { Request } from "../../stack/data/query";
import { refuseIfMeantForDev } from "../shared/command-line";
import { stackVerb, type Verb } from "../shared/flags";
import { show, showJson } from "../shared/masked-output";
import { KeptResult, PrintedResults } from "../shared/query-output";
import { fail, say } from "../shared/terminal";
import { UsageError } from "../shared/usage";

const NOTES = `
It goes the way of connect, so on a deployed stack each run builds a function.

It is one transaction, read-only without --write. A statement may wait 5 seconds
for a lock. A write that had committed before Ctrl-C stays. Notices go to
standard error. COPY … TO STDOUT prints, and COPY … FROM STDIN reads.

In a project where you use dev, --write needs either that running, or --stack.

--json prints { columns, rows, commands }, with values as PostgreSQL writes them.`;

/** A query that starts with a comment has a space or a second line. */
const FLAG = /^--?\w\S*$/;

export const sql: Verb = stackVerb("sql")
  .description("run a query, as the database's owner or as a login")
  .argument("<database>", "its name in the program, or that of a DatabaseLogin to connect as")
  .argument("[query]", "one statement, or with --write several (default: standard input)")
  .option("--write", "let it change the database")
  .allowUnknownOption()
  .addHelpText("after", NOTES)
  .action(async (name, given, { write = false, ...flags }) => {
    const unknown = [name, given ?? ""].find((text) => FLAG.test(text));
    if (unknown)
      throw new UsageError(`unknown option '${unknown.split("=")[0]}'.`, { next: "Add --help for the usage." });
    const text = (given === undefined || given === "-" ? await readInput() : given).trim();
    if (!text) throw new UsageError("the query is empty.");
    if (write) await refuseIfMeantForDev(flags, "--write would change");
    const { onStack } = await import("../shared/on-stack.js");
    const { accessTo } = await import("../../stack/deployed/database.js");
    const { withWay } = await import("../../stack/data/way.js");
    await onStack(flags, async (stack, isDev) => {
      const { target, site } = await accessTo(stack, name);
      const request = { sql: text, write, input: process.stdin.isTTY ? undefined : process.stdin };
      const { leftover } = await withWay(target, { through: isDev ? undefined : { stack, site } }, (way) =>
        way.withClient(target, (client) => ask(client, request, flags.json, stack.signal!)),
      );
      if (leftover) fail(leftover);
    });
  });

async function readInput(): Promise<string> {
  if (process.stdin.isTTY)
    throw new UsageError("there is no query.", { next: "Give it as an argument, or on standard input." });
  const bytes = await buffer(process.stdin);
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new UsageError("the query is not UTF-8 text (it may be UTF-16 or Windows-1251).", {
    next: "Save it as UTF-8.",
  });
}

async function ask(client: Client, request: Request, json: boolean | undefined, cancel: AbortSignal): Promise<void> {
  const { runQuery } = await import("../../stack/data/query.js");
  const hangUp = (): void => void client.connection.stream.destroy();
  cancel.throwIfAborted();
  cancel.addEventListener("abort", hangUp);
  if (json) {
    const kept = new KeptResult();
    const commands = await runQuery(client, request, kept);
    return showJson({ ...kept.result, commands });
  }
  // A reader that has had enough, as `head` has, ends a read. A write must run to its end.
  let isUnwanted = false;
  if (!request.write) process.stdout.once("error", () => ((isUnwanted = true), hangUp()));
  const printed = new PrintedResults();
  const commands = await runQuery(client, request, printed).catch((error: unknown) => {
    if (!isUnwanted) throw error;
  });
  await printed.flush();
  const { rowCount, hasCopied } = printed;
  if (request.write || rowCount === undefined) commands?.forEach(hasCopied ? say : show);
  else if (commands) say(`(${rowCount} ${rowCount === 1 ? "row" : "rows"})`);
}
