// Starts a program of the upload. Each bundle that has this file lies at the top of the zip.
import { type ChildProcess, spawn } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { PROBE_VARIABLE } from "../protocol/wrapper";

/** The program has a process group of its own. This ends that group when descriptor 3 closes, as it does if we are killed. */
const WITH_WATCHDOG = `(trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`;

/** It gets the pod's variables and `more`, and has the installed packages' programs on its PATH. */
export function spawnInPod(argv: string[], more: NodeJS.ProcessEnv = {}): ChildProcess {
  const folders: string[] = [];
  for (let dir = __dirname; dir !== dirname(dir); dir = dirname(dir)) folders.push(join(dir, "node_modules", ".bin"));
  const PATH = [...folders, "/node_modules/.bin", dirname(process.execPath), process.env.PATH ?? "/usr/bin:/bin"];
  return spawn("/bin/sh", ["-c", WITH_WATCHDOG, "sh", ...argv], {
    cwd: __dirname,
    env: {
      ...process.env,
      ...more,
      PATH: PATH.join(delimiter),
      SLESS_ENTRYPOINT: undefined,
      [PROBE_VARIABLE]: undefined,
    },
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
}
