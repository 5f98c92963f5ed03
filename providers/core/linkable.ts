import type * as pulumi from "@pulumi/pulumi";

/** What a {@link Linkable} is told of the link. */
export interface LinkContext {
  /** The link's key in upper snake case, with which the names of its variables start. */
  prefix: string;
  /** The runtime of the function that gets the variables, if that is known. */
  runtime?: pulumi.Input<string>;
  /** `false` if that function has `wrapper: false`. */
  wrapper?: pulumi.Input<boolean>;
}

/**
 * What `link` takes. Databases, logins, functions, services and buckets have this method, and so can a class of yours.
 *
 * @example
 * ```ts
 * const stripe: Linkable = { linkVariables: ({ prefix }) => ({ [`${prefix}_KEY`]: config.requireSecret("stripeKey") }) };
 * new HttpFunction("api", { sourceDir: "./api", link: { stripe } }); // STRIPE_KEY
 * ```
 */
export interface Linkable {
  /** The variables that a function gets, by their full names. It waits for whatever their values depend on. */
  linkVariables(context: LinkContext): LinkVariables;
}

export type LinkVariables = Record<string, pulumi.Input<string>>;
