import { z } from "zod";
import { commonFields, derived, field, type InputsOf } from "../../core/fields";
import { keepField } from "../../core/keep";
import { oneOf } from "../../core/schemas";
import { objectName, probe } from "../shared/schemas";
import { schedule } from "./schedule";

export const triggerFields = {
  ...commonFields,
  name: field(objectName.optional(), "replace"),
  onDelete: keepField,
  // An unknown function is one that is being replaced, and its route goes with it.
  function: field(objectName, "replace"),
  type: field(oneOf("http", "cron"), "replace"),
  schedule: field(schedule.optional(), "replace"),
  /** It is a schedule that the stack keeps off, and so is not on the platform. */
  isOff: derived<true | undefined>("replace"),
  probe: field(probe, "update"),
  /** The function's, so that an update of the function ends only when its new pods answer. */
  revision: field(z.string().optional(), "update"),
  /** The function's, if it is private. */
  token: field(z.string().optional(), "update", { secret: true }),
  /** The function's. It changes only along with `revision`, and a preview does not know that a Go function has none. */
  wrapperKey: field(z.string().optional(), "ignore", { secret: true }),
  url: derived<string | undefined>("stateOnly"),
};

export type TriggerInputs = InputsOf<typeof triggerFields>;
