import { setTimeout as sleep } from "node:timers/promises";

/** Reads until `done` holds, and returns what it read last. The deadline only ends a hang. */
export async function until<T>(read: () => T | Promise<T>, done: (value: T) => unknown = Boolean): Promise<T> {
  const deadline = Date.now() + 120_000;
  for (;;) {
    const value = await read();
    if (done(value)) return value;
    if (Date.now() > deadline) {
      throw new Error(`Still waiting for ${done === Boolean ? read : done}; last saw ${JSON.stringify(value)}`);
    }
    await sleep(15);
  }
}
