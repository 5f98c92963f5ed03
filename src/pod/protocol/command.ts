// Commands that run to their end in a pod: a function's own, and that of `pulumi-sless run`.
// The Python wrapper repeats these values. Builds that are already deployed have them inside, so none can change.
import { QUESTION_HEADER } from "./questions";

/** What calls a function whose `command` runs to its end. */
export type TaskKind = "schedule" | "migrations";

export interface Task {
  kind: TaskKind;
  /** For `/bin/sh -e`, at the top of the zip. */
  command: string;
}

/** Holds the function's `timeoutSec`, after which its task is ended. */
export const TIMEOUT_VARIABLE = "PULUMI_SLESS_TIMEOUT";

/** A job's output is kept in a Kubernetes object, so only this much of its start is passed on, and as much of its end. */
export const KEPT_HALF_BYTES = 256 * 1024;
/** What each piece of output counts for, besides its bytes. */
export const PIECE_OVERHEAD = 32;

/** Standard output, or standard error. */
export type Descriptor = 1 | 2;

export interface Ending {
  /** As a shell gives it: after a signal, 128 and its number. */
  code: number;
  timedOut: boolean;
  /** The bytes that were left out, of standard output and of standard error. */
  dropped: [number, number];
}

export interface RunRequest {
  /** Ties the output to this run. */
  id: string;
  /** The function's wrapper key. */
  key: string;
  argv: string[];
  timeoutSec: number;
}

export interface RunResult extends Ending {
  output: { descriptor: Descriptor; bytes: Buffer }[];
}

const base64url = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");
const parse = <T>(text: string): T => JSON.parse(Buffer.from(text, "base64url").toString()) as T;

/** The wrapper looks for the text anywhere in the event, whose shape is only assumed (A15). */
export function runEvent(request: RunRequest): object {
  return { [QUESTION_HEADER]: `sless-command-${base64url(request)}` };
}

export function findRunRequest(event: unknown): RunRequest | undefined {
  const [, text] = /sless-command-(eyJ[\w-]+)/.exec(JSON.stringify(event ?? null)) ?? [];
  return text === undefined ? undefined : parse(text);
}

/** A job's message is text, with both streams in one. So each piece is a line of its own, in base64. */
export function outputLine(id: string, descriptor: Descriptor, bytes: Buffer): string {
  return `sless-output-${id} ${descriptor} ${bytes.toString("base64url")};\n`;
}

export function lastLine(id: string, ending: Ending, pieces: number): string {
  return `sless-output-${id} end ${base64url({ ...ending, pieces })};\n`;
}

/** What a job's message holds of this very run. It has an `ending` only if no line is missing. */
export function readRun(id: string, message: string): Pick<RunResult, "output"> & { ending?: Ending } {
  const lines = [...message.matchAll(new RegExp(`sless-output-${id} (1|2|end) ([\\w=-]+);`, "g"))];
  const output = lines
    .filter(([, kind]) => kind !== "end")
    .map(([, kind, text]) => ({ descriptor: Number(kind) as Descriptor, bytes: Buffer.from(text!, "base64url") }));
  const last = lines.find(([, kind]) => kind === "end");
  const { pieces, ...ending } = last ? parse<Ending & { pieces: number }>(last[2]!) : { pieces: NaN };
  return { output, ending: pieces === output.length ? (ending as Ending) : undefined };
}
