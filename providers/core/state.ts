// What is saved in users' stacks. Every later release must open it: src/base/upgrade.ts says how to change it.
import type { ProviderSettings } from "../../src/base/settings";
import { STATE_FORMAT } from "../../src/base/upgrade";

/** All the code that goes into state. It loads whichever release is installed. */
export const FORWARDER = 'exports.handler = () => require("pulumi-sless/provider");';

/** The one setting that the engine has of a `Provider`: its name. */
export const PROVIDER_SETTING = "sless:provider";

export const IDENTITY_TYPE = "sless.Identity";

export const isOnSless = (type: string): boolean => type.startsWith("sless.");
export const isWorkload = (type: string): boolean => type === "sless.Function" || type === "sless.Service";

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
  /** `check` adds it, so that the inputs and the outputs each give their own. */
  format?: number;
  /** The URN's qualified type and name. */
  urn: string;
  /** The stack's id: `sless:stackId`, or else organisation/project/stack. */
  stack: string;
  /** Organisation/project/stack, where that is not the id. */
  fullName?: string;
  /** On sless: the random id that tells the stack from another of its name. */
  identity?: string;
  /** It has the option `retainOnDelete`. */
  retained?: boolean;
  /** The paths of the arguments that the program marked secret. */
  secrets?: string[][];
  /** The name is one that we made up. */
  generated?: boolean;
  /** It has been adopted, even if the program no longer says so. */
  adopted?: boolean;
}

/** What is saved of what the program says. */
export function metaOf({ type, urn, stack, secrets, retained }: Meta, stackId = stack): Meta {
  const fullName = stackId === stack ? undefined : stack;
  return { type, format: STATE_FORMAT, urn, stack: stackId, fullName, secrets, retained };
}

/** Inputs as `check` returns them. */
export interface Inputs {
  name: string;
  adopt?: boolean;
  timeouts?: Timeouts;
  /** Secret as a whole. */
  provider?: ProviderSettings;
  site: Site;
  __sless: Meta;
}

/**
 * How an object was found that was taken over on weak evidence (see ownership.ts): `live` if another stack may be using
 * it, and `idle` if it was suspended. A delete leaves it as it was found.
 */
export type Unproven = "live" | "idle";

/** What the provider has learnt of the object. */
export interface Status {
  /** The last step failed. Pulumi's own record of that does not survive a refresh. */
  unfinished?: boolean;
  unproven?: Unproven;
  /** What the last refresh found that no input shows. */
  repair?: string;
  /** The paths of the secret values that refreshes have read since the last write. */
  drifted?: string[][];
  /** Refreshes may have read secret values that `drifted` does not list. */
  hasUnlistedDrift?: boolean;
}

/** Outputs echo the inputs, since `diff` sees only old outputs, and at the same paths, which keeps secrets secret. */
export type Saved<I = unknown, O = unknown> = Inputs &
  I &
  O & {
    __sless: Status & {
      format: number;
      /** The name that was asked for. The platform may have got one with a counter, or in another case. */
      requestedName: string;
    };
  };

export function toSaved(inputs: Inputs, outputs: object, status: Status): Saved {
  const meta = { ...inputs.__sless, format: STATE_FORMAT, requestedName: inputs.name, ...status };
  return defined({ ...inputs, ...outputs, __sless: meta });
}

/**
 * The outputs that say which object a resource stands for, and what becomes of it. A trigger's name follows from its
 * `function` and `type`. None is a secret.
 */
export const IDENTIFYING = [
  "name",
  "site",
  "instanceId",
  "serviceId",
  "instanceName",
  "function",
  "type",
  "onDelete",
  "predecessors",
  // Of a login: what its next version goes on from.
  "runner",
  "database",
  "role",
  "hasOwnRights",
  "isPrevious",
  "access",
  "markers",
] as const;

/** A resource as the stack's state had it when this run began: its identifying outputs, under its present URN. */
export type StateEntry = Saved<{ onDelete?: string; predecessors?: string[] }>;

/** What the program tells `check` besides the arguments. None of it is saved. */
export interface Hints {
  /** Where the program runs, which for an inline program is not where the provider does. */
  programDir?: string;
  preview?: boolean;
  /** Its option `ignoreChanges`. */
  ignored?: string[];
  /** This very resource in the state. */
  entry?: StateEntry;
  /** Resources in the state that the program no longer declares, and that a new one of its type may be meant to be. */
  leaving?: Leaving[];
  /** The identity in the state. */
  identity?: string;
  stackFacts?: StackFacts;
  /** For an identity: the new functions that still wait for their `env`, each without it. */
  earlyBuilds?: Declaration[];
  /** This is one of those. The engine will check the function again, so its warnings can wait. */
  isEarly?: true;
}

/** What it takes to tell this stack's live functions from those of another stack of its name. */
export interface StackFacts {
  /** The one in the state. */
  identity?: string;
  predecessors: string[];
  /** The state does not show that this stack is the live one. */
  isInDoubt: boolean;
  /** The state's objects on sless. */
  savedObjects: SavedObject[];
  /** The names of the functions and services that the program adopts. "*" is one whose name is an Output. */
  adopting: string[];
  /** Where the program's resources on sless are. */
  places: { endpoint?: string; namespace?: string; provider?: ProviderSettings }[];
}

export interface SavedObject extends Pick<Site, "endpoint" | "namespace"> {
  /** Such as "sless.Function". */
  type: string;
  name: string;
}

export type Leaving = StateEntry & {
  /** Whether a new resource of the same type asks for its name. */
  hasNamesake: boolean;
};

/** Inputs as the program sends them. */
export type Declaration = Props & Pick<Inputs, "provider"> & { __sless: Meta & Hints };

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
