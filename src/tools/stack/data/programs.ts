// PostgreSQL's own programs, on this machine.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { Problem } from "../../../base/problem";
import type { Variables } from "../pulumi";

type Name = "pg_dump" | "pg_restore";

export interface Running {
  stdin: Writable;
  stdout: Readable;
  /** Rejects unless it exits with 0. */
  ended: Promise<void>;
  stop(): void;
}

export function start(name: Name, args: string[], env: Variables): Running {
  // In a group of its own, since Ctrl-C lets a deployment finish its steps. If we die, its pipes and its port close.
  const child = spawn(name, args, { env: { ...env, LC_MESSAGES: "C" }, detached: true });
  const ended = Promise.all([once(child, "exit"), text(child.stderr)]).then(
    ([[code], said]) => {
      if (code !== 0) throw new Problem(`${name} failed.`, { said: said.trim() || "It was ended by a signal." });
    },
    () => {
      throw new Problem(`copying data needs ${name}, and there is none on PATH.`, {
        next: "Install PostgreSQL's client programs: `apt install postgresql-client` or `brew install libpq`.",
      });
    },
  );
  ended.catch(() => {});
  // Its exit says why a pipe broke.
  return { stdin: child.stdin.on("error", () => {}), stdout: child.stdout, ended, stop: () => void child.kill() };
}

export async function outputOf(name: Name, args: string[], env: Variables, input?: Buffer): Promise<string> {
  const { stdin, stdout, ended } = start(name, args, env);
  stdin.end(input);
  return (await Promise.all([text(stdout), ended]))[0];
}

export async function majorVersionOf(name: Name, env: Variables): Promise<number> {
  return Number(/\) (\d+)/.exec(await outputOf(name, ["--version"], env))?.[1]);
}

export const howToGetVersion = (major: number): string =>
  `Put the client programs of PostgreSQL ${major} first on PATH: \`apt install postgresql-client-${major}\` or \`brew install postgresql@${major}\`.`;
