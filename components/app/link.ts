import * as pulumi from "@pulumi/pulumi";
import type { Linkable, LinkVariables } from "../../providers/core/linkable";
import { programError } from "../../providers/core/program-error";
import { readAuthority } from "./authority";
import { type Connection, connectionVariables, type DatabaseConnection } from "./connection";
import { isEventual, readConnection } from "./other-stack";

/**
 * What a function uses, by key. The key, in upper snake case, is the prefix of its variables. A variable that is also
 * in `env` is refused.
 *
 * - A database, its migrations, a login, another stack's `connection`, or
 *   `{ host, port, database, user, password }`: `KEY_URL`, `_HOST`, `_PORT`,
 *   `_NAME`, `_USER` and `_PASSWORD`, all secret. Under the key `db`, also `DATABASE_URL`, `PGHOST`, `PGPORT`,
 *   `PGDATABASE`, `PGUSER`, `PGPASSWORD` and `PGSSLMODE`. With a `ca`, also `KEY_CA`, and under `db` `PGSSLROOTCERT`.
 * - A function or service: `KEY_URL`, and `KEY_TOKEN` if it is private.
 * - A bucket: `KEY_BUCKET` and `KEY_ENDPOINT`, and through `withKeys` also `KEY_ACCESS_KEY_ID` and
 *   `KEY_SECRET_ACCESS_KEY`.
 * - A `Linkable` of your own: what its `linkVariables` returns.
 */
export type Links = Record<string, Linkable | Connection | pulumi.Input<DatabaseConnection>>;

/** The options of {@link linkEnv}. */
export interface LinkOptions {
  /** The function's runtime, or "go" for a Go program. Drivers spell the TLS mode differently, so `PGSSLMODE` is set only when this is given. */
  runtime?: pulumi.Input<string>;
  /** The function's `wrapper`. Without the wrapper, no file holds a database's `ca`. */
  wrapper?: pulumi.Input<boolean>;
}

/**
 * The variables that `link` would give a function, for the `env` of a plain resource.
 *
 * @example
 * ```ts
 * new sless.Service("web", { sourceDir: "./web", env: linkEnv({ db }, { runtime: "nodejs20" }) });
 * ```
 */
export function linkEnv(links: Links, options: LinkOptions = {}): Record<string, pulumi.Output<string>> {
  const env: Record<string, pulumi.Output<string>> = {};
  const setBy = new Map<string, string>();
  for (const [key, link] of Object.entries(links)) {
    for (const [name, value] of Object.entries(variablesOf(key, link, options))) {
      if (setBy.has(name)) throw new Error(`The links "${setBy.get(name)}" and "${key}" both set ${name}. Rename one.`);
      setBy.set(name, key);
      env[name] = pulumi.output(value);
    }
  }
  return env;
}

function variablesOf(key: string, link: Links[string], { runtime, wrapper }: LinkOptions): LinkVariables {
  const context = { prefix: prefixOf(key), runtime, wrapper };
  if (isEventual(link)) {
    return connectionVariables(
      readConnection(link, (reason) => programError(`The link "${key}" ${reason}`)),
      context,
    );
  }
  const { linkVariables, host, password } = Object(link) as Partial<Linkable & Connection>;
  if (typeof linkVariables === "function") {
    const variables = linkVariables.call(link, context);
    if (Object(variables) === variables && !pulumi.Output.isInstance(variables) && !("then" in variables))
      return variables;
    throw new Error(`linkVariables of the link "${key}" must return a plain object, whose values may be Outputs.`);
  }
  if (host !== undefined && password !== undefined) {
    const { port, database, user, ca } = link as Connection;
    const authority = readAuthority(ca, (reason) => new Error(`The \`ca\` of the link "${key}": ${reason}`));
    return connectionVariables({ host, port, database, user, password, ca: authority }, context);
  }
  throw new Error(
    `The link "${key}" is not a Database or Migrations, a DatabaseLogin, HttpFunction, Service or S3Bucket, and has no ` +
      "method linkVariables. Write link: { db }, with the component as the value.",
  );
}

function prefixOf(key: string): string {
  if (!/^[a-z][\w-]*$/i.test(key)) {
    throw new Error(
      `The link "${key}" cannot start a variable's name. Write link: { db }, with a key of Latin letters, digits, _ or - that starts with a letter.`,
    );
  }
  return key
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toUpperCase();
}
