import type * as pulumi from "@pulumi/pulumi";
import type { Linkable, LinkContext, LinkVariables } from "../../core/linkable";
import type { Shape } from "../../core/resource";
import type { ProbeArgs } from "../shared/args";
import { type FunctionArgs, Workload, workloadShape } from "../function/resource";
import { typeTest } from "../../core/type-test";
import { serviceFields } from "./fields";

/** The arguments of a {@link Service}. */
export interface ServiceArgs extends FunctionArgs {
  /**
   * What a new pod must pass before it gets calls, and `up` before it ends. With `false`, neither `up` nor `destroy` calls it.
   * @default an OPTIONS request that the new pods answer, in Node and Python once your app has started
   */
  probe?: pulumi.Input<boolean | ProbeArgs>;
}

const shape: Shape<ServiceArgs, typeof serviceFields> = {
  type: "sless.Service",
  fields: serviceFields,
  outputs: { ...workloadShape.outputs, url: "plain" },
};

/**
 * Code that the platform builds, runs and publishes at a URL of its own. It takes no trigger or job, and cannot share a
 * function's name. Operators before v0.1.49 ignore a change of its memory: there, use `replaceOnChanges: ["memoryMb"]`.
 *
 * @example
 * ```ts
 * const site = new sless.Service("site", { sourceDir: "./site", probe: { path: "/health", expectStatus: 200 } });
 * export const url = site.url;
 * ```
 */
export class Service extends Workload implements Linkable {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/sless:Service`. */
  static override readonly isInstance = typeTest<Service>("pulumi-nodejs:dynamic/sless:Service");

  /** The public URL. It answers once `up` has ended. */
  declare readonly url: pulumi.Output<string>;

  constructor(name: string, args: ServiceArgs, opts?: pulumi.CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Links as `KEY_URL`. */
  linkVariables({ prefix }: LinkContext): LinkVariables {
    return { [`${prefix}_URL`]: this.url };
  }
}
