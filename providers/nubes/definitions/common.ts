import { z } from "zod";
import { NubesApi } from "../../../src/nubes/api";
import { environmentOfEndpoint, nubesEndpoint, nubesToken } from "../../../src/nubes/endpoint";
import { Problem } from "../../../src/problem";
import type { Cloud, Draft } from "../../core/definition";

export type OnDelete = "retain" | "suspend" | "delete";

/** An operation takes minutes, its lock may last minutes more, and the sign-in service may be out for ten. */
export const TIMEOUT = "30m";

export const nubes: Cloud<NubesApi> = {
  arguments: ["endpoint"],
  endpoint({ nubes: { endpoint, stackEndpoint } }) {
    const own = nubesEndpoint(endpoint);
    const environments = [own, nubesEndpoint(stackEndpoint ?? endpoint)].map(environmentOfEndpoint);
    if (environments.includes("prod") && environments.includes("test")) {
      throw new Problem(
        `it is the ${environments[0]} endpoint, but the stack's nubes:endpoint is the ${environments[1]} one.`,
        {
          next: "Keep test and production in stacks of their own.",
        },
      );
    }
    return own;
  },
  token: (settings) => nubesToken(settings.nubes),
  connect: ({ endpoint }, settings, deadline) => new NubesApi({ ...settings.nubes, endpoint }, deadline),
};

/** Lower case, since jobs compare a reference with the stored one letter for letter. */
export const instanceId = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.guid("must be an instance's id, which is a UUID, and not its name."));

export function instanceKey(uid: string): string {
  return `instance ${uid}`;
}

/** Settles `onDelete` now, so that a later `destroy` obeys what this `up` saved. */
export function settleOnDelete(
  { inputs, settings, refuse }: Draft<{ onDelete: OnDelete }, NubesApi>,
  keep: OnDelete,
): void {
  const stackDefault = settings.nubes.onDelete;
  if (stackDefault !== undefined && !["retain", "suspend", "delete"].includes(stackDefault)) {
    return refuse("", `nubes:onDelete is "${stackDefault}". It must be "retain", "suspend" or "delete".`);
  }
  const inherited =
    inputs.__sless.adopted || stackDefault === "suspend" ? undefined : (stackDefault as OnDelete | undefined);
  inputs.onDelete = settings.throwaway ? "delete" : (inputs.onDelete ?? inherited ?? keep);
}

/** Refuses changes that only a new, empty object could follow. */
export function refuseChanges(noun: string, properties: string[]): void {
  if (properties.length === 0) return;
  throw new Problem(
    `${[...new Set(properties)].join(", ")} cannot change: Nubes would need a new ${noun}, without this one's data.`,
    {
      next: `Nothing was changed. Restore the old value; or declare a second ${noun}, move the data and remove this one.`,
    },
  );
}

/** A generated name follows from the URN and the stack, and once the state is gone nothing recalls an earlier one. */
export function howToRecover(provablyOurs: boolean | undefined): string {
  return provablyOurs
    ? "A later `pulumi up` takes it back; if the resource or the stack has been renamed since its creation, set that `name` first."
    : "To take it back, a later `pulumi up` needs adopt: true.";
}
