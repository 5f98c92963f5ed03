import { commonFields, field, type InputsOf } from "../../core/fields";
import { keepField } from "../../core/keep";
import { oneOf, text } from "../../core/schemas";
import { instanceId } from "../shared/schemas";

/** An instance whose id a preview does not know usually comes back with the same, and then the password should stay. */
export const userFields = {
  ...commonFields,
  name: field(text.optional(), "replaceIfKnown"),
  instanceId: field(instanceId, "replaceIfKnown"),
  role: field(oneOf("app_user", "ddl_user").optional(), "replaceIfKnown", { same: (saved, role) => !saved || !role }),
  onDelete: keepField,
};

export type UserInputs = InputsOf<typeof userFields>;
