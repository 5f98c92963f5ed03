import { keepSecret } from "../../base/redact";
import { type ProviderSettings, resolveSettings, type Settings } from "../../base/settings";
import type { Variables } from "./pulumi";
import type { Stack } from "./stack";

export type ConfigTexts = Record<string, string | undefined>;

export interface StackSettings extends Settings {
  /** The settings of a resource that has this `Provider`. */
  under(provider: ProviderSettings | undefined): Settings;
}

const STACK_MS = 30_000;

/** The settings that a deployment of the stack would see. */
export async function settingsOfStack(stack: Stack): Promise<StackSettings> {
  return settingsFrom(await configOf(stack), stack.pulumi.env);
}

export function settingsFrom(config: ConfigTexts, env: Variables): StackSettings {
  const under = (provider: ProviderSettings | undefined): Settings => {
    const settings = resolveSettings({ config: (key) => config[key], env, provider });
    keepSecret([settings.sless.token, settings.nubes.token]);
    return settings;
  };
  return { ...under(undefined), under };
}

export async function configOf(stack: Stack): Promise<ConfigTexts> {
  return Object.fromEntries(
    Object.entries(await stack.config(STACK_MS)).map(([key, { value }]) => [
      key,
      typeof value === "object" ? JSON.stringify(value) : (value as string | undefined),
    ]),
  );
}
