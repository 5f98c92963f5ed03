// The worst proxy that the platform may have: it holds each request and each reply whole, and may spoil calls to /fn.
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";

export const MISCHIEF = [
  "lose the request",
  "lose the reply",
  "cut the request",
  "cut the reply",
  "repeat",
  "502",
] as const;
export type Mischief = (typeof MISCHIEF)[number];

const bodyOf = async (message: IncomingMessage) => Buffer.concat(await message.toArray());
const half = (body: Buffer) => body.subarray(0, body.length >> 1);

export async function startBufferingProxy(upstream: string) {
  const proxy = {
    url: "",
    /** Decides for each call that carries a frame of the tunnel. */
    spoil: (() => undefined) as (call: { op: string }) => Mischief | undefined,
    done: [] as Mischief[],
    /** Sees all that passes. */
    watch: (() => {}) as (body: Buffer) => void,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
    },
  };
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    // With its own length, a body that was cut looks whole.
    const framed = (given: object, body: Buffer) => {
      const rest = Object.entries(given).filter(([name]) => name !== "transfer-encoding");
      return { ...Object.fromEntries(rest), "content-length": body.length };
    };
    const forward = async (body: Buffer) => {
      const outgoing = request(upstream + url, { method, headers: framed(headers, body) }).on("error", () => {});
      const [reply] = await once(outgoing.end(body), "response");
      return { reply, body: await bodyOf(reply) };
    };
    try {
      const sent = await bodyOf(incoming);
      const op = /^{"tunnel":\d+,"op":"(\w+)"/.exec(sent.toString("latin1", 0, 40))?.[1];
      const mischief = op ? proxy.spoil({ op }) : undefined;
      if (mischief) proxy.done.push(mischief);
      if (mischief === "lose the request") return void response.destroy();
      if (mischief === "502") return void response.writeHead(502).end("<html>Bad Gateway</html>");
      if (mischief === "repeat") await forward(sent);
      const { reply, body } = await forward(mischief === "cut the request" ? half(sent) : sent);
      for (const one of [sent, body]) proxy.watch(one);
      if (mischief === "lose the reply") return void response.destroy();
      const passed = mischief === "cut the reply" ? half(body) : body;
      response.writeHead(reply.statusCode, framed(reply.headers, passed)).end(passed);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
