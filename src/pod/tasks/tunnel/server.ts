// Answers the calls of src/pod/protocol/tunnel.ts. The wrapper has checked the caller's token before.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type Answer, type Call, frame, LEASE_MS, readFrame } from "../../protocol/tunnel";
import { collectSpentBuffers } from "../../server/node/apps/spent-buffers";
import { Connection } from "./connection";

export function tunnelTo(host: string, port: number, leaseMs = LEASE_MS): Server {
  const connections = new Map<string, Connection>();
  let heardAt = performance.now();
  const hasLapsed = (since: number): boolean => performance.now() - since > leaseMs;
  const reset = (id: string): void => {
    connections.get(id)?.reset();
    connections.delete(id);
  };
  setInterval(() => connections.forEach((one, id) => hasLapsed(one.heardAt) && reset(id)), leaseMs / 20).unref();

  async function answer(call: Call, bytes: Buffer): Promise<[Answer, Buffer[]?]> {
    if (hasLapsed(heardAt)) return [{ closed: true }];
    heardAt = performance.now();
    if (call.op === "open" && !connections.has(call.id)) connections.set(call.id, new Connection(host, port));
    const named = (call.op === "ping" ? call.ids : [call.id]).flatMap((id) => connections.get(id) ?? []);
    for (const one of named) one.heardAt = heardAt;
    if (call.op === "reset") reset(call.id);
    if (call.op === "ping" || call.op === "reset") return [{}];

    const [connection] = named;
    if (!connection) return [{ error: "its pod has restarted" }];
    if (call.op === "read") return connection.read(call.offset);
    return [await (call.op === "send" ? connection.send(call.offset, bytes, call.end) : connection.opened())];
  }

  const watch = collectSpentBuffers();
  return createServer((request, response) => {
    const serve = async (): Promise<void> => {
      const parts: Buffer[] = [];
      watch(request);
      await once(
        request.on("data", (part: Buffer) => parts.push(part)),
        "end",
      );
      const call = readFrame<Call>(Buffer.concat(parts.splice(0)));
      if (!call) return void response.writeHead(400).end();
      const reply = frame(...(await answer(call.head, call.bytes)));
      response.writeHead(200, {
        "content-type": "application/octet-stream",
        "content-length": reply.reduce((sum, part) => sum + part.length, 0),
        "cache-control": "no-store",
      });
      for (const part of reply) response.write(part);
      response.end();
    };
    serve().catch(() => response.destroy());
  });
}
