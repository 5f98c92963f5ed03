import { type ProviderSettings, resolveSettings, type Settings, type SettingSources } from "../../src/base/settings";
import { type StateEntry, type Inputs, labelOf, type Meta, type Props, type Saved, type SavedObject } from "./state";

/** Something that only one resource may have. */
export interface Claim {
  key: string;
  /** Why two cannot share it, if it is not simply the object itself. */
  because?: string;
}

/** What this run has seen of an object that is, or was until a moment ago, in the stack's state. */
export interface Memory {
  saved: Saved;
  /** What this run's delete did with the object. */
  fate?: "removed" | "kept";
}

/** Pulumi does not say when it has saved a step. One that is still alive this long after the step has. */
const SAVE_MS = 500;

/** What one `pulumi` command has shown the provider so far. One process serves all of a command's resources. */
export class Run {
  /** The endpoints at which a preview has given up looking for objects. */
  readonly silentEndpoints = new Set<string>();

  /** The stack's identity, once the engine has checked it. */
  identity?: string;
  /** The identities that the stack had before it lost its state. */
  readonly predecessors = new Set<string>();
  /** The objects on sless that the state held when the run began. */
  savedObjects: SavedObject[] = [];

  /** The providers that the program has given to its resources, by name. */
  readonly providers = new Map<string, ProviderSettings>();

  /** The run takes back data by its name, as after a destroy. */
  takesBackData = false;

  /** Deletes that are to happen only if the object of this key is deleted, just before it. */
  readonly deleteWith: { key: string; remove(): Promise<void> }[] = [];

  private readonly results = new Map<string, Promise<unknown>>();
  private readonly followUps: (() => Promise<void>)[] = [];
  private readonly holders = new Map<string, Meta>();
  private readonly claimsByUrn = new Map<string, Claim[]>();
  private readonly renamed = new Map<string, string>();
  private readonly reached = new Set<string>();
  private readonly previous = new Map<string, Props>();
  private readonly memories = new Map<string, Memory>();
  private readonly entries = new Map<string, StateEntry>();

  constructor(
    readonly sources: SettingSources,
    readonly print: (line: string, about?: Meta) => void,
    /** Under Pulumi's mocks, a check asks no platform. */
    readonly isOffline = false,
  ) {}

  /** As they are now. `under` gives a run whose settings have a provider's on top. */
  settings(): Settings {
    return resolveSettings(this.sources);
  }

  /** Does the work the first time that it is asked for under this key, and gives every caller that result. */
  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (!this.results.has(key)) this.results.set(key, work());
    return this.results.get(key) as Promise<T>;
  }

  /** Does the work once the engine has saved the step that is now ending, and never if the engine is killed first. */
  afterSave(work: () => Promise<void>): void {
    let started: Promise<void> | undefined;
    const start = (): Promise<void> => (started ??= work());
    this.followUps.push(start);
    setTimeout(() => void start(), SAVE_MS).unref();
  }

  atEnd(work: () => Promise<void>): void {
    this.followUps.push(work);
  }

  /** For when the engine has saved everything, and is about to end the provider. */
  async finish(): Promise<void> {
    await Promise.all(this.followUps.map((start) => start()));
  }

  /** Replaces a resource's claims. Returns the reason if another resource holds one. */
  claim(meta: Meta, claims: Claim[]): string | undefined {
    for (const { key, because } of claims) {
      const holder = this.holders.get(key);
      if (holder && holder.urn !== meta.urn) return `${labelOf(holder)} ${because ?? "stands for the same object"}.`;
    }
    for (const { key } of this.claimsByUrn.get(meta.urn) ?? []) this.holders.delete(key);
    for (const { key } of claims) this.holders.set(key, meta);
    this.claimsByUrn.set(meta.urn, claims);
    return undefined;
  }

  /** The resource of the program that stands for an object. */
  holder(key: string): Meta | undefined {
    return this.holders.get(key);
  }

  claims(): string[] {
    return [...this.holders.keys()];
  }

  /** Notes that the engine has gone past checking a resource: it has compared it with `saved`, or begun to write it. */
  noteReached({ __sless: { urn } }: Inputs, saved?: Saved): void {
    this.reached.add(urn);
    if (saved) this.renamed.set(saved.__sless.urn, urn);
  }

  wasReached({ urn }: Meta): boolean {
    return this.reached.has(urn);
  }

  /** Outputs keep the URN of their last update, which an alias may have changed since. */
  presentUrn({ __sless: { urn } }: Saved): string {
    return this.renamed.get(urn) ?? urn;
  }

  noteChecked({ urn }: Meta, previousInputs: Props): void {
    this.previous.set(urn, previousInputs);
  }

  /** Undefined if the program has not declared the resource in this run: the engine diffs in a refresh too. */
  previousInputs({ urn }: Meta): Props | undefined {
    return this.previous.get(urn);
  }

  remember(keys: string[], memory: Memory): void {
    for (const key of keys) this.memories.set(key, memory);
  }

  recall(key: string): Memory | undefined {
    return this.memories.get(key);
  }

  recallAll(type: string): Memory[] {
    return [...new Set(this.memories.values())].filter(({ saved }) => saved.__sless.type === type);
  }

  noteEntry(key: string, entry: StateEntry): void {
    this.entries.set(key, entry);
  }

  /** What the stack's state has for an object, by the engine's word or the program's. */
  inState(key: string): StateEntry | undefined {
    return this.memories.get(key)?.saved ?? this.entries.get(key);
  }
}
