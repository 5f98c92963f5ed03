import * as pulumi from "@pulumi/pulumi";
import type { Linkable, LinkContext, LinkVariables } from "../../providers/core/linkable";
import {
  Postgres,
  type PostgresArgs,
  PostgresDatabase,
  type PostgresInfo,
  PostgresUser,
  type PostgresUserArgs,
} from "../../providers/nubes";
import type { NubesPlace } from "../../providers/sless/login/resource";
import { after } from "./after";
import { readAuthority } from "./authority";
import { childOptions } from "./child-options";
import { connectionUrl, connectionVariables } from "./connection";
import { type ArgumentNames, badArgument, readWord, refuseUnknown } from "./errors";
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
export class Database extends pulumi.ComponentResource implements Linkable {
  /** The instance that was made for it. Absent when `postgres` gives one to share. */
  readonly instance?: Postgres;
  /** The owner, as a resource. */
  readonly postgresUser: PostgresUser;
  /** The database, as a resource. */
  readonly postgresDatabase: PostgresDatabase;

  /** The server's name or address. */
  readonly host: pulumi.Output<string>;
  /** The server's port. */
  readonly port: pulumi.Output<number>;
  /** The database's name. */
  readonly database: pulumi.Output<string>;
  /** The owner's name. */
  readonly user: pulumi.Output<string>;
  /** The owner's password. Secret. */
  readonly password: pulumi.Output<string>;
  /** Secret. Connects over TLS with both `pg` and libpq (`psql`, `psycopg`). */
  readonly url: pulumi.Output<string>;
  /** The certificate authority, if one was given. */
  readonly ca?: pulumi.Output<string>;

  /** @internal Where Nubes has it. The names are the arguments', which a first preview knows. */
  readonly place: NubesPlace;

  constructor(name: string, args: DatabaseArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("sless:index:Database", name, {}, opts);
    const label = `Database "${name}"`;
    refuseUnknown(label, args, ARGUMENTS);
    if (args.postgres && args.instance) {
      throw badArgument(label, "instance", "has no effect when `postgres` gives an instance to share. Remove one.");
    }
    const { adopt, timeouts, endpoint, onDelete } = args;
    const common = { adopt, timeouts, endpoint };
    this.ca = readAuthority(args.ca, (reason) => badArgument(label, "ca", reason));

    const optionsWith = (names: Record<string, string>): pulumi.CustomResourceOptions =>
      childOptions(this, opts, (argument) => names[argument]);

    const isExternal = readWord(label, "network", args.network, ["internal", "external"]) === "external";
    if (!args.postgres) {
      const options = optionsWith({ instance: "", onDelete: "onDelete" });
      const access = isExternal && pulumi.output(args.instance?.access).apply((given) => guardedAccess(label, given));
      this.instance = new Postgres(name, { ...common, onDelete, ...args.instance, ...(access && { access }) }, options);
    }
    const given = pulumi.output(args.postgres ?? this.instance!) as pulumi.Output<Postgres | PostgresInfo>;
    const postgres = isExternal && args.postgres ? given.apply((shared) => guardedInstance(label, shared)) : given;
    const instanceId = postgres.apply(({ id }) => pulumi.output(id));

    this.place = { endpoint, instanceId, instanceName: args.instance?.name, owner: args.owner };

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

    const usable = <T>(value: pulumi.Output<T>) => after(this.postgresDatabase, value);
    this.host = usable(postgres.apply((one) => (isExternal ? externalHostOf(label, one) : pulumi.output(one.host))));
    this.port = usable(postgres.apply(({ port }) => pulumi.output(port)));
    this.database = this.postgresDatabase.name;
    this.user = usable(this.postgresUser.name);
    this.password = pulumi.secret(usable(this.postgresUser.password));

    const { host, port, database, user, password, ca } = this;
    this.url = pulumi.output({ host, port, database, user, password, ca }).apply((values) => connectionUrl(values));
    this.registerOutputs({ host, port, database, user, ca });
  }

  /** Links as `KEY_URL`, `_HOST`, `_PORT`, `_NAME`, `_USER` and `_PASSWORD`. */
  linkVariables(context: LinkContext): LinkVariables {
    return connectionVariables(this, context);
  }
}
