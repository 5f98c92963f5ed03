import { setTimeout as sleep } from "node:timers/promises";
import { redact } from "../../../base/redact";
import { stackVerb, type Verb } from "../shared/flags";
import { masked, show, showJson } from "../shared/masked-output";
import { print, say } from "../shared/terminal";

const FOLLOW_MS = 200;

const NOTES = `
sless has no known route for logs. So this prints the messages of the function's
build and jobs, and the kubectl command for the rest. On a local cloud it prints
the function's output.`;

export const logs: Verb = stackVerb("logs")
  .description("show what sless says of a function, and how to read its output")
  .argument("<function>", "its name in the program")
  .option("-f, --follow", "on a local cloud, go on printing until Ctrl-C")
  .addHelpText("after", NOTES)
  .action(async (name, { follow = false, ...flags }) => {
    const { onStack } = await import("../shared/on-stack.js");
    const { isOf, LocalJournal, messagesOf } = await import("../../stack/deployed/logs.js");
    await onStack(flags, async (stack) => {
      const target = stack.function(name);
      if (!target.saved.site.local) {
        const { messages, commands } = await messagesOf(stack, target, follow);
        for (const message of messages) message.text = maskLog(message.text);
        if (flags.json) return showJson({ messages, commands });
        for (const { of, phase, text } of messages) show(`${of}: ${phase ?? "no phase"}${text && `\n${text}`}`);
        say("\nsless has no known route for a function's output. With access to its cluster, run:");
        return commands.forEach(show);
      }

      const journal = await LocalJournal.open(stack.slessSettings(target.saved.site));
      for (let all = journal.read(); all; all = journal.read()) {
        const lines = all.filter((line) => isOf(target, line)).map(({ text }) => maskLog(text));
        if (flags.json && !follow) return showJson({ lines });
        for (const line of lines) print(flags.json ? JSON.stringify({ line }) : line);
        if (!follow) return;
        await sleep(FOLLOW_MS, undefined, { signal: stack.signal });
      }
      say("The local cloud has stopped.");
    });
  });

/** A log is no result, so what only looks like a password is masked too. */
const maskLog = (text: string): string => masked(text, redact);
