import type * as pulumi from "@pulumi/pulumi";
import { type CommonArgs, Resource, type Shape } from "../../core/resource";
import { instanceFields } from "../instance/fields";
import { typeTest } from "../../core/type-test";

/** The arguments of an {@link Instance}. */
export interface InstanceArgs extends CommonArgs {
  /** The service's number in the Nubes catalogue. It cannot change. */
  serviceId: pulumi.Input<number>;
  /**
   * Its parameters, by their codes in the catalogue. A group is an object, of which you give the members that you care
   * about. A list of groups is an array of such objects: the entries that you do not name are kept. One that only
   * `modify` takes is applied after the create; one that only `create` takes cannot change. A reference is an
   * instance's id.
   *
   * - Two entries of a list are the same one if their name, type and port agree, or else their first member.
   * - A sensitive value reads back as stars, so `refresh` cannot see it change, and a `modify` that takes it is refused
   *   unless the program gives it.
   * - A text that Nubes stores in another form gets one warning, and is no difference from then on.
   */
  params?: pulumi.Input<Record<string, pulumi.Input<unknown>>>;
  /**
   * What `destroy` does. "retain" leaves it running, and "delete" destroys the data. "suspend" stops it: Nubes still
   * charges for it, and may purge it after 14 days. It takes effect at the `up` that saves it.
   * @default `nubes:onDelete`, or else "retain"
   */
  onDelete?: pulumi.Input<"retain" | "suspend" | "delete">;
}

const shape: Shape<InstanceArgs, typeof instanceFields> = {
  type: "nubes.Instance",
  fields: instanceFields,
  outputs: { out: "secret", secrets: "secret", status: "plain", written: "secret" },
};

/**
 * An instance of any Nubes service, such as a virtual machine or S3 storage. It is never replaced. RabbitMQ, and a
 * service with no such operation, cannot be suspended. An organisation, a vDC or a vApp can be deleted only 14 days after its suspension, so `delete`
 * suspends it and prints that date. `up` ends the trial of an S3 storage that the stack makes.
 *
 * @example
 * ```ts
 * const storage = new nubes.Instance("storage", { serviceId: 12, params: { displayName: "team_a" } });
 * ```
 */
export class Instance extends Resource {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/nubes:Instance`. */
  static override readonly isInstance = typeTest<Instance>("pulumi-nodejs:dynamic/nubes:Instance");

  /** What the instance reports. Secret, since that may include passwords. */
  declare readonly out: pulumi.Output<Record<string, unknown>>;
  /** The instance's vault, by field. Secret. */
  declare readonly secrets: pulumi.Output<Record<string, unknown>>;
  /** Such as "running" or "suspended", as of the last `up` or `refresh`. */
  declare readonly status: pulumi.Output<string>;

  constructor(name: string, args: InstanceArgs, opts?: pulumi.CustomResourceOptions) {
    super(shape, name, args, opts);
  }
}
