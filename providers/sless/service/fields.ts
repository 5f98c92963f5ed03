import { derived, type InputsOf } from "../../core/fields";
import { workloadFields } from "../function/fields";

export const serviceFields = {
  ...workloadFields,
  url: derived<string>("stateOnly"),
};

export type ServiceInputs = InputsOf<typeof serviceFields, "runtime" | "entrypoint" | "memoryMb">;
