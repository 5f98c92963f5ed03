import type * as pulumi from "@pulumi/pulumi";
import type * as sless from "../../providers/sless";
import { typeTest } from "../../providers/core/type-test";
import { Component } from "./component";
import { createLinkedFunction, FUNCTION_ARGUMENTS, type LinkedFunctionArgs } from "./linked-function";

/** The arguments of a {@link CronFunction}. */
export interface CronFunctionArgs extends LinkedFunctionArgs {
  /** A five-field cron expression, such as `0 3 * * *`. */
  schedule: pulumi.Input<string>;
}

/**
 * A function that runs on a schedule, and has no URL.
 *
 * @example
 * ```ts
 * new CronFunction("report", { sourceDir: "./report", schedule: "0 3 * * *", link: { db } });
 * ```
 */
export class CronFunction extends Component {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:index:CronFunction`. */
  static override readonly isInstance = typeTest<CronFunction>("sless:index:CronFunction");

  /** The function, for a `Job` or a further `Trigger`. */
  readonly function: sless.Function;
  /** The trigger that holds the schedule. */
  readonly trigger: sless.Trigger;

  constructor(name: string, given: CronFunctionArgs, opts?: pulumi.ComponentResourceOptions) {
    super("CronFunction", name, given, { ...FUNCTION_ARGUMENTS, schedule: true }, opts);
    const { schedule, ...args } = given;
    const { fn, trigger } = createLinkedFunction(this, name, args, { type: "cron", schedule });
    this.function = fn;
    this.trigger = trigger;
    this.registerOutputs({});
  }
}
