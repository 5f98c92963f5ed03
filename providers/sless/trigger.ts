import type * as pulumi from "@pulumi/pulumi";
import { Resource } from "../core/resource";
import type { ProbeArgs, SlessArgs } from "./args";
import { declaredFunctions } from "./function";

export interface TriggerArgs extends SlessArgs {
  /** The function's name. A change replaces the trigger. */
  function: pulumi.Input<string>;
  /** A function has one HTTP trigger at most, which by default takes its name. */
  type: pulumi.Input<"http" | "cron">;
  /** Five cron fields, for the type "cron". A change replaces the trigger. */
  schedule?: pulumi.Input<string>;
  /**
   * How `up` learns that the URL answers. With `false`, neither `up` nor `destroy` calls it.
   * @default one OPTIONS request that gets any reply from your code
   */
  probe?: pulumi.Input<boolean | ProbeArgs>;
}

/** Publishes a function at a URL, or calls it on a schedule. */
export class Trigger extends Resource {
  /** Only an HTTP trigger has one. */
  declare readonly url: pulumi.Output<string>;

  constructor(name: string, args: TriggerArgs, opts?: pulumi.CustomResourceOptions) {
    const target = declaredFunctions.find(args?.function, [args?.endpoint, args?.namespace]);
    const linked = {
      ...args,
      function: target.then((found) => found?.name ?? args?.function),
      // So that an update of the function ends only when its URL answers again.
      revision: target.then((found) => found?.revision),
    };
    super({ type: "sless.Trigger", outputs: ["url"] }, name, linked, opts);
  }
}
