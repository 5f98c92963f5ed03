import * as pulumi from "@pulumi/pulumi";
import type { Linkable, LinkContext, LinkVariables } from "../../providers/core/linkable";
import * as sless from "../../providers/sless";
import { Login } from "../../providers/sless/login/resource";
import { after } from "./after";
import { childOptions } from "./child-options";
import { connectionUrl, connectionVariables } from "./connection";
import { Database } from "./database";
import { type ArgumentNames, badArgument, refuseUnknown } from "./errors";
import { Migrations } from "./migrations";

/** The arguments of a {@link DatabaseLogin}. */
export interface DatabaseLoginArgs extends Pick<sless.SlessArgs, "timeouts" | "endpoint" | "namespace"> {
  /** The database. Give its `Migrations`, and whatever links the login waits for them too. */
  database: Database | Migrations;
  /**
   * `read` reads every table, later ones included, and writes none. `write` also changes rows and uses sequences, but
   * cannot change the schema or the migrations' ledger.
   */
  access: pulumi.Input<"read" | "write">;
  /**
   * Change it to rotate the login. One `up` makes a new user and password, moves the linked functions to them, and
   * then drops the old. It must be a plain whole number.
   * @default 1
   */
  version?: number;
}

const ARGUMENTS: ArgumentNames<DatabaseLoginArgs> = {
  timeouts: true,
  endpoint: true,
  namespace: true,
  database: true,
  access: true,
  version: true,
};

/**
 * A user with fewer rights than the database's owner, and a password that can be rotated.
 *
 * @example
 * ```ts
 * const app = new DatabaseLogin("app", { database: schema, access: "write", version: 1 });
 * new HttpFunction("api", { sourceDir: "./api", link: { db: app } });
 * export const analystUrl = new DatabaseLogin("analyst", { database: schema, access: "read" }).url;
 * ```
 */
export class DatabaseLogin extends pulumi.ComponentResource implements Linkable {
  /** The server's name or address. */
  readonly host: pulumi.Output<string>;
  /** The server's port. */
  readonly port: pulumi.Output<number>;
  /** The database's name. */
  readonly database: pulumi.Output<string>;
  /** The role's name, which is new with each version. */
  readonly user: pulumi.Output<string>;
  /** Its password. Secret. */
  readonly password: pulumi.Output<string>;
  /** Secret. Connects over TLS with both `pg` and libpq (`psql`, `psycopg`). */
  readonly url: pulumi.Output<string>;

  constructor(name: string, args: DatabaseLoginArgs, opts?: pulumi.ComponentResourceOptions) {
    super("sless:index:DatabaseLogin", name, {}, opts);
    const label = `DatabaseLogin "${name}"`;
    const { database: source, access, version = 1, timeouts, endpoint, namespace } = args ?? {};
    refuseUnknown(label, args, ARGUMENTS);
    const db = source instanceof Migrations ? source.target : source;
    if (!(db instanceof Database)) throw badArgument(label, "database", "must be a Database or Migrations component.");
    if (!Number.isSafeInteger(version) || version < 0) {
      throw badArgument(
        label,
        "version",
        'must be a plain whole number, such as 2 or config.requireNumber("version").',
      );
    }

    const common = { timeouts, endpoint, namespace };
    const runner = new sless.Function(
      `${name}-sql`,
      { ...common, sourceKind: "sql", sourceDir: ".", timeoutSec: 900 },
      { parent: this },
    );
    // Each version is a child of its own, and Pulumi deletes a child that has left the program after all else.
    const role = new Login(
      `${name}-v${version}`,
      {
        ...common,
        access,
        runner: runner.name,
        instanceId: db.place.instanceId,
        database: source.database,
        generation: db.postgresDatabase.generation,
        host: source.host,
        port: source.port,
        owner: source.user,
        ownerPassword: source.password,
        nubesEndpoint: db.place.endpoint,
        named: { instance: db.place.instanceName, owner: db.place.owner },
      },
      childOptions(this, opts, (argument) => (argument === "access" ? argument : undefined)),
    );

    this.host = after(role, source.host);
    this.port = after(role, source.port);
    this.database = after(role, source.database);
    this.user = role.name;
    this.password = pulumi.secret(role.password);
    const { host, port, database, user, password } = this;
    this.url = pulumi.output({ host, port, database, user, password }).apply((values) => connectionUrl(values));
    this.registerOutputs({ host, port, database, user });
  }

  /** Links as `KEY_URL`, `_HOST`, `_PORT`, `_NAME`, `_USER` and `_PASSWORD`. */
  linkVariables(context: LinkContext): LinkVariables {
    return connectionVariables(this, context);
  }
}
