import * as pulumi from "@pulumi/pulumi";
import type { Linkable, LinkContext, LinkVariables } from "../../providers/core/linkable";
import { after } from "./after";
import { Component } from "./component";
import { connectionUrl, connectionVariables } from "./connection";

type Parts = Pick<ConnectionComponent, "host" | "port" | "database" | "user" | "password" | "ca">;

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
  declare readonly ca?: pulumi.Output<string>;

  /** Links as `KEY_URL`, `_HOST`, `_PORT`, `_NAME`, `_USER` and `_PASSWORD`. */
  linkVariables(context: LinkContext): LinkVariables {
    return connectionVariables(this, context);
  }

  /** @internal Sets the outputs above, for use once `last` is done. */
  protected giveConnection(last: pulumi.Resource, parts: Parts): void {
    const connection = {
      host: after(last, parts.host),
      port: after(last, parts.port),
      database: after(last, parts.database),
      user: after(last, parts.user),
      password: pulumi.secret(after(last, parts.password)),
      ca: parts.ca,
    };
    Object.assign(this, connection, { url: pulumi.output(connection).apply((known) => connectionUrl(known)) });
  }
}
