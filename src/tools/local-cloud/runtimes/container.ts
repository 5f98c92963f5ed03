import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { Readable } from "node:stream";
import type { Children } from "./children";
import type { HostSettings } from "./hosts";
import type { Image } from "./images";

/** Code with its settings: all that it takes to start a pod or a job. */
export interface PodSpec {
  image: Image;
  env: Record<string, string>;
  /** 0 is no limit. */
  memoryMb: number;
  print(line: string): void;
}

const MIB = 2 ** 20;
const DRAIN_MS = 5000;
const MAX_LAST_OUTPUT = 2000;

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

/** One run of an image's runtime, held to its memory. Whatever it starts ends with it. */
export class Container {
  /** Resolves with the exit code, null after a signal, once all its output has been passed on. */
  readonly closed: Promise<number | null>;
  readonly process: ChildProcess;
  /** The end of what it has printed. */
  lastOutput = "";
  /** Why it was killed, which is said after its own last words. */
  private verdict?: string;

  /** With an `inspectorPort`, Node listens there for a debugger, whose own memory cannot be told from the app's. */
  constructor(
    private readonly children: Children,
    private readonly spec: PodSpec,
    settings: HostSettings,
    inspectorPort?: number,
  ) {
    const { image, env, memoryMb } = spec;
    if (!image.start) throw new Error(`${image.runtime} functions are not run by the local cloud`);
    const { command, args, env: imageEnv, scaffoldingMb } = image.start(settings, memoryMb);
    if (inspectorPort) args.unshift(`--inspect=127.0.0.1:${inspectorPort}`);
    const hostname = `pod-${randomBytes(6).toString("hex")}`;
    this.process = children.spawn(command, args, {
      cwd: image.dir,
      env: { ...imageEnv, HOSTNAME: hostname, ...env },
      stdio: settings.port ? ["ignore", "pipe", "pipe"] : ["pipe", "pipe", "pipe", "pipe"],
    });
    children.confine(this.process, {
      hostname,
      limitBytes: inspectorPort || memoryMb <= 0 ? Infinity : (memoryMb + scaffoldingMb) * MIB,
      onOverLimit: (bytes) =>
        this.kill(
          `OOMKilled: it used ${Math.ceil(bytes / MIB - scaffoldingMb)} MB of memory, and its limit is ${memoryMb} MB. ` +
            "Raise memoryMb, or use less.",
        ),
    });
    this.process.on("error", (error) => this.print(error.message));
    for (const output of [this.process.stdout!, this.process.stderr!]) onLine(output, (line) => this.print(line));
    // A process that has got away unseen could hold the pipes open for ever.
    this.process.once("exit", () => {
      setTimeout(() => this.process.stdio.forEach((pipe) => pipe?.destroy()), DRAIN_MS).unref();
    });
    this.closed = new Promise((resolve) => {
      this.process.once("close", (code) => {
        if (this.verdict) this.print(this.verdict);
        resolve(code);
      });
    });
  }

  /** As the kubelet does, it signals the first process only. */
  terminate(): void {
    this.process.kill("SIGTERM");
  }

  kill(verdict?: string): void {
    this.verdict ??= verdict;
    this.children.kill(this.process);
  }

  private print(line: string): void {
    this.lastOutput = `${this.lastOutput}${line}\n`.slice(-MAX_LAST_OUTPUT);
    this.spec.print(line);
  }
}
