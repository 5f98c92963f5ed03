// The argument `placeholders` of a `Migrations`. No message shows a value.
import * as pulumi from "@pulumi/pulumi";
import {
  encodePlaceholders,
  keyOf,
  PLACEHOLDER_NAME,
  type Placeholders,
} from "../../src/pod/protocol/migrations/placeholders";
import type { Component } from "./component";

interface GivenPlaceholders {
  /** Known in a preview that does not know a value yet, so that it can refuse a name that is missing. */
  names: pulumi.Output<string[] | false>;
  /** The runner's variable. Secret. */
  encoded: pulumi.Output<string>;
}

export function readPlaceholders(migrations: Component, given: unknown): GivenPlaceholders {
  const checked = pulumi.output({ given }).apply(({ given: values }) => check(migrations, values));
  const names = isRecord(given)
    ? pulumi.output<string[] | false>(Object.keys(given))
    : pulumi.unsecret(checked.apply((values) => values && Object.keys(values)));
  return { names, encoded: pulumi.secret(checked.apply(encodePlaceholders)) };
}

function isRecord(value: unknown): value is Record<string, unknown> {
  const isPending = pulumi.Output.isInstance(value) || value instanceof Promise;
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isPending;
}

function check(migrations: Component, values: unknown): Placeholders {
  if (values === false) return false;
  if (!isRecord(values)) throw migrations.badArgument("placeholders", "must be an object of values by name, or false.");

  const names = Object.keys(values);
  for (const [name, value] of Object.entries(values)) {
    const refuse = (reason: string): Error => migrations.badArgument(`placeholders.${name}`, reason);
    if (!PLACEHOLDER_NAME.test(name)) {
      throw refuse("a name has letters, digits and any of _ : . -, and no ${ } around it.");
    }
    if (names.some((other) => other !== name && keyOf(other) === keyOf(name))) {
      throw refuse("is given twice, since letter case makes no difference.");
    }
    if (value === undefined || value === null) throw refuse('has no value. For empty text, give "".');
    if (typeof value === "object" || String(value).includes("\0")) throw refuse("must be text with no NUL character.");
    if (/Calling \[to(String|JSON)\] on an \[Output/.test(String(value))) {
      throw refuse("is an Output that was turned into text. Write pulumi.interpolate`…${output}…`.");
    }
  }
  return Object.fromEntries(names.map((name) => [name, String(values[name])]));
}
