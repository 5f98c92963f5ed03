// What a deployment and the command line may ask the wrapper. It answers by itself, and the user's code does not run.
// The Python wrapper repeats these values. Builds that are already deployed have them inside, so none can change.

/** Names the question: "revision", "echo" or "logs". */
export const QUESTION_HEADER = "x-sless-wrapper";

/** Holds the function's wrapper key, a secret of its stack. The zip has only the key's SHA-256. */
export const KEY_HEADER = "x-sless-key";

/**
 * Asks for a `RevisionAnswer`. It is sent as a header, in the query and as the JSON body, so that it also reaches a wrapper
 * that has no port, or is behind a proxy that drops headers.
 */
export const REVISION_REQUEST = { [QUESTION_HEADER]: "revision" } as const;

/** Its status is 200, or 401 if the function is private and the call lacks its token. */
export interface RevisionAnswer {
  revision: string;
  /** The app has started, and has passed the user's probe. */
  ready: boolean;
  /** Why it is not ready, as one sentence. Only for a caller with the key. */
  why?: string;
  /** Present if the runtime called `handle` with this question, since the wrapper did not get its port. */
  lacksPort?: true;
  error?: "unauthorized";
}

/** The status of an `EchoAnswer`, which no proxy sends by itself. */
export const ECHO_STATUS = 418;

/** The request as the pod got it, to show what the proxy passes on. It needs no token. */
export interface EchoAnswer {
  method: string;
  /** The path and the query, byte for byte. */
  target: string;
  host: string;
}

/** The number of the first line that "logs" is to send. Without it, all that the pod has kept. */
export const FROM_HEADER = "x-sless-from";

/** A pod keeps this much of its output, counting `LINE_OVERHEAD` more for each line. A longer line is split. */
export const KEPT_OUTPUT = { bytes: 256 * 1024, lineBytes: 16 * 1024 };
export const LINE_OVERHEAD = 32;

/** It needs the key and no token. Without the key, the status is 403. */
export interface LogsAnswer {
  /** Random, and new whenever the wrapper starts. Lines are numbered from 0 in each. */
  pod: string;
  /** The number of `lines[0]`, or of the next line if there is none. If it is above the one asked for, some were dropped. */
  first: number;
  /** `time` is in milliseconds since 1970. */
  lines: { time: number; text: string }[];
}

/**
 * The event of a job that starts the app as a pod would, to learn why pods do not get ready. The wrapper looks for the text
 * anywhere in the event, whose shape is only assumed (A15). `key` is in hex.
 */
export function startCheckEvent(key: string, waitMs: number): object {
  return { [QUESTION_HEADER]: `sless-start-check-${key}-${Math.round(waitMs)}` };
}

export function findStartCheck(event: unknown): { key: string; waitMs: number } | undefined {
  const [, key, waitMs] = /sless-start-check-([0-9a-f]+)-(\d+)/.exec(JSON.stringify(event ?? null)) ?? [];
  return key ? { key, waitMs: Number(waitMs) } : undefined;
}

/** The line that such a job prints once the app is ready. It then succeeds. */
export const STARTED = "pulumi-sless: the app is ready.";

/**
 * Starts the last line of a pod or a start check whose app did not start, before a sentence that says why. The app's own
 * output comes before that line. Output with neither line is that of a process that was killed, or that ended itself.
 */
export const NOT_STARTED = "pulumi-sless: the app did not start: ";
