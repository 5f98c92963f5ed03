import type * as pulumi from "@pulumi/pulumi";
import type * as sless from "../../providers/sless";
import { typeTest } from "../../providers/core/type-test";
import { Component } from "./component";
import { createLinkedFunction, FUNCTION_ARGUMENTS, type LinkedFunctionArgs } from "./linked-function";

const COMMAND_TIMEOUT_SEC = 600;

/** The arguments of a {@link CronFunction}. */
export interface CronFunctionArgs extends LinkedFunctionArgs {
  /** A five-field cron expression, such as `0 3 * * *`. */
  schedule: pulumi.Input<string>;
  /**
   * A shell command that runs to its end, in place of a handler, such as `python report.py`. It runs at the top of the
   * folder, with the installed packages' programs on its PATH, and stops at the first line that fails. With it,
   * `timeoutSec` is 600 by default, and ends the command, and `memoryMb` is 512. It cannot be a secret.
   */
  command?: pulumi.Input<string>;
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
    super("CronFunction", name, given, { ...FUNCTION_ARGUMENTS, schedule: true, command: true }, opts);
    const { schedule, ...args } = given;
    const ofCommand = args.command !== undefined && {
      task: "schedule" as const,
      timeoutSec: args.timeoutSec ?? COMMAND_TIMEOUT_SEC,
    };
    const { fn, trigger } = createLinkedFunction(this, name, { ...args, ...ofCommand }, { type: "cron", schedule });
    this.function = fn;
    this.trigger = trigger;
    this.registerOutputs({});
  }
}
