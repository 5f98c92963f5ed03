import type { LocalCloudOptions, LogLine } from "../../local-cloud";
import type { EnvironmentOptions } from "../../testing/types";
import { paint, write } from "./terminal";
import { UsageError } from "./usage";

export interface CloudFlags {
  fault?: string[];
  timing?: Record<string, string>;
  seed?: number;
  namespace?: string[];
}

export interface ConfigFlags {
  configFrom?: string;
  config?: Record<string, string>;
  secret?: Record<string, string>;
}

/** Functions' logs go to `logs`. */
export function cloudOptions(flags: CloudFlags, logs: NodeJS.WriteStream): LocalCloudOptions {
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

export function configOptions({ configFrom, config, secret = {} }: ConfigFlags): EnvironmentOptions {
  const secrets = Object.entries(secret).map(([key, value]) => [key, { value, secret: true }] as const);
  return { configFrom, config: { ...config, ...Object.fromEntries(secrets) } };
}
