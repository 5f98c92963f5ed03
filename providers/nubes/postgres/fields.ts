import { z } from "zod";
import { derived, field, type InputsOf } from "../../core/fields";
import { text, wholeNumber } from "../../core/schemas";
import { sharedFields } from "../instance/fields";
import { instanceId } from "../shared/schemas";

const address = z.union(
  [z.cidrv4(), z.cidrv6(), z.ipv4(), z.ipv6()],
  "must be an IP address or a network such as 10.0.0.0/8.",
);
const networks = z.array(z.string().trim().pipe(address));
const orFlag = (key: string) => (value: unknown) => (typeof value === "boolean" ? { [key]: value } : value);

const pooler = z.preprocess(orFlag("master"), z.strictObject({ master: z.boolean(), replica: z.boolean() }).partial());
const access = z
  .strictObject({ ipSpace: text, allow: networks, replicaIpSpace: text, replicaAllow: networks })
  .partial();
const backupSettings = z
  .strictObject({ storageId: instanceId, retain: wholeNumber(1), incrementCount: wholeNumber(0), schedule: text })
  .partial();
export type BackupInputs = z.output<typeof backupSettings>;
/** Not a union, whose error would not name the member that is at fault. */
const backup = z.unknown().transform((value, context): BackupInputs | boolean => {
  if (typeof value === "boolean") return value;
  const result = backupSettings.safeParse(value);
  for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
  return result.data ?? {};
});
const autoscale = z.preprocess(
  orFlag("enabled"),
  z
    .strictObject({ enabled: z.boolean(), quotaGb: wholeNumber(1), percent: wholeNumber(1), hour: wholeNumber(0, 23) })
    .partial()
    .transform((given) => ({ enabled: true, ...given })),
);
const parameters = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()]),
  "must be an object of settings, not JSON text.",
);

/** Whether the realm, or any other setting, can change depends on what the instance has: so each is an update here. */
export const postgresFields = {
  ...sharedFields,
  realm: field(text.toLowerCase().optional(), "update"),
  version: field(z.union([text, z.number()]).transform(String).optional(), "update"),
  cpuMillis: field(wholeNumber(1).optional(), "update"),
  memoryMb: field(wholeNumber(1).optional(), "update"),
  diskGb: field(wholeNumber(1).optional(), "update"),
  replicas: field(wholeNumber(1).optional(), "update"),
  sslRequired: field(z.boolean().optional(), "update"),
  pooler: field(pooler.optional(), "update"),
  access: field(access.optional(), "update"),
  backup: field(backup.optional(), "update"),
  /** Where backups go if the instance has no storage. It keeps one that it has, so another default is no change. */
  defaultStorage: derived<string | undefined>("update", { same: (saved, value) => !saved === !value }),
  autoscale: field(autoscale.optional(), "update"),
  parameters: field(parameters.optional(), "update", { secret: true }),
  deleteBackups: field(z.boolean().optional(), "stateOnly"),
};

export type PostgresInputs = InputsOf<typeof postgresFields, "onDelete">;
