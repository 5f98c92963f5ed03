// How the kubelet asks a pod. Each probe has a connection of its own.
import { get } from "node:http";
import { connect } from "node:net";

/** Kubernetes' default. */
const TIMEOUT_MS = 1000;

/** `silent` means that nothing listens, or that no answer came in time. */
export type ProbeResult = "passed" | "failed" | "silent";

export function httpProbe(port: number): Promise<ProbeResult> {
  const headers = { "User-Agent": "kube-probe/1.34", Accept: "*/*" };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return new Promise((resolve) => {
    get({ host: "127.0.0.1", port, path: "/health", headers, agent: false, signal }, (reply) => {
      reply.on("error", () => {}).resume();
      resolve(reply.statusCode! < 400 ? "passed" : "failed");
    }).on("error", () => resolve("silent"));
  });
}

/** Passes if anything listens. It sends nothing. */
export function tcpProbe(port: number): Promise<ProbeResult> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => {
      socket.destroy();
      resolve("passed");
    }).on("error", () => resolve("silent"));
  });
}
