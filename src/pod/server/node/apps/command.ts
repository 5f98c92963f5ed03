// A server that a shell command starts, and that gets the pod's calls through a reverse proxy.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { Agent, type ClientRequest } from "node:http";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createProxyServer } from "httpxy";
import { spawnInPod } from "../../../command/spawn";
import type { CommandSettings } from "../../../protocol/wrapper";
import { type App, MAX_HEADER_BYTES, type Progress, sendFailure } from "./app";
import { collectSpentBuffers } from "./spent-buffers";

/** Below the time for which servers keep an idle connection, so that no call is sent into one that is closing. */
const IDLE_MS = 1000;
const LAST_OUTPUT_MS = 1000;
const [FIRST_PORT, PORTS] = [30_000, 2700];

export async function startCommand({ command }: CommandSettings, progress: Progress, isPrivate: boolean): Promise<App> {
  const port = await freePort();
  const child = spawnInPod(["/bin/sh", "-c", command], {
    HOST: process.env.HOST ?? "127.0.0.1",
    PORT: String(port),
    // See index.ts.
    ...(isPrivate && { NODE_OPTIONS: `--require ${JSON.stringify(__filename)} ${process.env.NODE_OPTIONS ?? ""}` }),
  });
  child.stdout!.pipe(process.stdout);
  child.stderr!.pipe(process.stderr);

  let isStopping = false;
  let host: string | undefined;
  const ended = endOf(child).then((how) => {
    if (!isStopping) progress.fail(`its command ${how}${host ? "" : " before it listened on $PORT"}.`);
  });
  progress.why = `nothing listens on $PORT (${port}). Make the server listen on the port in the variable PORT.`;
  for (let waitMs = 10; !(host = await hostThatListens(port)); waitMs = Math.min(waitMs * 1.05, 250))
    await sleep(waitMs);

  const target = { host, port };
  const proxy = createProxyServer({ agent: newAgent() });
  // These describe the connection to the server, and not the caller's.
  proxy.on("proxyRes", ({ headers }) => delete headers.connection && delete headers["keep-alive"]);
  const watch = collectSpentBuffers();
  proxy.on("proxyRes", watch);
  return {
    request(req, res) {
      watch(req);
      return proxy.web(req, res, { target }).catch((error: unknown) => sendFailure(res, error, 502));
    },
    takesUpgrades: () => true,
    upgrade: (req, socket, head) =>
      void proxy.ws(req, socket as Socket, { target }, head).catch(() => socket.destroy()),
    stop() {
      isStopping = true;
      process.kill(-child.pid!, "SIGTERM");
      return ended;
    },
  };
}

/** httpxy has no option for the size of a reply's head, and only the agent sees a request before its parser is made. */
function newAgent(): Agent {
  const agent = new Agent({ keepAlive: true, timeout: IDLE_MS }) as Agent & {
    addRequest(request: ClientRequest, options: object): void;
  };
  const add = agent.addRequest.bind(agent);
  agent.addRequest = (request, options) => add(Object.assign(request, { maxHeaderSize: MAX_HEADER_BYTES }), options);
  return agent;
}

/** Says how it ended, once its last output has been passed on. */
async function endOf(child: ChildProcess): Promise<string> {
  const [code, signal] = (await once(child, "exit")) as [number | null, string | null];
  // What the shell has started may still be shutting down, and holds the output's pipe until then.
  const outputs = [child.stdout!, child.stderr!].map((stream) => stream.closed || once(stream, "close"));
  await Promise.race([Promise.all(outputs), sleep(signal === "SIGTERM" ? 4 * LAST_OUTPUT_MS : LAST_OUTPUT_MS)]);
  if (signal === "SIGKILL") return "was killed, as happens when it needs more than memoryMb,";
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}

/**
 * The server binds it later, so it is below the range that the system hands out meanwhile. It follows from the process's
 * id, so that the pods of a local cloud, which share their ports, do not choose the same one.
 */
async function freePort(port = FIRST_PORT + (process.pid % PORTS)): Promise<number> {
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort(port + 1);
  }
  await once(server.close(), "close");
  return port;
}

/** "localhost" may have meant either. */
async function hostThatListens(port: number): Promise<string | undefined> {
  for (const host of ["127.0.0.1", "::1"]) {
    const socket = connect(port, host);
    const listens = await once(socket, "connect").then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (listens) return host;
  }
  return undefined;
}
