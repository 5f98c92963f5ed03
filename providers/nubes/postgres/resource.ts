import * as pulumi from "@pulumi/pulumi";
import { type CommonArgs, Resource, type Shape } from "../../core/resource";
import type { InstanceArgs } from "../any-instance/resource";
import { typeTest } from "../../core/type-test";
import { postgresFields } from "./fields";

/** Where connection poolers run. Each is a PgBouncer pod of its own. */
export interface PoolerArgs {
  /** A pooler before the master. */
  master?: pulumi.Input<boolean>;
  /** A pooler before the replicas. */
  replica?: pulumi.Input<boolean>;
}

/** How the instance is reached from outside its cluster. */
export interface AccessArgs {
  /**
   * The IP space that gives the master an external address.
   * @default "no-needed", which is no external address
   */
  ipSpace?: pulumi.Input<string>;
  /** The networks that may connect to it. Required with `ipSpace`; "0.0.0.0/0" is everyone. */
  allow?: pulumi.Input<pulumi.Input<string>[]>;
  /** The IP space that gives the replicas an external address. */
  replicaIpSpace?: pulumi.Input<string>;
  /** The networks that may connect to the replicas. Required with `replicaIpSpace`. */
  replicaAllow?: pulumi.Input<pulumi.Input<string>[]>;
}

/** Where and when Nubes backs the instance up. */
export interface BackupArgs {
  /**
   * The id of the S3 storage (service 12) that takes the backups.
   * @default the one that the instance has, or else `nubes:backupStorage`, or else the account's "pulumi-sless-backups"
   */
  storageId?: pulumi.Input<string>;
  /** How many full backups to keep. */
  retain?: pulumi.Input<number>;
  /** How many incremental backups are made between two full ones. */
  incrementCount?: pulumi.Input<number>;
  /** When backups are made: cron, or a word such as "@daily". */
  schedule?: pulumi.Input<string>;
}

/** How Nubes grows the disk. */
export interface AutoscaleArgs {
  /**
   * Whether the disk grows by itself.
   * @default true
   */
  enabled?: pulumi.Input<boolean>;
  /** The size past which the disk does not grow. */
  quotaGb?: pulumi.Input<number>;
  /** The step by which it grows: 10, 15 or 20. */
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
  /**
   * The major version. Nubes can restore the backups of 16 and 17 only.
   * @default "17"
   */
  version?: pulumi.Input<string | number>;
  /** The CPU of each pod, in thousandths of a core. */
  cpuMillis?: pulumi.Input<number>;
  /** The memory of each pod, in MB. */
  memoryMb?: pulumi.Input<number>;
  /** The least size of the disk. It can only grow. */
  diskGb?: pulumi.Input<number>;
  /** How many pods it has: 1, 3, 5 or 7. */
  replicas?: pulumi.Input<number>;
  /** Whether connections must use TLS. */
  sslRequired?: pulumi.Input<boolean>;
  /** A connection pooler. `true` puts one before the master. */
  pooler?: pulumi.Input<boolean | PoolerArgs>;
  /** External addresses, and who may connect to them. */
  access?: pulumi.Input<AccessArgs>;
  /**
   * Where and when Nubes backs it up. `false` turns backups off. `true` gives them to an adopted instance that has none.
   * @default daily; an adopted instance keeps what it has, and a test environment has none
   */
  backup?: pulumi.Input<BackupArgs | boolean>;
  /** Lets Nubes grow the disk. */
  autoscale?: pulumi.Input<boolean | AutoscaleArgs>;
  /**
   * PostgreSQL's own settings, such as `max_connections`. Nubes has been seen to refuse them on a create.
   */
  parameters?: pulumi.Input<Record<string, pulumi.Input<string | number | boolean>>>;
  /**
   * With `onDelete: "delete"`, destroys the backups too.
   * @default false
   */
  deleteBackups?: pulumi.Input<boolean>;
}

const shape: Shape<PostgresArgs, typeof postgresFields> = {
  type: "nubes.Postgres",
  fields: postgresFields,
  outputs: { host: "plain", port: "plain", externalHost: "plain", status: "plain" },
  lasting: { host: ["pooler"], port: ["pooler"], externalHost: ["pooler", "access"] },
};

/**
 * A managed PostgreSQL instance. Its `id` is what users and databases take as `instanceId`. It is never replaced. Each
 * step may take 30 minutes by default.
 *
 * Nubes runs one operation on an instance at a time, so users and databases queue for it, also across stacks. Each
 * holds one of Pulumi's `--parallel` slots meanwhile: with several instances, raise that to their number.
 *
 * A change sends every live setting again, since Nubes resets what it is not sent. Preview refuses it on version 15
 * unless `version` is raised too, if a required setting is hidden and the program does not give it, and for an older
 * instance's `jsonParameters` that today's form has no place for. The older, flat catalogue has no
 * `incrementCount`, and takes no `allow` or `replicaAllow` but everyone.
 *
 * @example
 * ```ts
 * const postgres = new nubes.Postgres("main", { version: "17", diskGb: 20 });
 * new Database("shop", { postgres });
 * ```
 */
export class Postgres extends Resource {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/nubes:Postgres`. */
  static override readonly isInstance = typeTest<Postgres>("pulumi-nodejs:dynamic/nubes:Postgres");

  /** The master's host inside the cluster, where functions run. */
  declare readonly host: pulumi.Output<string>;
  /** The port at `host`. */
  declare readonly port: pulumi.Output<number>;
  /** The master's address outside the cluster. Only with `access.ipSpace`. */
  declare readonly externalHost: pulumi.Output<string | undefined>;
  /** The `access` that the program gave it. */
  readonly access: pulumi.Output<pulumi.Unwrap<AccessArgs> | undefined>;
  /** Such as "running" or "suspended", as of the last `up` or `refresh`. */
  declare readonly status: pulumi.Output<string>;

  constructor(name: string, args: PostgresArgs = {}, opts?: pulumi.CustomResourceOptions) {
    super(shape, name, args, opts);
    // The argument itself, which a preview knows before the instance exists.
    this.access = pulumi.output(args.access);
  }
}
