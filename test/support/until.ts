import { setTimeout as sleep } from "node:timers/promises";

/** Reads until `done` holds, and returns what it read last. The deadline only ends a hang. */
export async function until<T>(read: () => T | Promise<T>, done: (value: T) => unknown = Boolean): Promise<T> {
  const start = Date.now();
  for (;;) {
    const reading = read();
    const value = await reading;
    if (done(value)) return value;
    const waitedMs = Date.now() - start;
    if (waitedMs > 120_000) {
      throw new Error(`Still waiting for ${done === Boolean ? read : done}; last saw ${JSON.stringify(value)}`);
    }
    // A read that waits is a request or a process, which takes the CPU from what is waited for.
    await sleep(reading instanceof Promise ? Math.min(15 + waitedMs / 20, 250) : 15);
  }
}
