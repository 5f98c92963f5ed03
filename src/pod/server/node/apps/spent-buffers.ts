// V8 lets some 40 MB of spent buffers pile up before it collects them, and a pod's memory is the app's.
import type { Readable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const COLLECT_AFTER_BYTES = 4 * 2 ** 20;

/** Returns what watches a body that passes through this process. Only for a process that runs none of the user's code. */
export function collectSpentBuffers(): (body: Readable) => void {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc") as (options: { type: "minor" }) => void;
  let bytes = 0;
  const count = (chunk: Buffer): void => {
    if ((bytes += chunk.length) < COLLECT_AFTER_BYTES) return;
    bytes = 0;
    collect({ type: "minor" });
  };
  // A listener that came before the proxy's own would start the flow, and the first bytes would be lost.
  return (body) => void body.once("resume", () => body.on("data", count));
}
