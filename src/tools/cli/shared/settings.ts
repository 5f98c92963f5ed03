import { Problem } from "../../../base/problem";
import { resolveSettings, type Settings } from "../../../base/settings";
import { Pulumi, PulumiError } from "../../stack/pulumi";
import { configOf, type ConfigTexts, settingsFrom } from "../../stack/settings";
import { openStack } from "../../stack/stack";
import { UsageError } from "./usage";

export interface SettingFlags {
  stack?: string;
  cwd?: string;
  config?: string[];
}

/** The settings that a deployment would see, with each `--config` in the place of the stack's own value. */
export async function gatherSettings(flags: SettingFlags, env: NodeJS.ProcessEnv): Promise<Settings> {
  const given: ConfigTexts = Object.fromEntries((flags.config ?? []).map(parsePair));
  return settingsFrom({ ...(await stackConfig(flags, env)), ...given }, env);
}

/** The text is never quoted back, as it may hold a token. */
function parsePair(pair: string): [string, string] {
  const [, name = "", value = ""] = /^\s*([^=]*?)\s*=(.*)$/s.exec(pair) ?? [];
  if (/:token$/i.test(name)) {
    throw new UsageError("--config takes no token, since other users can read a command line.", {
      next: "Set SLESS_TOKEN or NUBES_TOKEN, or use --stack.",
    });
  }
  const keys = new Set<string>();
  resolveSettings({ config: (key) => void (key.endsWith(":token") || keys.add(key)), env: {} });
  const key = [...keys].find((known) => known.toLowerCase() === name.toLowerCase());
  if (!key) throw new UsageError(`--config takes key=value, with one of these keys: ${[...keys].sort().join(", ")}.`);
  return [key, value];
}

async function stackConfig({ stack, cwd }: SettingFlags, env: NodeJS.ProcessEnv): Promise<ConfigTexts> {
  if (stack === undefined) return {};
  if (!stack.trim()) throw new UsageError("--stack is empty.", { next: "Name a stack, or leave the flag out." });
  try {
    return await configOf(openStack({ stack, cwd }, new Pulumi(env)));
  } catch (error) {
    throw new Problem(`cannot read the config of the stack "${stack}".`, {
      said: error instanceof PulumiError ? error.output : (error as Error).message,
      next: "Run this in the project's folder (or give --cwd), logged in, with PULUMI_CONFIG_PASSPHRASE if it has one.",
    });
  }
}
