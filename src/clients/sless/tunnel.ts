// This machine's end of src/pod/protocol/tunnel.ts: each connection as a stream.
import { randomUUID } from "node:crypto";
import { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { type Answer, type Call, frame, HOLD_MS, MAX_SENT_BYTES, PING_MS, readFrame } from "../../pod/protocol/tunnel";
import { bearer } from "./route";

/** How long calls may keep failing, as they do while the operator restarts. */
const PATIENCE_MS = 45_000;
const CALL_MS = HOLD_MS + 45_000;
const READ_AHEAD_BYTES = 8 * 2 ** 20;

type Ask = (call: Call, bytes?: Buffer) => Promise<{ head: Answer; bytes: Buffer }>;

export class Tunnel {
  private readonly streams = new Map<string, Duplex>();
  private readonly ending = new AbortController();
  private readonly pings: NodeJS.Timeout;

  constructor(
    private readonly url: string,
    private readonly token: string,
    private readonly patienceMs = PATIENCE_MS,
  ) {
    const ping = (): Promise<unknown> => this.ask({ op: "ping", ids: [...this.streams.keys()] });
    this.pings = setInterval(() => void ping().catch((error: Error) => this.end(error)), PING_MS).unref();
  }

  /** Aborted, with the reason, once it carries nothing any more. */
  get ended(): AbortSignal {
    return this.ending.signal;
  }

  async connect(): Promise<Duplex> {
    const id = randomUUID();
    const gone = new AbortController();
    const ask: Ask = (call, bytes) => this.ask(call, bytes, gone.signal);
    const stream = streamOf(id, ask).on("error", () => {});
    this.streams.set(id, stream);
    stream.once("close", () => {
      this.streams.delete(id);
      gone.abort();
      // If this is lost, the connection's lease runs out.
      if (!this.ended.aborted) void this.call({ op: "reset", id });
    });
    await ask({ op: "open", id }).catch((error: unknown) => {
      stream.destroy();
      throw error;
    });
    return stream;
  }

  /** Breaks every connection, at both ends. */
  async close(): Promise<void> {
    const ids = [...this.streams.keys()];
    this.end(new Problem("the way to the database was closed."));
    await Promise.all(ids.map((id) => this.call({ op: "reset", id }, undefined, AbortSignal.timeout(5000))));
  }

  private end(reason: Error): void {
    clearInterval(this.pings);
    this.ending.abort(reason);
    for (const stream of this.streams.values()) stream.destroy(reason);
  }

  private async ask(call: Call, bytes?: Buffer, signal?: AbortSignal): ReturnType<Ask> {
    for (let pauseMs = 10, failingSince: number | undefined; ; pauseMs = Math.min(2 * pauseMs, 2000)) {
      this.ended.throwIfAborted();
      signal?.throwIfAborted();
      const { status, text } = await this.call(call, bytes, signal);
      const answer = readFrame<Answer>(Buffer.from(text, "latin1"));
      if (answer?.head.closed) {
        this.end(new Problem("the way to the database has closed itself, since it heard nothing for minutes."));
        this.ended.throwIfAborted();
      }
      if (answer?.head.error) throw new Problem(`the connection to the database failed: ${answer.head.error}.`);
      if (answer) return answer;
      if (performance.now() - (failingSince ??= performance.now()) >= this.patienceMs) {
        const why = status === 0 ? text : status === 200 ? "its replies are cut" : `it answers ${status}`;
        throw new Problem(`the way to the database broke at the platform: ${why}.`);
      }
      await sleep(pauseMs, undefined, { ref: call.op !== "ping" });
    }
  }

  private call(call: Call, bytes?: Buffer, signal?: AbortSignal): ReturnType<typeof send> {
    return send({
      method: "POST",
      url: this.url,
      headers: { ...bearer(this.token), "Content-Type": "application/octet-stream", "Accept-Encoding": "identity" },
      body: Buffer.concat(frame(call, bytes && [bytes])),
      // Each byte is one character.
      encoding: "latin1",
      timeoutMs: CALL_MS,
      signal,
    });
  }
}

/** It ends only when the database has ended it. Anything else is an error. */
function streamOf(id: string, ask: Ask): Duplex {
  let [sent, received] = [0, 0];
  const sendAll = async (all: Buffer): Promise<void> => {
    for (let rest = all; rest.length > 0;) {
      const bytes = rest.subarray(0, MAX_SENT_BYTES);
      if ((await ask({ op: "send", id, offset: sent }, bytes)).head.busy) continue;
      sent += bytes.length;
      rest = rest.subarray(bytes.length);
    }
  };
  const next = async (): Promise<Buffer | null> => {
    for (;;) {
      const { head, bytes } = await ask({ op: "read", id, offset: received });
      received += bytes.length;
      if (head.end || bytes.length > 0) return head.end ? null : bytes;
    }
  };
  return new Duplex({
    readableHighWaterMark: READ_AHEAD_BYTES,
    writableHighWaterMark: MAX_SENT_BYTES,
    read() {
      next().then(
        (bytes) => this.push(bytes),
        (error: Error) => this.destroy(error),
      );
    },
    writev(chunks, done) {
      sendAll(Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer))).then(() => done(), done);
    },
    final(done) {
      ask({ op: "send", id, offset: sent, end: true }).then(() => done(), done);
    },
  });
}
