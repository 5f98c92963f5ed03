// What is saved in users' stacks. Every later release must open it: add fields, and never rename or drop one.

/** All the code that goes into state. It loads whichever release is installed. */
export const FORWARDER = 'exports.handler = () => require("pulumi-sless/provider");';

export const STATE_FORMAT = 1;

export type Props = Record<string, unknown>;

/** Where an object lives, and whose it is. */
export interface Site {
  endpoint: string;
  namespace?: string;
  /** A hash of the token's subject. */
  account?: string;
  /** The id of the local cloud that holds it. */
  local?: string;
}

export interface Timeouts {
  create?: string;
  update?: string;
  delete?: string;
}

/** What the provider needs to know of a resource, and Pulumi does not tell it. */
export interface Meta {
  /** Such as "sless.Function". */
  type: string;
  /** The URN's qualified type and name. */
  urn: string;
  /** The stack's id. */
  stack: string;
  /** The paths of the arguments that the program marked secret. */
  secrets?: string[][];
  /** The name is one that we made up. */
  generated?: boolean;
  /** It has been adopted, even if the program no longer says so. */
  adopted?: boolean;
}

/** Inputs as `check` returns them. */
export interface Inputs {
  name: string;
  adopt?: boolean;
  timeouts?: Timeouts;
  site: Site;
  __sless: Meta;
}

/** Outputs echo the inputs, since `diff` sees only old outputs, and at the same paths, which keeps secrets secret. */
export type Saved<I = unknown, O = unknown> = Inputs &
  I &
  O & {
    __sless: {
      format: number;
      /** The name that was asked for. The platform may have got one with a counter, or in another case. */
      requestedName: string;
      /** The last step failed. Pulumi's own record of that does not survive a refresh. */
      unfinished?: boolean;
      /** What the last refresh found that no input shows. */
      repair?: string;
    };
  };

export function toSaved(inputs: Inputs, outputs: object, status: { unfinished?: boolean } = {}): Saved {
  const meta = { ...inputs.__sless, format: STATE_FORMAT, requestedName: inputs.name, ...status };
  return defined({ ...inputs, ...outputs, __sless: meta });
}

/** An `undefined` at any depth fails in the engine's marshalling, after the remote object exists. */
export function defined<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

export function labelOf({ type, urn }: Meta): string {
  return `${type} "${logicalName(urn)}"`;
}

export function logicalName(urn: string): string {
  return urn.slice(urn.indexOf("::") + 2);
}
