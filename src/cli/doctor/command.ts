import { constants } from "node:os";
import { explain, redact } from "../../redact";
import { examine } from "./examine";
import { asText } from "./print";
import { gatherSettings, type SettingFlags } from "./settings";

export interface Flags extends SettingFlags {
  write?: boolean;
  runtime?: string;
  json?: boolean;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export async function run(flags: Flags): Promise<void> {
  const progress = (line: string): void => void process.stderr.write(`${redact(line)}\n`);
  const settings = await gatherSettings(flags, process.env).catch((error: unknown) => progress(explain(error)));
  if (!settings) return void (process.exitCode = 1);

  const interruption = new AbortController();
  // Later signals are ignored too: npx passes each Ctrl-C on a second time, and the clean-up has its own deadline.
  const interrupt = (signal: (typeof SIGNALS)[number]): void => interruption.abort(signal);
  for (const signal of SIGNALS) process.on(signal, interrupt);
  // A terminal or pipe that has closed must not end the process before the clean-up.
  process.stderr.on("error", () => {});

  const { write, runtime } = flags;
  const report = await examine({ settings, env: process.env, write, runtime, progress, signal: interruption.signal });
  const text = flags.json ? JSON.stringify(report, null, 2) : asText(report, process.stdout.hasColors?.() ?? false);
  await new Promise((resolve) => process.stdout.write(`${text}\n`, resolve));

  const signal = interruption.signal.reason as (typeof SIGNALS)[number] | undefined;
  // A call that was abandoned would keep the process alive.
  if (signal) process.exit(128 + constants.signals[signal]);
  for (const name of SIGNALS) process.off(name, interrupt);
  process.exitCode = report.ok ? 0 : 1;
}
