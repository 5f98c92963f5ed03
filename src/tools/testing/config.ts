import type { Project } from "../stack/project";
import type { Pulumi } from "../stack/pulumi";
import { type Config, Stack } from "../stack/stack";
import type { EnvironmentConfig } from "./types";

export const STACK_ID = "sless:stackId";
export const THROWAWAY = "sless:throwaway";
export const [FILL_URL, SCHEDULES_OFF] = ["sless:fillUrl", "sless:schedulesOff"];
const SET_BY_ENVIRONMENT = [STACK_ID, THROWAWAY, FILL_URL, SCHEDULES_OFF];
export const NAMESPACE = "sless:namespace";

function fullKey(project: Project, key: string): string {
  return key.includes(":") ? key.replace(/^([^:]+):config:/, "$1:") : `${project.name}:${key}`;
}

export function givenConfig(project: Project, given: EnvironmentConfig = {}): Config {
  const config: Config = {};
  for (const [name, item] of Object.entries(given)) {
    const key = fullKey(project, name.trim());
    if (SET_BY_ENVIRONMENT.includes(key)) throw new Error(`Config ${key} cannot be set: an environment sets its own.`);
    const entry = typeof item === "object" && item !== null ? item : { value: item };
    if (entry.value === undefined || entry.value === null) {
      throw new Error(`Config ${key} has no value. Give text, a number, a boolean or { value, secret }.`);
    }
    config[key] = entry;
  }
  return config;
}

/** Decrypts another stack's config, with the user's own login and passphrase. */
export async function configOfStack(pulumi: Pulumi, project: Project, stack: string): Promise<Config> {
  if (!project.dir) throw new Error("configFrom needs dir: the folder of the project that the stack belongs to.");
  const config = await new Stack(pulumi, project.dir, stack.trim()).config();
  return Object.fromEntries(Object.entries(config).filter(([key]) => !SET_BY_ENVIRONMENT.includes(key)));
}

/**
 * What a local environment inherits. The project's and the other stack's platform settings describe the real services,
 * so they are blanked, which counts as unset. The namespace stays, since it shows in URLs.
 */
export function withoutPlatformSettings(project: Project, copied: Config): Config {
  const config = { ...copied };
  for (const [name, declared] of Object.entries(project.config ?? {})) {
    const value = typeof declared === "object" ? (declared as { value?: unknown } | null)?.value : declared;
    const key = fullKey(project, name);
    if (isPlatformSetting(key)) config[key] ??= { value: value ?? "" };
  }
  for (const key of Object.keys(config)) {
    if (isPlatformSetting(key) && key !== NAMESPACE) config[key] = { value: "" };
  }
  return config;
}

function isPlatformSetting(key: string): boolean {
  return /^(sless|nubes):/.test(key);
}
