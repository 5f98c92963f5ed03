// Runs in the program: the base class of every resource.
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { hasAliases } from "./engine";
import { type Fields, namesOf } from "./fields";
import { providerProps, typeToken } from "./forwarder";
import { watchForHalt } from "./halt";
import { expectedOutput, type LastingOutputs } from "./lasting-outputs";
import { providerOf, settleProvider, withoutProvider } from "./provider-resource";
import { SavedStack } from "./saved-stack";
import { secretArguments } from "./secret-inputs";
import { StackIdentity } from "./stack-identity";

/** How long each step may take, such as "90s", "15m" or "1h". */
export interface TimeoutsArgs {
  /** For making the object, or taking it over, until it can be used. */
  create?: pulumi.Input<string>;
  /** For changing it. */
  update?: pulumi.Input<string>;
  /** For deleting it, until it is gone. */
  delete?: pulumi.Input<string>;
}

/** The arguments of every resource. */
export interface CommonArgs {
  /**
   * The object's name on the platform. Once it has one, leaving this out keeps it.
   * @default the resource's name, with a short hash of the stack
   */
  name?: pulumi.Input<string>;
  /**
   * Takes over the object of this `name`, whoever made it. It must exist, and the preview prints how it differs.
   * `destroy` leaves it running, unless `onDelete` says otherwise. Pulumi's own `import` does not work on these resources.
   * @default false
   */
  adopt?: pulumi.Input<boolean>;
  /**
   * How long each step may take, such as "90s" or "15m". Time spent behind this stack's other operations is free.
   * Pulumi's `customTimeouts` works too.
   */
  timeouts?: pulumi.Input<TimeoutsArgs>;
  /**
   * The URL of the platform's API.
   * @default the stack's `sless:endpoint` or `nubes:endpoint`
   */
  endpoint?: pulumi.Input<string>;
}

/** The names of the arguments that have no field, that a field's schema does not take, or that are not documented. */
type Mismatches<Args, F extends Fields> =
  | { [K in keyof Args]-?: K extends keyof F ? (Takes<F[K], Args[K]> extends true ? never : K) : K }[keyof Args]
  | { [K in keyof F]: F[K] extends { derived: true } ? never : K extends keyof Args ? never : K }[keyof F];
type Takes<F extends Fields[string], Arg> = [Exclude<pulumi.Unwrap<Arg>, pulumi.Resource>] extends [
  z.input<F["schema"]>,
]
  ? true
  : false;

/** What the base class needs to know of a type. It does not compile unless `Args` and the table of fields agree. */
export interface Shape<Args = object, F extends Fields = Fields> {
  /** Such as "sless.Function". */
  type: string;
  fields: F & Record<`mismatch: ${Exclude<Mismatches<Args, F>, "endpoint" | "namespace"> & string}`, never>;
  /** Besides `name`. */
  outputs: Record<string, "plain" | "secret">;
  /** Those of the outputs that the program will not read. The SDK's work for each is most of what a resource costs it. */
  unread?: string[];
  lasting?: LastingOutputs;
  /** The provider can begin it without its `env`. */
  buildsEarly?: boolean;
}

/** A dynamic resource whose provider is not serialised: its state holds one line that loads this package. */
export abstract class Resource extends pulumi.CustomResource {
  /** The object's name on the platform. */
  declare readonly name: pulumi.Output<string>;

  protected constructor(
    { type, fields, outputs, unread = [], lasting = {}, buildsEarly }: Omit<Shape, "fields"> & { fields: Fields },
    name: string,
    args: CommonArgs,
    opts: pulumi.CustomResourceOptions = {},
  ) {
    if (opts.import || opts.id) {
      throw new pulumi.RunError(
        `${type} "${name}": Pulumi cannot import or get a resource of this package. Set its name and adopt: true instead.`,
      );
    }
    if (args && "provider" in args) {
      throw new pulumi.RunError(
        `${type} "${name}": provider is an option, not an argument. Give it in the third parameter.`,
      );
    }
    const provider = providerOf(opts);
    const timeouts = timeoutsOf(args, opts);
    const given = { ...args, ...(timeouts !== undefined && { timeouts }) };
    const { __provider, __sless } = providerProps(type, name, opts.parent);
    const stack = SavedStack.current;
    const isAliased = Boolean(opts.aliases?.length) || hasAliases(opts.parent);
    const hints = stack.hintsFor({ type, logicalName: name, name: given.name, hasAliases: isAliased }, __sless.urn);
    const identity = StackIdentity.current.declare(type, given, provider);
    const aboutRun = { programDir: process.cwd(), preview: pulumi.runtime.isDryRun(), ignored: opts.ignoreChanges };
    const retained = opts.retainOnDelete || undefined;
    const throwIfHalted = watchForHalt();
    const meta = Promise.all([hints.finally(throwIfHalted), identity.hints, secretPaths(given, [])]).then(
      ([fromState, ofStack, secrets]) => ({
        ...__sless,
        ...aboutRun,
        ...fromState,
        ...ofStack,
        retained,
        secrets: secrets.length > 0 ? secrets : undefined,
      }),
    );

    const read = ["name", ...Object.keys(outputs)].filter((output) => !unread.includes(output));
    const placeholders = Object.fromEntries(read.map((output) => [output, undefined]));
    const additionalSecretOutputs = [
      ...namesOf(fields, ({ secret }) => secret),
      ...Object.keys(outputs).filter((output) => outputs[output] === "secret"),
    ];
    // `--replace` skips diff, and a new object has the old one's name.
    const options = pulumi.mergeOptions(opts, {
      deleteBeforeReplace: true,
      additionalSecretOutputs,
      dependsOn: identity.dependsOn,
    });
    super(
      typeToken(type),
      name,
      {
        ...placeholders,
        ...given,
        ...secretArguments(fields, given),
        ...(provider && { provider: provider.settings }),
        __provider,
        __sless: meta,
      },
      withoutProvider(options),
    );
    settleProvider(this, `${type} "${name}"`, opts, provider);
    if (buildsEarly && !given.adopt && !isAliased && !opts.dependsOn && !opts.transforms) {
      identity.offers?.push({
        resource: this,
        parent: opts.parent,
        args: given,
        meta,
        earlyMeta: { ...__sless, ...aboutRun, retained },
      });
    }

    if (!pulumi.runtime.isDryRun()) return;
    const subject = { resource: this, args: given, saved: stack.outputsOf(__sless.urn) };
    for (const [output, follows] of Object.entries(lasting)) {
      const expected = expectedOutput(subject, output, follows);
      Object.assign(this, { [output]: outputs[output] === "secret" ? pulumi.secret(expected) : expected });
    }
  }
}

/** `customTimeouts` never reaches a dynamic provider. */
function timeoutsOf({ timeouts }: CommonArgs = {}, { customTimeouts }: pulumi.CustomResourceOptions): unknown {
  if (!customTimeouts) return timeouts;
  const { create, update, delete: remove } = customTimeouts;
  return pulumi.output(timeouts).apply((own) => ({ create, update, delete: remove, ...own }));
}

async function secretPaths(input: unknown, path: string[]): Promise<string[][]> {
  const value = await input;
  if (pulumi.Output.isInstance(value)) return (await pulumi.isSecret(value)) ? [path] : [];
  if (typeof value !== "object" || value === null || pulumi.Resource.isInstance(value)) return [];
  return (await Promise.all(Object.entries(value).map(([key, item]) => secretPaths(item, [...path, key])))).flat();
}
