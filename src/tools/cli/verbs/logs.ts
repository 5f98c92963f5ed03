import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../../base/problem";
import { explain, redact } from "../../../base/redact";
import type { Deployed } from "../../stack/deployed";
import type { Messages } from "../../stack/deployed/logs";
import type { DeployedFunction } from "../../stack/deployed/model";
import { stackVerb, type Verb } from "../shared/flags";
import { masked, show, showJson } from "../shared/masked-output";
import { print, say } from "../shared/terminal";

const FOLLOW_MS = { local: 200, deployed: 1000 };

const NOTES = `
A Node or Python function's pod keeps its last 256 KiB of output, and gives it
to this command at the function's URL. The messages of its jobs come first. For
a function with no URL or no wrapper, this prints those and the kubectl command
for the rest. On a local cloud it prints all that the function has printed.`;

interface Manner {
  follow: boolean;
  json?: boolean;
}

export const logs: Verb = stackVerb("logs")
  .description("show a function's recent output")
  .argument("<function>", "its name in the program")
  .option("-f, --follow", "go on printing until Ctrl-C, also across restarts and releases")
  .addHelpText("after", NOTES)
  .action(async (name, { follow = false, ...flags }) => {
    const { onStack } = await import("../shared/on-stack.js");
    await onStack(flags, async (stack) => {
      const target = stack.function(name);
      await (target.saved.site.local ? fromJournal : fromPods)(stack, target, { follow, json: flags.json });
    });
  });

async function fromPods(stack: Deployed, target: DeployedFunction, { follow, json }: Manner): Promise<void> {
  const { messagesOf, outputOf } = await import("../../stack/deployed/logs.js");
  const { messages, commands } = await messagesOf(stack, target, follow);
  for (const message of messages) message.text = maskLog(message.text);
  const read = outputOf(stack, target);
  const pointToCluster = (problem: Problem): void => {
    if (json) return showJson({ messages, commands, problem: explain(problem) });
    showMessages(messages);
    say(`\n${target.name}: ${explain(problem)}\nWith access to the cluster, run:`);
    commands.forEach(show);
  };
  if (read instanceof Problem) return pointToCluster(read);

  let output = await read();
  if (output instanceof Problem && !follow) {
    process.exitCode = 1;
    return pointToCluster(output);
  }
  if (!json) showMessages(messages.filter(({ of, phase }) => of !== "build" || phase !== "Ready"));
  for (let lastProblem: string | undefined; ; output = await read()) {
    if (output instanceof Problem) {
      if (output.message !== lastProblem) say(`Waiting, since ${explain(output)}`);
      lastProblem = output.message;
    } else {
      lastProblem = undefined;
      const { dropped, isOfAnotherPod } = output;
      // As one text, since a secret may have several lines.
      const lines = output.lines.length > 0 ? maskLog(output.lines.join("\n")).split("\n") : [];
      if (json && !follow) return showJson({ lines, dropped, messages, commands });
      if (isOfAnotherPod) say("Another pod answers, as after a restart or a release.");
      if (dropped > 0) say(`The pod has dropped ${dropped} ${dropped > 1 ? "lines" : "line"} here, for lack of room.`);
      showLines(lines, json);
      if (!follow) return lines.length > 0 ? undefined : say("The pod has printed nothing since it started.");
    }
    await sleep(FOLLOW_MS.deployed, undefined, { signal: stack.signal });
  }
}

async function fromJournal(stack: Deployed, target: DeployedFunction, { follow, json }: Manner): Promise<void> {
  const { isOf, LocalJournal } = await import("../../stack/deployed/logs.js");
  const journal = await LocalJournal.open(stack.slessSettings(target.saved.site));
  for (let all = journal.read(); all; all = journal.read()) {
    const lines = all.filter((line) => isOf(target, line)).map(({ text }) => maskLog(text));
    if (json && !follow) return showJson({ lines });
    showLines(lines, json);
    if (!follow) return;
    await sleep(FOLLOW_MS.local, undefined, { signal: stack.signal });
  }
  say("The local cloud has stopped.");
}

function showMessages(messages: Messages["messages"]): void {
  for (const { of, phase, text } of messages) show(`${of}: ${phase ?? "no phase"}${text && `\n${text}`}`);
}

function showLines(lines: string[], json?: boolean): void {
  for (const line of lines) print(json ? JSON.stringify({ line }) : line);
}

/** A log is no result, so what only looks like a password is masked too. */
const maskLog = (text: string): string => masked(text, redact);
