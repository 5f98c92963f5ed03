import type { Random } from "../base/random";
import { checkTiming, type Duration, type TimingKey } from "../dialects/timing";
import { Injection } from "./injection";
import type { Api, Dialects, Facts, FaultRow, Intercept, Look, Outcome, SeenRequest } from "./types";

/** An outcome rule as it applies to one operation. */
export type Verdict = Pick<Outcome, "verdict" | "effect"> & { message?: string; delayMs: number };

/** What a row would have in place of the usual value. Reading it is no effect: whoever acts on it says so. */
export interface Override<Value> {
  value: Value;
  happened(): void;
}

/** The time in which a piece of work is unfinished only because of a lag. */
interface Overtime {
  key: TimingKey;
  subject: string;
  from: number;
  until: number;
  happened(): void;
}

const isOneOf = (value: string, wanted: string | string[]): boolean =>
  [wanted].flat().some((one) => one.toLowerCase() === value.toLowerCase());

/** The faults in force, the four questions that the cloud asks of them, and the record of what they did. */
export class Faults {
  /** The id of each row that has had an effect, once, in order. */
  readonly fired: string[] = [];
  private inForce: Injection[] = [];
  private overtimes: Overtime[] = [];

  constructor(
    private readonly random: Random,
    private readonly findFault: (name: string) => FaultRow,
  ) {}

  /** A row that is already in force starts afresh. */
  inject(...faults: (string | FaultRow)[]): Injection[] {
    const rows = new Set(faults.map((fault) => (typeof fault === "string" ? this.findFault(fault) : fault)));
    for (const row of rows) checkTiming(row.lag ?? {});
    const injections = [...rows].map((row) => new Injection(row));
    this.inForce = [...this.inForce.filter(({ row }) => !rows.has(row)), ...injections];
    return injections;
  }

  clear(): void {
    this.inForce = [];
  }

  intercept(api: Api, request: SeenRequest): Intercept | undefined {
    return this.firstToFire<Intercept>(
      "intercept",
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
    const rule = this.firstToFire<Outcome>(
      "outcome",
      (rule) => rule.api === api && isOneOf(operation, rule.operation) && (rule.when?.(facts) ?? true),
      operation,
    );
    if (!rule) return undefined;
    const { verdict, effect, message, delayMs = 0 } = rule;
    return { verdict, effect, delayMs, message: typeof message === "function" ? message(facts) : message };
  }

  /**
   * How long work that starts now takes, if it would take `usualMs` with no fault. Slow work that nobody looks at
   * changes nothing for a client, so a lag has happened only once a request has met it in its overtime.
   */
  lag(key: TimingKey, subject: string, usualMs: number, draw: (duration: Duration) => number): number {
    const now = Date.now();
    const lags = this.overrides(`lag.${key}`, (row) => row.lag?.[key]).map(({ value, happened }) => {
      const ms = draw(value);
      if (ms > usualMs) this.overtimes.push({ key, subject, from: now + usualMs, until: now + ms, happened });
      return ms;
    });
    return Math.max(usualMs, ...lags);
  }

  /** A request is being answered that shows whether some work has ended. */
  observe({ subject, at }: Look): void {
    const now = Date.now();
    this.overtimes = this.overtimes.filter(({ until }) => now < until);
    for (const overtime of this.overtimes) {
      if (overtime.subject === subject && at.includes(overtime.key) && overtime.from <= now) overtime.happened();
    }
  }

  /** Where rows disagree, the one injected last wins. */
  dialect<A extends Api, Key extends keyof Dialects[A]>(api: A, key: Key): Override<Dialects[A][Key]> | undefined {
    const read = (row: FaultRow) => (row.dialect?.[api] as Partial<Dialects[A]> | undefined)?.[key];
    return this.overrides<Dialects[A][Key]>(`dialect.${String(key)}`, read).at(-1);
  }

  private overrides<Value>(part: string, read: (row: FaultRow) => Value | undefined): Override<Value>[] {
    return this.inForce.flatMap((injection) => {
      const value = read(injection.row);
      return value === undefined ? [] : [{ value, happened: () => this.note(injection, part) }];
    });
  }

  private firstToFire<Rule extends Intercept | Outcome>(
    mechanism: "intercept" | "outcome",
    matches: (rule: Rule) => boolean,
    label: string,
  ): Rule | undefined {
    for (const injection of this.inForce) {
      const rules = (injection.row[mechanism] ?? []) as Rule[];
      const draw = (): number => this.random(`${injection.row.id} ${label}`);
      const index = rules.findIndex((rule) => matches(rule) && injection.isDue(rule, draw));
      if (index < 0) continue;
      this.note(injection, `${mechanism}[${index}]`);
      return rules[index];
    }
    return undefined;
  }

  private note({ row, happened }: Injection, part: string): void {
    happened.add(part);
    if (!this.fired.includes(row.id)) this.fired.push(row.id);
  }
}
