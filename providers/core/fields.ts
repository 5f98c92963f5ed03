// A resource's table of fields says once what each input is. Its type, its checks, its diff and its secrets follow.
import { z, type ZodType } from "zod";
import type { ProviderSettings } from "../../src/base/settings";
import { duration } from "./schemas";

/**
 * What a change of a field does.
 * - `update`: the platform changes the object in place.
 * - `replace`: the object is deleted and made again, also while the new value is unknown.
 * - `replaceIfKnown`: the same, but a value that a preview does not know yet counts as an update.
 * - `refuse`: only a new, empty object could follow it, so it is an error.
 * - `stateOnly`: it is saved, and no request is sent.
 * - `ignore`: it is not compared. What it leads to is a field of its own.
 */
export type OnChange = "update" | "replace" | "replaceIfKnown" | "refuse" | "stateOnly" | "ignore";

export interface Field<S extends ZodType = ZodType> {
  schema: S;
  onChange: OnChange;
  /** Its output is secret, whether or not the argument was. */
  secret?: boolean;
  /** Its input is secret too: each value of it, if it is a map. That alone has no value masked in logs. */
  secretInput?: boolean;
  /** It is no argument: `prepare` works it out. */
  derived?: boolean;
  /** Whether a value that differs from the saved one means the same. `value` may be unknown. */
  same?(saved: z.output<S>, value: z.output<S>, inputs: { name: string }): boolean;
}

export type Fields = Record<string, Field>;

type Options<S extends ZodType> = Pick<Field<S>, "secret" | "secretInput" | "same">;

/** An argument. */
export function field<S extends ZodType>(schema: S, onChange: OnChange, options?: Options<S>): Field<S> {
  return { schema, onChange, ...options };
}

/** An input that follows from the arguments. */
export function derived<T>(onChange: OnChange, options?: Options<ZodType<T>>): Field<ZodType<T>> & { derived: true } {
  return { schema: z.custom<T>(), onChange, ...options, derived: true };
}

/** The inputs that a table describes, once they are checked. `Filled` are those that `prepare` gives a default. */
export type InputsOf<F extends Fields, Filled extends keyof F = never> = z.output<
  z.ZodObject<{ [K in keyof F]: F[K]["schema"] }>
> & { [K in Filled]: NonNullable<z.output<F[K]["schema"]>> };

export const commonFields = {
  adopt: field(z.boolean().optional(), "ignore"),
  timeouts: field(
    z.strictObject({ create: duration, update: duration, delete: duration }).partial().optional(),
    "stateOnly",
  ),
  /** From the resource's options. Where it leads is in `site`. */
  provider: derived<ProviderSettings | undefined>("stateOnly", { secret: true }),
};

export function namesOf(fields: Fields, test: (field: Field) => unknown): string[] {
  return Object.keys(fields).filter((name) => test(fields[name]!));
}

/** Whether a change of the field concerns the object on the platform. */
export function needsPlatform({ onChange }: Field): boolean {
  return onChange !== "stateOnly" && onChange !== "ignore";
}

/** The values that a table has fields for. */
export function pick<F extends Fields, V extends object>(fields: F, values: V): Pick<V, keyof F & keyof V> {
  const entries = Object.keys(fields).map((name) => [name, values[name as keyof V]]);
  return Object.fromEntries(entries) as Pick<V, keyof F & keyof V>;
}
