import type * as pulumi from "@pulumi/pulumi";
import type { KeepArgs } from "../../core/keep";
import { Resource, type Shape } from "../../core/resource";
import type { ProbeArgs, SlessArgs } from "../shared/args";
import { type Function, notePublished, tiedToFunction } from "../function/resource";
import { typeTest } from "../../core/type-test";
import { triggerFields } from "./fields";

/** The arguments of a {@link Trigger}. */
export interface TriggerArgs extends SlessArgs, KeepArgs {
  /** The function, or the name of one. A change replaces the trigger. */
  function: Function | pulumi.Input<string>;
  /** What calls the function. A function has one HTTP trigger at most, which by default takes its name. */
  type: pulumi.Input<"http" | "cron">;
  /**
   * Five cron fields, for the type "cron". Sunday as `7` or at the end of a range, and a step with no star, are
   * rewritten for Kubernetes. A change replaces the trigger.
   */
  schedule?: pulumi.Input<string>;
  /**
   * How `up` learns that the URL answers. With `false`, neither `up` nor `destroy` calls it.
   * @default an OPTIONS request that the new pods answer, in Node and Python without running your handler
   */
  probe?: pulumi.Input<boolean | ProbeArgs>;
}

const shape: Shape<TriggerArgs & { revision?: string; token?: string; wrapperKey?: string }, typeof triggerFields> = {
  type: "sless.Trigger",
  fields: triggerFields,
  outputs: { url: "plain" },
};

/**
 * Publishes a function at a URL, or calls it on a schedule. `destroy` calls the URL until the proxy answers 404. Each
 * step may take 5 minutes by default.
 *
 * @example
 * ```ts
 * const api = new sless.Function("api", { sourceDir: "./api" });
 * export const url = new sless.Trigger("api", { function: api, type: "http" }).url;
 * new sless.Trigger("nightly", { function: api, type: "cron", schedule: "0 3 * * *" });
 * ```
 */
export class Trigger extends Resource {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/sless:Trigger`. */
  static override readonly isInstance = typeTest<Trigger>("pulumi-nodejs:dynamic/sless:Trigger");

  /** The function's public URL. Only an HTTP trigger has one. */
  declare readonly url: pulumi.Output<string>;

  constructor(name: string, args: TriggerArgs, opts?: pulumi.CustomResourceOptions) {
    if (typeof args?.type === "string" && args.type.trim().toLowerCase() === "http") notePublished(args.function);
    const tied = tiedToFunction(args, opts);
    const inputs = {
      ...tied.args,
      revision: tied.target.then((found) => found?.revision),
      token: tied.target.then((found) => found?.privateToken),
      wrapperKey: tied.target.then((found) => found?.wrapperKey),
    };
    super(shape, name, inputs, tied.opts);
  }
}
