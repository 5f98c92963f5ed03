// Runs in the program: what it can learn of its own stack from Pulumi's engine and SDK.
import * as pulumi from "@pulumi/pulumi";
import * as sdkState from "@pulumi/pulumi/runtime/state";
import { Problem } from "../../src/base/problem";
import { upgrade } from "../../src/base/upgrade";
import type { Props } from "./state";

const { getStore } = sdkState as unknown as { getStore: () => { callbacks?: unknown } };

/** The file backend rewrites the state while a run reads it, and a read between its two files fails. */
const TRIES = 5;

/** The URN and the outputs of each resource in the stack's state, those of this package in the current format. */
export async function readSavedOutputs(): Promise<[urn: string, outputs: Props][]> {
  // A self-managed backend that is not scoped by project takes no qualified name.
  const stackName = organization() === "organization" ? pulumi.getStack() : fullStackName();
  for (let tries = 1; ; tries++) {
    try {
      const result = await pulumi.runtime.invoke("pulumi:pulumi:readStackResourceOutputs", { stackName });
      const resources = Object.entries<{ outputs?: Props }>(result?.outputs ?? {});
      return resources.map(([urn, { outputs }]) => [urn, upgrade(outputs ?? {})]);
    } catch (error) {
      if (tries < TRIES) continue;
      throw new Problem("the stack's state could not be read.", { said: (error as Error).message });
    }
  }
}

/** A child inherits the aliases of its parents, which only the SDK's own record of them shows. */
export function hasAliases(resource: pulumi.Resource | undefined): boolean {
  const { __aliases, __parentResource } = (resource ?? {}) as { __aliases?: []; __parentResource?: pulumi.Resource };
  return resource !== undefined && (Boolean(__aliases?.length) || hasAliases(__parentResource));
}

/** Whether the engine may get other arguments for it than it was given. Its parents must have been registered. */
export function mayTransform(resource: pulumi.Resource): boolean {
  const { __transformations } = resource as { __transformations?: unknown[] };
  // The SDK serves `transforms` and hooks through this, and starts it for the first one.
  return Boolean(__transformations?.length) || getStore().callbacks !== undefined;
}

/** All that a child of this resource inherits, under whichever keys the program gave them. */
export function inheritedProviders(parent: pulumi.Resource | undefined): unknown[] {
  return Object.values((parent as { __providers?: object } | undefined)?.__providers ?? {});
}

/** Has the resource's children inherit this provider in place of its rivals. A custom resource has no option for that. */
export function passOnProvider(
  resource: pulumi.Resource,
  key: string,
  provider: unknown,
  isRival: (other: unknown) => boolean,
): void {
  const record = resource as unknown as { __providers: object };
  const others = Object.entries(record.__providers).filter(([, other]) => !isRival(other));
  record.__providers = { ...Object.fromEntries(others), [key]: provider };
}

/** Whether an Output comes from a resource, and not from the config alone. */
export function hasDependencies(output: pulumi.Output<unknown>): boolean {
  return (output as unknown as { resources(): Set<unknown> }).resources().size > 0;
}

/** An Output's value, without its dependencies. It stays pending while the value is unknown. */
export function asPromise<T>(output: pulumi.OutputInstance<T>): Promise<T> {
  return new Promise((resolve) => output.apply(resolve));
}

/**
 * `value`, such that whatever uses it is created after `resources` and destroyed before them. It waits on their URNs,
 * because a resource's other outputs are unknown in a first preview and whenever it changes, which would make every
 * preview promise to update whatever uses the value.
 */
export function after<T>(resources: pulumi.Resource | pulumi.Resource[], value: pulumi.Input<T>): pulumi.Output<T> {
  const urns = [resources].flat().map(({ urn }) => urn);
  return pulumi.all([value, ...urns]).apply(([known]) => known as T);
}

/** A URN's qualified type and name. */
export function withoutStack(urn: string): string {
  return urn.split("::").slice(2).join("::");
}

export function fullStackName(): string {
  return [organization(), pulumi.getProject(), pulumi.getStack()].join("/");
}

/** Under `pulumi.runtime.setMocks`, as most unit tests call it, there is none. */
function organization(): string {
  try {
    return pulumi.getOrganization();
  } catch {
    return "organization";
  }
}
