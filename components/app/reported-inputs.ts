// What a component shows of its arguments to policies, the preview and the state.
import * as pulumi from "@pulumi/pulumi";
import { portablePath } from "../../src/artifact/files/pattern";
import { secretInput, whenKnown } from "../../providers/core/secret-inputs";
import type { Props } from "../../providers/core/state";

const shownPath = (input: unknown): unknown =>
  whenKnown(input, (path) => (typeof path === "string" && path ? portablePath(path) : path));

/**
 * What a component uses is shown by its kind alone. Its values may be passwords, and since children wait for their
 * parent's inputs, they would keep a function from being built while its database is made.
 */
function kindOf(used: unknown): string {
  if (pulumi.Resource.isInstance(used)) return (used as { __pulumiType?: string }).__pulumiType!;
  return typeof (used as Props | null)?.linkVariables === "function" ? "linkable" : "connection";
}

const mapValues = (values: object, change: (value: unknown) => unknown): Props =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, change(value)]));

/** By argument. Any other is shown as it is, so it is secret only if the program made it so. */
const REPORTS: Record<string, (given: NonNullable<unknown>) => unknown> = {
  env: secretInput,
  placeholders: secretInput,
  // One that is given by mistake may be a private key.
  ca: secretInput,
  instance: (given) =>
    whenKnown(given, (args) => args && { ...args, parameters: secretInput((args as Props).parameters) }),
  sourceDir: shownPath,
  dir: shownPath,
  seed: shownPath,
  mask: shownPath,
  database: kindOf,
  postgres: (given) => (pulumi.Resource.isInstance(given) ? kindOf(given) : "lookup"),
  link: (given) => (pulumi.Output.isInstance(given) ? undefined : mapValues(given, kindOf)),
};

/** Leaves out what is not an argument, since that may be a misspelt secret one. */
export function reportedInputs(args: object | undefined, known: Record<string, true>): pulumi.Inputs {
  const given = Object.entries(args ?? {}).filter(
    ([name, value]) => Object.hasOwn(known, name) && value !== undefined && value !== null,
  );
  return Object.fromEntries(given.map(([name, value]) => [name, REPORTS[name] ? REPORTS[name](value) : value]));
}
