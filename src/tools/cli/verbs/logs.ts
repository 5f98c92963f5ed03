import { setTimeout as sleep } from "node:timers/promises";
import { redact } from "../../../base/redact";
import { isOf, LocalJournal, messagesOf } from "../../stack/deployed/logs";
import { print, say } from "../shared/terminal";
import { onStack, type StackFlags } from "../shared/on-stack";
import { noteMasking, show, showJson } from "../shared/masked-output";

const FOLLOW_MS = 200;

export interface LogsFlags extends StackFlags {
  follow?: boolean;
}

export function logs(name: string, { follow = false, ...flags }: LogsFlags): Promise<void> {
  return onStack(flags, async (stack) => {
    const target = stack.function(name);
    if (!target.saved.site.local) {
      const { messages, commands } = await messagesOf(stack, target, follow);
      for (const message of messages) message.text = hidden(message.text);
      if (flags.json) return showJson({ messages, commands });
      for (const { of, phase, text } of messages) show(`${of}: ${phase ?? "no phase"}${text && `\n${text}`}`);
      say("\nsless has no known route for a function's output. With access to its cluster, run:");
      return commands.forEach(show);
    }

    const { endpoint } = stack.sless(target.saved.site, 0);
    const journal = await LocalJournal.open({ ...stack.settings.sless, endpoint });
    for (let all = journal.read(); all; all = journal.read()) {
      const lines = all.filter((line) => isOf(target, line)).map(({ text }) => hidden(text));
      if (flags.json && !follow) return showJson({ lines });
      for (const line of lines) print(flags.json ? JSON.stringify({ line }) : line);
      if (!follow) return;
      await sleep(FOLLOW_MS, undefined, { signal: stack.signal });
    }
    say("The local cloud has stopped.");
  });
}

/** A log is no result, so what only looks like a password is masked too. */
function hidden(text: string): string {
  const result = redact(text);
  noteMasking(result !== text);
  return result;
}
