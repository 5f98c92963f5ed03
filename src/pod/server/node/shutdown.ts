import { setTimeout as sleep } from "node:timers/promises";
import type { Front } from "./front";

/** A cluster goes on sending calls for a moment after it has told the pod to stop. */
const QUIET_MS = 1000;
/** These two fit in the 30 s that Kubernetes gives by default. */
const DRAIN_MS = 25_000;
const APP_EXIT_MS = 4000;
const POLL_MS = 50;

/** On SIGTERM, lets the calls in flight finish. Only then does the app hear of it. */
export function drainOnSigterm(front: Front): void {
  const appsListeners = new Set<NodeJS.SignalsListener>();
  const drain = async (): Promise<void> => {
    if (front.isDraining) return;
    front.isDraining = true;
    front.start.withdraw();
    const deadline = Date.now() + DRAIN_MS;
    for (let busyAt = Date.now(); Date.now() < Math.min(busyAt + QUIET_MS, deadline); await sleep(POLL_MS)) {
      if (front.callsInFlight > 0) busyAt = Date.now();
    }
    const listeners = [...appsListeners];
    for (const listener of listeners) listener("SIGTERM");
    // An app that listens for the signal usually ends the process itself.
    if (listeners.length > 0) await sleep(APP_EXIT_MS);
    else await Promise.race([front.start.app?.stop?.(), sleep(APP_EXIT_MS)]);
    process.exit(0);
  };
  process.removeAllListeners("SIGTERM").on("SIGTERM", () => void drain());

  const remove = process.off.bind(process) as (event: string | symbol, listener: unknown) => NodeJS.Process;
  // The app's server has no connections of its own, so its `server.close(() => process.exit())` would not wait for them.
  process.on("newListener", (event: string, listener: NodeJS.SignalsListener) => {
    if (event !== "SIGTERM") return;
    appsListeners.add(listener);
    queueMicrotask(() => remove(event, listener));
  });
  // Libraries add a listener for each child process or file, and remove it afterwards.
  process.off = process.removeListener = (event: string | symbol, listener: (...args: never[]) => void) => {
    if (event === "SIGTERM") appsListeners.delete(listener as NodeJS.SignalsListener);
    return remove(event, listener);
  };
}
