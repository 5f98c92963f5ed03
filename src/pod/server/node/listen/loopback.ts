// `listen(port)` listens on every address. In a private function, other pods could then call the app with no token.
import { Server } from "node:net";

type Listen = (this: Server, ...args: unknown[]) => Server;

const LOOPBACK = /^(localhost$|127\.|::1$)/;

/** Every server of this process that listens on a port from now on does so on loopback. */
export function keepToLoopback(): void {
  const listen = Server.prototype.listen as Listen;
  Server.prototype.listen = function (this: Server, ...args: unknown[]): Server {
    return listen.apply(this, onLoopback(args));
  };
}

function onLoopback(args: unknown[]): unknown[] {
  const [first, ...rest] = args;
  const local = (host: unknown): unknown => (LOOPBACK.test(String(host)) ? host : "127.0.0.1");
  if (first && typeof first === "object") {
    const options = first as { port?: unknown; host?: unknown };
    return options.port === undefined ? args : [{ ...options, host: local(options.host), ipv6Only: false }, ...rest];
  }
  const isPort = Number(first) >= 0;
  return isPort ? [first, local(rest[0]), ...rest.filter((arg) => arg && typeof arg !== "string")] : args;
}
