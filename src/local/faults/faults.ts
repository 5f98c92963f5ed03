import type { Random } from "../random";
import { checkTiming, type Duration, type TimingKey } from "../timing";
import { findFault } from "./catalogue";
import type { Api, Dialects, Facts, FaultRow, Frequency, Intercept, Outcome, SeenRequest } from "./types";

/** An outcome rule as it applies to one operation. */
export type Verdict = Pick<Outcome, "verdict" | "effect"> & { message?: string; delayMs: number };

interface Tally {
  matches: number;
  firings: number;
  firstAt?: number;
}

interface Armed {
  row: FaultRow;
  tallies: Map<Frequency, Tally>;
}

const isOneOf = (value: string, wanted: string | string[]): boolean =>
  [wanted].flat().some((one) => one.toLowerCase() === value.toLowerCase());

/** The faults in force, and the four questions that the cloud asks of them. */
export class Faults {
  /** The id of each row that has had an effect, once, in order. */
  readonly fired: string[] = [];
  private armed: Armed[] = [];

  constructor(private readonly random: Random) {}

  /** A row that is already in force starts afresh. */
  inject(...faults: (string | FaultRow)[]): void {
    const rows = faults.map((fault) => (typeof fault === "string" ? findFault(fault) : fault));
    for (const row of rows) checkTiming(row.lag ?? {});
    for (const row of rows) {
      this.armed = [...this.armed.filter((armed) => armed.row !== row), { row, tallies: new Map() }];
    }
  }

  clear(): void {
    this.armed = [];
  }

  intercept(api: Api, request: SeenRequest): Intercept | undefined {
    return this.firstToFire(
      (row) => row.intercept,
      (rule) =>
        rule.api === api &&
        isOneOf(request.method, rule.method ?? request.method) &&
        (!rule.path || request.path.search(rule.path) >= 0) &&
        (rule.when?.(request) ?? true),
      `${request.method} ${request.path}`,
    );
  }

  /** Ask once for each operation; undefined means that it takes its natural course. */
  outcome(api: Api, operation: string, facts: Facts = {}): Verdict | undefined {
    const rule = this.firstToFire(
      (row) => row.outcome,
      (rule) => rule.api === api && isOneOf(operation, rule.operation) && (rule.when?.(facts) ?? true),
      operation,
    );
    if (!rule) return undefined;
    const { verdict, effect, message, delayMs = 0 } = rule;
    return { verdict, effect, delayMs, message: typeof message === "function" ? message(facts) : message };
  }

  lags(key: TimingKey): Duration[] {
    return this.valuesOf((row) => row.lag?.[key]);
  }

  /** Where rows disagree, the one injected last wins. */
  dialect<A extends Api, Key extends keyof Dialects[A]>(api: A, key: Key): Dialects[A][Key] | undefined {
    return this.valuesOf((row) => (row.dialect?.[api] as Partial<Dialects[A]> | undefined)?.[key]).at(-1);
  }

  private valuesOf<Value>(read: (row: FaultRow) => Value | undefined): Value[] {
    return this.armed.flatMap(({ row }) => {
      const value = read(row);
      if (value === undefined) return [];
      this.noteFired(row);
      return [value];
    });
  }

  private firstToFire<Rule extends Frequency>(
    rulesOf: (row: FaultRow) => Rule[] | undefined,
    matches: (rule: Rule) => boolean,
    label: string,
  ): Rule | undefined {
    for (const armed of this.armed) {
      const rule = rulesOf(armed.row)?.find((rule) => matches(rule) && this.isDue(armed, rule, label));
      if (rule) return rule;
    }
    return undefined;
  }

  private isDue({ row, tallies }: Armed, rule: Frequency, label: string): boolean {
    const { skip = 0, probability, forMs } = rule;
    const times = rule.times ?? (probability === undefined && forMs === undefined ? 1 : Infinity);
    const tally = tallies.get(rule) ?? { matches: 0, firings: 0 };
    tallies.set(rule, tally);

    if (++tally.matches <= skip || tally.firings >= times) return false;
    if (tally.firstAt !== undefined && Date.now() - tally.firstAt > (forMs ?? Infinity)) return false;
    if (probability !== undefined && this.random(`${row.id} ${label}`) >= probability) return false;
    tally.firings++;
    tally.firstAt ??= Date.now();
    this.noteFired(row);
    return true;
  }

  private noteFired({ id }: FaultRow): void {
    if (!this.fired.includes(id)) this.fired.push(id);
  }
}
