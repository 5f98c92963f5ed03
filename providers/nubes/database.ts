import type * as pulumi from "@pulumi/pulumi";
import { type CommonArgs, Resource } from "../core/resource";
import { declaredUsers } from "./user";

export interface PostgresDatabaseArgs extends CommonArgs {
  /** It cannot change. */
  instanceId: pulumi.Input<string>;
  /** A user's name. It cannot change. */
  owner: pulumi.Input<string>;
  /**
   * What `destroy` does. "delete" destroys the data. It takes effect at the `up` that saves it.
   * @default `nubes:onDelete`, or else "retain"
   */
  onDelete?: pulumi.Input<"retain" | "delete">;
}

/** A database on a PostgreSQL instance. It is never replaced. */
export class PostgresDatabase extends Resource {
  /** New whenever the database is really created, and so empty. */
  declare readonly generation: pulumi.Output<string>;

  constructor(name: string, args: PostgresDatabaseArgs, opts?: pulumi.CustomResourceOptions) {
    const owner = declaredUsers.find(args?.owner, [args?.instanceId]).then((user) => user?.name ?? args?.owner);
    super({ type: "nubes.PostgresDatabase", outputs: ["generation"] }, name, { ...args, owner }, opts);
  }
}
