// Who gets the pod's port. The runtime's HTTP server has it, and the user's code may ask for it too.
import { subscribe } from "node:diagnostics_channel";
import { Server } from "node:http";
import { type AddressInfo, Server as NetServer } from "node:net";

type Listen = (this: Server, ...args: unknown[]) => Server;

/** Where sless's pods listen. It only stands in as the value of PORT in a job, where nothing does. */
const USUAL_PORT = 8080;

let podPort = USUAL_PORT;
let isAskedFor = false;
/** Set once the user's code may run. From then on, a server that starts to listen is not the runtime's. */
let onUsersServer: ((server: Server) => void) | undefined;

/** Calls `take` with the runtime's server, whether that listens already or will. In a job it never does. */
export function takePort(take: (server: Server) => void): void {
  const notTheRuntimes = new WeakSet<Server>();
  let isTaken = false;
  const found = (server: Server): void => {
    if (isTaken || notTheRuntimes.has(server)) return;
    isTaken = true;
    podPort = (server.address() as AddressInfo).port;
    take(server);
  };
  // It is published before the server's listeners get the request, so the first one is ours too.
  subscribe("http.server.request.start", (message) => found((message as { server: Server }).server));

  Server.prototype.listen = function (this: Server, ...args: unknown[]): Server {
    const listen = NetServer.prototype.listen as Listen;
    if (!onUsersServer) return listen.apply(this, args).once("listening", () => found(this));
    notTheRuntimes.add(this);
    const { port = args[0] } = Object(args[0]) as { port?: unknown };
    if (![process.env.PORT, String(podPort)].includes(String(port))) return listen.apply(this, args);
    isAskedFor = true;
    // Its calls are handed to it in this process. It listens, as it expects to, but where nobody can go round the token.
    listen.call(this, 0, "127.0.0.1", ...args.filter((arg) => typeof arg === "function"));
    return this.unref().once("listening", () => onUsersServer!(this));
  };
}

/** Call it before the user's code loads. `adopt` gets each server that this code has listen on PORT. */
export function offerPort(adopt?: (server: Server) => void): void {
  onUsersServer = adopt ?? onUsersServer ?? (() => {});
}

/** Whether the user's code has had a server listen on PORT. */
export const isPortAskedFor = (): boolean => isAskedFor;

/** Not before the runtime listens, since it may read the variable too. */
export function setPortVariable(): void {
  process.env.PORT ??= String(podPort);
}
