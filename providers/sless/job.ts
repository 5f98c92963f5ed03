import type * as pulumi from "@pulumi/pulumi";
import { Resource } from "../core/resource";
import type { SlessArgs } from "./args";
import { declaredFunctions } from "./function";

export interface JobArgs extends SlessArgs {
  /** The function's name. A change runs the job again. */
  function: pulumi.Input<string>;
  /** Any JSON value, for the handler. A change runs the job again. */
  event?: pulumi.Input<unknown>;
  /**
   * With `false`, the job is created and not run.
   * @default true
   */
  enabled?: pulumi.Input<boolean>;
  /** Any values. A change of one runs the job again; a change of the function's code does not, unless it is here. */
  rerunOn?: pulumi.Input<unknown[]>;
}

/** Runs a function once during `up`, and waits for it. A failed run is repeated by the next `up`. */
export class Job extends Resource {
  declare readonly phase: pulumi.Output<string>;
  /** What the run printed. Secret. */
  declare readonly message: pulumi.Output<string>;

  constructor(name: string, args: JobArgs, opts?: pulumi.CustomResourceOptions) {
    const target = declaredFunctions.find(args?.function, [args?.endpoint, args?.namespace]);
    const shape = { type: "sless.Job", outputs: ["phase", "message"], secrets: ["event", "rerunOn", "message"] };
    super(shape, name, { ...args, function: target.then((found) => found?.name ?? args?.function) }, opts);
  }
}
