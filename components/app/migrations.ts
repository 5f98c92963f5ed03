import * as pulumi from "@pulumi/pulumi";
import { after } from "../../providers/core/engine";
import { PerProgram } from "../../providers/core/registry";
import * as sless from "../../providers/sless";
import { createRunner } from "../../providers/sless/function/resource";
import { DEFAULT_TIMEOUT_SEC } from "../../src/artifact/migrations";
import { checkMigrations } from "../../src/artifact/migrations/check";
import { DEFAULTS } from "../../src/clients/sless/assumptions";
import { listSome } from "../../src/pod/protocol/messages";
import { readAhead } from "../../src/pod/protocol/migrations/outcome";
import { PLACEHOLDERS_VARIABLE } from "../../src/pod/protocol/migrations/variables";
import { hasCopiedData, isThrowaway } from "../../providers/core/throwaway";
import { typeTest } from "../../providers/core/type-test";
import type { ArgumentNames } from "./component";
import type { DatabaseConnection } from "./connection";
import { ConnectionComponent, type Owner } from "./connection-component";
import { Database } from "./database";
import { runMigrationCommand } from "./migration-command";
import { readOwner } from "./other-stack";
import { readPlaceholders } from "./placeholders";

/** The arguments that go only with `command`, and those that go only with `dir`. */
const OF_COMMAND = ["sourceDir", "env", "build", "runtime", "exclude"] as const;
const OF_DIR = ["dir", "baseline", "placeholders", "outOfOrder"] as const;

/** The arguments of {@link Migrations}: `dir`, or `command` with `sourceDir`. */
export interface MigrationsArgs extends Pick<
  sless.FunctionArgs,
  "name" | "adopt" | "onDelete" | "timeouts" | "endpoint" | "namespace" | "env" | "build" | "runtime" | "exclude"
> {
  /** The database to migrate, or another stack's `connection` to it. Each has at most one `Migrations`. */
  database: Database | pulumi.Input<DatabaseConnection>;
  /**
   * The folder of .sql files, relative to the program's folder: numbered files, or the folder of Prisma, Drizzle,
   * Flyway, golang-migrate, goose, dbmate, Diesel, sqlx, node-pg-migrate, Supabase or Atlas, as it is. A file that may
   * be a rollback script or a stray copy is refused, until the folder's .slessignore says whether it runs.
   */
  dir?: pulumi.Input<string>;
  /**
   * In place of `dir`: a shell command that runs the app's own tool, such as `python manage.py migrate`. It runs on the
   * platform, at the top of `sourceDir`, with the development dependencies installed, and with the variables that
   * `link: { db }` gives. It runs again whenever that code changes, so it must do nothing where nothing is pending.
   */
  command?: pulumi.Input<string>;
  /** The app's folder, for `command`. It goes up by the same rules as a function's. */
  sourceDir?: pulumi.Input<string>;
  /**
   * The last file that an existing database already has. It and the files before it are recorded without being run.
   * A database with no tables, or one that `Migrations` has migrated before, ignores this.
   */
  baseline?: pulumi.Input<string>;
  /**
   * The values of Flyway's `${name}` in the files, which are kept secret. A file with a `${name}` that has no value is
   * refused. A new value runs an `R__` file again, and no other. With `false`, the text runs as it is written.
   */
  placeholders?: pulumi.Input<Record<string, pulumi.Input<string | number | boolean>> | false>;
  /**
   * A .sql file of rows to develop and test with. It runs once, after the migrations, in `pulumi-sless dev` and in test
   * environments that have no copied data, and never in any other stack.
   */
  seed?: pulumi.Input<string>;
  /**
   * Runs a new file even if it sorts before one that is already applied, as after the merge of an older branch.
   * @default false
   */
  outOfOrder?: pulumi.Input<boolean>;
  /**
   * The seconds allowed for all pending files together, or for `command`, waits for locks included, from 1 to 900.
   * @default 600
   */
  timeoutSec?: pulumi.Input<number>;
  /**
   * The memory limit of the job, in MiB, up to 4096. Preview says when the files need more.
   * @default 128, or 512 with `command`
   */
  memoryMb?: pulumi.Input<number>;
}

