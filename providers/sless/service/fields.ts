import { derived, field, type InputsOf } from "../../core/fields";
import { workloadFields } from "../function/fields";
import { probe } from "../shared/schemas";

export const serviceFields = {
  ...workloadFields,
  probe: field(probe, "update"),
  url: derived<string>("stateOnly"),
};

export type ServiceInputs = InputsOf<typeof serviceFields, "runtime" | "entrypoint">;
