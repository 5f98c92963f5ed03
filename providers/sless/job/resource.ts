import * as pulumi from "@pulumi/pulumi";
import type { KeepArgs } from "../../core/keep";
import { Resource, type Shape } from "../../core/resource";
import type { SlessArgs } from "../shared/args";
import { type Function, tiedToFunction } from "../function/resource";
import { typeTest } from "../../core/type-test";
import { jobFields } from "./fields";

/** The arguments of a {@link Job}. */
export interface JobArgs extends SlessArgs, KeepArgs {
  /** The function, or the name of one. A change runs the job again. */
  function: Function | pulumi.Input<string>;
  /** Any JSON value, for the handler. It is a secret in the state. A change runs the job again. */
  event?: pulumi.Input<unknown>;
  /**
   * With `false`, the job is created and not run.
   * @default true
   */
  enabled?: pulumi.Input<boolean>;
  /** Any values. A change of one runs the job again; a change of the function's code does not, unless it is here. */
  rerunOn?: pulumi.Input<unknown[]>;
  /** @internal Why a new `Migrations` is refused. Once it is deployed its ledger may have those files, so its runner decides. */
  doubts?: pulumi.Input<string | undefined>;
  /** @internal The files of a `Migrations`, in order, each with a space and, if it is repeatable, a digest. */
  migrationFiles?: pulumi.Input<string[]>;
  /** @internal Its function starts a web server by a command. */
  isOfServer?: pulumi.Input<boolean | undefined>;
  /** @internal */
  runsSeed?: pulumi.Input<boolean | undefined>;
  /** @internal The database that the function of a `Migrations` is to migrate. */
  databaseUrl?: pulumi.Input<string>;
}

const shape: Shape<JobArgs, typeof jobFields> = {
  type: "sless.Job",
  fields: jobFields,
  outputs: { phase: "plain", message: "secret" },
};

/**
 * Runs a function once during `up`, and waits for it. A failed run is repeated by the next `up`. Until then it stays on
 * the platform, for its logs.
 *
 * A lost reply or a crash starts no second run. If it outlasts its timeout, 20 minutes by default, the next `up` waits
 * for the same run. If the platform cleans it up before its end was seen, `up` fails, since it may have done its work:
 * change `rerunOn` to run it again.
 *
 * @example
 * ```ts
 * const importer = new sless.Function("importer", { sourceDir: "./importer" });
 * new sless.Job("import", { function: importer, event: { rows: 100 }, rerunOn: [importer.codeHash] });
 * ```
 */
export class Job extends Resource {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/sless:Job`. */
  static override readonly isInstance = typeTest<Job>("pulumi-nodejs:dynamic/sless:Job");

  /** The run's phase, which is "Succeeded" after an `up` that ran it. */
  declare readonly phase: pulumi.Output<string>;
  /**
   * What the run printed. Secret. Past 65,536 characters it is cut in the middle.
   */
  declare readonly message: pulumi.Output<string>;

  constructor(name: string, args: JobArgs, opts?: pulumi.CustomResourceOptions) {
    const tied = tiedToFunction(args, opts);
    const isOfServer = pulumi
      .output(tied.target.then((found) => found?.startsByCommand()))
      .apply((is) => is || undefined);
    const inputs: JobArgs = { ...tied.args, isOfServer };
    super(shape, name, inputs, tied.opts);
  }
}
