import { z } from "zod";
import { NAME } from "../../../src/clients/sless/assumptions";
import type { Probe } from "../../../src/pod/protocol/wrapper";
import { type NameRules, slugify } from "../../core/naming";
import { oneOf, wholeNumber } from "../../core/schemas";

export const naming: NameRules = { separator: "-", fallback: "fn" };

export const objectName = z
  .string()
  .trim()
  .refine((name) => NAME.pattern.test(name) && name.length <= NAME.maxLength, {
    error: ({ input }) =>
      `must have up to ${NAME.maxLength} lower-case letters, digits and hyphens, start with a letter and not end with ` +
      `a hyphen. Try "${slugify(String(input), naming)}".`,
  });

/** What Pulumi gives for an Output in a template or in `JSON.stringify`, even after URL encoding. */
export const hasOutputAsText = (text = ""): boolean =>
  /Calling.{2,6}to(String|JSON).{2,6}on.{1,3}an.{2,6}Output/.test(text);

export const OUTPUT_AS_TEXT =
  "holds Pulumi's warning in place of a value, since an Output was turned into text. " +
  "Write pulumi.interpolate`…${output}…`, or pulumi.jsonStringify(…).";

const probeFields = z.strictObject({
  method: oneOf("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"),
  path: z
    .string()
    .trim()
    .refine(
      (path) => !/^\w+:\/\/|(^|[/\\])(\.|%2e){2}([/\\?]|$)/i.test(path),
      "must be a path below the function's URL.",
    )
    .transform((path) => (/^[/?]/.test(path) ? path : `/${path}`)),
  expectStatus: wholeNumber(200, 599),
  expectBody: z.string(),
});

/** `false` stays, and anything else becomes an object. */
export const probe = z
  .unknown()
  .optional()
  .transform((value, context): Probe | false => {
    if (value === false) return false;
    const result = probeFields.partial().safeParse(value === true || value === undefined ? {} : value);
    for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
    if (result.data?.method === "HEAD" && result.data.expectBody)
      context.addIssue("a reply to HEAD has no body to expect.");
    return result.data ?? {};
  });
