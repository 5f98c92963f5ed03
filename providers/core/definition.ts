// What one type of resource tells the lifecycle. providers/sless/trigger is a whole example.
import type { Deadline } from "../../src/base/http/deadline";
import type { SettingArguments, Settings } from "../../src/base/settings";
import type { Refuse } from "./arguments";
import type { Fields } from "./fields";
import type { NameRules } from "./naming";
import type { Claim, Run } from "./run";
import type { Hints, Inputs, Props, Saved, Site, Unproven } from "./state";

type Awaitable<T> = Promise<T> | T;

/** One of the two platforms. */
export interface Cloud<Api> {
  /** The arguments that say where a resource lives. */
  arguments: (keyof SettingArguments)[];
  endpoint(settings: Settings): string;
  namespace?(settings: Settings, previous?: Site): string;
  token(settings: Settings): string;
  connect(site: Site, settings: Settings, deadline: Deadline): Api;
  /** How long a deleted object may still be read. */
  lingerMs?: number;
}

/** One call of the engine for one resource. */
export interface Step<Api> {
  api: Api;
  deadline: Deadline;
  run: Run;
  /** This stack's marker, for the objects that can carry one. */
  marker: string;
  /** Prints a line under the resource's name. */
  say(line: string): void;
}

export interface WriteStep<Api, O> extends Step<Api> {
  /** Set if the object may be another stack's. */
  unproven?: Unproven;
  /** The object is ours from here on: if the step fails, this goes into state and the next `up` carries on. */
  checkpoint(result: Result<Partial<O>>): void;
}

export interface Result<O> {
  id: string;
  outputs: O;
}

/** A resource's inputs while they are checked. Any of them may be unknown, and a refused one reads as unknown. */
export interface Draft<I, Api> extends Omit<Step<Api>, "api" | "deadline"> {
  inputs: Inputs & I;
  /** The inputs that the last `up` saved. */
  previous?: Inputs & I;
  settings: Settings;
  /** Undefined while the site is unknown or at fault. */
  api?: Api;
  hints: Hints;
  refuse: Refuse;
}

/** A resource that is in the stack's state. */
export interface InState<I, O> {
  id: string;
  saved: Saved<I, O>;
}

/** What an object shows of whose it is. The definition reports these facts, and ownership.ts judges them. */
export interface Owner {
  /** The marker that the object itself carries. */
  marker?: string;
  /** What it is a part of, such as a database's instance: its key, and its marker. */
  parent?: { key: string; marker?: string };
  /** What is built on it, and would be lost with it. It completes the sentence "It ...": "holds the databases shop". */
  contents?: string;
  /** It is suspended, so no stack is using it. */
  idle?: boolean;
}

/** What a delete says of an object that it has left. */
export interface Kept {
  kept: string;
  /** It goes on costing money. */
  isBilled?: boolean;
}

/** An object that exists. The questions are functions, since an answer may cost a request that few callers need. */
export interface Observation<I, O, Live> {
  /** The object as the platform reports it. */
  live: Live;
  owner(): Awaitable<Owner>;
  /** How it departs from the inputs, as far as those are known. Throws if it cannot be made to match them. */
  differences(): Awaitable<string[]>;
  /** For a refresh: its inputs and outputs as they are now, and why `up` has work to do if no input shows it. */
  current(saved: Saved<I, O>): Awaitable<{ values: Partial<I & O>; repair?: string }>;
  /** Whether what another endpoint or account shows is the saved object. Needless where ids are unique. */
  isSaved?(saved: Saved<I, O>): Awaitable<boolean>;
}

/** `I` are the type's inputs, `O` its outputs, and `Live` the object as the platform reports it. */
export interface Definition<I, O, Live, Api> {
  /** Such as "sless.Function". */
  type: string;
  /** What messages call the object. */
  noun: string;
  cloud: Cloud<Api>;
  /** The default for each of `timeouts`. */
  timeout: string;
  fields: Fields;
  /** How a name is generated. `follow` gives one that follows from the inputs instead. */
  naming: NameRules & { follow?(inputs: I): string | undefined };
  /** Such an object is never replaced, and is not made anew beside one that looks renamed. */
  holdsData?: boolean;

  /** Names the object within a run, so that two resources cannot stand for it. With an id, the key may rest on that. */
  key(inputs: Inputs & I, id?: string): string;
  /** What else it cannot share with another resource. */
  reserves?(inputs: Inputs & I): Claim[];
  /** Fills in derived inputs, and checks what one argument's schema cannot. */
  prepare?(draft: Draft<I, Api>): Awaitable<void>;
  /** Refuses, in preview, a change that the table of fields cannot judge. `changed` holds only known inputs. */
  validateChange?(step: Step<Api>, inputs: Inputs & I, state: InState<I, O>, changed: string[]): Awaitable<void>;
  /** Wraps each step that may write. */
  withLock?<T>(step: Step<Api>, inputs: I, work: () => Promise<T>): Promise<T>;

  /** Finds the object in `state`, or without that, whichever has the name. Undefined only on proof that there is none. */
  observe(step: Step<Api>, inputs: Inputs & I, state?: InState<I, O>): Promise<Observation<I, O, Live> | undefined>;
  /**
   * Makes the object. If it turns out that somebody has made one since we looked, returns that.
   * `saved` is there if an update found the object gone.
   */
  create(
    step: WriteStep<Api, O>,
    inputs: Inputs & I,
    saved?: Saved<I, O>,
  ): Promise<Result<O> | Observation<I, O, Live>>;
  /** Makes the object match the inputs. Without `saved`, it is being taken over. */
  update(step: WriteStep<Api, O>, inputs: Inputs & I, live: Live, saved?: Saved<I, O>): Promise<Result<O>>;
  /** Called for an absent object too, since something of it may be left. To keep it, returns the words that say so. */
  delete(step: Step<Api>, saved: Saved<I, O>, live: Live | undefined): Promise<Kept | void>;
  /** Called in place of `delete` for an object that is left running (see keep.ts), to take this stack's mark off it. */
  disown?(step: Step<Api>, saved: Saved<I, O>, live: Live): Promise<void>;
}

/** A definition as the lifecycle sees it. */
export type AnyDefinition = Definition<Props, object, unknown, unknown>;
export type AnyObservation = Observation<Props, object, unknown>;
export type AnyState = InState<Props, object>;
