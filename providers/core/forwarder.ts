// Runs in the program: what makes a `CustomResource` one of this package's.
import * as pulumi from "@pulumi/pulumi";
import { asPromise, fullStackName, withoutStack } from "./engine";
import { FORWARDER, type Props } from "./state";

export function typeToken(type: string): string {
  return `pulumi-nodejs:dynamic/${type.replace(".", ":")}`;
}

/** The forwarder, and what Pulumi does not tell a dynamic provider. */
export function providerProps(
  type: string,
  name: string,
  parent?: pulumi.Resource,
): { __provider: string; __sless: Props & { urn: Promise<string> } } {
  // As a promise, since an Output of the parent's URN would be a dependency on all its children.
  const urn = asPromise(pulumi.createUrn(name, typeToken(type), parent));
  return { __provider: FORWARDER, __sless: { type, urn: urn.then(withoutStack), stack: fullStackName() } };
}
