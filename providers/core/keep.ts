// What a delete does with an object that holds no data: it removes one that the stack made, and leaves one that it adopted.
import type * as pulumi from "@pulumi/pulumi";
import type { AnyDefinition, Draft } from "./definition";
import { field } from "./fields";
import { oneOf } from "./schemas";
import type { Props, Saved } from "./state";

/** The argument of a resource that holds no data, and that can be adopted. */
export interface KeepArgs {
  /**
   * What `destroy`, or taking it out of the program, does. It takes effect at the `up` that saves it.
   * @default "retain" if it was adopted, even if `adopt` has since been removed, and otherwise "delete"
   */
  onDelete?: pulumi.Input<"retain" | "delete">;
}

export const keepField = field(oneOf("retain", "delete").optional(), "stateOnly");

/** Saves `onDelete` only where it departs from the default, so that spelling the default out is no change. */
export function settleKeep({ inputs, settings }: Draft<{ onDelete?: string }, unknown>): void {
  if (settings.throwaway || inputs.onDelete === defaultOf(inputs)) delete inputs.onDelete;
}

export function isLeftRunning({ fields }: AnyDefinition, saved: Saved<Props>): boolean {
  return fields.onDelete === keepField && (saved.onDelete ?? defaultOf(saved)) === "retain";
}

function defaultOf({ __sless }: { __sless: { adopted?: boolean } }): string {
  return __sless.adopted ? "retain" : "delete";
}
