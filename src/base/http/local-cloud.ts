import { send } from "./send";
import { isLoopback } from "./url";

/** Whether the local cloud with this id has stopped: nothing listens at its address, or something else does. */
export async function hasStopped(endpoint: string, id: string): Promise<boolean> {
  if (!isLoopback(endpoint)) return false;
  const reply = await send({ method: "GET", url: new URL(endpoint).origin, timeoutMs: 5000 });
  return reply.status === 0 ? reply.code === "ECONNREFUSED" : reply.headers["x-sless-local"] !== id;
}
