import * as pulumi from "@pulumi/pulumi";
import { after } from "../../providers/core/engine";
import { providerProps } from "../../providers/core/forwarder";
import type * as sless from "../../providers/sless";
import { createRunner } from "../../providers/sless/function/resource";
import { Login, type LoginArgs } from "../../providers/sless/login/resource";
import { describeVersions, previousVersion, savedLogins } from "../../providers/sless/login/versions";
import { typeTest } from "../../providers/core/type-test";
import type { ArgumentNames } from "./component";
import type { DatabaseConnection } from "./connection";
import { ConnectionComponent, type Owner } from "./connection-component";
import { Database } from "./database";
import { Migrations } from "./migrations";
import { readOwner } from "./other-stack";

/** The arguments of a {@link DatabaseLogin}. */
export interface DatabaseLoginArgs extends Pick<sless.SlessArgs, "timeouts" | "endpoint" | "namespace"> {
  /**
   * The database, or another stack's `connection` to it. Give its `Migrations`, and whatever links the login waits for
   * them too.
   */
  database: Database | Migrations | pulumi.Input<DatabaseConnection>;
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
  /**
   * Keeps the password of the version before valid, for a stack that has yet to take the new one. It ends at the next
   * rotation, or at the first `up` without this. It must be a plain value.
   * @default false
   */
  keepPrevious?: boolean;
}

const ARGUMENTS: ArgumentNames<DatabaseLoginArgs> = {
  timeouts: true,
  endpoint: true,
  namespace: true,
  database: true,
  access: true,
  version: true,
  keepPrevious: true,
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
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:index:DatabaseLogin`. */
  static override readonly isInstance = typeTest<DatabaseLogin>("sless:index:DatabaseLogin");

  /** The role to name in grants, revokes and policies. No rotation changes it, and it is every session's `current_user`. */
  readonly role: pulumi.Output<string>;

  constructor(name: string, args: DatabaseLoginArgs, opts?: pulumi.ComponentResourceOptions) {
    super("DatabaseLogin", name, args, ARGUMENTS, opts);
    const { database: given, access, version = 1, keepPrevious = false, timeouts, endpoint, namespace } = args ?? {};
    const source = ownerOf(given, (reason) => this.badArgument("database", reason));
    if (!Number.isSafeInteger(version) || version < 0) {
      throw this.badArgument("version", 'must be a plain whole number, such as 2 or config.requireNumber("version").');
    }
    if (typeof keepPrevious !== "boolean")
      throw this.badArgument("keepPrevious", "must be true or false, as a plain value.");

    const { origin } = source;
    const common = { timeouts, endpoint, namespace };
    const runner = createRunner(`${name}-sql`, { ...common, code: { kind: "sql" }, timeoutSec: 900 }, this.asParent);
    // Each version is a child of its own, and Pulumi deletes a child that has left the program after all else.
    const childName = (number: number): string => `${name}-v${number}`;
    const place = { runner: runner.name, instanceId: origin.instanceId, database: source.database };
    const { urn } = providerProps("sless.Login", childName(version), this).__sless;
    const versions = pulumi.output(place).apply(async (known) => {
      const saved = await savedLogins(await urn, known);
      const previous = keepPrevious && saved ? previousVersion(saved, version) : undefined;
      if (keepPrevious && !saved) {
        throw this.badArgument("keepPrevious", "needs the stack's state, which could not be read. Try again.");
      }
      // Only the state tells which version that is. It is marked once the new one works.
      if (previous !== undefined) {
        new Login(childName(previous), { ...inputs, isPrevious: true }, { ...options, dependsOn: login });
      }
      return describeVersions(saved);
    });
    const inputs: LoginArgs = {
      ...common,
      ...place,
      access,
      versions,
      ca: source.ca,
      generation: origin.generation,
      host: source.host,
      port: source.port,
      owner: source.user,
      ownerPassword: source.password,
      isRemote: origin.isRemote,
      nubesEndpoint: origin.endpoint,
      // Its field marks it, which unlike a secret argument does not have its endpoints masked in errors.
      nubesProvider: origin.provider && pulumi.unsecret(origin.provider.settings),
      named: origin.named ?? {},
    };
    const options = this.childOptions((argument) => (argument === "access" ? argument : undefined));
    const login = new Login(childName(version), inputs, options);

    // From the state where possible, so that the preview of a rotation promises no change to whatever names the role.
    this.role = after(
      login,
      versions.apply((saved) => (saved?.[0] ? pulumi.output(saved[0].role) : login.role)),
    );
    this.giveConnection(login, { ...source, user: login.name, password: login.password }, login.access);
    const { host, port, database, role, user } = this;
    this.registerOutputs({ host, port, database, role, user });
  }
}

function ownerOf(source: DatabaseLoginArgs["database"], refuse: (reason: string) => Error): Owner {
  if (source instanceof Database || source instanceof Migrations) return source;
  if (typeof source === "object" && !pulumi.Resource.isInstance(source)) return readOwner(source, refuse);
  throw refuse("must be a Database or Migrations component, or another stack's connection.");
}
