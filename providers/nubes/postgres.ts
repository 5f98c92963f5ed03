import type * as pulumi from "@pulumi/pulumi";
import { type CommonArgs, Resource } from "../core/resource";
import type { InstanceArgs } from "./instance";

export interface PoolerArgs {
  master?: pulumi.Input<boolean>;
  replica?: pulumi.Input<boolean>;
}

export interface AccessArgs {
  /**
   * The IP space that gives the master an external address.
   * @default "no-needed", which is no external address
   */
  ipSpace?: pulumi.Input<string>;
  /** The networks that may connect to it. An empty list allows everyone. */
  allow?: pulumi.Input<pulumi.Input<string>[]>;
  replicaIpSpace?: pulumi.Input<string>;
  replicaAllow?: pulumi.Input<pulumi.Input<string>[]>;
}

export interface BackupArgs {
  /** The id of the S3 storage (service 12) that takes the backups. */
  storageId?: pulumi.Input<string>;
  /** How many full backups to keep. */
  retain?: pulumi.Input<number>;
  incrementCount?: pulumi.Input<number>;
  /** Cron, or a word such as "@daily". */
  schedule?: pulumi.Input<string>;
}

export interface AutoscaleArgs {
  /** @default true */
  enabled?: pulumi.Input<boolean>;
  /** The size past which the disk does not grow. */
  quotaGb?: pulumi.Input<number>;
  /** 10, 15 or 20. */
  percent?: pulumi.Input<number>;
  /** When it may grow: 0, 5, 12 or 23. */
  hour?: pulumi.Input<number>;
}

/** A setting that you leave out gets the catalogue's default at first, and is left as it is from then on. */
export interface PostgresArgs extends CommonArgs, Pick<InstanceArgs, "onDelete"> {
  /**
   * The cluster that it runs in. It cannot change.
   * @default `nubes:realm`
   */
  realm?: pulumi.Input<string>;
  /** The major version, such as "17". */
  version?: pulumi.Input<string | number>;
  cpuMillis?: pulumi.Input<number>;
  memoryMb?: pulumi.Input<number>;
  /** The least size of the disk. It can only grow. */
  diskGb?: pulumi.Input<number>;
  /** 1, 3, 5 or 7. */
  replicas?: pulumi.Input<number>;
  sslRequired?: pulumi.Input<boolean>;
  /** A connection pooler. `true` puts one before the master. */
  pooler?: pulumi.Input<boolean | PoolerArgs>;
  access?: pulumi.Input<AccessArgs>;
  backup?: pulumi.Input<BackupArgs>;
  /** Lets Nubes grow the disk. */
  autoscale?: pulumi.Input<boolean | AutoscaleArgs>;
  /** PostgreSQL's own settings, such as `max_connections`. */
  parameters?: pulumi.Input<Record<string, pulumi.Input<string | number | boolean>>>;
  /**
   * With `onDelete: "delete"`, destroys the backups too.
   * @default false
   */
  deleteBackups?: pulumi.Input<boolean>;
}

/** A managed PostgreSQL instance. Its `id` is what users and databases take as `instanceId`. */
export class Postgres extends Resource {
  /** Reachable from inside the cluster, where functions run. */
  declare readonly host: pulumi.Output<string>;
  declare readonly port: pulumi.Output<number>;
  /** Only with `access.ipSpace`. */
  declare readonly externalHost: pulumi.Output<string | undefined>;
  declare readonly status: pulumi.Output<string>;

  constructor(name: string, args: PostgresArgs = {}, opts?: pulumi.CustomResourceOptions) {
    const shape = {
      type: "nubes.Postgres",
      outputs: ["host", "port", "externalHost", "status"],
      secrets: ["parameters"],
    };
    super(shape, name, args, opts);
  }
}
