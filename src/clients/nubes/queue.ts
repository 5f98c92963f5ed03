import { Mutex } from "async-mutex";
import type { NubesApi } from "./api";

const queues = new Map<string, Mutex>();

/**
 * Runs `work` alone on an instance, as far as this process goes. Retrying is no substitute:
 * Nubes may accept two operations at once and fail both minutes later.
 */
export async function exclusively<T>(api: NubesApi, uid: string, work: () => Promise<T>): Promise<T> {
  const queue = queues.get(uid) ?? new Mutex();
  queues.set(uid, queue);
  const release = await api.deadline.excluding("this stack's other operations on the instance", queue.acquire());
  try {
    return await work();
  } finally {
    release();
  }
}
