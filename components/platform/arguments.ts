import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";

const isPending = (value: unknown): boolean => pulumi.Output.isInstance(value) || value instanceof Promise;

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  if (issue.input === null) return "has no value";
  if (issue.code === "unrecognized_keys") return `has no argument called ${issue.keys.join(" or ")}`;
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  return undefined;
}

/** Returns the arguments cleaned and with their defaults, or throws every fault at once. No message quotes a secret. */
export function check<S extends z.ZodType>(subject: string, schema: S, args: unknown): z.output<S> {
  const result = schema.safeParse(args, { error: describe });
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `\n  ${path.join(".") || "the value"}: ${message}`);
  throw new pulumi.RunError(`${subject} cannot be used as given:${faults.join("")}`);
}

/** Picks the schema by the value's form. A union would report only that nothing matched. */
export function byForm<T>(schemaFor: (value: unknown) => z.ZodType<T>): z.ZodType<T> {
  return z
    .unknown()
    .optional()
    .transform((value, context) => {
      const result = schemaFor(value).safeParse(value, { error: describe });
      for (const { path, message } of result.error?.issues ?? []) context.addIssue({ code: "custom", path, message });
      return (result.success ? result.data : value) as T;
    });
}

/**
 * Text that may be an Output. That is checked once it is known, hence before anything that uses it is written.
 * `Platform` passes checked arguments on to its parts, so a schema must accept its own result.
 */
export function input(property: string, schema: z.ZodType<string>): z.ZodType<pulumi.Input<string>> {
  const later = z
    .custom<pulumi.Input<string>>()
    .transform((value) => pulumi.output(value).apply((known) => check(`sless platform: ${property}`, schema, known)));
  return byForm<pulumi.Input<string>>((value) => (isPending(value) ? later : schema));
}

/** Whether `value` is an object with that property. An Output pretends to have them all. */
export const has = <K extends string>(value: unknown, key: K): value is Record<K, unknown> =>
  typeof value === "object" && value !== null && !isPending(value) && key in value;

/** A rule between properties. It runs even if some of them are faulty, so `isMet` cannot rely on their types. */
export function rule<T>(property: string, message: string, isMet: (args: T) => unknown): z.core.$ZodCheck<T> {
  return z.refine<T>(isMet, {
    path: property.split("."),
    error: message,
    when: ({ value }) => typeof value === "object" && value !== null,
  });
}

export const text = z.string().trim().min(1, "is empty");
export const port = z.int().min(1).max(65535);

export const label = text.regex(
  /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/,
  "must be a Kubernetes name: up to 63 lower-case letters, digits and inner hyphens",
);
export const objectName = text.regex(
  /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/,
  "must be a Kubernetes name: lower-case letters, digits, and inner hyphens and dots",
);
export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be a variable's name: letters, digits and underscores, with no digit first");

/** A host, with or without `https://` and a last slash, as its bare lower-case form. */
export const httpsHost = (whyHttps: string): z.ZodType<string> =>
  text.transform((value, context) => {
    const url = URL.parse(value.includes("://") ? value : `https://${value}`);
    if (!url) context.addIssue("must be a host name or an https:// URL");
    else if (url.protocol !== "https:") context.addIssue(`cannot be ${url.protocol}//, because ${whyHttps}`);
    else if (url.href !== `${url.origin}/`) context.addIssue("must be a host alone, with no path, query or login");
    return url?.host ?? value;
  });
