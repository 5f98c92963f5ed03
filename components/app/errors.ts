import { programError } from "../../providers/core/program-error";

/** `component` is such as `Database "shop"`. */
export function badArgument(component: string, property: string, reason: string): Error {
  return programError(`${component}: ${property}: ${reason}`);
}
