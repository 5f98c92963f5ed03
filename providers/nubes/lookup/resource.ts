import * as pulumi from "@pulumi/pulumi";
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
export function getPostgres(args: GetPostgresArgs): pulumi.Output<PostgresInfo> {
  return lookUp("getPostgres", args);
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
export function getInstance(args: GetInstanceArgs): pulumi.Output<InstanceInfo> {
  return lookUp("getInstance", args);
}

const TYPE = "nubes.Lookup";

/**
 * A read by the provider, as a dynamic provider has no functions. The program cannot ask Nubes itself:
 * an inline one does not see the variables that its stack runs with.
 */
class Lookup extends pulumi.CustomResource {
  declare readonly found: pulumi.Output<unknown>;

  constructor(name: string, query: { call: string; preview?: boolean }) {
    const additionalSecretOutputs = query.call === "getInstance" ? ["found"] : [];
    super(
      typeToken(TYPE),
      name,
      { query, found: undefined, ...providerProps(TYPE, name) },
      { id: name, additionalSecretOutputs },
    );
  }
}

const lookups = new PerProgram<string, Lookup>();

function lookUp<T>(call: string, args: GetInstanceArgs): pulumi.Output<T> {
  const made = lookups.current;
  return pulumi.output(args ?? {}).apply((query) => {
    const name = [call, query.serviceId, query.name, query.id, query.endpoint].filter(Boolean).join(" ");
    if (!made.has(name))
      made.set(name, new Lookup(name, { ...query, call, preview: pulumi.runtime.isDryRun() || undefined }));
    return made.get(name)!.found as pulumi.Output<T>;
  });
}
