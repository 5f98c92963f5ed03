import { spawn, type ChildProcessByStdio } from "node:child_process";
import { chownSync, closeSync, mkdtempSync, openSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import type { Readable, Writable } from "node:stream";
import writeFileAtomic from "write-file-atomic";

/** The program that a folder is for. */
interface Program {
  name: string;
  /** It refuses to run as root, so root runs it as `nobody`. */
  refusesRoot?: boolean;
  env?: Record<string, string>;
}

/**
 * Runs a script, then waits for standard input to close, which the kernel does however the owner ends.
 * TERM ends a program that has no handlers yet, and QUIT is PostgreSQL's immediate shutdown.
 * The guard closes its own output, so that the owner sees it end when the script does.
 */
const GUARD = `
folder=$1 script=$2; shift 2
(cd "$folder" && eval "$script") 2>&1 &
exec >/dev/null 2>&1
trap '' TERM QUIT
read -r _
kill -TERM 0; kill -QUIT 0; wait
rm -rf "$folder"`;

type Guard = ChildProcessByStdio<Writable, Readable, null>;

/** A temporary folder and the one script that runs in it. Neither outlives this process. */
export class GuardedFolder {
  readonly path = mkdtempSync(path.join(path.resolve(tmpdir()), "pulumi-sless-data-"));
  private readonly account?: { uid: number; gid: number };
  private guard?: Guard;
  private ended?: Promise<unknown>;

  constructor(
    private readonly program: Program,
    files: Record<string, string> = {},
  ) {
    if (program.refusesRoot && process.getuid?.() === 0) this.account = { uid: 65534, gid: 65534 };
    if (this.account) chownSync(this.path, this.account.uid, this.account.gid);
    for (const [name, text] of Object.entries(files)) this.write(name, text);
  }

  write(name: string, contents: string | Buffer): void {
    writeFileAtomic.sync(path.join(this.path, name), contents, { mode: 0o600, chown: this.account, fsync: false });
  }

  /**
   * Resolves once the shell script has printed `ready`, and rejects with its output if it ends first. `lasting` is a
   * folder that is not removed, which the script finds in $LASTING.
   */
  run(script: string, args: string[], ready: string, lasting?: string): Promise<void> {
    const { account, program } = this;
    // `nobody` may have no way down to it, so it is handed over already open.
    const handed = account && lasting ? [openSync(lasting, "r")] : [];
    if (account && lasting) chownSync(lasting, account.uid, account.gid);
    const LASTING = handed.length > 0 ? "/dev/fd/3" : lasting;
    const guard = spawn("/bin/sh", ["-c", GUARD, "guard", this.path, script, ...args], {
      stdio: ["pipe", "pipe", "ignore", ...handed],
      ...account,
      // A process group of its own: Ctrl-C reaches the owner alone, whose clean-up may still need the server.
      detached: true,
      cwd: "/",
      env: { PATH: "/usr/bin:/bin:" + process.env.PATH, LC_ALL: "C", LASTING, ...program.env },
    }) as Guard;
    for (const descriptor of handed) closeSync(descriptor);
    this.guard = guard;
    this.ended = new Promise((resolve) => guard.once("close", resolve));

    return new Promise((resolve, reject) => {
      let output = "";
      const collect = (text: string): void => {
        output += text;
        if (!output.includes(ready)) return;
        guard.stdout.off("data", collect).resume();
        resolve();
      };
      const who = account ? ` as the user "nobody", who must be able to reach its programs and ${tmpdir()}` : "";
      guard.once("error", reject);
      guard.stdout.setEncoding("utf8").on("data", collect);
      guard.stdout.once("end", () => reject(new Error(`${program.name} did not start${who}: ${output.trim()}`)));
    });
  }

  async remove(): Promise<void> {
    this.guard?.stdin.destroy();
    await this.ended;
  }
}
