import * as pulumi from "@pulumi/pulumi";
import { FORWARDER, type Props } from "./state";

export interface TimeoutsArgs {
  create?: pulumi.Input<string>;
  update?: pulumi.Input<string>;
  delete?: pulumi.Input<string>;
}

export interface CommonArgs {
  /**
   * The object's name on the platform. Once it has one, leaving this out keeps it.
   * @default the resource's name, with a short hash of the stack
   */
  name?: pulumi.Input<string>;
  /** Takes over an object of this name that something else made. It must exist. */
  adopt?: pulumi.Input<boolean>;
  /** How long each step may take, such as "90s" or "15m". Time spent behind this stack's other operations is free. */
  timeouts?: pulumi.Input<TimeoutsArgs>;
  /** @default the stack's setting */
  endpoint?: pulumi.Input<string>;
}

/** What the base class needs to know of a type. */
export interface Shape {
  /** Such as "sless.Function". */
  type: string;
  outputs: string[];
  /** Always secret, whatever the inputs are. */
  secrets?: string[];
}

/** A dynamic resource whose provider is not serialised: its state holds one line that loads this package. */
export abstract class Resource extends pulumi.CustomResource {
  /** The object's name on the platform. */
  declare readonly name: pulumi.Output<string>;

  protected constructor(shape: Shape, name: string, args: object, opts: pulumi.CustomResourceOptions = {}) {
    if (opts.import || opts.id) {
      throw new pulumi.RunError(
        `${shape.type} "${name}": Pulumi cannot import or get a resource of this package. Set its name and adopt: true instead.`,
      );
    }
    const placeholders = Object.fromEntries(["name", ...shape.outputs].map((output) => [output, undefined]));
    const given = { ...args, timeouts: timeoutsOf(args, opts) };
    const props = { ...placeholders, ...given, ...providerProps(shape.type, name, opts.parent, given) };
    // `--replace` skips diff, and a new object has the old one's name.
    const forced = { deleteBeforeReplace: true, additionalSecretOutputs: shape.secrets };

    // To debug its own promises, the SDK formats a stack trace four times for each property: most of what declaring a
    // resource costs. It lifts this limit itself for the source position that it saves.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      super(typeToken(shape.type), name, props, pulumi.mergeOptions(opts, forced));
    } catch (error) {
      Error.stackTraceLimit = stackTraceLimit;
      Error.captureStackTrace(Object(error) as object, new.target);
      throw error;
    }
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function typeToken(type: string): string {
  return `pulumi-nodejs:dynamic/${type.replace(".", ":")}`;
}

/** The forwarder, and what Pulumi does not tell a dynamic provider. */
export function providerProps(type: string, name: string, parent?: pulumi.Resource, args?: object): Props {
  // As a promise, since an Output of the parent's URN would be a dependency on all its children.
  const urn = new Promise<string>((resolve) => pulumi.createUrn(name, typeToken(type), parent).apply(resolve));
  return {
    __provider: FORWARDER,
    __sless: {
      type,
      urn: urn.then((whole) => whole.split("::").slice(2).join("::")),
      stack: [organization(), pulumi.getProject(), pulumi.getStack()].join("/"),
      secrets: secretPaths(args, []).then((paths) => (paths.length > 0 ? paths : undefined)),
      // Only for `check`, which keeps it out of state. A look-up has no check, and no arguments of this kind.
      programDir: args && process.cwd(),
    },
  };
}

/** Under `pulumi.runtime.setMocks`, as most unit tests call it, there is none. */
function organization(): string {
  try {
    return pulumi.getOrganization();
  } catch {
    return "organization";
  }
}

/** `customTimeouts` never reaches a dynamic provider. */
function timeoutsOf({ timeouts }: CommonArgs, { customTimeouts }: pulumi.CustomResourceOptions): unknown {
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
