// Schemas that several resources use, with messages written for the user.
import { z, type ZodType } from "zod";
import { parseDuration } from "../../src/base/duration";

export const text = z.string().trim().min(1, "must not be empty.");

export const duration = z
  .string()
  .refine((value) => parseDuration(value), 'must be a duration such as "90s", "15m" or "1h".');

export function wholeNumber(min: number, max?: number): ZodType<number, number> {
  const error = `must be a whole number ${max === undefined ? `of ${min} or more` : `from ${min} to ${max}`}.`;
  return z.number({ error }).refine((n) => Number.isInteger(n) && n >= min && n <= (max ?? Infinity), error);
}

/** One of a few words, in any letter case. */
export function oneOf<T extends string>(...words: T[]): ZodType<T, string> {
  // Only when it is needed: Intl takes 25 ms to load.
  const error = (): string =>
    `must be ${new Intl.ListFormat("en", { type: "disjunction" }).format(words.map((word) => `"${word}"`))}.`;
  const spelled = (value: string): string =>
    words.find((word) => word.toLowerCase() === value.trim().toLowerCase()) ?? value;
  return z
    .string({ error: ({ input }) => (input === undefined ? undefined : error()) })
    .transform(spelled)
    .pipe(z.enum(words, { error }));
}
