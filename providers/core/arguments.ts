import { z, type ZodType } from "zod";
import { parseDuration } from "../../src/duration";
import type { Props } from "./state";
import { isKnown, UNKNOWN } from "./unknown";

const duration = z.string().refine((text) => parseDuration(text), 'must be a duration such as "90s", "15m" or "1h".');

export const COMMON_SCHEMA = {
  adopt: z.boolean().optional(),
  timeouts: z.strictObject({ create: duration, update: duration, delete: duration }).partial().optional(),
};

export function wholeNumber(min: number, max?: number): ZodType<number> {
  const error = `must be a whole number ${max === undefined ? `of ${min} or more` : `from ${min} to ${max}`}.`;
  return z.number({ error }).refine((n) => Number.isInteger(n) && n >= min && n <= (max ?? Infinity), error);
}

/** One of a few words, in any letter case. */
export function oneOf<T extends string>(...words: T[]): ZodType<T> {
  const error = `must be ${new Intl.ListFormat("en", { type: "disjunction" }).format(words.map((word) => `"${word}"`))}.`;
  const spelled = (text: unknown): unknown =>
    words.find((word) => word.toLowerCase() === String(text).trim().toLowerCase()) ?? text;
  return z.preprocess(spelled, z.enum(words, { error }));
}

/**
 * Parses each argument by itself, so that one fault or unknown hides no other.
 * One that is partly unknown stays as it is, and a refused one becomes unknown.
 */
export function parseArguments(
  schema: Record<string, ZodType>,
  args: Props,
  refuse: (property: string, reason: string) => void,
): Props {
  for (const name of Object.keys(args).filter((name) => !Object.hasOwn(schema, name))) {
    refuse(name, `is not an argument. These are: ${Object.keys(schema).sort().join(", ")}.`);
  }
  const parse = (name: string, type: ZodType): unknown => {
    const value = args[name] ?? undefined;
    if (value === UNKNOWN) return value;
    const result = type.safeParse(value, {
      error: (issue) => (issue.input === undefined ? "is required." : undefined),
    });
    const issues = result.error?.issues.filter((issue) => !restsOnUnknown(value, issue)) ?? [];
    for (const issue of issues) refuse([name, ...issue.path].join("."), issue.message);
    if (issues.length > 0) return UNKNOWN;
    return isKnown(value) ? result.data : value;
  };
  return Object.fromEntries(Object.entries(schema).map(([name, type]) => [name, parse(name, type)]));
}

function restsOnUnknown(value: unknown, issue: z.core.$ZodIssue): boolean {
  if (issue.code === "unrecognized_keys" || issue.code === "invalid_key") return false;
  return !isKnown(issue.path.reduce((part: unknown, key) => (part as Record<PropertyKey, unknown>)?.[key], value));
}
