import { hashFiles, prepareZip } from "../files/archive";
import type { Build } from "../shared/builder";
import { readRunner } from "../shared/runner";

/** Stands for the runner's bytes in the hash. Raise it only when all deployed runners must be replaced. */
const RUNNER_FORMAT = "sless-sql-2";

/** The function that runs SQL inside the platform. */
export function build(): Build {
  return {
    runtime: "nodejs20",
    entrypoint: "runner.handle",
    codeHash: hashFiles(RUNNER_FORMAT, []),
    traits: { needsRunKey: true },
    zip: () => prepareZip([{ path: "runner.js", bytes: readRunner("sql") }], "the SQL runner")(),
  };
}
