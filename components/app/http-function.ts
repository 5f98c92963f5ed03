import * as pulumi from "@pulumi/pulumi";
import * as sless from "../../providers/sless";
import { createLinkedFunction, type LinkedFunctionArgs } from "./linked-function";

export interface HttpFunctionArgs extends LinkedFunctionArgs, Pick<sless.TriggerArgs, "probe"> {}

/** A function with a public URL. `up` ends when the URL answers, and `destroy` when it answers 404. */
export class HttpFunction extends pulumi.ComponentResource {
  readonly function: sless.Function;
  readonly trigger: sless.Trigger;
  readonly url: pulumi.Output<string>;

  constructor(name: string, { probe, ...args }: HttpFunctionArgs, opts?: pulumi.ComponentResourceOptions) {
    super("sless:index:HttpFunction", name, {}, opts);
    const { fn, triggerArgs } = createLinkedFunction(this, name, args);
    this.function = fn;
    this.trigger = new sless.Trigger(name, { ...triggerArgs, type: "http", probe }, { parent: this });
    this.url = this.trigger.url;
    this.registerOutputs({ url: this.url });
  }
}
