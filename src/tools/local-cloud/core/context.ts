import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { appendFileSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Faults } from "../faults/faults";
import type { Api, Dialects, FaultRow } from "../faults/types";
import type { Home } from "../base/home";
import { nubesDialect } from "../dialects/nubes";
import { type Random, seededRandom } from "../base/random";
import { slessDialect } from "../dialects/sless";
import { checkTiming, defaultTiming, draw, type Duration, type Timing, type TimingKey } from "../dialects/timing";
import { Tokens } from "../base/tokens";

/** One line that a function, service or job printed. */
export interface LogLine {
  /** The tenant namespace of what printed it. */
  namespace: string;
  /** The name of the function, service, job or cron trigger in sless. */
  name: string;
  /** The line, without its line break. */
  text: string;
}

/** Something that the platform spent time on. Times are milliseconds since the epoch. */
export interface Activity {
  kind: "operation" | "lock-tail" | "build" | "pod-start" | "job" | "finalizer";
  /** What it happened to: an instance's uid, or `namespace/name` in sless. */
  subject: string;
  /** The operation's name, or the sless kind (`function`, `service`, `trigger`, `job`). */
  name: string;
  /** The user or database that a Nubes operation was about. */
  target?: string;
  start: number;
  end: number;
}

export interface ContextOptions {
  /** Ids of known faults, in any letter case, or rows of your own. */
  faults?: (string | FaultRow)[];
  /** How long the platform takes over each kind of work. By default, 100 ms or less. */
  timing?: Timing;
  /**
   * Decides every `[min, max]` timing and every fault's `probability`.
   * @default 1
   */
  seed?: number;
  /** Receives what functions and jobs print. */
  onLog?: (line: LogLine) => void;
  /** @internal */
  dev?: DevOptions;
}

/** @internal What `pulumi-sless dev` asks of its cloud. */
export interface DevOptions {
  home?: Home;
  /** Of the functions' URLs. */
  port?: number;
  /** Each Node function listens for a debugger, and no call is cut short. */
  inspect?: boolean;
  onCall?(call: { name: string; method: string; path: string; status: number; ms: number }): void;
}

const defaultDialects: Dialects = { sless: slessDialect, nubes: nubesDialect };

/** What the two APIs of one local cloud share. */
export class CloudContext {
  readonly id: string;
  /** @internal */
  readonly dev: DevOptions;
  /** Scratch space, removed on stop. */
  readonly dir: string;
  readonly random: Random;
  readonly faults: Faults;
  readonly tokens = new Tokens();
  readonly timeline: Activity[] = [];
  /**
   * The file of what functions print, which another process can read at once. It stands in for `kubectl logs`.
   * Each line is the JSON of a `LogLine` that is named after the function, also if its job printed it.
   */
  readonly journal: string;
  private readonly stopping = new AbortController();
  private readonly timers = new Set<NodeJS.Timeout>();

  constructor(
    private readonly options: ContextOptions,
    findFault: (name: string) => FaultRow,
  ) {
    this.dev = options.dev ?? {};
    this.id = this.dev.home?.identity.id ?? randomUUID();
    checkTiming(options.timing ?? {});
    this.random = seededRandom(options.seed ?? 1);
    this.faults = new Faults(this.random, findFault);
    this.faults.inject(...(options.faults ?? []));
    setMaxListeners(0, this.signal);
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), "sless-local-")));
    this.journal = join(this.dir, "journal.jsonl");
    writeFileSync(this.journal, "");
  }

  /** Aborted as soon as the cloud begins to stop. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Milliseconds for work on `subject` that starts now. A fault's lag is a floor under the user's timing. */
  duration(key: TimingKey, subject = "", label = subject): number {
    const drawn = (duration: Duration): number => draw(duration, () => this.random(`${key} ${label}`));
    return this.faults.lag(key, subject, drawn(this.options.timing?.[key] ?? defaultTiming[key]), drawn);
  }

  /**
   * One point of wire shape or behaviour, which a fault may have changed. The fault counts as having happened, so ask
   * only where the answer decides what a client gets. Where it only may, pass `effect`, which must do nothing but
   * compute: the fault then counts if the result differs from that of the usual value.
   */
  dialect<A extends Api, Key extends keyof Dialects[A], Result = Dialects[A][Key]>(
    api: A,
    key: Key,
    effect = (value: Dialects[A][Key]): Result => value as Result,
  ): Result {
    const usual = effect(defaultDialects[api][key]);
    const override = this.faults.dialect(api, key);
    if (!override) return usual;
    const result = effect(override.value);
    if (!isDeepStrictEqual(result, usual)) override.happened();
    return result;
  }

  /** As `dialect`, for a value that decides nothing yet. */
  peekDialect<A extends Api, Key extends keyof Dialects[A]>(api: A, key: Key): Dialects[A][Key] {
    return this.faults.dialect(api, key)?.value ?? defaultDialects[api][key];
  }

  /** Runs `action` later, unless the cloud stops or the returned function is called first. */
  after(ms: number, action: () => void): () => void {
    if (this.signal.aborted) return () => {};
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      action();
    }, ms);
    this.timers.add(timer);
    return () => {
      this.timers.delete(timer);
      clearTimeout(timer);
    };
  }

  /** Never resolves if the cloud stops first, so the work behind it is abandoned: a `stop()` must not wait for it. */
  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** `workload` is the function that a job's or a trigger's line is about. */
  log(line: LogLine, workload = line.name): void {
    if (!this.signal.aborted) appendFileSync(this.journal, `${JSON.stringify({ ...line, name: workload })}\n`);
    this.options.onLog?.(line);
  }

  /** Ends the timers, lets the APIs stop, and removes the scratch space. */
  async stop(stopApis?: () => Promise<unknown>): Promise<void> {
    this.stopping.abort();
    for (const timer of this.timers) clearTimeout(timer);
    try {
      await stopApis?.();
    } finally {
      await rm(this.dir, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}
