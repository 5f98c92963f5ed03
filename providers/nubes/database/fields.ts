import { sameName } from "../../../src/clients/nubes/wire";
import { commonFields, field, type InputsOf } from "../../core/fields";
import { oneOf, text } from "../../core/schemas";
import { instanceId } from "../shared/schemas";

export const databaseFields = {
  ...commonFields,
  name: field(text.optional(), "refuse"),
  instanceId: field(instanceId, "refuse"),
  owner: field(text, "refuse", { same: sameName }),
  onDelete: field(oneOf("retain", "delete").optional(), "stateOnly"),
};

export type DatabaseInputs = InputsOf<typeof databaseFields, "onDelete">;
