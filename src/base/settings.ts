export interface SettingSources {
  /** Stack config, by full key. */
  config(key: string): string | undefined;
  env: Record<string, string | undefined>;
}

/** A resource's own arguments, which beat the stack's settings. */
export interface SettingArguments {
  endpoint?: string;
  namespace?: string;
}

export interface SlessSettings {
  endpoint?: string;
  namespace?: string;
  token?: string;
  uploadPath?: string;
  uploadPart?: string;
  envField?: string;
  functionField?: string;
  eventField?: string;
  jobsPath?: string;
  podGraceSec?: string;
}

export interface NubesSettings {
  endpoint?: string;
  /** The stack's endpoint, whatever the resource's argument says. */
  stackEndpoint?: string;
  token?: string;
  realm?: string;
  onDelete?: string;
  backupStorage?: string;
  referer?: string;
}

export interface Settings {
  /** The id of the local cloud that this process runs under. */
  local?: string;
  stackId?: string;
  /** Set by test environments: nothing is adopted, and data goes with the stack. */
  throwaway: boolean;
  sless: SlessSettings;
  nubes: NubesSettings;
}

/** The table of docs/settings.md. Values come back trimmed, and are checked where they are used. */
export function resolveSettings({ config, env }: SettingSources, args: SettingArguments = {}): Settings {
  const local = first(env.SLESS_LOCAL);
  const setting = (key: string, variable: string): string | undefined => first(config(key), env[variable]);
  const endpoint = (key: string, variable: string, argument?: string): string | undefined =>
    local ? first(env[variable]) : first(argument, setting(key, variable));
  // The environment wins, since `destroy` and `refresh` see the config that was saved at the last `up`.
  const token = (key: string, variable: string): string | undefined =>
    first(env[variable], local ? undefined : config(key))
      ?.replace(/^(["'])(.*)\1$/s, "$2")
      .replace(/^(authorization:\s*)?bearer\s+/i, "");

  const nubesToken = token("nubes:token", "NUBES_TOKEN");
  return {
    local,
    stackId: first(config("sless:stackId")),
    throwaway: first(config("sless:throwaway"))?.toLowerCase() === "true",
    sless: {
      endpoint: endpoint("sless:endpoint", "SLESS_ENDPOINT", args.endpoint),
      namespace: first(args.namespace, setting("sless:namespace", "SLESS_NAMESPACE")),
      token: token("sless:token", "SLESS_TOKEN") ?? nubesToken,
      uploadPath: setting("sless:uploadPath", "SLESS_UPLOAD_PATH"),
      uploadPart: setting("sless:uploadPart", "SLESS_UPLOAD_PART"),
      envField: setting("sless:envField", "SLESS_ENV_FIELD"),
      functionField: setting("sless:functionField", "SLESS_FUNCTION_FIELD"),
      eventField: setting("sless:eventField", "SLESS_EVENT_FIELD"),
      jobsPath: setting("sless:jobsPath", "SLESS_JOBS_PATH"),
      podGraceSec: setting("sless:podGraceSec", "SLESS_POD_GRACE_SEC"),
    },
    nubes: {
      endpoint: endpoint("nubes:endpoint", "NUBES_ENDPOINT", args.endpoint),
      stackEndpoint: endpoint("nubes:endpoint", "NUBES_ENDPOINT"),
      token: nubesToken,
      realm: setting("nubes:realm", "NUBES_REALM"),
      onDelete: first(config("nubes:onDelete"))?.toLowerCase(),
      backupStorage: first(config("nubes:backupStorage")),
      referer: setting("nubes:referer", "NUBES_REFERER"),
    },
  };
}

/** A blank value counts as unset, as CI systems give one for a variable that is not defined. */
function first(...values: (string | undefined)[]): string | undefined {
  return values.map((value) => value?.trim()).find(Boolean);
}
