import { SlessApi } from "../../../src/clients/sless/api";
import { NAME, OWNER_VARIABLE, WAITS } from "../../../src/clients/sless/assumptions";
import { functionUrl, slessEndpoint, slessNamespace, slessToken } from "../../../src/clients/sless/endpoint";
import { hasNote } from "../../../src/clients/sless/leftovers";
import type { Rollout } from "../../../src/clients/sless/rollout";
import type { SlessObject, WorkloadKind } from "../../../src/clients/sless/wire";
import type { Cloud, Draft, Observation, Step } from "../../core/definition";
import { identityIn, mayBeOurs } from "../../core/naming";
import type { Inputs } from "../../core/state";
import { isKnown, UNKNOWN } from "../../core/unknown";

export const sless: Cloud<SlessApi> = {
  arguments: ["endpoint", "namespace"],
  endpoint: (settings) => slessEndpoint(settings.sless),
  // A derived namespace is derived once: a new token must not move the stack.
  namespace: ({ sless }, previous) => slessNamespace({ ...sless, namespace: sless.namespace ?? previous?.namespace }),
  token: (settings) => slessToken(settings.sless),
  connect: ({ endpoint, namespace }, settings, deadline) =>
    new SlessApi({ ...settings.sless, endpoint, namespace }, deadline),
  lingerMs: WAITS.lingerMs,
};

export function keyOf(kind: string, { site, name }: Pick<Inputs, "site" | "name">): string {
  return `${site.endpoint} ${site.namespace} ${kind} ${name}`;
}

export function idOf({ site, name }: Inputs): string {
  return `${site.namespace}/${name}`;
}

/** Worked out here and not asked of the server, so a preview knows it. */
export function urlOf({ inputs: { site }, settings }: Draft<unknown, SlessApi>, name: string): string {
  return isKnown(site, name) ? functionUrl(site.endpoint, site.namespace!, name, settings.sless) : UNKNOWN;
}

export function warnOfLongName({ inputs, previous, say }: Draft<unknown, SlessApi>): void {
  if (inputs.name.length > NAME.safeLength && inputs.name !== previous?.name) {
    say(`a name of over ${NAME.safeLength} characters may be too long for those that the operator derives from it.`);
  }
}

/** What a rollout needs to know of the stack that waits for it. */
export function aboutStack(
  { say }: Step<SlessApi>,
  { site, __sless }: Inputs,
): Pick<Rollout, "identity" | "isLocal" | "say"> {
  return { identity: __sless.identity, isLocal: site.local !== undefined, say };
}

export function markerOn(workload: SlessObject | undefined): string | undefined {
  return workload?.env?.[OWNER_VARIABLE];
}

/**
 * For a resource that was saved with no identity: whether a stack of the same name, which held the workload too, has
 * marked it with its own since. If a run of ours did that and was killed before it could save, its note is still there.
 */
export async function wasClaimedByNamesake(
  { api, run, marker }: Step<SlessApi>,
  kind: WorkloadKind,
  live: SlessObject,
): Promise<boolean> {
  const identity = identityIn(markerOn(live) ?? "");
  if (identityIn(marker) || identity === undefined || identity === run.identity) return false;
  return !(await hasNote(api, identity, { kind, name: live.name }));
}

/**
 * For a trigger or a login that was saved with no identity: whether its function has one by now. That may be a namesake's,
 * or this stack's own from an `up` that stopped half-way, and only the function's saved state can tell.
 */
export async function mayServeNamesake(step: Step<SlessApi>, name: string): Promise<boolean> {
  const live = identityIn(step.marker) ? undefined : await step.api.get("function", name);
  return live !== undefined && mayBeOurs(markerOn(live), step.marker) && wasClaimedByNamesake(step, "function", live);
}

/** Triggers and jobs have no marker of their own, so their function's stands for them. */
export function asPartOfFunction(
  { api, marker }: Step<SlessApi>,
  inputs: Inputs & { function: string },
  live: SlessObject,
): Required<Pick<Observation<unknown, unknown, SlessObject>, "owner" | "isSaved">> {
  return {
    async owner() {
      // While the function is unknown, a preview can only go by the one that the object has.
      const name = isKnown(inputs.function) ? inputs.function : live.function;
      if (!name || name !== live.function) return {};
      const key = keyOf("function", { site: inputs.site, name });
      return { parent: { key, marker: markerOn(await api.get("function", name)) } };
    },
    async isSaved(saved) {
      const target = live.function === inputs.function ? await api.get("function", inputs.function) : undefined;
      return mayBeOurs(markerOn(target), marker) || (target !== undefined && api.namespace === saved.site.namespace);
    },
  };
}
