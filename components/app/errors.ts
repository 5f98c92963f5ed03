import * as pulumi from "@pulumi/pulumi";

/**
 * An error that Pulumi prints with no stack trace. `component` is such as `Database "shop"`.
 * Not a ResourceError: the SDK inspects that error's resource, and so its Outputs, for most of a minute.
 */
export function badArgument(component: string, property: string, reason: string): Error {
  const message = `${component}: ${property}: ${reason}`;
  // The SDK would put before it the name of a child's input, which the user never wrote.
  return Object.defineProperty(new pulumi.RunError(message), "message", { get: () => message, set: () => {} });
}
