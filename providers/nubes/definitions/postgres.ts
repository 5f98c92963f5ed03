import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { SERVICES } from "../../../src/nubes/assumptions";
import { environmentOfEndpoint, environmentOfRealm } from "../../../src/nubes/endpoint";
import { type Address, addressOf } from "../../../src/nubes/outputs";
import { sameValue } from "../../../src/nubes/params";
import type { Instance, Json } from "../../../src/nubes/wire";
import { Problem } from "../../../src/problem";
import { wholeNumber } from "../../core/arguments";
import { isKnown } from "../../core/unknown";
import { instanceSchema } from "./any-instance";
import { instanceId, refuseChanges } from "./common";
import { instanceOf } from "./instance";
import type { InstanceInputs } from "./instance-kind";
import { argumentFor, FALLBACKS, liveValue, toParams, withLiveValues } from "./postgres-params";

const text = z.string().trim().min(1, "must not be empty.");
const networks = z.array(
  z
    .string()
    .trim()
    .pipe(
      z.union([z.cidrv4(), z.cidrv6(), z.ipv4(), z.ipv6()], "must be an IP address or a network such as 10.0.0.0/8."),
    ),
);
const orFlag = (key: string) => (value: unknown) => (typeof value === "boolean" ? { [key]: value } : value);

const settings = z
  .object({
    realm: text.toLowerCase(),
    version: z.union([text, z.number()]).transform(String),
    cpuMillis: wholeNumber(1),
    memoryMb: wholeNumber(1),
    diskGb: wholeNumber(1),
    replicas: wholeNumber(1),
    sslRequired: z.boolean(),
    pooler: z.preprocess(orFlag("master"), z.strictObject({ master: z.boolean(), replica: z.boolean() }).partial()),
    access: z.strictObject({ ipSpace: text, allow: networks, replicaIpSpace: text, replicaAllow: networks }).partial(),
    backup: z
      .strictObject({ storageId: instanceId, retain: wholeNumber(1), incrementCount: wholeNumber(0), schedule: text })
      .partial(),
    autoscale: z.preprocess(
      orFlag("enabled"),
      z
        .strictObject({
          enabled: z.boolean(),
          quotaGb: wholeNumber(1),
          percent: wholeNumber(1),
          hour: wholeNumber(0, 23),
        })
        .partial()
        .transform((autoscale) => ({ enabled: true, ...autoscale })),
    ),
    parameters: z.record(
      z.string(),
      z.union([z.string(), z.number(), z.boolean()]),
      "must be an object of settings, not JSON text.",
    ),
  })
  .partial();

type PostgresInputs = InstanceInputs & z.infer<typeof settings>;

export const postgres = instanceOf<PostgresInputs, Address>({
  type: "nubes.Postgres",
  noun: "instance",
  schema: { ...instanceSchema, ...settings.shape, deleteBackups: z.boolean().optional() },
  keep: "suspend",
  settings: settings.keyof().options,
  nameOf: ({ name, __sless }) => ({ name, serviceId: SERVICES.postgres, counter: __sless.generated ? "-" : undefined }),

  params: toParams,
  fallbacks: FALLBACKS,
  argumentFor,
  drift: (saved, live) => withLiveValues<PostgresInputs>(saved, live),

  prepare({ inputs, previous, settings, refuse, say }) {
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

  vet(inputs, saved, live) {
    const realm = liveValue(live.params, "realm") ?? saved.realm;
    if (inputs.realm && realm && isKnown(inputs.realm) && inputs.realm !== realm) refuseChanges("instance", ["realm"]);
    refuseShrink(inputs, saved, live.params);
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
