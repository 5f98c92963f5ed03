import * as pulumi from "@pulumi/pulumi";
import * as sless from "../../providers/sless";
import { createLinkedFunction, type LinkedFunctionArgs } from "./linked-function";

export interface CronFunctionArgs extends LinkedFunctionArgs {
  /** A five-field cron expression, such as `0 3 * * *`. */
  schedule: pulumi.Input<string>;
}

/** A function that runs on a schedule, and has no URL. */
export class CronFunction extends pulumi.ComponentResource {
  readonly function: sless.Function;
  readonly trigger: sless.Trigger;

  constructor(name: string, { schedule, ...args }: CronFunctionArgs, opts?: pulumi.ComponentResourceOptions) {
    super("sless:index:CronFunction", name, {}, opts);
    const { fn, triggerArgs } = createLinkedFunction(this, name, args);
    this.function = fn;
    this.trigger = new sless.Trigger(name, { ...triggerArgs, type: "cron", schedule }, { parent: this });
    this.registerOutputs({});
  }
}
