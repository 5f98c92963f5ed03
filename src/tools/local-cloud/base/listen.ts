import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import getPort, { portNumbers } from "get-port";

export class PortInUse extends Error {
  constructor(readonly port: number) {
    super(`Port ${port} is in use.`);
  }
}

/**
 * A free port for a server that binds it later, or again in its next run. It is below the range from which the system
 * gives ports to connections and to other servers, any of which could take it meanwhile.
 */
export function quietPort(): Promise<number> {
  return getPort({ host: "127.0.0.1", port: portNumbers(randomInt(11_000, 29_000), 29_999) });
}

/** Returns the origin. Port 0 is any free one. */
export async function listenOnLoopback(server: Server, port = 0): Promise<string> {
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new PortInUse(port) : error;
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
