import { spawn } from "node:child_process";
import { execa } from "execa";
import type { SemVer } from "semver";
import coerce from "semver/functions/coerce";

export type Variables = Record<string, string | undefined>;

/** For a caller that handles Ctrl-C itself. Pulumi then runs apart from the terminal, and hears of it only from these. */
export interface Interrupts {
  /** Lets an `up` finish the steps that it has begun, and no more. */
  cancel: AbortSignal;
  /** Ends whatever runs, and starts nothing else. */
  abandon: AbortSignal;
}

interface RunOptions {
  cwd: string;
  input?: string;
  onOutput?: (text: string) => void;
  /** For a read, which may wait for good on a backend that does not answer. */
  timeoutMs?: number;
}

/** A `pulumi` command that failed. Its message ends with all that the command printed. */
export class PulumiError extends Error {
  constructor(
    readonly summary: string,
    readonly output: string,
    /** The output has already gone to `onOutput`. */
    readonly shown: boolean,
  ) {
    super(`${summary}\n${output}`);
  }
}

export const OLDEST_PULUMI = "3.181.0";
const SECOND_SIGNAL_MS = 200;
const VERSION_MS = 60_000;

/**
 * Ends a Pulumi that runs apart from the terminal, if this process is killed. Each of its plugins has a process group of
 * its own and would idle for ever, but all share its session. A second round gets whatever was starting in the first.
 */
function guard(session: number): () => void {
  const script = 'read -r _ || for round in 1 2 3; do pkill -KILL -s "$1"; sleep 0.2; done';
  const { stdin } = spawn("/bin/sh", ["-c", script, "guard", String(session)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return () => void stdin.on("error", () => {}).end("\n");
}

/**
 * The one way in which this package runs `pulumi`, with exactly these variables. The Automation API's own runner can
 * only add to the shell's, and selects each stack that it reads.
 */
export class Pulumi {
  constructor(
    readonly env: Variables,
    private readonly interrupts?: Interrupts,
  ) {}

  with(env: Variables): Pulumi {
    return new Pulumi({ ...this.env, ...env }, this.interrupts);
  }

  /** Returns the standard output. */
  async run(args: string[], { cwd, input = "", onOutput, timeoutMs }: RunOptions): Promise<string> {
    const { cancel, abandon } = this.interrupts ?? {};
    const stop = args[0] === "up" ? cancel : abandon;
    stop?.throwIfAborted();
    const child = execa("pulumi", ["--non-interactive", "--color=never", ...args], {
      cwd,
      input,
      env: { ...this.env, PULUMI_SKIP_UPDATE_CHECK: "true" },
      extendEnv: false,
      detached: this.interrupts !== undefined,
      timeout: timeoutMs,
      all: true,
      reject: false,
    });
    const dismissGuard = this.interrupts && child.pid ? guard(child.pid) : undefined;
    if (onOutput) {
      const decoder = new TextDecoder();
      child.all.on("data", (chunk: Uint8Array) => onOutput(decoder.decode(chunk, { stream: true })));
    }

    // At its second SIGINT Pulumi stops at once, and ends its plugins, which any other signal would leave running.
    let again: NodeJS.Timeout | undefined;
    const interrupt = (): void => void child.kill("SIGINT");
    const insist = (): void => void (again = setInterval(interrupt, SECOND_SIGNAL_MS));
    stop?.addEventListener("abort", interrupt);
    abandon?.addEventListener("abort", insist);
    const result = await child;
    dismissGuard?.();
    stop?.removeEventListener("abort", interrupt);
    abandon?.removeEventListener("abort", insist);
    clearInterval(again);

    if (!result.failed) return result.stdout;
    if (result.code === "ENOENT") {
      throw new Error(
        `The pulumi command is not on PATH. Install ${OLDEST_PULUMI} or later: https://www.pulumi.com/docs/install/`,
      );
    }
    const verb = args.slice(0, 2).filter((word) => !word.startsWith("-"));
    const silence = result.timedOut ? "It did not end in time." : (result.signalDescription ?? result.code ?? "");
    const output = result.all?.trim() || silence;
    throw new PulumiError(`pulumi ${verb.join(" ")} failed.`, output, onOutput !== undefined);
  }

  async json<T>(args: string[], cwd: string, timeoutMs?: number): Promise<T> {
    return JSON.parse(await this.run(args, { cwd, timeoutMs })) as T;
  }

  /** As `pulumi version` prints it. */
  version(): Promise<string> {
    return this.run(["version"], { cwd: ".", timeoutMs: VERSION_MS });
  }

  /** Refuses a version that is too old. */
  async checkVersion(): Promise<SemVer> {
    const printed = await this.version();
    const version = coerce(printed);
    if (version && version.compare(OLDEST_PULUMI) >= 0) return version;
    throw new Error(`Environments need Pulumi ${OLDEST_PULUMI} or later, and the one on PATH is "${printed}".`);
  }
}
