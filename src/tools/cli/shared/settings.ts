import { Problem } from "../../../base/problem";
import { resolveSettings, type Settings } from "../../../base/settings";
import { Pulumi, PulumiError } from "../../stack/pulumi";
import { configOf, type ConfigTexts, settingsFrom } from "../../stack/settings";
import { Stack } from "../../stack/stack";
import type { FlagsOf, settingsVerb } from "./flags";
import { UsageError } from "./usage";

/** The settings that a deployment would see, with each `--setting` in the place of the stack's own value. */
export async function gatherSettings(
  { stack, setting = [] }: FlagsOf<typeof settingsVerb>,
  env: NodeJS.ProcessEnv,
): Promise<Settings> {
  const given: ConfigTexts = Object.fromEntries(setting.map(parsePair));
  if (stack === undefined) return settingsFrom(given, env);
  const stored = await configOf(new Stack(new Pulumi(env), ".", stack)).catch((error: unknown) => {
    throw unreadableStack(`cannot read the config of the stack "${stack}".`, error);
  });
  return settingsFrom({ ...stored, ...given }, env);
}

/** The text is never quoted back, as it may hold a token. */
function parsePair(pair: string): [string, string] {
  const [, name = "", value = ""] = /^\s*([^=]*?)\s*=(.*)$/s.exec(pair) ?? [];
  if (/:token$/i.test(name)) {
    throw new UsageError("--setting takes no token, since other users can read a command line.", {
      next: "Set SLESS_TOKEN or NUBES_TOKEN, or use --stack.",
    });
  }
  const keys = new Set<string>();
  resolveSettings({ config: (key) => void (key.endsWith(":token") || keys.add(key)), env: {} });
  const key = [...keys].find((known) => known.toLowerCase() === name.toLowerCase());
  if (!key) throw new UsageError(`--setting takes key=value, with one of these keys: ${[...keys].sort().join(", ")}.`);
  return [key, value];
}

export function unreadableStack(message: string, error: unknown): Problem {
  return new Problem(message, {
    said: error instanceof PulumiError ? error.output : (error as Error).message,
    next: "Run this in the project's folder (or give -C), logged in, with PULUMI_CONFIG_PASSPHRASE if it has one.",
  });
}
