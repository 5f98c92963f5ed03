import * as pulumi from "@pulumi/pulumi";

/** An error that Pulumi prints as it is. `component` is such as `Database "shop"`. */
export function badArgument(component: string, property: string, reason: string): Error {
  const message = `${component}: ${property}: ${reason}`;
  return Object.defineProperties(new pulumi.RunError(message), {
    // The SDK would put before it the name of a child's input, which the user never wrote.
    message: { get: () => message, set: () => {} },
    // The SDK colours every stack, and on the frames of an `apply` Node 20 loops until it runs out of memory.
    stack: { value: message },
  });
}

/** An argument that decides which children there are, and so cannot be an Output. The first word is the default. */
export function readWord<Word extends string>(
  component: string,
  property: string,
  given: unknown,
  words: Word[],
): Word {
  const text = typeof given === "string" ? given.trim().toLowerCase() : undefined;
  const word = given === undefined ? words[0] : words.find((one) => one === text);
  if (word) return word;
  throw badArgument(component, property, `must be ${words.map((one) => `"${one}"`).join(" or ")}, as a plain value.`);
}

/** A component's arguments, by name. The type has the compiler see to it that none is missing. */
export type ArgumentNames<Args> = Record<keyof Args, true>;

/** A mistyped argument would be ignored. Its value is not shown, since it may be a secret. */
export function refuseUnknown(component: string, args: object | undefined, known: Record<string, true>): void {
  const unknown = Object.keys(args ?? {}).filter((name) => !Object.hasOwn(known, name));
  if (unknown.length === 0) return;
  const reason = `is not an argument. These are: ${Object.keys(known).sort().join(", ")}.`;
  throw badArgument(component, unknown.join(", "), reason);
}
