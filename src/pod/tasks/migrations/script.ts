import { createHash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import type { Batch } from "../../protocol/migrations/format";

/** A migration's text. It stays on disk, so that memory does not depend on its size, unless it has been filled in. */
export class Script {
  private readonly source: number | Buffer;
  /** Reused, because freed buffers count against the job's memory until the collector gets round to them. */
  private readonly scratch = Buffer.allocUnsafe(64 * 1024);
  private hash = createHash("sha256");
  private hashed = 0;

  constructor(pathOrText: string | Buffer) {
    this.source = typeof pathOrText === "string" ? openSync(pathOrText, "r") : pathOrText;
  }

  /** SHA-256 of its first bytes. */
  checksumOf(bytes: number): string {
    if (bytes < this.hashed) [this.hash, this.hashed] = [createHash("sha256"), 0];
    for (const chunk of this.chunks(this.hashed, bytes)) this.hash.update(chunk);
    this.hashed = bytes;
    return this.hash.copy().digest("hex");
  }

  lineAt(offset: number): number {
    let line = 1;
    for (const chunk of this.chunks(0, offset)) {
      for (let at = chunk.indexOf(0x0a); at >= 0; at = chunk.indexOf(0x0a, at + 1)) line++;
    }
    return line;
  }

  /** The offset of a batch's character. PostgreSQL counts those from 1. */
  offsetOf({ start, end }: Batch, position: number): number {
    let offset = start;
    for (const chunk of this.chunks(start, end)) {
      for (let i = 0; i < chunk.length; i++, offset++) {
        const startsCharacter = (chunk[i]! & 0xc0) !== 0x80;
        if (startsCharacter && --position === 0) return offset;
      }
    }
    return end;
  }

  close(): void {
    if (typeof this.source === "number") closeSync(this.source);
  }

  /** Each chunk is overwritten by the next. */
  *chunks(start: number, end: number): Generator<Buffer> {
    const { scratch, source } = this;
    if (typeof source !== "number") return yield source.subarray(start, end);
    for (let at = start; at < end; at += scratch.length) {
      yield scratch.subarray(0, readSync(source, scratch, 0, Math.min(scratch.length, end - at), at));
    }
  }
}
