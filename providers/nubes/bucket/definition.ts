import { SERVICES } from "../../../src/clients/nubes/assumptions";
import { mustGetInstance } from "../../../src/clients/nubes/instances";
import { Problem } from "../../../src/base/problem";
import { refuseChanges } from "../../core/diff";
import { instanceOf } from "../instance/lifecycle";
import { bucketFields, type BucketInputs, optionFields } from "./fields";

const OPTIONS = Object.keys(optionFields) as (keyof typeof optionFields)[];

/** Where an argument and its parameter differ. */
const CODES: Record<string, string> = { name: "bucketName", storageId: "s3UserUid", maxSizeBytes: "maxSize" };

export const bucket = instanceOf<BucketInputs, { endpoint?: string }>({
  type: "nubes.S3Bucket",
  noun: "bucket",
  fields: bucketFields,
  // A counter goes into the instance's name alone. It follows a "#", as "logs-2" may be another bucket.
  nameOf: ({ name, instanceName }) => ({ name: instanceName ?? name, serviceId: SERVICES.bucket, counter: " #" }),

  params: (inputs) =>
    Object.fromEntries(
      (["name", ...OPTIONS] as const)
        .filter((key) => inputs[key] !== undefined)
        .map((key) => [CODES[key] ?? key, inputs[key]]),
    ),
  argumentFor: ([code]) => Object.keys(CODES).find((key) => CODES[key] === code) ?? code!,

  // Leaving an option out asks for its default: a bucket that stayed public without a word would be worse than an error.
  validateChange(inputs, saved) {
    const isDropped = (key: keyof BucketInputs): boolean =>
      inputs[key] === undefined && Boolean(saved[key]) && saved[key] !== "HOT";
    refuseChanges("bucket", OPTIONS.filter(isDropped));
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
