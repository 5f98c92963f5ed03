import * as pulumi from "@pulumi/pulumi";
import {
  Postgres,
  type PostgresArgs,
  PostgresDatabase,
  type PostgresInfo,
  PostgresUser,
  type PostgresUserArgs,
} from "../../providers/nubes";
import { providerOf } from "../../providers/core/provider-resource";
import { fill, hasCopiedData, isThrowaway } from "../../providers/core/throwaway";
import { typeTest } from "../../providers/core/type-test";
import { readAuthority } from "./authority";
import type { ArgumentNames } from "./component";
import { ConnectionComponent } from "./connection-component";
import { externalHostOf, guardedAccess, guardedInstance } from "./network";

/** The arguments of a {@link Database}. */
export interface DatabaseArgs extends Pick<PostgresArgs, "adopt" | "timeouts" | "endpoint"> {
  /**
   * An instance to share: a `nubes.Postgres`, or the result of `nubes.getPostgres`.
   * @default a new instance
   */
  postgres?: Postgres | pulumi.Input<PostgresInfo>;
  /** Arguments for the instance that is made when `postgres` is not given. */
  instance?: PostgresArgs;
  /**
   * The database's name. It cannot be changed later.
   * @default generated from the component's name
   */
  name?: pulumi.Input<string>;
  /**
   * The name of the user that owns the database. It cannot be changed later.
   * @default generated from the component's name
   */
  owner?: pulumi.Input<string>;
  /**
   * Which host its users are given. The internal one resolves only in the instance's own Kubernetes cluster.
   * `external` needs an instance with `access.ipSpace`, and an `access.allow` list that admits the functions.
   * @default "internal"
   */
  network?: "internal" | "external";
  /**
   * The certificate of the authority that signed the server's, as PEM text. Linked functions, migrations, logins and
   * `pulumi-sless sql` then verify the server and its name, and fail if they cannot.
   * @default connections are encrypted, and the server's certificate is not checked
   */
  ca?: pulumi.Input<string>;
  /**
   * A .sql file that replaces what is private in the rows. It runs only in an environment with `--data-from`, on the
   * copy, before its migrations and before anything can use it. No trigger fires meanwhile.
   */
  mask?: pulumi.Input<string>;
  /**
   * What `destroy` does with the database, and with the instance if it was made here. `retain` leaves both
   * running; `delete` destroys the data; `suspend` stops the instance, which Nubes may then purge after 14 days.
   * @default the stack's `nubes:onDelete`, or else `retain`
   */
  onDelete?: pulumi.Input<"retain" | "suspend" | "delete">;
}

const ARGUMENTS: ArgumentNames<DatabaseArgs> = {
  adopt: true,
  timeouts: true,
  endpoint: true,
  postgres: true,
  instance: true,
  name: true,
  owner: true,
  network: true,
  ca: true,
  mask: true,
  onDelete: true,
};

/**
 * A PostgreSQL database and the user that owns it, on an instance of its own or a shared one.
 *
 * @example
 * ```ts
 * const db = new Database("shop", { instance: { memoryMb: 1024 } });
 * const reports = new Database("reports", { postgres: db.instance });
 * new HttpFunction("api", { sourceDir: "./api", link: { db, reports } });
 * ```
 */
export class Database extends ConnectionComponent {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:index:Database`. */
  static override readonly isInstance = typeTest<Database>("sless:index:Database");

  /** The instance that was made for it. Absent when `postgres` gives one to share. */
  readonly instance?: Postgres;
  /** The owner, as a resource. */
  readonly postgresUser: PostgresUser;
  /** The database, as a resource. */
  readonly postgresDatabase: PostgresDatabase;

  constructor(name: string, args: DatabaseArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("Database", name, args, ARGUMENTS, opts);
    if (args.postgres && args.instance) {
      throw this.badArgument("instance", "has no effect when `postgres` gives an instance to share. Remove one.");
    }
    const { adopt, timeouts, endpoint, onDelete } = args;
    const common = { adopt, timeouts, endpoint };
    const ca = readAuthority(args.ca, (reason) => this.badArgument("ca", reason));

    const optionsWith = (names: Record<string, string>): pulumi.CustomResourceOptions =>
      this.childOptions((argument) => names[argument]);

    const isExternal = this.readWord("network", args.network, ["internal", "external"]) === "external";
    if (!args.postgres) {
      const options = optionsWith({ instance: "", onDelete: "onDelete" });
      const access = isExternal && pulumi.output(args.instance?.access).apply((given) => guardedAccess(this, given));
      this.instance = new Postgres(name, { ...common, onDelete, ...args.instance, ...(access && { access }) }, options);
    }
    const given = pulumi.output(args.postgres ?? this.instance!) as pulumi.Output<Postgres | PostgresInfo>;
    const postgres = isExternal && args.postgres ? given.apply((shared) => guardedInstance(this, shared)) : given;
    const instanceId = postgres.apply(({ id }) => pulumi.output(id));

    // An owner stays for as long as its database does. So only "delete" concerns it, if it was adopted.
    const ofOwner =
      onDelete && pulumi.output(onDelete).apply((policy) => (/^\s*delete\s*$/i.test(policy) ? "delete" : undefined));
    this.postgresUser = new PostgresUser(
      name,
      { ...common, instanceId, name: args.owner, onDelete: ofOwner as PostgresUserArgs["onDelete"] },
      optionsWith({ owner: "name" }),
    );
    this.postgresDatabase = new PostgresDatabase(
      name,
      {
        ...common,
        instanceId,
        name: args.name,
        owner: this.postgresUser,
        onDelete:
          onDelete &&
          pulumi
            .output(onDelete)
            .apply((policy) => (/^\s*suspend\s*$/i.test(policy) ? "retain" : (policy as "retain" | "delete"))),
      },
      optionsWith({ name: "name", onDelete: "onDelete" }),
    );

    const target = {
      host: postgres.apply((one) => (isExternal ? externalHostOf(this, one) : pulumi.output(one.host))),
      port: postgres.apply(({ port }) => pulumi.output(port)),
      database: this.postgresDatabase.name,
      user: this.postgresUser.name,
      password: this.postgresUser.password,
      ca,
    };
    const { generation } = this.postgresDatabase;
    // Whatever uses the database needs one of these, and so waits.
    const filled =
      hasCopiedData() &&
      pulumi.output({ name, generation, target, mask: args.mask }).apply((known) => fill(this.label, known));
    const onceFilled = <T>(value: pulumi.Output<T>): pulumi.Output<T> =>
      filled ? (pulumi.unsecret(filled).apply(() => value) as pulumi.Output<T>) : value;

    this.giveConnection(this.postgresDatabase, {
      ...target,
      host: onceFilled(target.host),
      database: onceFilled(target.database),
      origin: {
        instanceId,
        generation: onceFilled(generation),
        throwaway: isThrowaway() || undefined,
        endpoint,
        provider: providerOf({ parent: this }),
        named: { instance: args.instance?.name, owner: args.owner },
      },
    });
    const { host, port, database, user } = this;
    this.registerOutputs({ host, port, database, user, ca });
  }
}
