import type { LocalCloud, LogLine } from "../local-cloud";
import type { Invocation } from "../stack/deployed/invocation";

/** Stack config. A key without a colon belongs to the project. An object or a list goes in `value`. */
export type EnvironmentConfig = Record<string, string | number | boolean | { value: unknown; secret?: boolean }>;

/** How an environment on the real services is named and kept. */
export interface RemoteOptions {
  /**
   * The stack's name. An environment that already has it is updated; any other stack is refused.
   * @default a new one, such as "test-1f0c9a2e"
   */
  name?: string;
  /**
   * How long until `pulumi-sless env sweep` may destroy it, such as "90m" or "7d".
   * @default "24h"
   */
  ttl?: string;
  /** As for `pulumi stack init`. */
  secretsProvider?: string;
}

/** What to deploy, and where. Give `dir`, `program` or both. */
export interface EnvironmentOptions<Exports = unknown> {
  /** The folder that holds Pulumi.yaml. With `program`, it only says which project the stack belongs to. */
  dir?: string;
  /**
   * A program that runs in this process. What it returns becomes the outputs. Its relative paths start at the working
   * directory, and such programs deploy one at a time. Without `dir`, its project is called `inline`.
   */
  program?: () => Exports | Promise<Exports>;
  /** The stack's config, such as `{ greeting: "hi", apiKey: { value: key, secret: true } }`. */
  config?: EnvironmentConfig;
  /**
   * A stack of the same project whose config is copied, secrets included. `config` wins over it. An object that holds a
   * secret becomes one secret, and an ESC environment gives its config but not its variables.
   */
  configFrom?: string;
  /**
   * Fills each new database before its migrations run, in place of the seed. It is a stack of the same project, whose
   * databases are matched by their names in the program; or a file made by `pg_dump -Fc`; or a folder of such files, named
   * as in shop.dump. It needs `pg_dump` and `pg_restore` on PATH. Schedules are then off.
   */
  dataFrom?: string;
  /**
   * Lets the schedules run though the data is copied.
   * @default false
   */
  schedules?: boolean;
  /**
   * A local cloud to share. It is left running. `{ env }` will do for one in another process, which must list the
   * stack's `sless:namespace` in its `namespaces`.
   * @default one of its own
   */
  cloud?: Pick<LocalCloud, "env">;
  /**
   * Deploys to the real services, and keeps the stack on your own backend. There, `sql()` and `resetData()` share
   * one temporary function, as `pulumi-sless connect` makes it. While `SLESS_LOCAL` is set, it deploys to that local cloud, with a warning.
   */
  remote?: boolean | RemoteOptions;
  /** Variables for `pulumi`, on top of this process's. An undefined one is removed. */
  env?: Record<string, string | undefined>;
  /** Receives what `pulumi up` and `pulumi destroy` print, as it comes. */
  onOutput?: (text: string) => void;
}

/**
 * A deployed stack of its own. `await using` destroys it at the end of the block.
 *
 * @example
 * await using env = await createEnvironment({ dir: "." });
 * const { url } = await env.up({ config: { greeting: "hello" } });
 */
export interface Environment<Outputs = Record<string, unknown>> extends AsyncDisposable {
  /** The stack's name. */
  readonly name: string;
  /** As of the last `up` that succeeded, with secrets in clear. */
  readonly outputs: Outputs;
  /** Deploys again, with `config` on top of what it has. After a failure the environment still stands. */
  up(options?: { config?: EnvironmentConfig }): Promise<Outputs>;
  /** What its functions have printed so far, each by its name in the program. Only on a local cloud. */
  readonly logs: LogLine[];
  /**
   * Calls a function by its name in the program: at its URL, with a POST if there is `data`, and with its token if it
   * is private. One with no URL, such as a `CronFunction`, runs in a job with `data` as its event.
   */
  invoke(name: string, data?: unknown): Promise<Invocation>;
  /** Runs SQL as the owner of the stack's one database, and returns the rows as `pg` would. It may write. */
  sql<Row = Record<string, unknown>>(query: string, values?: unknown[]): Promise<Row[]>;
  /** The same, on the database of this name in the program. */
  sql<Row = Record<string, unknown>>(database: string, query: string, values?: unknown[]): Promise<Row[]>;
  /**
   * Takes each database back to what its migrations gave it, with its seed or its copied data. That is one transaction,
   * which fires no trigger and ends no connection, and which waits up to 30 s for the app's own. If the tables have
   * changed, or hold over 256 MiB, the database is made anew, which takes a deployment. It is refused where a seed is.
   */
  resetData(): Promise<void>;
  /** Deletes the resources, their data and the stack. Once it has succeeded, a further call does nothing. */
  destroy(): Promise<void>;
}
