import { join } from "node:path";
import { execa, execaSync, type Options } from "execa";
import { cleanEnv, root } from "../../support/project";
import { until } from "../../support/until";

/** Starts the built command itself, so its shebang and mode count. A failure does not reject. */
export function cli(args: string[], options: Pick<Options, "cwd" | "env"> & { bin?: string } = {}) {
  const { cwd, env = cleanEnv(), bin = BIN } = options;
  const child = execa(bin, args, { cwd, env, extendEnv: false, all: true, reject: false, stdin: "ignore" });
  let unread = "";
  child.all.on("data", (chunk) => (unread += chunk));

  /** Waits for output, after what the last call matched. */
  const prints = async (pattern: RegExp) => {
    await until(
      () => unread,
      () => pattern.test(unread) || child.exitCode !== null,
    );
    const match = pattern.exec(unread);
    if (!match) throw new Error(`The command ended without printing ${pattern}:\n${unread}`);
    unread = unread.slice(match.index + match[0].length);
    return match;
  };
  return Object.assign(child, { prints });
}

/** Runs a command to its end on a pseudo-terminal, and returns all that the terminal got. */
export async function onTerminal(command: string[], options: Pick<Options, "cwd" | "env">) {
  const script = "import pty, sys; pty.spawn(sys.argv[1:])";
  const { stdout } = await execa("python3", ["-c", script, ...command], {
    ...options,
    extendEnv: false,
    stdin: "ignore",
    stripFinalNewline: false,
  });
  return stdout.replaceAll("\r\n", "\n");
}

export const BIN = join(root, "dist/src/tools/cli/main.js");

function processes() {
  const rows = execaSync("ps", ["-A", "-o", "pid=,ppid=,stat="]).stdout.split("\n");
  return rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith("Z"));
}

export function descendants(pid: number | string, table = processes()): string[] {
  return table
    .filter(([, parent]) => parent === String(pid))
    .flatMap(([child]) => [child, ...descendants(child, table)]);
}

export const stillRunning = (pids: string[]) => processes().filter(([pid]) => pids.includes(pid));
