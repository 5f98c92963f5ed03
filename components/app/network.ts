// `network: "external"`. Nubes lets everyone connect to an external address whose allow list is empty.
import * as pulumi from "@pulumi/pulumi";
import type { AccessArgs, Postgres, PostgresInfo } from "../../providers/nubes";
import type { Component } from "./component";

type Access = pulumi.Unwrap<AccessArgs> | undefined;

/** The `access` of an instance that the program declares, once it is seen to give an address, and not to everyone. */
export function guardedAccess(db: Component, access: Access): NonNullable<Access> {
  const hasAddress = Boolean(access?.ipSpace) && access?.ipSpace !== "no-needed";
  requireAccess(db, hasAddress, access?.allow);
  return access!;
}

export function guardedInstance<T extends Postgres | PostgresInfo>(db: Component, postgres: T): pulumi.Output<T> {
  const instance: Postgres | PostgresInfo = postgres;
  if (pulumi.Resource.isInstance(instance)) {
    return instance.access.apply((access) => guardedAccess(db, access) && postgres);
  }
  requireAccess(db, Boolean(instance.externalHost), instance.access?.allow);
  return pulumi.output(postgres) as pulumi.Output<T>;
}

function requireAccess(db: Component, hasAddress: boolean, allow: string[] | undefined): void {
  const lacks = [
    !hasAddress && "access.ipSpace, which gives it an external address",
    !allow?.length && "access.allow, the networks that may connect, since without a list everyone may",
  ].filter(Boolean);
  if (lacks.length > 0) throw db.badArgument("network", `"external" needs the instance's ${lacks.join(", and ")}.`);
}

export function externalHostOf(db: Component, { host, externalHost }: Postgres | PostgresInfo): pulumi.Output<string> {
  return pulumi.all([host, externalHost]).apply(([internal, external]) => {
    // Under `--run-program`, an instance that was never made has neither.
    if (external || !internal) return external!;
    throw db.badArgument("network", "the instance reports no external address. Run `pulumi refresh`, then try again.");
  });
}
