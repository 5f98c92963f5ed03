import type * as pulumi from "@pulumi/pulumi";

/** The first key of a property path, in either of Pulumi's spellings, and the rest: `env.KEY`, `["env"]["KEY"]`. */
const PATH = /^(?:\["(.+?)"\]|([^.[]+))(.*)$/;

/**
 * The options of a component's child. Pulumi does nothing with a component's `ignoreChanges`, so each path goes to the
 * child that takes the argument. `argumentOf` gives the child's name for an argument of the component, undefined if the
 * child has none, and "" for an argument that holds the child's own arguments.
 */
export function childOptions(
  parent: pulumi.ComponentResource,
  opts: pulumi.ComponentResourceOptions | undefined,
  argumentOf: (argument: string) => string | undefined,
): pulumi.CustomResourceOptions {
  const ignoreChanges = opts?.ignoreChanges?.flatMap((path) => {
    const [, quoted, plain, rest = ""] = PATH.exec(path) ?? [];
    const head = quoted ?? plain ?? path;
    const own = head === "*" ? head : argumentOf(head);
    if (own === undefined) return [];
    return own === "" ? rest.replace(/^\./, "") || "*" : own + rest;
  });
  // The engine passes `retainOnDelete` on by itself, but the provider must know of it too.
  return { parent, ignoreChanges, retainOnDelete: opts?.retainOnDelete };
}
