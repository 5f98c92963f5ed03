import * as pulumi from "@pulumi/pulumi";
import { PerProgram } from "../core/declared";
import { providerProps, typeToken } from "../core/resource";

export interface GetPostgresArgs {
  /** Give this or `id`. */
  name?: pulumi.Input<string>;
  id?: pulumi.Input<string>;
  /** @default the stack's setting */
  endpoint?: pulumi.Input<string>;
}

export interface GetInstanceArgs extends GetPostgresArgs {
  /** Tells apart instances of several services that share a name. */
  serviceId?: pulumi.Input<number>;
}

export interface PostgresInfo {
  id: string;
  name: string;
  host: string;
  port: number;
  externalHost?: string;
  status: string;
}

export interface InstanceInfo {
  id: string;
  name: string;
  serviceId: number;
  status: string;
  out: Record<string, unknown>;
  secrets: Record<string, unknown>;
}

/** A PostgreSQL instance that something else owns. */
export function getPostgres(args: GetPostgresArgs): pulumi.Output<PostgresInfo> {
  return lookUp("getPostgres", args);
}

/** An instance of any service that something else owns. The whole result is secret. */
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
