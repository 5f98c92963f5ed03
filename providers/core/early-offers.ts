// Runs in the program: which functions may be built before the engine comes to them. sless/function/early-build.ts says why.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { asPromise, hasDependencies, mayTransform } from "./engine";
import type { Declaration, Props, StateEntry } from "./state";

/** These builds are outside the engine's limit on parallel steps. */
const MOST = 16;
/**
 * What a promise or somebody else's component waits for cannot be seen. One that takes this long is waiting for other
 * resources, perhaps for the very identity that waits for it.
 */
const PATIENCE_MS = 15_000;

const waitingComponents = new WeakSet<pulumi.Resource>();

/** Call it for a component of ours. Its children wait for all that it does, and so cannot be early. */
export function noteWhatItWaitsFor(
  component: pulumi.Resource,
  inputs: Props,
  { dependsOn }: pulumi.ResourceOptions,
): void {
  if (dependsOn || comesFromResource(inputs)) waitingComponents.add(component);
}

function comesFromResource(input: unknown): boolean {
  if (pulumi.Output.isInstance(input)) return hasDependencies(input);
  if (typeof input !== "object" || input === null || pulumi.Resource.isInstance(input)) return false;
  return Object.values(input).some(comesFromResource);
}

export interface Offer {
  resource: pulumi.Resource;
  parent?: pulumi.Resource;
  args: Props;
  /** What its check will be told. It resolves only once all of its arguments have. */
  meta: Promise<unknown>;
  /** As much of that as needs no argument. */
  earlyMeta: Props;
}

/** The offers that can be taken up, for the hints of their stack's identity. */
export async function acceptOffers(
  offers: Offer[],
  saved: StateEntry[] | undefined,
): Promise<Declaration[] | undefined> {
  const isFirstUp = saved?.every(({ __sless: { type } }) => type !== "sless.Trigger" && type !== "sless.Service");
  if (!isFirstUp || offers.length === 0 || pulumi.runtime.isDryRun()) return undefined;
  const timer = new AbortController();
  const late = sleep(PATIENCE_MS, undefined, timer).catch(() => undefined);
  const found = await Promise.all(offers.slice(0, MOST).map((offer) => Promise.race([declarationOf(offer), late])));
  timer.abort();
  const isNew = ({ __sless }: Declaration): boolean => !saved!.some((entry) => entry.__sless.urn === __sless.urn);
  return found.filter((one) => one !== undefined).filter(isNew);
}

async function declarationOf({ resource, parent, args, meta, earlyMeta }: Offer): Promise<Declaration | undefined> {
  const others = { ...args, env: undefined };
  if ((parent && waitingComponents.has(parent)) || comesFromResource(others)) return undefined;
  let isWaiting = true;
  meta.then(() => (isWaiting = false)).catch(() => {});
  const output = pulumi.output({ ...others, __sless: { ...earlyMeta, isEarly: true } });
  const declaration = await asPromise<unknown>(output);
  await nextTurn();
  // A transform could change what is uploaded. And hints travel in clear.
  if (!isWaiting || mayTransform(resource) || (await pulumi.isSecret(output))) return undefined;
  return declaration as Declaration;
}
