// Runs in the program. In the preview of an update, Pulumi knows none of a dynamic resource's outputs but its inputs, and so
// promises a change to whatever uses one. An output that the update will leave as it is gets its value from the state.
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import type { Props, Saved } from "./state";

/** The outputs that an update keeps, each with the inputs whose change may alter it after all. */
export type LastingOutputs = Record<string, string[]>;

interface Subject {
  resource: pulumi.CustomResource;
  args: Props;
  /** Its outputs in the state. */
  saved: Promise<Saved<Props> | undefined>;
}

export function expectedOutput(
  { resource, args, saved }: Subject,
  name: string,
  follows: string[],
): pulumi.Output<unknown> {
  const properties = resource as unknown as Record<string, pulumi.Output<unknown>>;
  const real = properties[name]!;
  const checked = follows.map((input) => (args[input] === undefined ? undefined : properties[input]));

  // The id is unknown if the resource is to be made, or made anew.
  return pulumi.all([resource.id, properties.__sless, saved]).apply(([, meta, state]) => {
    const before = state as Saved<Props> | undefined;
    // Only outputs have this, so the resource is not being updated.
    const isSettled = (meta as Partial<Saved["__sless"]> | undefined)?.requestedName !== undefined;
    if (isSettled || !before || before.__sless.unfinished || before.__sless.repair) return real;
    const isSame = (values: unknown[]): boolean =>
      follows.every((input, index) => isDeepStrictEqual(values[index], before[input]));
    return pulumi.output(checked).apply((values) => (isSame(values) ? before[name] : real));
  });
}
