// One TCP connection to the database, which calls read and write by offset.
import { EventEmitter, once } from "node:events";
import { connect, type Socket } from "node:net";
import { type Answer, HOLD_MS } from "../../protocol/tunnel";
import { Backlog } from "./backlog";

const CONNECT_MS = 10_000;
/** Each read is copied out at once, so all connections share it. */
const scratch = Buffer.allocUnsafeSlow(256 * 1024);

export class Connection {
  heardAt = performance.now();
  private readonly socket: Socket;
  private readonly backlog = new Backlog();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private received = 0;
  private hasEnded = false;
  private error?: string;

  constructor(host: string, port: number) {
    const changed = (): void => void this.changes.emit("change");
    const callback = (count: number): boolean => {
      this.backlog.append(scratch.subarray(0, count));
      changed();
      return this.backlog.hasRoom;
    };
    const tcp = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000, allowHalfOpen: true };
    this.socket = connect({ host, port, ...tcp, timeout: CONNECT_MS, onread: { buffer: scratch, callback } })
      .on("timeout", () => this.socket.destroy(new Error("ETIMEDOUT")))
      .on("connect", () => this.socket.setTimeout(0))
      .on("end", () => (this.hasEnded = true))
      .on("error", ({ code, message }: NodeJS.ErrnoException) => (this.error ??= code ?? message));
    for (const event of ["connect", "drain", "end", "error"]) this.socket.on(event, changed);
  }

  async opened(): Promise<Answer> {
    await this.until(() => !this.socket.connecting);
    return { error: this.error };
  }

  async send(offset: number, bytes: Buffer, end = false): Promise<Answer> {
    await this.until(() => !this.socket.writableNeedDrain);
    if (this.error) return { error: this.error };
    if (offset > this.received) return { error: "bytes were lost on the way" };
    const news = bytes.subarray(this.received - offset);
    if (news.length > 0) {
      if (this.socket.writableNeedDrain) return { busy: true };
      this.received += news.length;
      this.socket.write(news);
    }
    if (end) this.socket.end();
    return {};
  }

  async read(offset: number): Promise<[Answer, Buffer[]?]> {
    const { backlog } = this;
    const stale = { error: "those bytes are gone" };
    if (!backlog.has(offset)) return [stale];
    backlog.forgetBefore(offset);
    if (backlog.hasRoom) this.socket.resume();
    await this.until(() => backlog.end > offset || this.hasEnded);
    if (!backlog.has(offset)) return [stale];
    if (backlog.end > offset) return [{}, backlog.from(offset)];
    return [this.hasEnded ? { end: true } : { error: this.error }];
  }

  /** Unless both sides have ended in order, the database sees an error, and not an end. */
  reset(): void {
    this.error ??= "it was reset";
    if (this.socket.connecting || this.socket.writableEnded) this.socket.destroy();
    else if (!this.socket.destroyed) this.socket.resetAndDestroy();
    this.hasEnded = false;
    this.backlog.forgetBefore(this.backlog.end);
    this.changes.emit("change");
  }

  private async until(isSo: () => boolean): Promise<void> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), HOLD_MS);
    while (!isSo() && !this.error && !late.signal.aborted) await once(this.changes, "change", late).catch(() => {});
    clearTimeout(timer);
  }
}
