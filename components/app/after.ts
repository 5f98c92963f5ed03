import * as pulumi from "@pulumi/pulumi";

/**
 * `value`, for use only once `resource` is done. It waits on the URN because a resource's other outputs are unknown
 * whenever it changes, which would make every preview promise to update whatever uses the value.
 */
export function after<T>(resource: pulumi.Resource, value: pulumi.Output<T>): pulumi.Output<T> {
  return pulumi.all([resource.urn, value]).apply(([, known]) => known as T);
}
