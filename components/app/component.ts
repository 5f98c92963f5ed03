import * as pulumi from "@pulumi/pulumi";
import { noteWhatItWaitsFor } from "../../providers/core/early-offers";
import { programError } from "../../providers/core/program-error";
import { reportedInputs } from "./reported-inputs";

/** A component's arguments, by name. With this type, the compiler sees to it that none is missing. */
export type ArgumentNames<Args> = Record<keyof Args, true>;

/** The first key of a property path, in either of Pulumi's spellings, and the rest: `env.KEY`, `["env"]["KEY"]`. */
const PATH = /^(?:\["(.+?)"\]|([^.[]+))(.*)$/;

/** What every component has: a label for its errors, a check for unknown arguments, and options for its children. */
export abstract class Component extends pulumi.ComponentResource {
  readonly #label: string;
  readonly #options: pulumi.ComponentResourceOptions;

  protected constructor(
    type: string,
    name: string,
    args: object | undefined,
    known: Record<string, true>,
    opts: pulumi.ComponentResourceOptions = {},
  ) {
    const inputs = reportedInputs(args, known);
    // Replacing a component would do nothing to its children.
    super(`sless:index:${type}`, name, inputs, { ...opts, replaceOnChanges: undefined });
    noteWhatItWaitsFor(this, inputs, opts);
    this.#label = `${type} "${name}"`;
    this.#options = opts;

    // Their values are not shown, since one may be a secret.
    const unknown = Object.keys(args ?? {}).filter((argument) => !Object.hasOwn(known, argument));
    if (unknown.length > 0) {
      throw this.badArgument(
        unknown.join(", "),
        `is not an argument. These are: ${Object.keys(known).sort().join(", ")}.`,
      );
    }
  }

  /** @internal Such as `Database "shop"`. */
  get label(): string {
    return this.#label;
  }

  /** @internal */
  badArgument(property: string, reason: string): Error {
    return programError(`${this.#label}: ${property}: ${reason}`);
  }

  /** @internal An argument that decides which children there are, and so cannot be an Output. The first word is the default. */
  readWord<Word extends string>(property: string, given: unknown, words: Word[]): Word {
    const text = typeof given === "string" ? given.trim().toLowerCase() : undefined;
    const word = given === undefined ? words[0] : words.find((one) => one === text);
    if (word) return word;
    throw this.badArgument(property, `must be ${words.map((one) => `"${one}"`).join(" or ")}, as a plain value.`);
  }

  /** @internal What every child gets. Pulumi does not pass `customTimeouts` on. */
  get asParent(): pulumi.CustomResourceOptions {
    return { parent: this, customTimeouts: this.#options.customTimeouts };
  }

  /**
   * @internal Pulumi does not pass on a component's `ignoreChanges`, so each path goes to the child that takes the
   * argument. `argumentOf` gives the child's name for an argument of the component, undefined if the child has none, and
   * "" for an argument that holds the child's own arguments.
   */
  childOptions(argumentOf: (argument: string) => string | undefined): pulumi.CustomResourceOptions {
    const ignoreChanges = this.#options.ignoreChanges?.flatMap((path) => {
      const [, quoted, plain, rest = ""] = PATH.exec(path) ?? [];
      const head = quoted ?? plain ?? path;
      const own = head === "*" ? head : argumentOf(head);
      if (own === undefined) return [];
      return own === "" ? rest.replace(/^\./, "") || "*" : own + rest;
    });
    // The engine passes `retainOnDelete` on by itself, but the provider must know of it too.
    return { ...this.asParent, ignoreChanges, retainOnDelete: this.#options.retainOnDelete };
  }
}