const ARGUMENTS: ArgumentNames<MigrationsArgs> = {
  name: true,
  adopt: true,
  onDelete: true,
  timeouts: true,
  endpoint: true,
  namespace: true,
  database: true,
  dir: true,
  command: true,
  sourceDir: true,
  env: true,
  build: true,
  runtime: true,
  exclude: true,
  baseline: true,
  placeholders: true,
  seed: true,
  outOfOrder: true,
  timeoutSec: true,
  memoryMb: true,
};

/** A database has one ledger, so two folders would each find the other's files missing. */
const migrated = new PerProgram<Database | string, string>();

/**
 * Applies a folder of .sql files, or runs the app's own tool, from inside the platform. Link it in place of its database
 * to wait for that. Its job runs when the files, the code or `placeholders` change, when the database was recreated, and after a failure. Deleting it undoes nothing.
 *
 * @example
 * ```ts
 * const db = new Database("shop");
 * const schema = new Migrations("schema", { database: db, dir: "./drizzle" });
 * new HttpFunction("api", { sourceDir: "./api", link: { db: schema } });
 * ```
 */
export class Migrations extends ConnectionComponent {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:index:Migrations`. */
  static override readonly isInstance = typeTest<Migrations>("sless:index:Migrations");

  /** The function that holds the files and applies them, or that runs `command`. */
  readonly function: sless.Function;
  /** The last run of that function. */
  readonly job: sless.Job;

  /** The names of the folder's migrations, in order, once the database has them. With `command`, it is empty. */
  readonly applied: pulumi.Output<string[]>;

  constructor(name: string, args: MigrationsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("Migrations", name, args, ARGUMENTS, opts);
    this.checkKind(args);
    const { database: source, dir, baseline = "", placeholders, seed, outOfOrder, ...rest } = args;
    const { command, sourceDir, env, build, runtime, exclude, timeoutSec = DEFAULT_TIMEOUT_SEC, ...others } = rest;
    const { memoryMb: givenMemory, name: givenName, adopt, ...place } = others;
    const database = ownerOf(this, source);
    const own = { name: givenName, adopt, memoryMb: givenMemory };
    const ofTool = { ...place, ...own, command, sourceDir: sourceDir!, env, build, runtime, exclude, timeoutSec };
    const tool = command === undefined ? undefined : runMigrationCommand(this, `${name}-command`, ofTool, database);
    // After a tool, our own runner has no files. It runs the seed, and holds the logins to their promises.
    const { memoryMb, ...common } = { ...place, ...(tool ? { memoryMb: undefined } : own) };

    const runsSeed = isThrowaway() && !hasCopiedData();
    const warn = (message: string): void => void pulumi.log.warn(message, this);
    const folder = pulumi.output({ dir, baseline, memoryMb: memoryMb ?? DEFAULTS.memoryMb, seed }).apply((known) => {
      const checked = checkMigrations({ ...known, runsSeed }, (...fault) => this.badArgument(...fault));
      checked.warnings.forEach(warn);
      return checked;
    });
    const order = pulumi.output(outOfOrder).apply((value) => orderVariable(this, value));
    const given = placeholders === undefined ? undefined : readPlaceholders(this, placeholders);

    // The suffix keeps its generated name apart from that of an app's function with the same logical name.
    const childName = `${name}-migrations`;
    const runner = createRunner(
      childName,
      {
        ...common,
        code: folder.code,
        timeoutSec,
        memoryMb,
        // Nothing of the database, so that it is built while Nubes works. The job brings the URL.
        env: {
          MIGRATIONS_BASELINE: baseline,
          MIGRATIONS_OUT_OF_ORDER: order,
          ...(given && { [PLACEHOLDERS_VARIABLE]: given.encoded }),
          ...(database.ca && { MIGRATIONS_CA: database.ca as pulumi.Output<string> }),
        },
      },
      this.childOptions((argument) => (["timeoutSec", "memoryMb"].includes(argument) ? argument : undefined)),
    );
    const job = new sless.Job(
      childName,
      {
        ...common,
        // An adopted job does not run, and then nothing would show that the files are applied.
        adopt: undefined,
        function: runner.name,
        rerunOn: pulumi
          .output(database.ca)
          .apply((ca) => [
            runner.artifact.hash,
            database.origin.generation,
            ...[given?.encoded, ca, tool?.version].filter(Boolean),
          ]),
        doubts: folder.apply((checked) => pulumi.output(given?.names).apply(checked.findDoubts)),
        migrationFiles: folder.files,
        runsSeed: folder.apply(({ code }) => code.seedFile !== undefined || undefined),
        databaseUrl: database.url,
      },
      { ...this.asParent, dependsOn: tool?.job },
    );
    this.function = tool?.fn ?? runner;
    this.job = tool?.job ?? job;

    job.message.apply((message) => warnIfAhead(message, warn));

    // The job succeeds only if the ledger ends up with all the files, so its output, which may be lost, is not needed.
    this.applied = after(job, folder.names);
    this.giveConnection(job, database);
    this.registerOutputs({ applied: this.applied });
  }

  private checkKind(args: MigrationsArgs): void {
    const hasCommand = args.command !== undefined;
    const stray = (hasCommand ? OF_DIR : OF_COMMAND).find((argument) => args[argument] !== undefined);
    if (stray && hasCommand)
      throw this.badArgument(
        stray,
        "is for a folder of .sql files, and cannot go with command. A command's folder is sourceDir.",
      );
    if (stray) throw this.badArgument(stray, "goes with command. A folder of .sql files is given as dir.");
    if (hasCommand && args.sourceDir === undefined) throw this.badArgument("sourceDir", "is required with command.");
    if (!hasCommand && args.dir === undefined) {
      throw this.badArgument(
        "dir",
        "must be the path of a folder of .sql files. For the app's own tool, give command and sourceDir.",
      );
    }
  }
}

function ownerOf(migrations: Migrations, source: MigrationsArgs["database"]): Owner {
  const refuse = (reason: string): Error => migrations.badArgument("database", reason);
  if (source instanceof Database) {
    claim(migrations, source);
    return source;
  }
  if (typeof source !== "object" || pulumi.Resource.isInstance(source)) {
    throw refuse("must be a Database component, or another stack's connection.");
  }
  return readOwner(source, refuse, ({ instanceId, database, throwaway }) => {
    if (isThrowaway() && !throwaway) {
      throw refuse(
        "is a lasting stack's, and a test environment would run its migrations and its seed there. Give the environment a Database of its own.",
      );
    }
    claim(migrations, `${instanceId} ${database}`);
  });
}

function claim(migrations: Migrations, database: Database | string): void {
  const other = migrated.current.get(database);
  // Unit tests declare one program again and again.
  if (other !== undefined && (other !== migrations.label || typeof database !== "string")) {
    throw migrations.badArgument("database", `is already migrated by ${other}. Keep all its files in one folder.`);
  }
  migrated.current.set(database, migrations.label);
}

/** Pulumi leaves an undefined variable out. */
function orderVariable(migrations: Migrations, outOfOrder: unknown = false): string {
  if (typeof outOfOrder !== "boolean") throw migrations.badArgument("outOfOrder", "must be true or false.");
  return outOfOrder ? "true" : undefined!;
}

function warnIfAhead(jobMessage: string | undefined, warn: (message: string) => void): void {
  const ahead = readAhead(jobMessage ?? "");
  if (ahead.length === 0) return;
  warn(
    `The database is ahead of the folder: it has ${listSome(ahead)}, and nothing was undone. ` +
      `Restore what is missing before you add another migration.`,
  );
}
