// What an ingress does to the headers of a call and of its reply.
import type { IncomingMessage } from "node:http";
import { headerList, type HeaderList, valueOf, without } from "../core/gateway";

const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"];

export const endToEnd = (headers: HeaderList): HeaderList => without(headers, HOP_BY_HOP);

/** With no Host. What the caller says of its own address, scheme and host is overwritten. */
export function forwardedHeaders({ rawHeaders, socket }: IncomingMessage): HeaderList {
  const given = headerList(rawHeaders);
  const own: HeaderList = [
    ["X-Real-IP", socket.remoteAddress ?? ""],
    ["X-Forwarded-For", socket.remoteAddress ?? ""],
    ["X-Forwarded-Host", valueOf(given, "host") ?? ""],
    ["X-Forwarded-Port", String(socket.localPort)],
    ["X-Forwarded-Proto", "http"],
  ];
  return [...without(endToEnd(given), ["host", "expect", ...own.map(([name]) => name.toLowerCase())]), ...own];
}
