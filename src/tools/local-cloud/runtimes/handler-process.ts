import type { ChildProcess } from "node:child_process";
import type { Duplex, Readable } from "node:stream";
import type { Children } from "./children";
import type { Image } from "./images";

/** Code with its variables: all that it takes to start a handler. */
export interface Pod {
  image: Image;
  env: Record<string, string>;
  print(line: string): void;
  /** Where Node listens for a debugger. */
  inspectorPort?: number;
}

/** How a call ended. `crashed` means that the process could not start, or died before it answered. */
export type Result =
  | { type: "returned"; value: unknown }
  | { type: "threw"; error: string }
  | { type: "crashed"; /** What it printed, if it never answered a call. */ loadOutput?: string };

interface Message {
  id: number;
  value?: unknown;
  error?: string;
}

const LOADED = 0;
const MAX_LOAD_OUTPUT = 1500;

/** Unlike with readline, a carriage return by itself ends no line, so a job's output keeps it. */
function onLine(input: Readable, listener: (line: string) => void): void {
  let unfinished = "";
  input
    .setEncoding("utf8")
    .on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop()!;
      for (const line of lines) listener(line.replace(/\r$/, ""));
    })
    .on("end", () => unfinished && listener(unfinished))
    // A broken pipe means that the process has died, which its exit reports.
    .on("error", () => {});
}

/**
 * One running handler. Descriptor 3 carries lines of JSON, which leaves the standard streams to the user's code:
 * `{id, event}` goes in; `{id: 0}` comes out once the handler has loaded, then `{id, value}` or `{id, error}`.
 * The host exits when the descriptor closes.
 */
export class HandlerProcess {
  /** Settles when the handler has loaded or failed to. */
  readonly started: Promise<unknown>;
  /** Settles when the process has ended and all its output has been passed on. */
  readonly closed: Promise<void>;
  private readonly child: ChildProcess;
  private readonly channel: Duplex;
  private readonly waiting = new Map<number, (result: Result) => void>();
  private lastId = LOADED;
  private ended = false;
  private loadOutput? = "";

  constructor(
    private readonly children: Children,
    { image, env, print, inspectorPort }: Pod,
    [command, ...args]: [string, ...string[]],
  ) {
    if (inspectorPort) args.unshift(`--inspect=127.0.0.1:${inspectorPort}`);
    this.child = children.spawn(command, args, { cwd: image.dir, env, stdio: ["ignore", "pipe", "pipe", "pipe"] });
    this.channel = this.child.stdio[3] as Duplex;
    this.started = this.expect(LOADED);
    this.closed = new Promise((resolve) => this.child.once("close", () => resolve(this.abandonCalls())));
    this.child.on("error", (error) => print(error.message));
    this.channel.on("error", () => {});
    onLine(this.child.stdout!, print);
    onLine(this.child.stderr!, (line) => {
      print(line);
      if (this.loadOutput !== undefined) this.loadOutput = `${this.loadOutput}${line}\n`.slice(-MAX_LOAD_OUTPUT);
    });
    onLine(this.channel, (line) => this.receive(line));
  }

  get alive(): boolean {
    return !this.ended;
  }

  call(event: unknown): Promise<Result> {
    if (this.ended) return Promise.resolve({ type: "crashed", loadOutput: this.loadOutput });
    const id = ++this.lastId;
    this.channel.write(`${JSON.stringify({ id, event })}\n`);
    return this.expect(id);
  }

  /** Lets the process write out what it has printed, and exit. */
  finish(): void {
    this.channel.end();
  }

  kill(): void {
    this.children.kill(this.child);
  }

  private expect(id: number): Promise<Result> {
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  private receive(line: string): void {
    let message: Message;
    try {
      message = JSON.parse(line) as Message;
    } catch {
      // The last line of a process that died as it wrote.
      return this.kill();
    }
    const { id, value = null, error } = message;
    // Not at LOADED: a module may go on loading after its import has ended, and exit if that fails.
    if (id !== LOADED) this.loadOutput = undefined;
    this.waiting.get(id)?.(error === undefined ? { type: "returned", value } : { type: "threw", error });
    this.waiting.delete(id);
  }

  private abandonCalls(): void {
    this.ended = true;
    for (const resolve of this.waiting.values()) resolve({ type: "crashed", loadOutput: this.loadOutput });
  }
}
