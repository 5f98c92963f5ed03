// Both ends of the tunnel, in this process, with a plain TCP server in the database's place.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Tunnel } from "../../../src/clients/sless/tunnel";
import { frame } from "../../../src/pod/protocol/tunnel";
import { tunnelTo } from "../../../src/pod/tasks/tunnel/server";
import { diceOf } from "../../chaos/dice";
import { MISCHIEF, startBufferingProxy } from "../../support/buffering-proxy";
import { until } from "../../support/until";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections?.());
  return server.address().port as number;
}

async function dig(serve: (socket: Socket) => void, { leaseMs = undefined, patienceMs = undefined } = {}) {
  const errors: string[] = [];
  const far = createServer({ allowHalfOpen: true }, (socket) =>
    serve(socket.on("error", ({ code }: any) => errors.push(code))),
  );
  const proxy = await startBufferingProxy(
    `http://127.0.0.1:${await listening(tunnelTo("127.0.0.1", await listening(far), leaseMs))}`,
  );
  const tunnel = new Tunnel(proxy.url, "token", patienceMs);
  onTestFinished(() => tunnel.close().then(proxy[Symbol.asyncDispose]));
  return { tunnel, proxy, errors };
}

const digest = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

test("bytes arrive once and in order, both ways, though a third of the calls are spoilt", async () => {
  const { tunnel, proxy } = await dig((socket) => socket.pipe(socket));
  const dice = diceOf(1, "tunnel");
  proxy.spoil = () => (dice.chance(0.33) ? dice.pick(MISCHIEF) : undefined);
  const echo = async (size: number) => {
    const [stream, sent] = [await tunnel.connect(), randomBytes(size)];
    expect(digest(Buffer.concat(await stream.end(sent).toArray()))).toBe(digest(sent));
  };
  await Promise.all([0, 1, 256 * 1024, 9_000_001, 30_000_000].map(echo));
  expect(new Set(proxy.done)).toEqual(new Set(MISCHIEF));
});

test("a reader that does not read holds the database back", async () => {
  let written = 0;
  const { tunnel } = await dig(async (socket) => {
    const block = Buffer.alloc(2 ** 20);
    while (written < 500 && !(await new Promise((done) => socket.write(block, done)))) written++;
  });
  (await tunnel.connect()).read(0);
  await until(
    async () => [written, await sleep(300), written],
    ([before, , after]) => before > 0 && before === after,
  );
  expect(written).toBeLessThan(64);
});

test("a reset on either side is an error on the other, and never an end", async () => {
  const { tunnel, errors } = await dig((socket) =>
    socket.on("data", (text) => (String(text) === "reset" ? socket.resetAndDestroy() : socket.write(text))),
  );
  const first = await tunnel.connect();
  first.write("reset");
  await expect(first.toArray()).rejects.toThrow("ECONNRESET");

  const second = await tunnel.connect();
  second.write("hello");
  await once(second, "data");
  second.destroy();
  expect(await until(() => errors[0])).toBe("ECONNRESET");
});

test("when the platform stays down, the client gets an error, and the database gets one once the lease has run out", async () => {
  const { tunnel, proxy, errors } = await dig((socket) => socket.resume(), { leaseMs: 2000, patienceMs: 100 });
  const stream = await tunnel.connect();
  proxy.spoil = () => "502";
  await expect(stream.toArray()).rejects.toThrow("broke at the platform: it answers 502");
  expect(await until(() => errors[0])).toBe("ECONNRESET");

  proxy.spoil = () => undefined;
  await expect(tunnel.connect()).rejects.toThrow("has closed itself");
  expect(tunnel.ended.aborted).toBe(true);
});

test("a request cannot name another address", async () => {
  const reached: string[] = [];
  const other = await listening(createServer(() => reached.push("other")));
  const { proxy } = await dig((socket) => reached.push("database") && socket.end());
  const body = Buffer.concat(frame({ op: "open", id: "a", host: "127.0.0.1", port: other } as any));
  await fetch(`${proxy.url}/?port=${other}`, { method: "POST", body });
  expect(await until(() => reached[0])).toBe("database");
});
