import { isDeepStrictEqual } from "node:util";
import { SERVICES } from "../../../src/clients/nubes/assumptions";
import { environmentOfEndpoint, environmentOfRealm } from "../../../src/clients/nubes/endpoint";
import { type Address, addressOf } from "../../../src/clients/nubes/outputs";
import { sameValue } from "../../../src/clients/nubes/params";
import {
  argumentFor,
  argumentValue,
  FALLBACKS,
  liveValue,
  lostByRegrouping,
  OVERRIDES,
  regroup,
  toParams,
  withLiveValues,
} from "../../../src/clients/nubes/postgres-params";
import type { Instance, Json } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import { refuseChanges } from "../../core/diff";
import { isKnown } from "../../core/unknown";
import { instanceOf } from "../instance/lifecycle";
import { checkAccess, refuseOpening } from "./access";
import { lapseOfBackups, planBackups, withStorage } from "./backups";
import { postgresFields, type PostgresInputs } from "./fields";

export const postgres = instanceOf<PostgresInputs, Address>({
  type: "nubes.Postgres",
  noun: "instance",
  fields: postgresFields,
  nameOf: ({ name, __sless }) => ({ name, serviceId: SERVICES.postgres, counter: __sless.generated ? "-" : undefined }),

  params: toParams,
  fallbacks: FALLBACKS,
  overrides: OVERRIDES,
  reshape: regroup,
  argumentFor,
  argumentValue,
  drift: (saved, live) => withLiveValues<PostgresInputs>(saved, live),

  async prepare(draft) {
    const { inputs, previous, settings, refuse, say } = draft;
    checkAccess(draft);
    await planBackups(draft);
    if (!inputs.__sless.adopted) inputs.realm ??= settings.nubes.realm?.toLowerCase();
    if (settings.throwaway) inputs.deleteBackups = true;

    const [ofRealm, ofEndpoint] = [
      environmentOfRealm(inputs.realm ?? ""),
      isKnown(inputs.site.endpoint) && environmentOfEndpoint(inputs.site.endpoint),
    ];
    if (ofRealm && ofEndpoint && ofRealm !== ofEndpoint) {
      refuse(
        "realm",
        `"${inputs.realm}" is a realm of the ${ofRealm} environment, but nubes:endpoint is that of ${ofEndpoint}.`,
      );
    }
    if (
      Object.keys(inputs.parameters ?? {}).length > 0 &&
      !isDeepStrictEqual(inputs.parameters, previous?.parameters)
    ) {
      say('warning: Nubes has been seen to refuse valid `parameters` on a create, with "Invalid JSON String".');
    }
  },

  beforeWrite: withStorage,
  needsRepair: lapseOfBackups,

  validateChange(inputs, saved, live) {
    const realm = liveValue(live.params, "realm") ?? saved.realm;
    if (inputs.realm && realm && isKnown(inputs.realm) && inputs.realm !== realm) refuseChanges("instance", ["realm"]);
    refuseShrink(inputs, saved, live.params);
  },

  validateModify(inputs, live, form) {
    refuseOpening(inputs, live);
    const lost = lostByRegrouping(live, form);
    if (lost.length === 0) return;
    throw new Problem(
      `a modify would lose ${lost.join(", ")}, which this instance has and today's form does not take.`,
      {
        next: "Nothing was changed. Ask Nubes to move the instance to today's parameters, or change it in the Nubes console.",
      },
    );
  },

  pending: { port: 5432 },
  outputs: (_api, instance) => reachable(instance),
});

function refuseShrink({ diskGb }: PostgresInputs, saved: PostgresInputs, live: Json): void {
  const size = Number(liveValue(live, "diskGb"));
  if (diskGb === saved.diskGb || !(Number(diskGb) < size)) return;
  // Under autoscale the argument is a floor, which may be raised to less than the disk has reached.
  if (sameValue(liveValue(live, "autoscale.enabled"), true) && Number(diskGb) > (saved.diskGb ?? 0)) return;
  throw new Problem(`diskGb is ${diskGb}, but the disk has ${size} GB and cannot shrink.`, {
    next: `Nothing was changed. Set diskGb to ${size} or more.`,
  });
}

export function reachable(instance: Instance): Address {
  const address = addressOf(instance);
  if (address.host || instance.status !== "running") return address;
  throw new Problem(`"${instance.name}" is running, but reports its host in no form that this package knows.`, {
    said: `Its state.out has the keys: ${Object.keys(instance.out).join(", ")}`,
    next: "Run `pulumi-sless doctor`, and report what it prints.",
  });
}
