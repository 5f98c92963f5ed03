import { keepSecret } from "../../base/redact";
import { resolveSettings, type Settings } from "../../base/settings";
import type { Variables } from "./pulumi";
import type { Stack } from "./stack";

export type ConfigTexts = Record<string, string | undefined>;

const STACK_MS = 30_000;

/** The settings that a deployment of the stack would see. */
export async function settingsOfStack(stack: Stack): Promise<Settings> {
  return settingsFrom(await configOf(stack), stack.pulumi.env);
}

export function settingsFrom(config: ConfigTexts, env: Variables): Settings {
  const settings = resolveSettings({ config: (key) => config[key], env });
  keepSecret([settings.sless.token, settings.nubes.token]);
  return settings;
}

export async function configOf(stack: Stack): Promise<ConfigTexts> {
  return Object.fromEntries(
    Object.entries(await stack.config(STACK_MS)).map(([key, { value }]) => [
      key,
      typeof value === "object" ? JSON.stringify(value) : (value as string | undefined),
    ]),
  );
}
