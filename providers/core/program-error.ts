import * as pulumi from "@pulumi/pulumi";

/** An error of the program that Pulumi prints as it is. */
export function programError(message: string): Error {
  return Object.defineProperties(new pulumi.RunError(message), {
    // The SDK would put before it the name of a child's input, which the user never wrote.
    message: { get: () => message, set: () => {} },
    // The SDK colours every stack, and on the frames of an `apply` Node 20 loops until it runs out of memory.
    stack: { value: message },
  });
}
