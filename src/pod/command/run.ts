// Runs a program to its end. The Python wrapper's task/run.py does the same.
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type Descriptor, type Ending, KEPT_HALF_BYTES, PIECE_OVERHEAD } from "../protocol/command";
import { spawnInPod } from "./spawn";

/** Between SIGTERM and SIGKILL. */
const GRACE_MS = 3000;
/** How long what it has left in the background may hold its output open. */
const LAST_OUTPUT_MS = 1000;

type Emit = (descriptor: Descriptor, bytes: Buffer) => void;

export interface RunOptions {
  timeoutSec: number;
  emit: Emit;
  env?: NodeJS.ProcessEnv;
  /** Ends it early. */
  signal?: AbortSignal;
}

/** Nothing that it has started outlives it. */
export async function runToEnd(argv: string[], { timeoutSec, emit, env, signal }: RunOptions): Promise<Ending> {
  const child = spawnInPod(argv, env);
  const output = new BothEnds(emit);
  const streams = [child.stdout!, child.stderr!];
  streams.forEach((stream, index) => stream.on("data", (bytes: Buffer) => output.add(index ? 2 : 1, bytes)));
  const closed = Promise.all(streams.map((stream) => once(stream, "close")));
  const killGroup = (): void => void child.stdio[3]!.destroy();

  const timeout = AbortSignal.timeout(timeoutSec * 1000);
  const stop = (): void => {
    process.kill(-child.pid!, "SIGTERM");
    setTimeout(killGroup, GRACE_MS).unref();
  };
  for (const one of [timeout, signal]) one?.addEventListener("abort", stop);
  const [code, endedBy] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  for (const one of [timeout, signal]) one?.removeEventListener("abort", stop);
  const timedOut = timeout.aborted;

  await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
  killGroup();
  await Promise.race([closed, sleep(GRACE_MS)]);
  return { code: code ?? 128 + constants.signals[endedBy], timedOut, dropped: output.finish() };
}

/** Passes the start of the output on as it comes, and its end afterwards. */
class BothEnds {
  private readonly tail: [Descriptor, Buffer][] = [];
  private readonly dropped: Ending["dropped"] = [0, 0];
  private sent = 0;
  private kept = 0;

  constructor(private readonly emit: Emit) {}

  add(descriptor: Descriptor, bytes: Buffer): void {
    if (this.sent < KEPT_HALF_BYTES) {
      this.sent += bytes.length + PIECE_OVERHEAD;
      return this.emit(descriptor, bytes);
    }
    this.tail.push([descriptor, bytes]);
    this.kept += bytes.length + PIECE_OVERHEAD;
    while (this.kept > KEPT_HALF_BYTES) {
      const [from, oldest] = this.tail.shift()!;
      this.kept -= oldest.length + PIECE_OVERHEAD;
      this.dropped[from - 1]! += oldest.length;
    }
  }

  finish(): Ending["dropped"] {
    for (const piece of this.tail.splice(0)) this.emit(...piece);
    return this.dropped;
  }
}
