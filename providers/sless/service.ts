import type * as pulumi from "@pulumi/pulumi";
import type { ProbeArgs } from "./args";
import { type FunctionArgs, Workload, workloadShape } from "./function";

export interface ServiceArgs extends FunctionArgs {
  /**
   * How `up` learns that the URL answers. With `false`, neither `up` nor `destroy` calls it.
   * @default one OPTIONS request that gets any reply from your code
   */
  probe?: pulumi.Input<boolean | ProbeArgs>;
}

/** Code that the platform builds, runs and publishes at a URL of its own. */
export class Service extends Workload {
  declare readonly url: pulumi.Output<string>;

  constructor(name: string, args: ServiceArgs, opts?: pulumi.CustomResourceOptions) {
    super({ ...workloadShape, type: "sless.Service", outputs: [...workloadShape.outputs, "url"] }, name, args, opts);
  }
}
