import { z } from "zod";
import { SlessApi } from "../../../src/sless/api";
import { NAME, WAITS } from "../../../src/sless/assumptions";
import { functionUrl, slessEndpoint, slessNamespace, slessToken } from "../../../src/sless/endpoint";
import { OWNER_VARIABLE } from "../../../src/sless/objects";
import type { Probe } from "../../../src/sless/route";
import type { Kind, SlessObject } from "../../../src/sless/wire";
import { oneOf, wholeNumber } from "../../core/arguments";
import type { Cloud, Draft, Step } from "../../core/definition";
import { bend, type NameRules } from "../../core/naming";
import type { Inputs } from "../../core/state";
import { isKnown, UNKNOWN } from "../../core/unknown";

export const sless: Cloud<SlessApi> = {
  arguments: ["endpoint", "namespace"],
  endpoint: (settings) => slessEndpoint(settings.sless),
  // A derived namespace is derived once: a new token must not move the stack.
  namespace: ({ sless }, previous) => slessNamespace({ ...sless, namespace: sless.namespace ?? previous?.namespace }),
  token: (settings) => slessToken(settings.sless),
  connect: ({ endpoint, namespace }, settings, deadline) =>
    new SlessApi({ ...settings.sless, endpoint, namespace }, deadline),
  lingerMs: WAITS.lingerMs,
};

export const naming: NameRules = { separator: "-", fallback: "fn" };

export const objectName = z
  .string()
  .trim()
  .refine((name) => NAME.pattern.test(name) && name.length <= NAME.maxLength, {
    error: ({ input }) =>
      `must have up to ${NAME.maxLength} lower-case letters, digits and hyphens, start with a letter and not end with ` +
      `a hyphen. Try "${bend(String(input), naming)}".`,
  });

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

export function keyOf(kind: string, { site, name }: Pick<Inputs, "site" | "name">): string {
  return `${site.endpoint} ${site.namespace} ${kind} ${name}`;
}

export function idOf({ site, name }: Inputs): string {
  return `${site.namespace}/${name}`;
}

/** Worked out here and not asked of the server, so a preview knows it. */
export function urlOf({ site }: Inputs, name: string): string {
  return isKnown(site, name) ? functionUrl(site.endpoint, site.namespace!, name) : UNKNOWN;
}

export function warnOfLongName({ inputs, previous, say }: Draft<unknown, SlessApi>): void {
  if (inputs.name.length > NAME.safeLength && inputs.name !== previous?.name) {
    say(`a name of over ${NAME.safeLength} characters may be too long for those that the operator derives from it.`);
  }
}

export function isMarked({ marker }: Step<SlessApi>, workload: SlessObject | undefined): boolean {
  return workload?.env?.[OWNER_VARIABLE] === marker;
}

/** What triggers and jobs share: they have no marker of their own, so their function's stands for them. */
export function attached(kind: Kind): {
  find(step: Step<SlessApi>, inputs: Inputs): Promise<SlessObject | undefined>;
  isMarked(step: Step<SlessApi>, live: SlessObject, inputs: { function: string }): Promise<boolean>;
  isSame(step: Step<SlessApi>, live: SlessObject, saved: Inputs & { function: string }): Promise<boolean>;
} {
  return {
    find: ({ api }, { name }) => api.get(kind, name),
    isMarked: async (step, live, inputs) =>
      live.function === inputs.function && isMarked(step, await step.api.get("function", inputs.function)),
    async isSame(step, live, saved) {
      const target = live.function === saved.function ? await step.api.get("function", saved.function) : undefined;
      return isMarked(step, target) || (target !== undefined && step.api.namespace === saved.site.namespace);
    },
  };
}
