import type * as pulumi from "@pulumi/pulumi";
import type { CommonArgs } from "../../core/resource";

/**
 * The arguments of every sless resource. A `name` has up to 63 lower-case letters, digits and inner hyphens, and starts
 * with a letter. A new one replaces the resource. An id is `namespace/name`.
 */
export interface SlessArgs extends CommonArgs {
  /**
   * The tenant namespace.
   * @default `sless:namespace`, or else the one derived from the token
   */
  namespace?: pulumi.Input<string>;
}

/**
 * A request that must pass, once the new pods answer, for `up` to end. It runs your code, with the header
 * `X-Sless-Probe: 1`. It may be sent several times. sless reports `Ready` before the pods are up, so only a call can
 * tell. Each Node or Python pod of an `HttpFunction` or a `Service` also sends it to itself, and is not ready until it
 * passes. There a redirect passes if it, or the reply that it leads to, is as expected.
 */
export interface ProbeArgs {
  /**
   * The HTTP method.
   * @default "GET" if any other field is set, and otherwise "OPTIONS"
   */
  method?: pulumi.Input<string>;
  /** Below the function's URL, such as "/health". */
  path?: pulumi.Input<string>;
  /**
   * The status that the reply must have.
   * @default any status that the function itself gives
   */
  expectStatus?: pulumi.Input<number>;
  /** Text that the reply must contain. In Go, only this can tell the new code from an old pod that still answers. */
  expectBody?: pulumi.Input<string>;
}
