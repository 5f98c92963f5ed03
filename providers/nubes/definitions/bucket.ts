import { z } from "zod";
import { SERVICES } from "../../../src/nubes/assumptions";
import { mustGetInstance } from "../../../src/nubes/instances";
import { Problem } from "../../../src/problem";
import { oneOf, wholeNumber } from "../../core/arguments";
import { bend } from "../../core/naming";
import { instanceId, refuseChanges } from "./common";
import { instanceOf } from "./instance";
import type { InstanceInputs } from "./instance-kind";

const options = z.object({
  storageId: instanceId,
  maxSizeBytes: wholeNumber(1).optional(),
  readAll: z.boolean().optional(),
  listAll: z.boolean().optional(),
  corsAll: z.boolean().optional(),
  placement: oneOf("HOT", "COLD").optional(),
});

type BucketInputs = InstanceInputs & z.infer<typeof options> & { instanceName?: string };

/** Where an argument and its parameter differ. */
const CODES: Record<string, string> = { name: "bucketName", storageId: "s3UserUid", maxSizeBytes: "maxSize" };

const bucketName = z
  .string()
  .trim()
  .regex(/^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$/, {
    error: ({ input }) =>
      `must have 3 to 63 lower-case letters, digits and hyphens. Try "${bend(String(input), { separator: "-", fallback: "bucket" }).padEnd(3, "0")}".`,
  });

export const bucket = instanceOf<BucketInputs, { endpoint?: string }>({
  type: "nubes.S3Bucket",
  noun: "bucket",
  schema: {
    ...options.shape,
    name: bucketName.optional(),
    instanceName: z.string().trim().min(1).optional(),
    onDelete: oneOf("retain", "delete").optional(),
  },
  keep: "retain",
  settings: options.keyof().options,
  // A counter goes into the instance's name alone. It follows a "#", as "logs-2" may be another bucket.
  nameOf: ({ name, instanceName }) => ({ name: instanceName ?? name, serviceId: SERVICES.bucket, counter: " #" }),

  params: (inputs) =>
    Object.fromEntries(
      (["name", ...options.keyof().options] as const)
        .filter((key) => inputs[key] !== undefined)
        .map((key) => [CODES[key] ?? key, inputs[key]]),
    ),
  argumentFor: ([code]) => Object.keys(CODES).find((key) => CODES[key] === code) ?? code!,

  // Leaving an option out asks for its default: a bucket that stayed public without a word would be worse than an error.
  vet(inputs, saved) {
    const isDropped = (key: keyof BucketInputs): boolean =>
      inputs[key] === undefined && Boolean(saved[key]) && saved[key] !== "HOT";
    refuseChanges("bucket", options.keyof().options.filter(isDropped));
  },

  outputName: ({ name }) => name,
  pending: {},
  async outputs(api, _instance, { storageId }) {
    const storage = await mustGetInstance(api, storageId);
    if (typeof storage.out.urlConnect === "string") return { endpoint: storage.out.urlConnect };
    throw new Problem(`the storage "${storage.name}" reports no URL.`, {
      next: "Check that storageId is that of an S3 storage (service 12).",
    });
  },
});
