import type { NubesDialect } from "../dialects/nubes";
import type { SlessDialect } from "../dialects/sless";
import type { Timing, TimingKey } from "../dialects/timing";

export interface Dialects {
  sless: SlessDialect;
  nubes: NubesDialect;
}

export type Api = keyof Dialects;

/** What the cloud knows about a request or an operation, for a rule's `when`. Its keys may change in any release. */
export type Facts = Record<string, unknown>;

/** Which of its matches a rule fires on. */
export interface Frequency {
  /** Let this many matches pass first. */
  skip?: number;
  /** Fire at most this often. The default is once, or without end if `probability` or `forMs` is set. */
  times?: number;
  /** Fire on this share of the matches, drawn from the seed. */
  probability?: number;
  /** Stop this long after the first firing. */
  forMs?: number;
}

/** A request, as the `when` and the `reply` of an intercept see it. */
export interface SeenRequest {
  /** In upper case. */
  method: string;
  /** Without the query. For Nubes, also without the endpoint's own path: `/instances`. */
  path: string;
  /** The parameters of its URL. */
  query: URLSearchParams;
  /** As sent, with the token. */
  headers: Headers;
  /** The text of a JSON request, otherwise "". */
  body: string;
  /** What the cloud knows of the object that the request is about. */
  facts: Facts;
}

/** The kinds of work whose end a request's reply shows. */
export interface Look {
  /** An instance's uid, or `namespace/name` in sless. */
  subject: string;
  at: TimingKey[];
}

/** An answer in the server's place. */
export interface Reply {
  /** The HTTP status. */
  status: number;
  /** A string or bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
  /** Added to those that the body implies. A list repeats the header. */
  headers?: Record<string, string | string[]>;
}

/** Matches a request, then delays it, answers in the server's place or drops the connection. */
export interface Intercept extends Frequency {
  /** The API whose requests it matches. */
  api: Api;
  /** One method or several, in any letter case. The default is every method. */
  method?: string | string[];
  /** Searched for in the path; see `SeenRequest.path`. The default is every path. */
  path?: RegExp;
  /** A further condition. */
  when?: (request: SeenRequest) => boolean;
  /** Let the server handle the request first, so that only its reply is affected. */
  afterEffect?: boolean;
  /** Hold the request, or with `afterEffect` its reply, for this long. */
  delayMs?: number;
  /** Send this in place of the server's answer. */
  reply?: Reply | ((request: SeenRequest) => Reply);
  /** Close the connection without an answer. */
  drop?: boolean;
}

/** Decides how an asynchronous operation ends. */
export interface Outcome extends Frequency {
  /** The API whose operations it matches. */
  api: Api;
  /** A Nubes operation such as `create_user`; in sless, `build`, `pod-start`, `route` or `job`. */
  operation: string | string[];
  /** A further condition. */
  when?: (facts: Facts) => boolean;
  /** What is reported. A `stuck` operation is never reported as finished. */
  verdict: "succeeded" | "failed" | "stuck";
  /** Whether the work is really done. `partial` leaves it half done, which can mean a ghost. */
  effect: boolean | "partial";
  /** The error that a failure reports; for an sless job, its output. */
  message?: string | ((facts: Facts) => string);
  /** Added to the operation's time. */
  delayMs?: number;
}

/**
 * One way for the platform to misbehave. A row may combine its mechanisms.
 *
 * @example
 * ```ts
 * const flaky: FaultRow = {
 *   id: "flaky",
 *   intercept: [{ api: "sless", method: "DELETE", afterEffect: true, drop: true, times: 2 }],
 *   outcome: [{ api: "nubes", operation: "create_user", verdict: "failed", effect: true }],
 *   lag: { finalizerMs: 500 },
 * };
 * ```
 */
export interface FaultRow {
  /** Its name. */
  id: string;
  /** @internal */
  aliases?: string[];
  /** What it does, in a sentence. */
  description?: string;
  /** Rules for requests. Of those that match a request and are due, the first fires. */
  intercept?: Intercept[];
  /** Rules for how operations end. */
  outcome?: Outcome[];
  /** The least that each kind of work takes, whatever the cloud's `timing` says. */
  lag?: Timing;
  /** @internal */
  dialect?: { [Name in Api]?: Partial<Dialects[Name]> };
}
