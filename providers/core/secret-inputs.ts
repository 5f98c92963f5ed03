// Runs in the program. Pulumi saves an input in clear, and prints it in a diff, unless the program marks it.
import * as pulumi from "@pulumi/pulumi";
import { type Fields, namesOf } from "./fields";
import type { Props } from "./state";

/** The arguments whose field has `secretInput`, marked. */
export function secretArguments(fields: Fields, args: Props): Props {
  const names = namesOf(fields, ({ secretInput }) => secretInput).filter((name) => args[name] !== undefined);
  return Object.fromEntries(names.map((name) => [name, secretInput(args[name])]));
}

export function secretInput(input: unknown): unknown {
  return whenKnown(input, markValues);
}

/** A map keeps its keys in clear, so that a diff names them and `ignoreChanges` finds them. */
function markValues(value: unknown): unknown {
  if (value?.constructor !== Object) return mark(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, whenKnown(item, mark)]));
}

/** What is left out must stay so: as a secret it would arrive as null. */
function mark(value: unknown): unknown {
  return value === undefined || value === null ? value : pulumi.secret(value);
}

/** Not through `pulumi.output`, where one value that is unknown in preview would hide all the others. */
export function whenKnown(input: unknown, change: (value: unknown) => unknown): unknown {
  if (pulumi.Output.isInstance(input)) return input.apply(change);
  return input instanceof Promise ? input.then((value) => whenKnown(value, change)) : change(input);
}
