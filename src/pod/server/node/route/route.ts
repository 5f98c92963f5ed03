// Tells the app where it is. Through /fn/<namespace>/<name> it sees its own paths, and learns of the prefix and the public
// host from the headers. A call that came by another way, such as a host of the function's own, has no prefix.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isIP, type Socket } from "node:net";
import { FROM_HEADER, KEY_HEADER, QUESTION_HEADER } from "../../../protocol/questions";
import { cookiesForApp, isWithin, MOVED_HOST_PREFIX } from "./cookies";
import { type CallSelf, HOPS_HEADER } from "./redirects";
import { confineReply } from "./reply";

/** The address that the connection has, and the one that the app is shown. */
const peers = new WeakMap<Socket, { own?: string; shown?: string }>();

const NOT_FOR_THE_APP = [QUESTION_HEADER, KEY_HEADER, FROM_HEADER, HOPS_HEADER];
/** Other ways to name the host and the scheme, which an app may prefer to ours. */
const SAID_BY_ROUTE = ["forwarded", ...["port", "protocol", "scheme", "ssl"].map((name) => `x-forwarded-${name}`)];

export class Route {
  /** The public one. */
  readonly host: string;
  private readonly url?: URL;
  private readonly prefix: string;
  private readonly scheme: string;
  /** How the name of the function's Service starts, which the /fn proxy is expected to send as Host (A38). */
  private readonly serviceName: string;

  constructor(
    url: string | undefined,
    private readonly callSelf: CallSelf,
  ) {
    this.url = url ? new URL(url) : undefined;
    this.host = this.url?.host ?? "localhost";
    this.prefix = this.url?.pathname ?? "";
    this.scheme = this.url?.protocol.slice(0, -1) ?? "http";
    this.serviceName = `${this.prefix.split("/").at(-1)}.sless-fn-`;
  }

  /** Rewrites the request for the app, and has the app's reply rewritten for the caller. */
  enter(req: IncomingMessage, res?: ServerResponse): void {
    const { url, prefix, scheme, host } = this;
    const { headers } = req;
    const isInternal = headers.host?.startsWith(this.serviceName) ?? false;
    const isPrefixed =
      url !== undefined && (isInternal || headers.host === host || this.isSpeltOtherwise(headers.host));
    const address = showCaller(req);
    (req.socket as { encrypted?: boolean }).encrypted =
      (isPrefixed ? scheme : headers["x-forwarded-proto"]) === "https";

    if (isPrefixed) {
      // A proxy that follows a redirect by itself comes back with the prefix.
      if (isWithin(prefix, req.url!)) req.url = req.url!.slice(prefix.length).replace(/^\/?/, "/");
      const sent = isInternal
        ? { host: headers.host, cookie: headers.cookie, hops: Math.max(Number(headers[HOPS_HEADER]) || 0, 0) }
        : undefined;
      if (res) confineReply(res, { url, req, target: req.url!, method: req.method!, sent, callSelf: this.callSelf });
      for (const name of SAID_BY_ROUTE) set(req, name, undefined);
      set(req, "host", host);
      set(req, "x-forwarded-host", host);
      set(req, "x-forwarded-proto", scheme);
      if (headers.cookie?.includes(MOVED_HOST_PREFIX)) set(req, "cookie", cookiesForApp(headers.cookie));
    }
    set(req, "x-forwarded-prefix", isPrefixed ? prefix : undefined);
    set(req, "x-forwarded-for", address);
    for (const name of NOT_FOR_THE_APP) set(req, name, undefined);
  }

  private isSpeltOtherwise(host = ""): boolean {
    return host.toLowerCase().replace(this.scheme === "https" ? /:443$/ : /:80$/, "") === this.host;
  }
}

/** The last entry is the one that the platform's ingress added. A caller can write any before it. */
function showCaller({ headers, socket }: IncomingMessage): string | undefined {
  let peer = peers.get(socket);
  if (!peer) peers.set(socket, (peer = { own: socket.remoteAddress, shown: socket.remoteAddress }));
  const list = (headers["x-forwarded-for"] as string | undefined) ?? "";
  const last = list.slice(list.lastIndexOf(",") + 1).trim();
  if (last === peer.shown) return last;
  peer.shown = isIP(last) ? last : peer.own;
  Object.defineProperty(socket, "remoteAddress", { value: peer.shown, configurable: true });
  return peer.shown;
}

/** In both of the forms that apps read. */
function set(req: IncomingMessage, name: string, value: string | undefined): void {
  const { headers, rawHeaders } = req;
  const earlier = headers[name];
  if (earlier === value) return;
  if (value === undefined) delete headers[name];
  else headers[name] = value;
  if (earlier === undefined) return void rawHeaders.push(name, value!);

  let isSet = value === undefined;
  for (let at = rawHeaders.length - 2; at >= 0; at -= 2) {
    if (rawHeaders[at]!.length !== name.length || rawHeaders[at]!.toLowerCase() !== name) continue;
    if (isSet) {
      rawHeaders.splice(at, 2);
      // Node makes this form on demand, and counts on the list being as long as it was.
      Object.defineProperty(req, "headersDistinct", { get: headersDistinct, configurable: true });
    } else [rawHeaders[at + 1], isSet] = [value!, true];
  }
}

function headersDistinct(this: IncomingMessage): Record<string, string[]> {
  const lists = Object.create(null) as Record<string, string[]>;
  const { rawHeaders } = this;
  for (let at = 0; at < rawHeaders.length; at += 2)
    (lists[rawHeaders[at]!.toLowerCase()] ??= []).push(rawHeaders[at + 1]!);
  return lists;
}
