// An instance's `onDelete`: as an `up` saves it, and as a delete reads it.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { NEVER_SUSPENDED, SERVICES } from "../../../src/clients/nubes/assumptions";
import type { Draft, Step } from "../../core/definition";
import type { Saved } from "../../core/state";
import { isKnown } from "../../core/unknown";
import { type OnDelete, settleOnDelete } from "../shared/cloud";
import type { InstanceInputs } from "./kind";

/** Refuses "suspend" for a service that cannot be suspended. The stack's default only passes such a service over. */
export async function settleInstanceOnDelete(draft: Draft<InstanceInputs, NubesApi>, serviceId: number): Promise<void> {
  const { inputs, settings, refuse } = draft;
  const wantsSuspend = !settings.throwaway && (inputs.onDelete ?? settings.nubes.onDelete) === "suspend";
  const isPossible = wantsSuspend && (await canSuspend(draft, serviceId));
  if (wantsSuspend && !isPossible && inputs.onDelete) {
    refuse("onDelete", `Nubes cannot suspend an instance of service ${serviceId}. Choose "retain" or "delete".`);
  }
  settleOnDelete(draft, isPossible);
}

/** An unchanged resource sends no request. Where the catalogue is not asked or not shown, the delete finds out. */
async function canSuspend(draft: Draft<InstanceInputs, NubesApi>, serviceId: number): Promise<boolean> {
  const { api, inputs, previous } = draft;
  if (serviceId === SERVICES.bucket || NEVER_SUSPENDED.includes(serviceId)) return false;
  const isNews = inputs.onDelete === "suspend" && (previous?.onDelete !== "suspend" || previous.suspendMayBeDefault);
  if (!isNews || !api || !isKnown(serviceId) || serviceId === SERVICES.postgres) return true;
  const operations = await api.getOperationIds(serviceId);
  return !operations || "suspend" in operations;
}

/** Nubes may purge what is suspended, so a "suspend" that nobody may have chosen counts only if the config has it too. */
export function savedOnDelete({ run }: Step<NubesApi>, saved: Saved<InstanceInputs>): OnDelete {
  if (!saved.suspendMayBeDefault) return saved.onDelete;
  return !saved.__sless.adopted && run.settings().nubes.onDelete === "suspend" ? "suspend" : "retain";
}
