// A port on loopback that leads to one PostgreSQL server.
//
// Drivers agree on no way to say "encrypt, but do not check the certificate", and none could check a name against
// 127.0.0.1. So a client connects here with sslmode=disable, and the TLS to the server is ours. Either way the platform
// carries only what is encrypted.
import { once } from "node:events";
import { type AddressInfo, createServer, isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectTls, type ConnectionOptions } from "node:tls";
import { Problem } from "../../../base/problem";
import { tlsFor } from "../../../pod/tasks/postgres/connect";

/** The first eight bytes by which a client asks for each kind of encryption. */
const ASKS_FOR_TLS = Buffer.from("0000000804d2162f", "hex");
const ASKS_FOR_GSS = Buffer.from("0000000804d21630", "hex");
const OFFERS_SASL = 10;

export interface Server {
  /** The name that its certificate must have, if there is a `ca`. */
  host: string;
  ca?: string;
  dial(): Promise<Duplex>;
  /** Hears of each connection that breaks on the server's side. */
  onBroken(error: Error): void;
}

export interface Doorway {
  port: number;
  /** Breaks the connections that are left. */
  close(): void;
}

export async function openDoorway(server: Server, port = 0): Promise<Doorway> {
  const clients = new Set<Socket>();
  const listener = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    clients.add(client.on("error", () => {}).once("close", () => clients.delete(client)));
    lead(client, server).catch((error: Error) => {
      if (error instanceof Closed) return void client.destroy();
      server.onBroken(error);
      client.end(errorResponse(error.message)).resume();
    });
  });
  await once(listener.listen(port, "127.0.0.1").unref(), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    const why = code === "EADDRINUSE" ? "is in use" : `cannot be opened (${code})`;
    throw new Problem(`port ${port} ${why}.`, { next: "Give another --port, or none." });
  });
  return {
    port: (listener.address() as AddressInfo).port,
    close() {
      listener.close();
      clients.forEach(reset);
    },
  };
}

/** One side has hung up before the session began, as the server does after a request to cancel a query. */
class Closed extends Error {}

async function lead(client: Socket, server: Server): Promise<void> {
  let first = await take(client, 8);
  while (first.equals(ASKS_FOR_GSS) || (first.equals(ASKS_FOR_TLS) && server.ca !== undefined)) {
    client.write("N");
    first = await take(client, 8);
  }
  const wire = await server.dial();
  if (client.destroyed) return void wire.destroy();
  client.once("close", () =>
    client.readableEnded && !wire.writableFinished ? wire.once("finish", () => wire.destroy()) : wire.destroy(),
  );

  // A client that insists on its own TLS has it, from end to end.
  const isOwnTls = first.equals(ASKS_FOR_TLS);
  const session = isOwnTls ? wire : await secure(wire, server);
  const fail = (error: Error): void => {
    if (client.destroyed || client.writableEnded) return;
    reset(client);
    server.onBroken(error);
  };
  for (const stream of new Set([wire, session])) stream.on("error", fail);
  session.write(first);
  client.pipe(session);
  if (!isOwnTls) await passOnOffer(session, client);
  session.pipe(client);
}

async function secure(wire: Duplex, { host, ca }: Server): Promise<Duplex> {
  wire.write(ASKS_FOR_TLS);
  if ((await take(wire, 1)).toString() !== "S") throw new Problem("the database does not offer TLS.");
  const options = {
    ...(tlsFor(ca) as ConnectionOptions),
    socket: wire,
    host,
    servername: isIP(host) ? undefined : host,
  };
  const session = connectTls(options).on("error", () => {});
  await once(session, "secureConnect").catch((error: Error) => {
    const advice =
      ca === undefined ? "" : " Its certificate must be valid, name its host, and come from the Database's `ca`.";
    throw new Problem(`TLS to the database at ${host} failed: ${error.message}.${advice}`);
  });
  return session;
}

/** Over TLS the server offers to bind the password to that session. libpq, which has none, would refuse the offer. */
async function passOnOffer(session: Duplex, client: Socket): Promise<void> {
  for (let type = "v"; type === "v";) {
    const head = await take(session, 5);
    const body = await take(session, head.readInt32BE(1) - 4);
    type = head.toString("latin1", 0, 1);
    const isOffer = type === "R" && body.readInt32BE() === OFFERS_SASL;
    client.write(
      message(type, isOffer ? Buffer.from(body.toString("latin1").replace(/[\w-]+-PLUS\0/g, ""), "latin1") : body),
    );
  }
}

function take(stream: Duplex, count: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const look = (): void => {
      const bytes = stream.read(count) as Buffer | null;
      if (!bytes && !stream.readableEnded && !stream.destroyed) return;
      stream.off("readable", look).off("end", look).off("close", look);
      if (bytes?.length === count) resolve(bytes);
      else reject(stream.errored instanceof Problem ? stream.errored : new Closed());
    };
    stream.on("readable", look).on("end", look).on("close", look);
    look();
  });
}

/** The client then sees an error, and not the end of its stream. */
function reset(client: Socket): void {
  if (client.writableEnded) client.destroy();
  else client.resetAndDestroy();
}

function message(type: string, body: Buffer): Buffer {
  const head = Buffer.from(`${type}\0\0\0\0`);
  head.writeInt32BE(body.length + 4, 1);
  return Buffer.concat([head, body]);
}

const errorResponse = (text: string): Buffer => message("E", Buffer.from(`SFATAL\0VFATAL\0C08001\0M${text}\0\0`));
