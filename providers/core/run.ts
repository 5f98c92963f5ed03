import type { SettingSources } from "../../src/settings";
import { type Inputs, labelOf, type Meta, type Props, type Saved } from "./state";

/** Something that only one resource may have. */
export interface Claim {
  key: string;
  /** Why two cannot share it, if it is not simply the object itself. */
  because?: string;
}

export interface Recollection {
  saved: Saved;
  /** What this run's delete did with the object. */
  fate?: "removed" | "kept";
}

/** What one `pulumi` command has shown the provider so far. One process serves all of a command's resources. */
export class Run {
  private readonly holders = new Map<string, Meta>();
  private readonly claimsByUrn = new Map<string, Claim[]>();
  private readonly renamed = new Map<string, string>();
  private readonly reached = new Set<string>();
  private readonly previous = new Map<string, Props>();
  private readonly recollections = new Map<string, Recollection>();

  constructor(
    readonly sources: SettingSources,
    readonly print: (line: string) => void,
  ) {}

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

  isClaimed(key: string): boolean {
    return this.holders.has(key);
  }

  claims(): string[] {
    return [...this.holders.keys()];
  }

  /** The other resource that now stands for a saved resource's object, as after a rename without an alias. */
  successor({ urn }: Meta, key: string): Meta | undefined {
    const holder = this.holders.get(key);
    return holder && holder.urn !== (this.renamed.get(urn) ?? urn) ? holder : undefined;
  }

  /** The engine has gone past checking this resource: it has compared it or begun to write it. */
  noteReached({ urn }: Meta): void {
    this.reached.add(urn);
  }

  wasReached({ urn }: Meta): boolean {
    return this.reached.has(urn);
  }

  noteChecked({ urn }: Meta, previousInputs: Props): void {
    this.previous.set(urn, previousInputs);
  }

  /** Undefined if the program has not declared the resource in this run: the engine diffs in a refresh too. */
  previousInputs({ urn }: Meta): Props | undefined {
    return this.previous.get(urn);
  }

  /** Outputs keep the URN of their last update, which an alias may have changed since. */
  noteSame(saved: Saved, inputs: Inputs): void {
    this.renamed.set(saved.__sless.urn, inputs.__sless.urn);
    this.noteReached(inputs.__sless);
  }

  remember(key: string, recollection: Recollection): void {
    this.recollections.set(key, recollection);
  }

  /** What the stack's state held for an object. */
  recall(key: string): Recollection | undefined {
    return this.recollections.get(key);
  }

  recallAll(type: string): Recollection[] {
    return [...this.recollections.values()].filter(({ saved }) => saved.__sless.type === type);
  }
}
