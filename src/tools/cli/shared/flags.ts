// The flags that several verbs take. Each is declared once, so that it means the same on all of them.
/* oxlint-disable typescript/explicit-module-boundary-types -- A verb's flags are inferred from these return types. */
import { Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import type { CommandUnknownOpts, OptionValues } from "@commander-js/extra-typings";
import type { LocalCloudOptions, LogLine } from "../../local-cloud";
import type { EnvironmentOptions } from "../../testing/types";
import { paint, write } from "./terminal";
import { UsageError } from "./usage";

export type Verb = CommandUnknownOpts;

/** The flags of the command that a function here returns. */
export type FlagsOf<Declare extends (...args: never[]) => { opts(): unknown }> = ReturnType<
  ReturnType<Declare>["opts"]
>;

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function wholeNumber(text: string): number {
  if (!/^\s*\d+\s*$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

export function portNumber(text: string): number {
  const port = wholeNumber(text);
  if (port < 1 || port > 65535) throw new UsageError("--port must be from 1 to 65535.");
  return port;
}

/** Commander's own error would quote the text, which may be a secret. */
const pairs =
  (flag: string) =>
  (text: string, earlier: Record<string, string> = {}): Record<string, string> => {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (!key?.trim()) throw new UsageError(`${flag} must be KEY=VALUE.`);
    return { ...earlier, [key.trim()]: value! };
  };

export const jsonFlag = new Option("--json", "print the result as JSON");

const stackFlag = (help: string) =>
  new Option("-s, --stack <name>", help).argParser((name) => {
    if (name.trim()) return name.trim();
    throw new UsageError("--stack is empty.", { next: "Name a stack, or leave the flag out." });
  });

/** Starts a verb that works on a deployed stack, through `onStack`. */
export const stackVerb = (name: string) =>
  new Command(name)
    .addOption(stackFlag("the stack (default: the running dev, or else the selected one)"))
    .addOption(jsonFlag);

/** Starts a verb that calls the platforms with no deployment, with what `gatherSettings` finds. */
export const settingsVerb = (name: string) =>
  new Command(name)
    .addOption(stackFlag("read the settings from this stack's config too"))
    .option("--setting <key=value>", "for this run only, as nubes:endpoint=test; may be repeated", repeated)
    .addOption(
      // Declared, or the error for an unknown flag would quote its value, which may be a token.
      new Option("-c, --config <key=value>").hideHelp().argParser(() => {
        throw new UsageError(`--config sets a stack's config, and ${name} changes no stack.`, {
          next: "Type --setting in its place, with the same key=value.",
        });
      }),
    );

/** Starts a verb that works on existing environments, through `inScratchProject`. */
export const environmentsVerb = (name: string) =>
  new Command(name)
    .option("--inline", "work on the environments of inline programs that were given no folder")
    .addOption(jsonFlag);

/** Starts a verb that runs a local cloud, with `cloudOptions`. */
export const cloudVerb = (name: string) =>
  new Command(name)
    .option("--fault <id>", "make the cloud misbehave in a known way; may be repeated", repeated)
    .option("--timing <key=ms>", "how long a kind of work takes, as buildMs=500 or buildMs=200-800", pairs("--timing"))
    .option("--seed <number>", "decides each range of --timing and each fault that has a probability", wholeNumber)
    .option("--namespace <name>", "one more tenant namespace; may be repeated", repeated);

/** For a verb that deploys a stack of its own, with `configOptions`. */
export const withConfigFlags = <Flags extends OptionValues>(verb: Command<[], Flags>) =>
  verb
    .option("--config-from <stack>", "copy this stack's config, secrets included")
    .option(
      "--data-from <stack or dump>",
      "fill new databases from this stack's, from a dump, or from a folder of dumps",
    )
    .option("--schedules", "with copied data, let the schedules run")
    .option("-c, --config <key=value>", "set a config value; may be repeated", pairs("--config"))
    .option("--secret <key=value>", "set a secret config value; may be repeated", pairs("--secret"));

/** Functions' logs go to `logs`. */
export function cloudOptions(flags: FlagsOf<typeof cloudVerb>, logs: NodeJS.WriteStream): LocalCloudOptions {
  const timing = Object.entries(flags.timing ?? {}).map(([key, text]) => {
    const [, min, max = min] = /^\s*(\d+)(?:\s*-\s*(\d+))?\s*$/.exec(text) ?? [];
    if (!min) throw new UsageError(`--timing ${key} must be milliseconds, as 500 or 200-800, not "${text}".`);
    return [key, [Number(min), Number(max)] as const] as const;
  });
  return {
    faults: flags.fault?.flatMap((ids) => ids.split(",")),
    timing: Object.fromEntries(timing),
    seed: flags.seed,
    namespaces: flags.namespace,
    onLog: ({ name, text }: LogLine) => write(logs, `${paint("cyan", `${name} |`, logs)} ${text}\n`),
  };
}

export function configOptions({
  configFrom,
  dataFrom,
  schedules,
  config,
  secret = {},
}: FlagsOf<typeof withConfigFlags<Record<never, never>>>): EnvironmentOptions {
  const secrets = Object.entries(secret).map(([key, value]) => [key, { value, secret: true }] as const);
  return { configFrom, dataFrom, schedules, config: { ...config, ...Object.fromEntries(secrets) } };
}
