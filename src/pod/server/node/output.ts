// sless has no route for logs, so the pod keeps its own last lines.
import { randomUUID } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { KEPT_OUTPUT, LINE_OVERHEAD, type LogsAnswer } from "../../protocol/questions";

/** So that a line is within its limit whatever its characters: UTF-8 takes up to three bytes for each. */
const LINE_PIECE = new RegExp(`[^]{1,${KEPT_OUTPUT.lineBytes / 4}}`, "gu");

export class Output {
  private readonly pod = randomUUID();
  private readonly lines: { time: number; text: string }[] = [];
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
    return { pod: this.pod, first: this.first + skipped, lines: this.lines.slice(skipped) };
  }

  private add(text: string): void {
    const bytes = Buffer.from(text);
    // A copy: a slice would keep all of its string in memory, and a small Buffer all of the 8 KB that it was cut from.
    this.lines.push({ time: Date.now(), text: bytes.toString() });
    this.size += bytes.length + LINE_OVERHEAD;
    for (; this.size > KEPT_OUTPUT.bytes; this.first++)
      this.size -= Buffer.byteLength(this.lines.shift()!.text) + LINE_OVERHEAD;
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
