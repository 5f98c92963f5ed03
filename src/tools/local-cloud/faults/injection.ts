import type { FaultRow, Frequency } from "./types";

interface Tally {
  matches: number;
  firings: number;
  firstAt?: number;
}

/**
 * One row from the moment that it is put in force, and which of its parts have happened.
 * A part is one rule or key, named as it is written in the row: `intercept[1]`, `lag.buildMs`, `dialect.lists`.
 */
export class Injection {
  readonly parts: string[];
  readonly happened = new Set<string>();
  private readonly tallies = new Map<Frequency, Tally>();

  constructor(readonly row: FaultRow) {
    const { intercept = [], outcome = [], lag = {}, dialect = {} } = row;
    this.parts = [
      ...intercept.map((_, index) => `intercept[${index}]`),
      ...outcome.map((_, index) => `outcome[${index}]`),
      ...Object.keys(lag).map((key) => `lag.${key}`),
      ...Object.keys({ ...dialect.sless, ...dialect.nubes }).map((key) => `dialect.${key}`),
    ];
  }

  /** Counts one match of `rule`, and tells whether it fires on this one. */
  isDue(rule: Frequency, draw: () => number): boolean {
    const { skip = 0, probability, forMs } = rule;
    const times = rule.times ?? (probability === undefined && forMs === undefined ? 1 : Infinity);
    const tally = this.tallies.get(rule) ?? { matches: 0, firings: 0 };
    this.tallies.set(rule, tally);

    if (++tally.matches <= skip || tally.firings >= times) return false;
    if (tally.firstAt !== undefined && Date.now() - tally.firstAt > (forMs ?? Infinity)) return false;
    if (probability !== undefined && draw() >= probability) return false;
    tally.firings++;
    tally.firstAt ??= Date.now();
    return true;
  }
}
