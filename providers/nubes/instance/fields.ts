import { z } from "zod";
import { commonFields, derived, field, type InputsOf } from "../../core/fields";
import { oneOf, text, wholeNumber } from "../../core/schemas";

/** Of an instance of any service, whatever its class. */
export const sharedFields = {
  ...commonFields,
  name: field(text.optional(), "refuse"),
  onDelete: field(oneOf("retain", "suspend", "delete").optional(), "stateOnly"),
  /** Nothing shows that anybody chose the saved "suspend". The next `up` settles that. */
  suspendMayBeDefault: derived<true | undefined>("stateOnly"),
};

export const instanceFields = {
  ...sharedFields,
  serviceId: field(wholeNumber(1), "refuse"),
  params: field(z.record(z.string(), z.unknown()).default({}), "update", { secret: true }),
  /** It is an S3 storage that the stack made. */
  endsTrial: derived<true | undefined>("update"),
};

export type AnyInstanceInputs = InputsOf<typeof instanceFields, "onDelete">;
