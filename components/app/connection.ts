import * as pulumi from "@pulumi/pulumi";
import type { LinkContext, LinkVariables } from "../../providers/core/linkable";
import { isWrapped } from "../../src/artifact";
import { authorityFile } from "../../src/pod/protocol/authority";

/** What it takes to reach a database. `Database`, `Migrations` and `DatabaseLogin` have it. */
export interface Connection {
  /** The server's name or address. */
  host: pulumi.Input<string>;
  /** The server's port. */
  port: pulumi.Input<number>;
  /** The database's name. */
  database: pulumi.Input<string>;
  /** The user to log in as. */
  user: pulumi.Input<string>;
  /** That user's password. */
  password: pulumi.Input<string>;
  /** A certificate authority, as PEM, with which to verify the server. */
  ca?: pulumi.Input<string | undefined>;
}

/**
 * The output `connection`, which one stack exports and another takes from a `StackReference`. It is plain data, and secret.
 * `link` takes any, and the `database` of `Migrations` and `DatabaseLogin` takes an owner's.
 */
export interface DatabaseConnection extends pulumi.UnwrappedObject<Connection> {
  /** What the user may do: a `Database` and its `Migrations` give the owner, and a `DatabaseLogin` its own access. */
  access: "owner" | "read" | "write";
  /** The id of the instance in Nubes. */
  instanceId: string;
  /** It is new when the database is made anew, and then migrations and grants run again. */
  generation: string;
  /** The database is a test environment's. */
  throwaway?: boolean;
}

/**
 * Each of these encrypts without checking the server's certificate, which is assumed to be self-signed.
 * `pg` checks it under sslmode=require and needs no-verify, a mode that libpq refuses. But libpq turns a later
 * ssl=true into sslmode=require, which `pg` lets sslmode overrule: so the pair, in this order, suits both.
 */
const TLS_FOR_PG_AND_LIBPQ = "sslmode=no-verify&ssl=true";
/** The drivers that parse a URL themselves (SQLAlchemy, asyncpg, Go's) accept only the standard modes. */
const TLS_STANDARD = "sslmode=require";

/** With an authority, all drivers agree. One that is not told of it fails, and none falls back to less. */
const VERIFIED = "verify-full";

/** The function that gets the variables. */
type Reader = { runtime?: string; wrapper?: boolean };

const isNode = (runtime: string): boolean => /node/i.test(runtime);
/** Only a wrapper writes the authority's file. A runtime that is not given is taken to have one. */
const hasWrapper = ({ runtime, wrapper }: Reader): boolean =>
  wrapper !== false && (!runtime || runtime === "go" || isWrapped(runtime));

function sslMode(runtime: string): string {
  return isNode(runtime) ? "no-verify" : "require";
}

/** Alembic's usual set-up fails on a "%", so a function's URL escapes only what a password cannot hold there (RFC 3986). */
function escapeSparingly(password: string): string {
  return password.replace(/[^$&+,;=:]+/g, encodeURIComponent);
}

/** Without a `runtime`, the URL is the one that both `pg` and libpq accept. */
export function connectionUrl(connection: pulumi.Unwrap<Connection>, runtime?: string): string {
  const { host, port, database, user, password, ca } = connection;
  // `destroy --run-program` and `refresh --run-program` create nothing, so a new database has no values at all.
  if (host === undefined) return "";
  const unverified = runtime === undefined || isNode(runtime) ? TLS_FOR_PG_AND_LIBPQ : TLS_STANDARD;
  const tls = ca === undefined ? unverified : `sslmode=${VERIFIED}`;
  const login = `${encodeURIComponent(user)}:${(runtime ? escapeSparingly : encodeURIComponent)(password)}`;
  return `postgresql://${login}@${host.includes(":") ? `[${host}]` : host}:${port}/${encodeURIComponent(database)}?${tls}`;
}

/** The URL inside a function, where the authority is a file. */
function linkedUrl(connection: pulumi.Unwrap<Connection>, reader: Reader): string {
  const url = connectionUrl(connection, reader.runtime);
  return url && connection.ca !== undefined && hasWrapper(reader)
    ? `${url}&sslrootcert=${authorityFile(connection.ca)}`
    : url;
}

/** The link with this prefix also sets the variables that drivers read when they are given no argument. */
const DEFAULT_PREFIX = "DB";

/** What a database links as. All are saved as secrets. */
export function connectionVariables(link: Connection, { prefix, runtime, wrapper }: LinkContext): LinkVariables {
  const { host, database, user, password, ca } = link;
  const port = pulumi.interpolate`${link.port}`;
  const url = pulumi
    .output({ host, port: link.port, database, user, password, ca, runtime, wrapper })
    .apply((values) => linkedUrl(values, values));

  const variables = {
    [`${prefix}_URL`]: url,
    [`${prefix}_HOST`]: host,
    [`${prefix}_PORT`]: port,
    [`${prefix}_NAME`]: database,
    [`${prefix}_USER`]: user,
    [`${prefix}_PASSWORD`]: password,
    ...(prefix === DEFAULT_PREFIX && {
      DATABASE_URL: url,
      PGHOST: host,
      PGPORT: port,
      PGDATABASE: database,
      PGUSER: user,
      PGPASSWORD: password,
      ...(runtime !== undefined && { PGSSLMODE: pulumi.output(runtime).apply(sslMode) }),
    }),
  };
  const secrets = Object.entries(variables).map(([name, value]) => [name, pulumi.secret(value)]);
  return {
    ...Object.fromEntries(secrets),
    ...(ca !== undefined && authorityVariables(ca, { prefix, runtime, wrapper })),
  };
}

/** Whether another stack's database has an authority is known only with its value. Pulumi leaves an undefined variable out. */
function authorityVariables(ca: Connection["ca"], { prefix, runtime, wrapper }: LinkContext): LinkVariables {
  const known = pulumi.unsecret(pulumi.output({ ca, runtime, wrapper }));
  const variable = (valueOf: (values: Reader & { ca?: string }) => string | undefined): pulumi.Output<string> =>
    // As a secret, an undefined would arrive as null.
    known.apply(valueOf).apply((value) => (value === undefined ? undefined! : pulumi.secret(value)));
  return {
    [`${prefix}_CA`]: variable((values) => values.ca),
    ...(prefix === DEFAULT_PREFIX && {
      PGSSLMODE: variable(({ ca, runtime }) => (ca ? VERIFIED : runtime === undefined ? undefined : sslMode(runtime))),
      PGSSLROOTCERT: variable(({ ca, ...reader }) => ca && (hasWrapper(reader) ? authorityFile(ca) : "")),
    }),
  };
}
