import { NubesApi } from "../../../src/clients/nubes/api";
import { environmentOfEndpoint, nubesEndpoint, nubesToken } from "../../../src/clients/nubes/endpoint";
import { Problem } from "../../../src/base/problem";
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

export function instanceKey(uid: string): string {
  return `instance ${uid}`;
}

/** Settles `onDelete` now, so that a later `destroy` obeys what this `up` saved. Data stays unless somebody says otherwise. */
export function settleOnDelete(
  { inputs, previous, settings, refuse, say }: Draft<{ onDelete: OnDelete }, NubesApi>,
  canSuspend = false,
): void {
  const ofStack = settings.nubes.onDelete;
  if (ofStack !== undefined && !["retain", "suspend", "delete"].includes(ofStack)) {
    return refuse("", `nubes:onDelete is "${ofStack}". It must be "retain", "suspend" or "delete".`);
  }
  const applies = !inputs.__sless.adopted && (ofStack !== "suspend" || canSuspend);
  const inherited = applies ? (ofStack as OnDelete | undefined) : undefined;
  inputs.onDelete = settings.throwaway ? "delete" : (inputs.onDelete ?? inherited ?? "retain");
  if (inputs.onDelete === "delete" && previous && previous.onDelete !== "delete") {
    say(`warning: from now on, a destroy or taking it out of the program deletes "${inputs.name}" and its data.`);
  }
}
