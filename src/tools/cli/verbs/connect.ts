import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../../base/problem";
import type { Variables } from "../../stack/pulumi";
import { refuseIfMeantForDev, requireDashes } from "../shared/command-line";
import { portNumber, stackVerb, type Verb } from "../shared/flags";
import { SIGNALS } from "../shared/interrupts";
import { fail, print, printJson, report, say } from "../shared/terminal";

const NOTES = `
Without a command, it prints a URL with the password in it, and stays until
Ctrl-C, for 24 hours at most. A command gets DATABASE_URL and the PG* variables,
and the exit code is its own.

The port takes plain connections. From this machine to the database they are
encrypted, and checked against the Database's ca if it has one.

On a deployed stack it builds a private function, and deletes that afterwards.
In a project where you use dev, it needs either that running, or --stack.

--json prints { url, host, port, database, user, password }.`;

export const connect: Verb = stackVerb("connect")
  .description("open a port on this machine that leads to a database")
  .usage("[options] <database> [-- <command...>]")
  .argument("<database>", "its name in the program, or that of a DatabaseLogin to connect as")
  .argument("[command...]", "a program of this machine, such as psql, and its arguments")
  .option("--port <number>", "the port to open on 127.0.0.1 (default: a free one)", portNumber)
  .addHelpText("after", NOTES)
  .action(async (name, command, { port, ...flags }) => {
    requireDashes(command, "connect shop -- pg_dump -Fc -f shop.dump");
    await refuseIfMeantForDev(flags, "this would connect to");
    const { onStack } = await import("../shared/on-stack.js");
    const { accessTo } = await import("../../stack/deployed/database.js");
    const { WAY_LIFE_MS, withWay } = await import("../../stack/data/way.js");
    await onStack(flags, async (stack, isDev) => {
      const { target, site } = await accessTo(stack, name);
      let isOpen = false;
      const onBroken = (error: Error): unknown => isOpen && report(error);
      const options = { through: isDev ? undefined : { stack, site }, port, onBroken };
      const { leftover } = await withWay(target, options, async (way) => {
        await way.withClient(target, () => Promise.resolve());
        isOpen = true;
        if (command.length > 0)
          return void (process.exitCode = await runHere(command, way.variables(target, process.env)));

        const { database, user, password } = target;
        const url = way.url(target);
        if (flags.json) printJson({ url, host: "127.0.0.1", port: way.port, database, user, password });
        else print(url);
        say("Connected. Ctrl-C closes the port.");
        await sleep(WAY_LIFE_MS, undefined, { signal: AbortSignal.any([stack.signal!, way.ended]) }).catch(() => {});
        way.ended.throwIfAborted();
        stack.signal!.throwIfAborted();
        throw new Problem("the port has been open for 24 hours, and is closed now.");
      });
      if (leftover) fail(leftover);
    });
  });

/** Returns its exit code. While it runs, signals are its to act on: in `psql`, Ctrl-C only cancels a query. */
async function runHere([program, ...args]: string[], env: Variables): Promise<number> {
  const child = spawn(program!, args, { env, stdio: "inherit" });
  const ours = SIGNALS.map((signal) => process.listeners(signal));
  for (const signal of SIGNALS) {
    // A terminal has sent its Ctrl-C to the command too.
    process.on(signal, () => (signal === "SIGINT" && process.stdin.isTTY) || child.kill(signal));
    for (const listener of ours.flat()) process.off(signal, listener);
  }
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    report(new Problem(isMissing ? `there is no "${program}" on PATH.` : `cannot run "${program}".`));
    return isMissing ? 127 : 126;
  } finally {
    SIGNALS.forEach((signal, index) => ours[index]!.forEach((listener) => process.on(signal, listener)));
  }
}
