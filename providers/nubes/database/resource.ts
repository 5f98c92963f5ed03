import type * as pulumi from "@pulumi/pulumi";
import { type CommonArgs, Resource, type Shape } from "../../core/resource";
import { declaredUsers, type PostgresUser } from "../user/resource";
import { typeTest } from "../../core/type-test";
import { databaseFields } from "./fields";

/** The arguments of a {@link PostgresDatabase}. */
export interface PostgresDatabaseArgs extends CommonArgs {
  /** The `id` of a PostgreSQL instance. It cannot change. */
  instanceId: pulumi.Input<string>;
  /** A user, or the name of one. It cannot change. */
  owner: PostgresUser | pulumi.Input<string>;
  /**
   * What `destroy` does. "delete" destroys the data. It takes effect at the `up` that saves it.
   * @default `nubes:onDelete`, or else "retain"
   */
  onDelete?: pulumi.Input<"retain" | "delete">;
}

const shape: Shape<PostgresDatabaseArgs, typeof databaseFields> = {
  type: "nubes.PostgresDatabase",
  fields: databaseFields,
  outputs: { generation: "plain" },
  lasting: { generation: [] },
};

/**
 * A database on a PostgreSQL instance. It is never replaced. Its `name` has up to 62 Latin letters and digits; an
 * adopted one may have underscores.
 *
 * @example
 * ```ts
 * const app = new nubes.PostgresUser("app", { instanceId: postgres.id });
 * new nubes.PostgresDatabase("shop", { instanceId: postgres.id, owner: app });
 * ```
 */
export class PostgresDatabase extends Resource {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/nubes:PostgresDatabase`. */
  static override readonly isInstance = typeTest<PostgresDatabase>("pulumi-nodejs:dynamic/nubes:PostgresDatabase");

  /** New whenever the database is created or taken over, since it may then be empty. */
  declare readonly generation: pulumi.Output<string>;

  constructor(name: string, args: PostgresDatabaseArgs, opts?: pulumi.CustomResourceOptions) {
    const owner = declaredUsers.find(args?.owner, [args?.instanceId]).then((user) => user?.name ?? args?.owner);
    const inputs = { ...args, owner };
    super(shape, name, inputs, opts);
  }
}
