import * as pulumi from "@pulumi/pulumi";
import { Postgres, type PostgresArgs, PostgresDatabase, type PostgresInfo, PostgresUser } from "../../providers/nubes";
import { after } from "./after";
import { connectionUrl } from "./connection";
import { badArgument } from "./errors";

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
   * What `destroy` does with the database, and with the instance if it was made here. `delete` destroys the data;
   * `suspend` keeps it and stops the instance; `retain` keeps both as they are.
   * @default the stack's `nubes:onDelete`, or else `suspend`
   */
  onDelete?: pulumi.Input<"retain" | "suspend" | "delete">;
}

/** A PostgreSQL database and the user that owns it, on an instance of its own or a shared one. */
export class Database extends pulumi.ComponentResource {
  /** Absent when the instance is shared. */
  readonly instance?: Postgres;
  readonly postgresUser: PostgresUser;
  readonly postgresDatabase: PostgresDatabase;

  readonly host: pulumi.Output<string>;
  readonly port: pulumi.Output<number>;
  readonly database: pulumi.Output<string>;
  readonly user: pulumi.Output<string>;
  /** Secret. */
  readonly password: pulumi.Output<string>;
  /** Secret. Connects over TLS with both `pg` and libpq (`psql`, `psycopg`). */
  readonly url: pulumi.Output<string>;

  constructor(name: string, args: DatabaseArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("sless:index:Database", name, {}, opts);
    if (args.postgres && args.instance) {
      throw badArgument(
        `Database "${name}"`,
        "instance",
        "has no effect when `postgres` gives an instance to share. Remove one.",
      );
    }
    const { adopt, timeouts, endpoint, onDelete } = args;
    const common = { adopt, timeouts, endpoint };

    if (!args.postgres) this.instance = new Postgres(name, { ...common, onDelete, ...args.instance }, { parent: this });
    const postgres = pulumi.output(args.postgres ?? this.instance!) as pulumi.Output<Postgres | PostgresInfo>;
    const instanceId = postgres.apply(({ id }) => pulumi.output(id));

    this.postgresUser = new PostgresUser(name, { ...common, instanceId, name: args.owner }, { parent: this });
    this.postgresDatabase = new PostgresDatabase(
      name,
      {
        ...common,
        instanceId,
        name: args.name,
        owner: this.postgresUser.name,
        onDelete:
          onDelete &&
          pulumi
            .output(onDelete)
            .apply((policy) => (/^\s*suspend\s*$/i.test(policy) ? "retain" : (policy as "retain" | "delete"))),
      },
      { parent: this },
    );

    const usable = <T>(value: pulumi.Output<T>) => after(this.postgresDatabase, value);
    this.host = usable(postgres.apply(({ host }) => pulumi.output(host)));
    this.port = usable(postgres.apply(({ port }) => pulumi.output(port)));
    this.database = this.postgresDatabase.name;
    this.user = usable(this.postgresUser.name);
    this.password = pulumi.secret(usable(this.postgresUser.password));

    const { host, port, database, user, password } = this;
    this.url = pulumi.output({ host, port, database, user, password }).apply((values) => connectionUrl(values));
    this.registerOutputs({ host, port, database, user });
  }
}
