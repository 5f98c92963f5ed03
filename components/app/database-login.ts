import * as pulumi from "@pulumi/pulumi";
import { typeToken } from "../../providers/core/forwarder";
import { withoutStack } from "../../providers/core/engine";
import type * as sless from "../../providers/sless";
import { createRunner } from "../../providers/sless/function/resource";
import { Login } from "../../providers/sless/login/resource";
import { savedVersions } from "../../providers/sless/login/versions";
import { after } from "./after";
import type { ArgumentNames } from "./component";
import { ConnectionComponent } from "./connection-component";
import { Database } from "./database";
import { Migrations } from "./migrations";

/** The arguments of a {@link DatabaseLogin}. */
export interface DatabaseLoginArgs extends Pick<sless.SlessArgs, "timeouts" | "endpoint" | "namespace"> {
  /** The database. Give its `Migrations`, and whatever links the login waits for them too. */
  database: Database | Migrations;
  /**
   * `read` reads every table, later ones included, and writes none. `write` also changes rows and uses sequences, but
   * cannot change the schema or the migrations' ledger. A change of it gives nothing back that was hidden from the login.
   */
  access: pulumi.Input<"read" | "write">;
  /**
   * Change it to rotate the login. One `up` makes a new user and password, moves the linked functions to them, and
   * then ends the old. The login's rights stay as they are. It must be a plain whole number.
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
export class DatabaseLogin extends ConnectionComponent {
  /** The role to name in grants, revokes and policies. No rotation changes it, and it is every session's `current_user`. */
  readonly role: pulumi.Output<string>;

  constructor(name: string, args: DatabaseLoginArgs, opts?: pulumi.ComponentResourceOptions) {
    super("DatabaseLogin", name, args, ARGUMENTS, opts);
    const { database: source, access, version = 1, timeouts, endpoint, namespace } = args ?? {};
    const db = source instanceof Migrations ? source.target : source;
    if (!(db instanceof Database)) throw this.badArgument("database", "must be a Database or Migrations component.");
    if (!Number.isSafeInteger(version) || version < 0) {
      throw this.badArgument("version", 'must be a plain whole number, such as 2 or config.requireNumber("version").');
    }

    const common = { timeouts, endpoint, namespace };
    const runner = createRunner(`${name}-sql`, { ...common, code: { kind: "sql" }, timeoutSec: 900 }, { parent: this });
    // Each version is a child of its own, and Pulumi deletes a child that has left the program after all else.
    const childName = `${name}-v${version}`;
    const place = { runner: runner.name, instanceId: db.place.instanceId, database: source.database };
    // As a promise, since an Output of this component's URN would be a dependency on all its children.
    const urn = new Promise<string>((resolve) =>
      pulumi.createUrn(childName, typeToken("sless.Login"), this).apply(resolve),
    );
    const versions = pulumi.output(place).apply(async (known) => savedVersions(withoutStack(await urn), known));
    const login = new Login(
      childName,
      {
        ...common,
        ...place,
        access,
        versions,
        ca: db.ca,
        generation: db.postgresDatabase.generation,
        host: source.host,
        port: source.port,
        owner: source.user,
        ownerPassword: source.password,
        nubesEndpoint: db.place.endpoint,
        named: { instance: db.place.instanceName, owner: db.place.owner },
      },
      this.childOptions((argument) => (argument === "access" ? argument : undefined)),
    );

    // From the state where possible, so that the preview of a rotation promises no change to whatever names the role.
    this.role = after(
      login,
      versions.apply((saved) => (saved?.[0] ? pulumi.output(saved[0].role) : login.role)),
    );
    this.giveConnection(login, { ...source, user: login.name, password: login.password });
    const { host, port, database, role, user } = this;
    this.registerOutputs({ host, port, database, role, user });
  }
}
