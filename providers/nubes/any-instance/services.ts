// The two services for which a `nubes.Instance` with only the catalogue's defaults would put data at risk.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { SERVICES } from "../../../src/clients/nubes/assumptions";
import { valueAt } from "../../../src/clients/nubes/params";
import { endTrial, isOnTrial } from "../../../src/clients/nubes/storage";
import type { Instance } from "../../../src/clients/nubes/wire";
import type { Draft, Step } from "../../core/definition";
import { isKnown } from "../../core/unknown";
import type { AnyInstanceInputs } from "../instance/fields";

export function guardData({ inputs, previous, settings, refuse, say }: Draft<AnyInstanceInputs, NubesApi>): void {
  if (settings.throwaway || inputs.__sless.adopted) return;
  const { serviceId, params } = inputs;
  if (serviceId === SERVICES.s3) {
    // Nubes does not say what becomes of a storage's buckets and backups when its trial runs out.
    inputs.endsTrial = true;
    if (!previous?.endsTrial) say("`up` ends this storage's 14-day trial, so expect Nubes to charge for it.");
  }
  const storage = valueAt(params, ["backupConfiguration", "s3Uid"]) ?? valueAt(params, ["s3Uid"]);
  if (serviceId === SERVICES.postgres && !previous && isKnown(params) && storage === undefined) {
    refuse(
      "params.backupConfiguration.s3Uid",
      "is needed, or this instance would have no backups. Give a storage's id, or the all-zero UUID for none; " +
        "or declare a nubes.Postgres, which has backups by default.",
    );
  }
}

export function endTrialIfDue(
  { api }: Step<NubesApi>,
  inputs: AnyInstanceInputs,
  live: Instance,
): Promise<Instance> | Instance {
  return inputs.endsTrial && isOnTrial(live) ? endTrial(api, live) : live;
}
