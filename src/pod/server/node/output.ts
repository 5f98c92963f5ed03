// sless has no route for logs, so the pod keeps its own last lines.
import { randomUUID } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { KEPT_OUTPUT, LINE_OVERHEAD, type LogsAnswer } from "../../protocol/questions";

/** So that a line is within its limit whatever its characters: UTF-8 takes up to three bytes for each. */
const LINE_PIECE = new RegExp(`[^]{1,${KEPT_OUTPUT.lineBytes / 4}}`, "gu");

export class Output {
  private readonly pod = randomUUID();
  /** As bytes, since a slice of a string would keep all of that string in memory. */
  private readonly lines: { time: number; bytes: Buffer }[] = [];
  private first = 0;
  private size = 0;

  /** Returns what takes one stream's text, in pieces of any size. */
  collector(): (text: string) => void {
    let unfinished = "";
    return (text) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.at(-1)!.length < KEPT_OUTPUT.lineBytes ? lines.pop()! : "";
      for (const line of lines) for (const piece of line.replace(/\r$/, "").match(LINE_PIECE) ?? [""]) this.add(piece);
    };
  }

  from(number: number): LogsAnswer {
    const skipped = Math.min(Math.max(number - this.first, 0), this.lines.length);
    const lines = this.lines.slice(skipped).map(({ time, bytes }) => ({ time, text: bytes.toString() }));
    return { pod: this.pod, first: this.first + skipped, lines };
  }

  private add(text: string): void {
    const bytes = Buffer.from(text);
    this.lines.push({ time: Date.now(), bytes });
    this.size += bytes.length + LINE_OVERHEAD;
    for (; this.size > KEPT_OUTPUT.bytes; this.first++) this.size -= this.lines.shift()!.bytes.length + LINE_OVERHEAD;
  }
}

/** Keeps what this process writes from now on. It still goes to the pod's own output. */
export function keepOutput(): Output {
  const output = new Output();
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
    const [collect, decoder] = [output.collector(), new StringDecoder()];
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      const hasRoom = write(chunk, ...rest);
      collect(decoder.write(chunk));
      return hasRoom;
    };
  }
  return output;
}
