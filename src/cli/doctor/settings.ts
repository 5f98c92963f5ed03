import { execa } from "execa";
import { Problem } from "../../problem";
import { keepSecret } from "../../redact";
import { resolveSettings, type Settings } from "../../settings";
import { UsageError } from "../usage";

export interface SettingFlags {
  stack?: string;
  cwd?: string;
  config?: string[];
}

type Config = Record<string, string | undefined>;

const STACK_MS = 30_000;

/** The settings that a deployment would see, with each `--config` in the place of the stack's own value. */
export async function gatherSettings(flags: SettingFlags, env: NodeJS.ProcessEnv): Promise<Settings> {
  const given: Config = Object.fromEntries((flags.config ?? []).map(parsePair));
  const stored = flags.stack === undefined ? {} : await stackConfig(flags.stack, flags.cwd, env);
  const settings = resolveSettings({ config: (key) => given[key] ?? stored[key], env });
  keepSecret([settings.sless.token, settings.nubes.token]);
  return settings;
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

/** By the command, since the Automation API selects the stack that it reads. */
async function stackConfig(stack: string, cwd: string | undefined, env: NodeJS.ProcessEnv): Promise<Config> {
  if (!stack.trim()) throw new UsageError("--stack is empty.", { next: "Name a stack, or leave the flag out." });
  const args = ["config", "--json", "--show-secrets", "--non-interactive", "--color=never", `--stack=${stack.trim()}`];
  const result = await execa("pulumi", args, {
    cwd,
    env: { ...env, PULUMI_SKIP_UPDATE_CHECK: "true" },
    stdin: "ignore",
    timeout: STACK_MS,
    reject: false,
  });
  if (result.failed) {
    throw new Problem(`cannot read the config of the stack "${stack}".`, {
      said: result.stderr || result.shortMessage,
      next: "Run this in the project's folder (or give --cwd), logged in, with PULUMI_CONFIG_PASSPHRASE if it has one.",
    });
  }
  const entries = Object.entries(JSON.parse(result.stdout) as Record<string, { value?: string }>);
  return Object.fromEntries(entries.map(([key, { value }]) => [key, value]));
}
