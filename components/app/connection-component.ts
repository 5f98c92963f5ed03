import * as pulumi from "@pulumi/pulumi";
import { after } from "../../providers/core/engine";
import type { Linkable, LinkContext, LinkVariables } from "../../providers/core/linkable";
import type { Provider } from "../../providers/core/provider-resource";
import { Component } from "./component";
import { connectionUrl, connectionVariables, type DatabaseConnection } from "./connection";

/** @internal */
export type ConnectionParts = Pick<ConnectionComponent, "host" | "port" | "database" | "user" | "password" | "ca">;

/** @internal Which database a connection leads to. */
export interface Origin {
  instanceId: pulumi.Output<string>;
  generation: pulumi.Output<string>;
  throwaway: pulumi.Input<boolean | undefined>;
  /** It came as a `connection`, so this stack may have no way to it in Nubes. */
  isRemote?: true;
  endpoint?: pulumi.Input<string>;
  provider?: Provider;
  /** The names that the arguments give, which a first preview knows. */
  named?: { instance?: pulumi.Input<string>; owner?: pulumi.Input<string> };
}

/** @internal The owner's way into a database, of this stack or of another. */
export type Owner = ConnectionParts & Pick<ConnectionComponent, "url" | "origin">;

/** A component that gives a connection to a database. Whatever uses one of its outputs waits until the component is done. */
export abstract class ConnectionComponent extends Component implements Linkable {
  /** The server's name or address. */
  declare readonly host: pulumi.Output<string>;
  /** The server's port. */
  declare readonly port: pulumi.Output<number>;
  /** The database's name. */
  declare readonly database: pulumi.Output<string>;
  /** The name to log in with: the database's owner or, of a `DatabaseLogin`, a name that is new with each version. */
  declare readonly user: pulumi.Output<string>;
  /** That user's password. Secret. */
  declare readonly password: pulumi.Output<string>;
  /** Secret. Connects over TLS with both `pg` and libpq (`psql`, `psycopg`). */
  declare readonly url: pulumi.Output<string>;
  /** The database's certificate authority, if it has one. */
  declare readonly ca?: pulumi.Output<string | undefined>;
  /** All that another stack needs, to export. Secret. There, `link` and `database` take it from a `StackReference`. */
  declare readonly connection: pulumi.Output<DatabaseConnection>;
  /** @internal */
  declare readonly origin: Origin;

  /** Links as `KEY_URL`, `_HOST`, `_PORT`, `_NAME`, `_USER` and `_PASSWORD`. */
  linkVariables(context: LinkContext): LinkVariables {
    return connectionVariables(this, context);
  }

  /** @internal Sets the outputs above, for use once `last` is done. */
  protected giveConnection(
    last: pulumi.Resource,
    parts: ConnectionParts & { origin: Origin },
    access: pulumi.Input<string> = "owner",
  ): void {
    const outputs = {
      host: after(last, parts.host),
      port: after(last, parts.port),
      database: after(last, parts.database),
      user: after(last, parts.user),
      password: pulumi.secret(after(last, parts.password)),
      ca: parts.ca,
    };
    const { origin } = parts;
    const { instanceId, generation, throwaway } = origin;
    Object.assign(this, outputs, {
      origin,
      url: pulumi.output(outputs).apply((known) => connectionUrl(known)),
      connection: pulumi.secret({ ...outputs, access, instanceId, generation, throwaway }),
    });
  }
}
