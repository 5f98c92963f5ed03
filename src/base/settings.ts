import { hasExpired, isSameAccount } from "./token";

/** The arguments of a `Provider`, as each of its resources saves them. */
export interface ProviderSettings {
  /** Its name in the program. */
  name: string;
  sless: Pick<SlessSettings, "endpoint" | "namespace" | "token">;
  nubes: Pick<NubesSettings, "endpoint" | "token" | "realm" | "backupStorage">;
}

export interface SettingSources {
  /** Stack config, by full key. */
  config(key: string): string | undefined;
  env: Record<string, string | undefined>;
  /** It beats both. */
  provider?: ProviderSettings;
}

/** A resource's own arguments, which beat the stack's settings. */
export interface SettingArguments {
  endpoint?: string;
  namespace?: string;
}

export interface SlessSettings {
  endpoint?: string;
  /** Where functions are called, if not at the endpoint. It holds for the stack's own endpoint, if there is one. */
  publicEndpoint?: { url: string; of?: string };
  namespace?: string;
  token?: string;
  /** The name of the `Provider` that the token must come from. */
  provider?: string;
  /** The stack sets a namespace, and nothing shows whether that is of the provider's account. */
  isNamespaceInDoubt?: boolean;
  uploadPath?: string;
  uploadPart?: string;
  envField?: string;
  functionField?: string;
  eventField?: string;
  jobsPath?: string;
  podGraceSec?: string;
  podCpu?: string;
}

export interface NubesSettings {
  endpoint?: string;
  /** The stack's endpoint, whatever the resource's argument says. */
  stackEndpoint?: string;
  token?: string;
  /** The name of the `Provider` that the token must come from. */
  provider?: string;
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
  /** Set by an environment that has copied data: where its program asks for each database to be filled. */
  fillUrl?: string;
  /** Set by such an environment too: no cron trigger is made. */
  schedulesOff: boolean;
  sless: SlessSettings;
  nubes: NubesSettings;
}

/** The table of docs/settings.md. Values come back trimmed, and are checked where they are used. */
export function resolveSettings(sources: SettingSources, args: SettingArguments = {}): Settings {
  const { provider } = sources;
  const ofStack = stackSettings(sources, args);
  if (!provider) return ofStack;
  if (!ofStack.local) return withProvider(ofStack, provider, args);
  // A local cloud stands in for every account.
  const namespace = first(args.namespace, provider.sless.namespace, ofStack.sless.namespace);
  return { ...ofStack, sless: { ...ofStack.sless, namespace } };
}

/** What belongs to an account is never taken from the stack, unless the stack's token is of the same account. */
function withProvider(stack: Settings, { name, sless, nubes }: ProviderSettings, args: SettingArguments): Settings {
  // `destroy` and `refresh` have the token that the last `up` saved.
  const unexpired = (own?: string, ofStack?: string): string | undefined =>
    own && hasExpired(own) && isSameAccount(own, ofStack) ? ofStack : own;
  const slessToken = bare(first(sless.token, nubes.token));
  const nubesToken = bare(first(nubes.token));
  const sharesSless = isSameAccount(slessToken, stack.sless.token);
  const sharesNubes = isSameAccount(nubesToken, stack.nubes.token);
  return {
    ...stack,
    sless: {
      ...stack.sless,
      provider: name,
      endpoint: first(args.endpoint, sless.endpoint, stack.sless.endpoint),
      namespace: first(args.namespace, sless.namespace, sharesSless ? stack.sless.namespace : undefined),
      isNamespaceInDoubt: sharesSless === undefined && stack.sless.namespace !== undefined,
      token: unexpired(slessToken, stack.sless.token),
    },
    nubes: {
      ...stack.nubes,
      provider: name,
      endpoint: first(args.endpoint, nubes.endpoint, stack.nubes.endpoint),
      stackEndpoint: first(nubes.endpoint, stack.nubes.stackEndpoint),
      token: unexpired(nubesToken, stack.nubes.token),
      realm: first(nubes.realm, stack.nubes.realm),
      // In doubt it is tried, since another account's storage is refused.
      backupStorage: first(nubes.backupStorage, sharesNubes === false ? undefined : stack.nubes.backupStorage),
    },
  };
}

function stackSettings({ config, env }: SettingSources, args: SettingArguments): Settings {
  const local = first(env.SLESS_LOCAL);
  const setting = (key: string, variable: string): string | undefined => first(config(key), env[variable]);
  const endpoint = (key: string, variable: string, argument?: string): string | undefined =>
    local ? first(env[variable]) : first(argument, setting(key, variable));
  // The environment wins, since `destroy` and `refresh` see the config that was saved at the last `up`.
  const token = (key: string, variable: string): string | undefined =>
    bare(first(env[variable], local ? undefined : config(key)));

  const publicUrl = local ? undefined : setting("sless:publicEndpoint", "SLESS_PUBLIC_ENDPOINT");
  const nubesToken = token("nubes:token", "NUBES_TOKEN");
  return {
    local,
    stackId: first(config("sless:stackId")),
    throwaway: first(config("sless:throwaway"))?.toLowerCase() === "true",
    fillUrl: first(config("sless:fillUrl")),
    schedulesOff: first(config("sless:schedulesOff"))?.toLowerCase() === "true",
    sless: {
      endpoint: endpoint("sless:endpoint", "SLESS_ENDPOINT", args.endpoint),
      publicEndpoint: publicUrl ? { url: publicUrl, of: endpoint("sless:endpoint", "SLESS_ENDPOINT") } : undefined,
      namespace: first(args.namespace, setting("sless:namespace", "SLESS_NAMESPACE")),
      token: token("sless:token", "SLESS_TOKEN") ?? nubesToken,
      uploadPath: setting("sless:uploadPath", "SLESS_UPLOAD_PATH"),
      uploadPart: setting("sless:uploadPart", "SLESS_UPLOAD_PART"),
      envField: setting("sless:envField", "SLESS_ENV_FIELD"),
      functionField: setting("sless:functionField", "SLESS_FUNCTION_FIELD"),
      eventField: setting("sless:eventField", "SLESS_EVENT_FIELD"),
      jobsPath: setting("sless:jobsPath", "SLESS_JOBS_PATH"),
      podGraceSec: setting("sless:podGraceSec", "SLESS_POD_GRACE_SEC"),
      podCpu: setting("sless:podCpu", "SLESS_POD_CPU")?.toLowerCase(),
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

/** A token without the quotes or the header that it was copied with. */
function bare(token: string | undefined): string | undefined {
  return token?.replace(/^(["'])(.*)\1$/s, "$2").replace(/^(authorization:\s*)?bearer\s+/i, "");
}

/** A blank value counts as unset, as CI systems give one for a variable that is not defined. */
function first(...values: (string | undefined)[]): string | undefined {
  return values.map((value) => value?.trim()).find(Boolean);
}
