import { hashFiles, prepareZip } from "./files/archive";
import { readRunner } from "./runner";

/** Stands for the runner's bytes in the hash. Raise it only when all deployed runners must be replaced. */
const RUNNER_FORMAT = "sless-sql-2";

/** The function that runs SQL inside the platform. */
export function sqlSource(): { runtime: string; entrypoint: string; hash: string; zip(): Uint8Array } {
  return {
    runtime: "nodejs20",
    entrypoint: "runner.handle",
    hash: hashFiles(RUNNER_FORMAT, []),
    zip: () => prepareZip([{ path: "runner.js", bytes: readRunner("sql") }], "the SQL runner")(),
  };
}
