import type { ZodType } from "zod";
import type { Deadline } from "../../src/http/deadline";
import type { SettingArguments, Settings } from "../../src/settings";
import type { NameRules } from "./naming";
import type { Claim, Run } from "./run";
import type { Inputs, Saved, Site } from "./state";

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

export interface Result<O> {
  id: string;
  outputs: O;
}

export interface Step<Api> {
  api: Api;
  deadline: Deadline;
  run: Run;
  /** This stack's mark, for the objects that can carry one. */
  marker: string;
  /** Prints a line under the resource's name. */
  say(line: string): void;
}

export interface WriteStep<Api, O> extends Step<Api> {
  /** The object is ours from here on: if the step fails, this goes into state and the next `up` carries on. */
  checkpoint(result: Result<Partial<O>>): void;
}

/** A resource's inputs while they are checked. Any of them may be unknown, and a refused one reads as unknown. */
export interface Draft<I, Api> extends Omit<Step<Api>, "api" | "deadline"> {
  inputs: Inputs & I;
  previous?: Inputs & I;
  settings: Settings;
  /** Undefined while the site is unknown or at fault. */
  api?: Api;
  /** Where the program runs, which for an inline program is not where the provider does. */
  programDir: string;
  refuse(property: string, reason: string): void;
}

/**
 * What is particular to one type of resource. The lifecycle supplies the rest.
 * `I` are its own inputs, `O` its own outputs, and `Live` the object as the platform reports it.
 */
export interface Definition<I, O, Live, Api> {
  type: string;
  noun: string;
  cloud: Cloud<Api>;
  /** Its arguments besides `adopt`, `timeouts` and the cloud's. */
  schema: Record<string, ZodType>;
  naming: NameRules;
  /** A name that follows from the inputs, in place of a generated one. */
  defaultName?(inputs: I): string | undefined;
  /** The default for each of `timeouts`. */
  timeout: string;

  /** The inputs whose change needs the platform. `name` always does. */
  updatedBy: (keyof I)[];
  /** The inputs that only have to reach the state. */
  saves?: (keyof I)[];
  /** Whether a change of this input to this value, which may be unknown, takes a new object. */
  replaces?(property: string, value: unknown): boolean;
  /** Whether an input that differs from its saved value means the same. */
  equivalent?(property: string, saved: Saved<I, O>, inputs: I): boolean;

  /** Fills in derived inputs, and checks what one argument's schema cannot. */
  prepare?(draft: Draft<I, Api>): Promise<void> | void;
  /** Refuses a change that would cost data. `changed` holds only the inputs that are known. */
  vet?(step: Step<Api>, inputs: Inputs & I, saved: Saved<I, O>, changed: string[], id: string): Promise<void> | void;
  /** Names the object for claims. With an id, the key may rest on that. */
  key(inputs: Inputs & I, id?: string): string;
  /** What else it cannot share with another resource. */
  reserves?(inputs: Inputs & I): Claim[];

  /** Wraps each step that may write. */
  around?<T>(step: Step<Api>, inputs: I, work: () => Promise<T>): Promise<T>;
  /** The object that has this name, whoever made it. */
  find(step: Step<Api>, inputs: Inputs & I): Promise<Live | undefined>;
  /** The object in state. Undefined only on proof that it is gone. */
  observe(step: Step<Api>, saved: Saved<I, O>, id: string): Promise<Live | undefined>;
  /** Whether it carries this stack's marker, or is part of something that does. */
  isMarked(step: Step<Api>, live: Live, inputs: I): Promise<boolean> | boolean;
  /** Whether what another endpoint or account shows is the saved object. Needless where ids are unique. */
  isSame?(step: Step<Api>, live: Live, saved: Saved<I, O>): Promise<boolean> | boolean;
  /** What adopting it would change, as far as the inputs are known. */
  compare(step: Step<Api>, live: Live, inputs: Inputs & I): Promise<string[]> | string[];

  /** `saved` is there if the object was found gone in an update. */
  create(step: WriteStep<Api, O>, inputs: Inputs & I, saved?: Saved<I, O>): Promise<Result<O>>;
  /** Makes the object match the inputs. Without `saved`, it is being recovered or adopted. */
  update(step: WriteStep<Api, O>, inputs: Inputs & I, live: Live, saved?: Saved<I, O>): Promise<Result<O>>;
  /** The live values, and why `up` has work to do if no input shows it. */
  refresh(step: Step<Api>, live: Live, saved: Saved<I, O>): Promise<{ values: Partial<I & O>; repair?: string }>;
  /** Called for an absent object too, since something of it may be left. */
  remove(step: Step<Api>, live: Live | undefined, saved: Saved<I, O>): Promise<"kept" | void>;
}

/** A definition as the lifecycle sees it. */
export type AnyDefinition = Definition<Record<string, unknown>, object, unknown, unknown>;
