import { constants } from "node:os";
import { redact } from "../../../base/redact";
import { asText } from "../doctor/print";
import { jsonFlag, settingsVerb, type Verb } from "../shared/flags";
import { SIGNALS } from "../shared/interrupts";
import { say, write as writeTo } from "../shared/terminal";

const NOTES = `
--setting takes no token. doctor allows 10 s for a request, 30 s for an upload,
5 minutes for a build, and 1 minute each for an API's reads, a pod, a job and the
clean-up. After kill -9, delete its objects by the prefix that it printed first.

--json prints { ok, findings, event }. A finding has id, section, subject, detail,
fails, and a status of holds, differs or "not checked". One that differs has a
remedy (tolerated, setting, action or none), and may have fixes: [{ setting, value }].

Exit code: 0 if nothing differs but what the client tolerates, 1 otherwise.`;

export const doctor: Verb = settingsVerb("doctor")
  .summary("check your tools, token and endpoints, and this package's assumptions")
  .description(
    "Checks your tools, token and endpoints, then what this package assumes about sless and Nubes. " +
      "It only reads, unless --write is given, and it never writes to Nubes.",
  )
  .option("--write", "also build and call throwaway sless objects, and remove them")
  .option("--runtime <name>", "the runtime that your functions use, so that no other is asked for")
  .addOption(jsonFlag)
  .addHelpText("after", NOTES)
  .action(async (flags) => {
    const { gatherSettings } = await import("../shared/settings.js");
    const { examine } = await import("../doctor/examine.js");
    const settings = await gatherSettings(flags, process.env);

    const interruption = new AbortController();
    // Later signals are ignored too: npx passes each Ctrl-C on a second time, and the clean-up has its own deadline.
    const interrupt = (signal: (typeof SIGNALS)[number]): void => interruption.abort(signal);
    for (const signal of SIGNALS) process.on(signal, interrupt);

    const { write, runtime } = flags;
    const progress = (line: string): void => say(redact(line));
    const report = await examine({ settings, env: process.env, write, runtime, progress, signal: interruption.signal });
    const text = flags.json ? JSON.stringify(report, null, 2) : asText(report);
    await new Promise<void>((resolve) => writeTo(process.stdout, `${text}\n`, resolve));

    const signal = interruption.signal.reason as (typeof SIGNALS)[number] | undefined;
    // A call that was abandoned would keep the process alive.
    if (signal) process.exit(128 + constants.signals[signal]);
    for (const name of SIGNALS) process.off(name, interrupt);
    process.exitCode = report.ok ? 0 : 1;
  });
