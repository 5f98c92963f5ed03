import { constants } from "node:os";
import { redact } from "../../../base/redact";
import { SIGNALS } from "../shared/interrupts";
import { say, write as writeTo } from "../shared/terminal";
import { examine } from "../doctor/examine";
import { asText } from "../doctor/print";
import { gatherSettings, type SettingFlags } from "../shared/settings";

export interface DoctorFlags extends SettingFlags {
  write?: boolean;
  runtime?: string;
  json?: boolean;
}

export async function doctor(flags: DoctorFlags): Promise<void> {
  const settings = await gatherSettings(flags, process.env);

  const interruption = new AbortController();
  // Later signals are ignored too: npx passes each Ctrl-C on a second time, and the clean-up has its own deadline.
  const interrupt = (signal: (typeof SIGNALS)[number]): void => interruption.abort(signal);
  for (const signal of SIGNALS) process.on(signal, interrupt);

  const { write, runtime } = flags;
  const progress = (line: string): void => say(redact(line));
  const report = await examine({ settings, env: process.env, write, runtime, progress, signal: interruption.signal });
  // Scripts may read `fixes` by its other name.
  const findings = report.findings.map((finding) => ({ ...finding, mends: finding.fixes }));
  const text = flags.json ? JSON.stringify({ ...report, findings }, null, 2) : asText(report);
  await new Promise<void>((resolve) => writeTo(process.stdout, `${text}\n`, resolve));

  const signal = interruption.signal.reason as (typeof SIGNALS)[number] | undefined;
  // A call that was abandoned would keep the process alive.
  if (signal) process.exit(128 + constants.signals[signal]);
  for (const name of SIGNALS) process.off(name, interrupt);
  process.exitCode = report.ok ? 0 : 1;
}
