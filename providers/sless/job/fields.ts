import { z } from "zod";
import { commonFields, field, type InputsOf } from "../../core/fields";
import { keepField } from "../../core/keep";
import { objectName } from "../shared/schemas";

/** A change of any of these is a new run. */
export const runFields = {
  function: field(objectName, "update"),
  event: field(z.unknown().optional(), "update", { secret: true, secretInput: true }),
  enabled: field(z.boolean().default(true), "update"),
  rerunOn: field(z.unknown().optional(), "update", { secret: true }),
};

export const jobFields = {
  ...commonFields,
  // An unknown name may follow from a function that is being replaced, which is no reason to run again.
  name: field(objectName.optional(), "replaceIfKnown"),
  onDelete: keepField,
  ...runFields,
  doubts: field(z.string().optional(), "ignore"),
  migrationFiles: field(z.array(z.string()).optional(), "ignore"),
  isOfServer: field(z.boolean().optional(), "ignore"),
  runsSeed: field(z.boolean().optional(), "ignore"),
  // Another database is a new run through `rerunOn`. Another address of the same one is not.
  databaseUrl: field(z.string().optional(), "ignore", { secret: true }),
};

export type JobInputs = InputsOf<typeof jobFields>;
