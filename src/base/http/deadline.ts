import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../duration";
import { Problem, type ProblemDetails } from "../problem";
import { quickSchedule, type Schedule } from "./schedule";

const PROGRESS_EVERY_MS = 30_000;

/** What a look returns while the thing is not there yet. The details go into the error if it never is. */
export class NotYet {
  constructor(
    readonly why: string,
    readonly details: ProblemDetails & { pauseMs?: number } = {},
  ) {}
}

/** The step ran out of time. That says nothing about the thing waited for. */
export class TimedOut extends Problem {}

type Look<T> = (waitedMs: number) => Promise<T | NotYet>;

/** The time that one step may take. Every wait goes through here, so each ends, and a long one is reported. */
export class Deadline {
  private endsAt: number;
  private reportedAt = performance.now();

  constructor(
    readonly limitMs: number,
    /** The argument that raises the limit, if one does. */
    private readonly setting?: string,
    private readonly report: (line: string) => void = () => {},
    /** Ends any wait between two looks, so that no request is left half made. */
    private readonly signal?: AbortSignal,
  ) {
    this.endsAt = performance.now() + limitMs;
  }

  get remainingMs(): number {
    return Math.max(0, this.endsAt - performance.now());
  }

  /** Looks until there is a result, and fails at the deadline. `what` completes "waiting for". */
  until<T>(what: string, look: Look<T>, schedule: Schedule = quickSchedule): Promise<T> {
    return this.repeat(what, Infinity, look, schedule) as Promise<T>;
  }

  /**
   * Looks for `windowMs`, for when no result is an answer too: "it is not there", "it had no effect". Callers act on
   * that answer, so it is given only after the whole window. A deadline that cuts the window short is an error.
   */
  within<T>(windowMs: number, what: string, look: () => Promise<T | undefined>): Promise<T | undefined> {
    const tooEarly = new NotYet(`it can take ${formatDuration(windowMs)} to tell`);
    const attempt = async (): Promise<T | NotYet> => (await look()) ?? tooEarly;
    return this.repeat(what, windowMs, attempt, (ms) => Math.max(100, ms / 3));
  }

  /** Stops the clock while `turn` is pending: the operations ahead in a queue have deadlines of their own. */
  async excluding<T>(what: string, turn: Promise<T>): Promise<T> {
    const start = performance.now();
    const tell = (): void => this.report(`waiting for ${what} (${formatDuration(performance.now() - start)}).`);
    const timer = setInterval(tell, 4 * PROGRESS_EVERY_MS);
    try {
      return await turn;
    } finally {
      clearInterval(timer);
      this.reportedAt = performance.now();
      this.endsAt += this.reportedAt - start;
    }
  }

  async pause(ms: number): Promise<void> {
    await sleep(Math.min(ms, this.remainingMs), undefined, { signal: this.signal });
  }

  private timedOut(what: string, { why, details }: NotYet, waitedMs: number, tries: number): TimedOut {
    const raise = this.setting && `If it only needs longer, raise ${this.setting}.`;
    return new TimedOut(`gave up waiting for ${what} after ${formatDuration(waitedMs)} (${tries} tries): ${why}.`, {
      ...details,
      next: [details.next, raise].filter(Boolean).join(" "),
    });
  }

  /** Undefined once `windowMs` have passed with no result. */
  private async repeat<T>(what: string, windowMs: number, look: Look<T>, schedule: Schedule): Promise<T | undefined> {
    const start = performance.now();
    for (let tries = 1; ; tries++) {
      this.signal?.throwIfAborted();
      const result = await look(performance.now() - start);
      const now = performance.now();
      const waitedMs = now - start;
      if (!(result instanceof NotYet)) return result;
      if (waitedMs >= windowMs) return undefined;
      if (this.remainingMs === 0) throw this.timedOut(what, result, waitedMs, tries);
      if (now - this.reportedAt >= PROGRESS_EVERY_MS && waitedMs >= 1000) {
        this.reportedAt = now;
        this.report(`waiting for ${what}: ${result.why} (${formatDuration(waitedMs)}).`);
      }
      await this.pause(Math.min(result.details.pauseMs ?? schedule(waitedMs), windowMs - waitedMs));
    }
  }
}
