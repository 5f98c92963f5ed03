// Runs in the program.
//
// To the engine, every resource of this package keeps the default dynamic provider. An explicit one would get a process of
// its own, which could not see that another's resource has taken over the object that it is asked to delete. So a `Provider`
// only uses Pulumi's options to reach its resources, and each of them passes its settings on as a secret input.
import * as pulumi from "@pulumi/pulumi";
import type { ProviderSettings } from "../../src/base/settings";
import { inheritedProviders, passOnProvider } from "./engine";
import { programError } from "./program-error";
import { PROVIDER_SETTING } from "./state";

/** What a {@link Provider} knows of sless. */
export interface SlessProviderArgs {
  /**
   * The platform's URL.
   * @default the stack's `sless:endpoint`
   */
  endpoint?: pulumi.Input<string>;
  /**
   * The account's namespace.
   * @default the stack's, if the stack's token is of the same account, and otherwise derived from the token
   */
  namespace?: pulumi.Input<string>;
  /**
   * The account's token.
   * @default this provider's `nubes.token`, and never the stack's
   */
  token?: pulumi.Input<string>;
}

/** What a {@link Provider} knows of Nubes. */
export interface NubesProviderArgs {
  /**
   * `prod`, `test` or a URL.
   * @default the stack's `nubes:endpoint`
   */
  endpoint?: pulumi.Input<string>;
  /** The account's token. The stack's never stands in for it. */
  token?: pulumi.Input<string>;
  /**
   * The default `realm` of its instances.
   * @default the stack's `nubes:realm`
   */
  realm?: pulumi.Input<string>;
  /**
   * The id of the S3 storage for backups.
   * @default the stack's `nubes:backupStorage`, unless the stack's token is of another account
   */
  backupStorage?: pulumi.Input<string>;
}

/** The arguments of a {@link Provider}. */
export interface ProviderArgs {
  /** For functions, services, triggers and jobs, and so for migrations and logins. */
  sless?: SlessProviderArgs;
  /** For instances, databases, users and buckets. */
  nubes?: NubesProviderArgs;
}

const ARGUMENTS = {
  sless: ["endpoint", "namespace", "token"],
  nubes: ["endpoint", "token", "realm", "backupStorage"],
};

/** Its key in Pulumi's `providers`. Under that of dynamic providers, it would get the program's own dynamic resources too. */
const PACKAGE = "sless";

/**
 * One account's endpoints and tokens. Give it to a resource or a component as the option `provider`, or in `providers`,
 * and every child uses it. Its token beats the environment's, and is saved as a secret. A local cloud overrides it.
 *
 * @example
 * ```ts
 * const client = new Provider("client", { nubes: { token: config.getSecret("clientToken") } });
 * const db = new Database("shop", {}, { providers: [client] });
 * new HttpFunction("api", { sourceDir: "./api", link: { db } }, { providers: [client] });
 * ```
 */
export class Provider extends pulumi.ProviderResource {
  /** Whether the value is a `Provider`. Its type token, `pulumi:providers:pulumi-nodejs`, is that of all dynamic providers. */
  static override isInstance(value: unknown): value is Provider {
    return (value as Provider | null | undefined)?.__slessProvider === true;
  }

  /** @internal */
  readonly __slessProvider = true;
  /** @internal */
  readonly logicalName: string;
  /** @internal */
  readonly settings: pulumi.Output<ProviderSettings>;

  constructor(name: string, args: ProviderArgs, opts?: pulumi.ResourceOptions) {
    const settings = readSettings(name, args);
    super("pulumi-nodejs", name, { [PROVIDER_SETTING]: name }, opts);
    this.logicalName = name;
    this.settings = settings;
  }

  /** @internal The SDK asks this for the key. */
  getPackage(): string {
    return PACKAGE;
  }
}

/** No error shows a value, since it may be a token. */
function readSettings(name: string, args: ProviderArgs = {}): pulumi.Output<ProviderSettings> {
  const refuse = (property: string, reason: string): Error =>
    programError(`Provider "${name}": ${property}: ${reason}`);
  const known = Object.entries(ARGUMENTS).flatMap(([group, keys]) => keys.map((key) => `${group}.${key}`));
  const given = Object.entries(args).flatMap(([group, values = {}]): [string, unknown][] => {
    if (!Object.hasOwn(ARGUMENTS, group)) return [[group, values]];
    if (values?.constructor !== Object) throw refuse(group, "must be a plain object, whose values may be Outputs.");
    return Object.entries(values).map(([key, value]) => [`${group}.${key}`, value]);
  });
  for (const [path] of given.filter(([path]) => !known.includes(path))) {
    throw refuse(path, `is not an argument. These are: ${known.join(", ")}.`);
  }
  return pulumi.secret(Object.fromEntries(given)).apply((values) => {
    const settings = { name, sless: {}, nubes: {} };
    for (const [path, value] of Object.entries(values).filter(([, value]) => value !== undefined && value !== null)) {
      if (typeof value !== "string") throw refuse(path, "must be text.");
      const [group, key] = path.split(".") as ["sless" | "nubes", string];
      Object.assign(settings[group], { [key]: value });
    }
    return settings;
  });
}

type Options = Pick<pulumi.ComponentResourceOptions, "parent" | "provider" | "providers">;

/** The provider that these options give a resource: its own, or else its parent's. */
export function providerOf({ parent, provider, providers = [] }: Options = {}): Provider | undefined {
  if (Provider.isInstance(provider)) return provider;
  for (const all of [Object.values(providers), inheritedProviders(parent)]) {
    const [one, other] = new Set(all.filter(Provider.isInstance));
    if (other) {
      throw new pulumi.RunError(
        `The option \`providers\` has both "${one!.logicalName}" and "${other.logicalName}". One Provider serves sless and Nubes: write providers: [one].`,
      );
    }
    if (one) return one;
  }
  return undefined;
}

/** The options for the engine, which must not get a `Provider` as the resource's own. */
export function withoutProvider(opts: pulumi.CustomResourceOptions): pulumi.CustomResourceOptions {
  return Provider.isInstance(opts.provider) ? { ...opts, provider: undefined } : opts;
}

/** Call it once a resource is constructed, with the provider whose settings it got. Its children then inherit that. */
export function settleProvider(resource: pulumi.Resource, label: string, { parent }: Options, used?: Provider): void {
  // `transformations` run only once a resource has its inputs, so a provider that one of them sets would go unused.
  const inherited = inheritedProviders(parent);
  const late = inheritedProviders(resource)
    .filter(Provider.isInstance)
    .find((one) => one !== used && !inherited.includes(one));
  if (late) {
    throw programError(
      `${label}: a transformation cannot give it the Provider "${late.logicalName}". Set the option on it, or on a parent.`,
    );
  }
  if (used) passOnProvider(resource, PACKAGE, used, Provider.isInstance);
}
