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

/** The `pulumi` command, with exactly these variables. The Automation API's own runner can only add to the shell's. */
export class Pulumi {
  constructor(
    readonly env: Variables,
    private readonly interrupts?: Interrupts,
  ) {}

  with(env: Variables): Pulumi {
    return new Pulumi({ ...this.env, ...env }, this.interrupts);
  }

  /** Returns the standard output. */
  async run(args: string[], { cwd, input = "", onOutput }: RunOptions): Promise<string> {
    const { cancel, abandon } = this.interrupts ?? {};
    const stop = args[0] === "up" ? cancel : abandon;
    stop?.throwIfAborted();
    const child = execa("pulumi", ["--non-interactive", "--color=never", ...args], {
      cwd,
      input,
      env: { ...this.env, PULUMI_SKIP_UPDATE_CHECK: "true" },
      extendEnv: false,
      detached: this.interrupts !== undefined,
      all: true,
      reject: false,
    });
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
    const output = result.all?.trim() || (result.signalDescription ?? result.code ?? "");
    throw new PulumiError(`pulumi ${verb.join(" ")} failed.`, output, onOutput !== undefined);
  }

  async json<T>(args: string[], cwd: string): Promise<T> {
    return JSON.parse(await this.run(args, { cwd })) as T;
  }

  /** Refuses a version that is too old. */
  async checkVersion(): Promise<SemVer> {
    const printed = await this.run(["version"], { cwd: "." });
    const version = coerce(printed);
    if (version && version.compare(OLDEST_PULUMI) >= 0) return version;
    throw new Error(`Environments need Pulumi ${OLDEST_PULUMI} or later, and the one on PATH is "${printed}".`);
  }
}
