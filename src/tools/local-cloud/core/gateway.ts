// Requests that the cloud passes on as streams, with their target and headers as they were sent.
import { type IncomingMessage, type Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Reply, SeenRequest } from "../faults/types";

/** A JSON body up to this size is read before it is passed on, so that an intercept can see it. */
const MAX_SEEN_BYTES = 64 * 1024;

/** In their order, with their repeats and their letter case. */
export type HeaderList = [name: string, value: string][];

export interface Call {
  incoming: IncomingMessage;
  /** Undefined if the request has none. */
  body?: Readable;
  /** Whether the caller's connection can be handed over to another protocol. */
  isUpgrade: boolean;
  /** Aborted if the caller goes away before it has its whole reply. */
  abandoned: AbortSignal;
  seen: Omit<SeenRequest, "facts">;
}

/** A reply whose body is still to come. With the status 101, the body is the other end's socket. */
export interface Relayed {
  status: number;
  headers: HeaderList;
  body: Readable;
}

export interface Gateway {
  serves(target: string): boolean;
  carriesUpgrade(incoming: IncomingMessage): boolean;
  forward(call: Call): Promise<Relayed>;
}

export const headerList = (raw: string[]): HeaderList =>
  raw.flatMap((name, index): HeaderList => (index % 2 === 0 ? [[name, raw[index + 1]!]] : []));

export const without = (headers: HeaderList, names: string[]): HeaderList =>
  headers.filter(([name]) => !names.includes(name.toLowerCase()));

export const valueOf = (headers: HeaderList, wanted: string): string | undefined =>
  headers.find(([name]) => name.toLowerCase() === wanted)?.[1];

export async function readCall(incoming: IncomingMessage, outgoing: ServerResponse): Promise<Call> {
  const abandon = new AbortController();
  outgoing.once("close", () => outgoing.writableFinished || abandon.abort());

  const { "content-length": length = 0, "content-type": type, "transfer-encoding": encoding } = incoming.headers;
  const hasBody = Number(length) > 0 || encoding !== undefined;
  const isSeen = hasBody && !encoding && Number(length) <= MAX_SEEN_BYTES && type?.includes("json");
  const bytes = isSeen ? await buffer(incoming) : undefined;
  const [, path = "", search] = /^([^?]*)(.*)$/s.exec(incoming.url!)!;
  return {
    incoming,
    body: bytes ? Readable.from([bytes]) : hasBody ? incoming : undefined,
    isUpgrade: upgrading.has(outgoing),
    abandoned: abandon.signal,
    seen: {
      method: incoming.method!,
      path,
      query: new URLSearchParams(search),
      headers: new Headers(headerList(incoming.rawHeaders)),
      body: bytes?.toString() ?? "",
    },
  };
}

export function toRelayed({ status, body = "", headers: fields = {} }: Reply): Relayed {
  const isText = typeof body === "string";
  const isJson = !isText && !(body instanceof Uint8Array);
  const bytes = Buffer.from(isJson ? JSON.stringify(body) : (body as string));
  const headers = Object.entries(fields).flatMap(([name, values]) =>
    [values].flat().map((value): HeaderList[number] => [name, value]),
  );
  if (bytes.length > 0 && (isText || isJson) && !valueOf(headers, "content-type")) {
    headers.push(["content-type", isJson ? "application/json" : "text/plain; charset=UTF-8"]);
  }
  if (!valueOf(headers, "content-length")) headers.push(["content-length", String(bytes.length)]);
  return { status, headers, body: Readable.from([bytes]) };
}

/** A body that breaks off breaks the connection, so that no caller takes it for whole. */
export function sendRelayed(
  { status, headers, body }: Relayed,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): void {
  for (const [name, value] of without(headers, ["x-sless-local"])) outgoing.appendHeader(name, value);
  outgoing.writeHead(status).flushHeaders();
  if (status === 101) return void pipeline(incoming.socket, body as Socket, incoming.socket, () => body.destroy());
  // What is left of the request is read, so that an early reply never resets a client that is still sending.
  pipeline(body, outgoing, () => incoming.unpipe().resume());
}

const upgrading = new WeakSet<ServerResponse>();

/** Node hands over the bare socket of a request to upgrade, which may yet get an ordinary reply. */
export function responseOn(socket: Socket, incoming: IncomingMessage): ServerResponse {
  const outgoing = new ServerResponse(incoming);
  outgoing.shouldKeepAlive = false;
  outgoing.assignSocket(socket);
  upgrading.add(outgoing.once("finish", () => socket.end()));
  return outgoing;
}

/** Has the server read the request again as an ordinary one, with any body that it has. */
export function serveWithoutUpgrade(server: Server, incoming: IncomingMessage, socket: Socket, head: Buffer): void {
  const fields = without(headerList(incoming.rawHeaders), ["upgrade"]).map(([name, value]) => `${name}: ${value}\r\n`);
  const text = `${incoming.method} ${incoming.url} HTTP/${incoming.httpVersion}\r\n${fields.join("")}\r\n`;
  socket.unshift(Buffer.concat([Buffer.from(text, "latin1"), head]));
  server.emit("connection", socket);
}
