import type { FaultRow } from "../../faults/types";
import { row } from "./rules";

/** Other ways in which sless may write its runtimes, and probe its pods. Nothing is known of either. */
export const podFaults: FaultRow[] = [
  row("aws-event", "The runtime passes { method, path, query, headers, body }, and honours a reply's statusCode", {
    event: "aws",
  }),
  row("load-after-listen", "The runtime loads the entrypoint after it has begun to listen", { loads: "after-listen" }),
  row("load-on-thread", "As load-after-listen, and Python does so on another thread, while its main one serves", {
    loads: "on-thread",
  }),
  row("threading-server", "Python's runtime is a ThreadingHTTPServer, and not an HTTPServer", { threads: true }),
  row("handler-in-child", "The runtime runs each call in a child process, from which its port cannot be taken", {
    loads: "in-child",
  }),
  row("no-readiness-probe", "Pods have no readiness probe: a new one replaces the old one as soon as it runs", {
    readinessProbe: false,
  }),
  row("liveness-probe", "A pod that fails three probes, a second apart, is killed. One that is starting gets 20 s", {
    livenessProbe: { initialDelayMs: 20_000, periodMs: 1000 },
  }),
];
