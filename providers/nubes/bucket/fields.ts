import { z } from "zod";
import { sameName } from "../../../src/clients/nubes/wire";
import { commonFields, field, type InputsOf } from "../../core/fields";
import { slugify } from "../../core/naming";
import { oneOf, text, wholeNumber } from "../../core/schemas";
import { instanceId } from "../shared/schemas";

const bucketName = z
  .string()
  .trim()
  .regex(/^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$/, {
    error: ({ input }) =>
      `must have 3 to 63 lower-case letters, digits and hyphens. Try "${slugify(String(input), { separator: "-", fallback: "bucket" }).padEnd(3, "0")}".`,
  });

/** Nubes modifies none of these. An update only finds out whether the bucket has the new value already. */
export const optionFields = {
  storageId: field(instanceId, "update"),
  maxSizeBytes: field(wholeNumber(1).optional(), "update"),
  readAll: field(z.boolean().optional(), "update"),
  listAll: field(z.boolean().optional(), "update"),
  corsAll: field(z.boolean().optional(), "update"),
  placement: field(oneOf("HOT", "COLD").optional(), "update"),
};

export const bucketFields = {
  ...commonFields,
  name: field(bucketName.optional(), "refuse"),
  instanceName: field(text.optional(), "refuse", {
    same: (saved, value, { name }) => sameName(saved ?? name, value ?? name),
  }),
  ...optionFields,
  onDelete: field(oneOf("retain", "delete").optional(), "stateOnly"),
};

export type BucketInputs = InputsOf<typeof bucketFields, "onDelete">;
