import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** That folder of src/pod/tasks, as scripts/build.mjs bundled it. */
export function readRunner(name: string): Uint8Array {
  return readFileSync(join(dirname(require.resolve("pulumi-sless/package.json")), `dist/${name}-runner.js`));
}
