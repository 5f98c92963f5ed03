import type { Interrupts } from "../../stack/pulumi";
import { say } from "./terminal";

/** The exit code. */
export const INTERRUPTED = 130;

export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** npm passes on a Ctrl-C that the terminal has already sent to us, and the two are one request. */
const ECHO_MS = 500;

/** The first signal asks for an orderly end, and a later one for an end at once. */
export function catchInterrupts(): Interrupts {
  const cancel = new AbortController();
  const abandon = new AbortController();
  let first: number | undefined;
  const onSignal = (): void => {
    if (first === undefined) {
      first = Date.now();
      say("\nStopping. Press Ctrl-C again to stop without waiting.");
      cancel.abort(new Error("Interrupted."));
    } else if (Date.now() - first > ECHO_MS) abandon.abort(new Error("Interrupted."));
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return { cancel: cancel.signal, abandon: abandon.signal };
}
