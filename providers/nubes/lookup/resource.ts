import * as pulumi from "@pulumi/pulumi";
import { type Provider, providerOf } from "../../core/provider-resource";
import { PerProgram } from "../../core/registry";
import { providerProps, typeToken } from "../../core/forwarder";

/** Which instance {@link getPostgres} looks up. */
export interface GetPostgresArgs {
  /** Its name in Nubes, in any letter case. Give this or `id`. */
  name?: pulumi.Input<string>;
  /** Its id, a UUID. */
  id?: pulumi.Input<string>;
  /**
   * The URL of the Nubes API.
   * @default the stack's `nubes:endpoint`
   */
  endpoint?: pulumi.Input<string>;
}

/** Which instance {@link getInstance} looks up. */
export interface GetInstanceArgs extends GetPostgresArgs {
  /** Tells apart instances of several services that share a name. */
  serviceId?: pulumi.Input<number>;
}

/** Whose account a look-up is made in: that of a `Provider`, or of a parent's. By default it is the stack's. */
export type LookupOptions = Pick<pulumi.InvokeOptions, "provider" | "parent">;

/** A PostgreSQL instance that was looked up. `Database` takes it as `postgres`. */
export interface PostgresInfo {
  /** What users and databases take as `instanceId`. */
  id: string;
  /** Its name in Nubes. */
  name: string;
  /** The master's host inside the cluster, where functions run. */
  host: string;
  /** The port at `host`. */
  port: number;
  /** The master's address outside the cluster, if it has one. */
  externalHost?: string;
  /** `allow` has the networks that may connect to `externalHost`. An empty list admits everyone. */
  access?: { allow?: string[] };
  /** Such as "running" or "suspended". */
  status: string;
}

/** An instance of any service that was looked up. */
export interface InstanceInfo {
  /** Its id, a UUID. */
  id: string;
  /** Its name in Nubes. */
  name: string;
  /** The service's number in the Nubes catalogue. */
  serviceId: number;
  /** Such as "running" or "suspended". */
  status: string;
  /** What the instance reports. */
  out: Record<string, unknown>;
  /** The instance's vault, by field. */
  secrets: Record<string, unknown>;
}

/**
 * A PostgreSQL instance that something else owns. It asks Nubes on every run.
 *
 * @example
 * ```ts
 * new Database("shop", { postgres: nubes.getPostgres({ name: "main" }) });
 * ```
 */
export function getPostgres(args: GetPostgresArgs, opts?: LookupOptions): pulumi.Output<PostgresInfo> {
  return lookUp("getPostgres", args, providerOf(opts));
}

/**
 * An instance of any service that something else owns. The whole result is secret.
 *
 * @example
 * ```ts
 * const storage = nubes.getInstance({ name: "storage", serviceId: 12 });
 * new nubes.S3Bucket("logs", { storageId: storage.id });
 * ```
 */
export function getInstance(args: GetInstanceArgs, opts?: LookupOptions): pulumi.Output<InstanceInfo> {
  return lookUp("getInstance", args, providerOf(opts));
}

const TYPE = "nubes.Lookup";

/**
 * A read by the provider, as a dynamic provider has no functions. The program cannot ask Nubes itself:
 * an inline one does not see the variables that its stack runs with.
 */
class Lookup extends pulumi.CustomResource {
  declare readonly found: pulumi.Output<unknown>;

  constructor(name: string, query: { call: string; preview?: boolean }, provider?: Provider) {
    const additionalSecretOutputs = query.call === "getInstance" ? ["provider", "found"] : ["provider"];
    super(
      typeToken(TYPE),
      name,
      { query, provider: provider?.settings, found: undefined, ...providerProps(TYPE, name) },
      { id: name, additionalSecretOutputs },
    );
  }
}

const lookups = new PerProgram<string, { resource: Lookup; provider?: Provider }>();

function lookUp<T>(call: string, args: GetInstanceArgs, provider?: Provider): pulumi.Output<T> {
  const made = lookups.current;
  return pulumi.output(args ?? {}).apply((query) => {
    let name = [call, query.serviceId, query.name, query.id, query.endpoint, provider?.logicalName]
      .filter(Boolean)
      .join(" ");
    // Under two parents, two providers can have one name.
    while (made.has(name) && made.get(name)!.provider !== provider) name += "'";
    if (!made.has(name)) {
      const resource = new Lookup(name, { ...query, call, preview: pulumi.runtime.isDryRun() || undefined }, provider);
      made.set(name, { resource, provider });
    }
    return made.get(name)!.resource.found as pulumi.Output<T>;
  });
}
