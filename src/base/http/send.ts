import type { TLSSocket } from "node:tls";
import type { AxiosStatic } from "axios";
import { proxyFor } from "./proxy";

const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface Request {
  method: string;
  url: string;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a FormData or a Buffer. */
  body?: unknown;
  timeoutMs: number;
  /** How the reply's bytes become `text`, if not as UTF-8. */
  encoding?: "latin1";
  /** Gives up waiting for the reply. */
  signal?: AbortSignal;
  /** Called once a first part of the reply's body has arrived, and now and then after that. */
  onData?: () => void;
}

export interface Reply {
  /** 0 when none came, with the reason in `text`. */
  status: number;
  headers: Record<string, string | undefined>;
  text: string;
  /** Undefined unless the body is JSON. */
  json: unknown;
  /** The system's error code, when no reply came. */
  code?: string;
  /** The proxy that the request went through, as a message names it. */
  proxy?: string;
}

/** The `code` of a request that a proxy turned down, so that the service never saw it. */
export const PROXY_REFUSED = "EPROXYREFUSED";

/** One attempt. Every status is a reply, and so is a failed connection. */
export async function send(request: Request): Promise<Reply> {
  const { method, url, headers, body, timeoutMs, encoding, signal, onData } = request;
  // oxlint-disable-next-line typescript/no-require-imports -- A preview with no changes need not load it.
  const axios = require("axios") as AxiosStatic;
  const proxy = proxyFor(url);
  const noReply = (text: string, code?: string): Reply => ({
    status: 0,
    headers: {},
    text,
    json: undefined,
    code,
    proxy: proxy?.label,
  });
  const timeout = AbortSignal.timeout(Math.ceil(timeoutMs));
  try {
    const reply = await axios.request<string>({
      method,
      url,
      headers,
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      data: body,
      responseType: "text",
      responseEncoding: encoding,
      onDownloadProgress: onData,
      validateStatus: null,
      // A redirect would turn a POST into a GET, or carry the token elsewhere.
      maxRedirects: 0,
      maxContentLength: MAX_REPLY_BYTES,
      proxy: proxy?.config ?? false,
    });
    const { status, data: text } = reply;
    // axios hands over a proxy's answer to CONNECT as if the service had sent it. The service speaks only through TLS.
    const noTunnel = url.startsWith("https:") && !(reply.request as { socket?: TLSSocket }).socket?.encrypted;
    if (proxy && (noTunnel || status === 407)) {
      // With a 5xx, the proxy was willing and could not connect, which may pass.
      return noReply(`${proxy.label} answered ${status}`, status >= 500 ? "ECONNREFUSED" : PROXY_REFUSED);
    }
    return {
      status,
      headers: { ...reply.headers } as Reply["headers"],
      text,
      json: parseJson(text),
      proxy: proxy?.label,
    };
  } catch (error) {
    // Only the message leaves here: the error itself holds the request's headers.
    if (!axios.isAxiosError(error)) throw error;
    const text = timeout.aborted
      ? `no reply within ${Math.round(timeoutMs / 1000)}s`
      : error.message || `${error.code}`;
    return noReply(proxy ? `${text}, through ${proxy.label}` : text, error.code);
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isSuccess(reply: Reply): boolean {
  return reply.status >= 200 && reply.status < 300;
}

export function isHtml(reply: Reply): boolean {
  return reply.json === undefined && /^\s*</.test(reply.text);
}

/** The request may or may not have had its effect. */
export function isUncertain(reply: Reply): boolean {
  return reply.status === 0 || reply.status >= 500;
}
