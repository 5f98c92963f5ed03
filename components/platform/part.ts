import * as pulumi from "@pulumi/pulumi";
import { Installation, type DeclareOptions, type ResourceClass } from "./installation";

/** What `Platform` and its parts share: none writes to a cluster before it has looked at what is there. */
export abstract class Part extends pulumi.ComponentResource {
  /** @internal */
  readonly installation: Installation;

  /** @internal */
  constructor(kind: string, name: string, opts: pulumi.ComponentResourceOptions = {}, adopt = false) {
    const outer = opts.parent instanceof Part ? opts.parent.installation : undefined;
    const installation = outer ?? new Installation(`${kind} "${name}"`, adopt);
    super(`sless:platform:${kind}`, name, {}, opts);
    if (!outer) installation.root = this;
    this.installation = installation;

    if (opts.ignoreChanges?.length) {
      const advice = "Set it on the Kubernetes object with `transforms`.";
      void pulumi.log.warn(`ignoreChanges has no effect on a ${kind}. ${advice}`, this);
    }
  }

  /**
   * Makes a Kubernetes object as a child. Its name and namespace must be plain strings, since they are looked up first.
   * @internal
   */
  declare<A, R extends pulumi.CustomResource>(
    Type: ResourceClass<A, R>,
    name: string,
    args: NoInfer<A>,
    opts: DeclareOptions = {},
  ): R {
    return this.installation.declare(Type, name, args, { ...opts, parent: this });
  }
}
