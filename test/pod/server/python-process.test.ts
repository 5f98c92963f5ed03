// The wrapper as a process, under a runtime of a few lines, so that the test can send it signals.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { REVISION_REQUEST } from "../../../src/pod/protocol/questions";
import { PROBE_VARIABLE } from "../../../src/pod/protocol/wrapper";
import { archiveOf, folder } from "../../artifact/folders";
import { until } from "../../support/until";
import { open, send } from "./client";

// Only the runtime knows where the libraries are, and it leaves no trace of that in the variables.
const RUNTIME = `import socket, sys
sys.path.append(sys.argv[1])
listener = socket.create_server(("127.0.0.1", 0))
print("port", listener.getsockname()[1])
sys.stdout.flush()
sys.stdin.read()
import sless_entry`;

const APP = `import asyncio, ctypes, os, subprocess, time
while os.environ.get("HELD") and not os.path.exists("go"): time.sleep(0.01)
is_well = not os.environ.get("ILL")
async def app(scope, receive, send):
    global is_well
    if scope["type"] == "lifespan":
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        print("closed the pool")
        return await send({"type": "lifespan.shutdown.complete"})
    path = scope["path"]
    if scope["type"] == "websocket":
        await receive()
        if path == "/refused": return await send({"type": "websocket.close"})
        await send({"type": "websocket.accept", "subprotocol": scope["subprotocols"][-1]})
        while (message := await receive()).get("bytes"): await send({"type": "websocket.send", "bytes": message["bytes"]})
        if message.get("text"): return await send({"type": "websocket.close", "code": 4001, "reason": "bye"})
        return print("closed with", message["code"])
    if path == "/exit": os._exit(0)
    if path == "/crash":
        subprocess.run(["echo", "from a child"])
        os.write(2, b"from C\\n")
        print("the last words")
        ctypes.string_at(0)
    if path == "/poll":
        print("polling")
        while (await receive())["type"] != "http.disconnect": pass
        return print("the caller left")
    is_well = is_well or path == "/recover"
    moved = [(b"location", b"/health"), (b"set-cookie", b"a=1")] if path == "/moved" else []
    await send({"type": "http.response.start", "status": 302 if moved else 200, "headers": moved})
    if path == "/slow":
        await send({"type": "http.response.body", "body": b"begun, ", "more_body": True})
        await asyncio.sleep(1.5)
    body = b"finished" if path == "/slow" else b"well %d" % scope["server"][1] if is_well and not moved else b"ill"
    await send({"type": "http.response.body", "body": body})`;

const IN_PROCESS = {};
const BY_COMMAND = { command: "cd . && uvicorn handler:app; true" };
const WAYS = [
  ["in the process", IN_PROCESS],
  ["by a command", BY_COMMAND],
] as const;

let libraries: string;

beforeAll(async () => {
  libraries = folder({});
  const requirements = join(__dirname, "../../../src/pod/server/python/pinned.txt");
  await execa("python3.11", ["-m", "pip", "install", "--no-compile", "--target", libraries, "-r", requirements]);
});

const unpacked = async (spec) => folder(await archiveOf(folder({ "handler.py": APP, "requirements.txt": "" }), spec));

/** `early` is called once the runtime listens, and before it loads the wrapper. */
async function startPod(spec, env = {}, early?: (url: string) => Promise<void>) {
  const cwd = await unpacked(spec);
  const options = { cwd, env, reject: false, all: true, forceKillAfterDelay: false } as const;
  const pod = execa("python3.11", ["-S", "-c", RUNTIME, libraries], options);
  onTestFinished(() => void pod.kill("SIGKILL"));
  let output = "";
  pod.stdout.on("data", (data) => (output += data));
  const printed = (text: string) => until(() => output.includes(text));
  await printed("\n");
  const url = `http://127.0.0.1:${/port (\d+)/.exec(output)![1]}`;
  await early?.(url);
  pod.stdin.end();
  const kubelet = async () => (await send(url, { headers: { "user-agent": "kube-probe/1.34" } })).status;
  return { pod, cwd, url, kubelet, printed };
}

test.for(WAYS)(
  "a call from before the port was taken waits for an app %s, and the kubelet does not",
  async ([, spec]) => {
    let waiting!: ReturnType<typeof send>;
    const { cwd, kubelet } = await startPod(spec, { HELD: "1" }, async (url) => void (waiting = send(url)));
    expect(await kubelet()).toBe(503);
    writeFileSync(join(cwd, "go"), "");
    expect([(await waiting).text, await kubelet()]).toEqual([expect.stringMatching(/^well/), 200]);
  },
);

test.for(WAYS)("SIGTERM lets a call finish, and then an app %s shuts down", async ([, spec]) => {
  const { pod, url, kubelet } = await startPod(spec);
  const slow = await open(`${url}/slow`);
  pod.kill("SIGTERM");
  await until(kubelet, (status) => status === 503);
  const late = await send(url, { headers: { connection: "keep-alive" } });
  expect([late.status, late.headers.connection]).toEqual([200, "close"]);
  expect(Buffer.concat(await slow.toArray()).toString()).toBe("begun, finished");
  expect(await pod).toMatchObject({ exitCode: 0, all: expect.stringContaining("closed the pool") });
});

test.for(WAYS)("an app %s is not ready until it passes the probe, past a redirect", async ([, spec]) => {
  const probe = JSON.stringify({ path: "/moved", expectStatus: 200, expectBody: "well" });
  const { url, kubelet } = await startPod(spec, { ILL: "1", [PROBE_VARIABLE]: probe });
  expect([(await send(url)).text, await kubelet()]).toEqual(["ill", 503]);
  expect((await send(url, { headers: REVISION_REQUEST })).json).toEqual({ revision: expect.any(String), ready: false });
  await send(`${url}/recover`);
  await until(kubelet, (status) => status === 200);
});

test.for(WAYS)("an app %s hears how its callers leave, and they hear how it closes", async ([, spec]) => {
  const { url, printed } = await startPod(spec);
  const connect = async (path = "/") => {
    const socket = new WebSocket(url.replace("http", "ws") + path, ["one", "two"]);
    await once(socket, "open");
    return socket;
  };
  const [first, big] = [await connect(), Buffer.alloc(300_000, "ab\xFF", "latin1")];
  first.send(big);
  expect([first.protocol, big.equals((await once(first, "message"))[0])]).toEqual(["two", true]);
  first.send("close it");
  expect((await once(first, "close")).map(String)).toEqual(["4001", "bye"]);
  (await connect()).close(4002);
  await printed("closed with 4002");
  await expect(connect("/refused")).rejects.toThrow("403");

  const leaving = new AbortController();
  const polling = send(`${url}/poll`, { signal: leaving.signal }).catch(() => {});
  await printed("polling");
  leaving.abort();
  await Promise.all([polling, printed("the caller left")]);
});

test.for(WAYS)("a crash of an app %s loses none of its output", async ([, spec]) => {
  const { pod, url } = await startPod(spec);
  await send(`${url}/crash`).catch(() => {});
  const { failed, all } = await pod;
  expect(failed).toBe(true);
  for (const line of ["from a child", "from C", "the last words"]) expect(all).toContain(line);
});

test("a server that exits ends its pod, and a pod that is killed takes its server along", async () => {
  const first = await startPod(BY_COMMAND);
  await send(`${first.url}/exit`).catch(() => {});
  expect(await first.pod).toMatchObject({ exitCode: 1, all: expect.stringContaining("command exited with code 0") });

  const second = await startPod(BY_COMMAND);
  const server = `http://127.0.0.1:${(await send(second.url)).text.split(" ")[1]}`;
  expect((await send(server)).status).toBe(200);
  second.pod.kill("SIGKILL");
  await until(async () => !(await send(server).catch(() => false)));
});

test("a runtime that serves in another thread finishes the call that it has accepted", async () => {
  const runtime = `import socket, sys, threading, time
sys.path.append(sys.argv[1])
import _sless_wrapper.entry
listener, accepted = socket.create_server(("127.0.0.1", 0)), threading.Event()
print(listener.getsockname()[1], flush=True)
threading.Thread(target=lambda: accepted.wait() and __import__("sless_entry")).start()
with listener.accept()[0] as caller:
    caller.recv(9999)
    accepted.set()
    time.sleep(0.1)
    caller.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\nthe runtime")`;
  const pod = execa("python3.11", ["-c", runtime, libraries], { cwd: await unpacked(IN_PROCESS), reject: false });
  onTestFinished(() => void pod.kill("SIGKILL"));
  const url = `http://127.0.0.1:${parseInt((await once(pod.stdout, "data"))[0])}`;
  expect([(await send(url)).text, (await send(url)).text]).toEqual(["the runtime", expect.stringMatching(/^well/)]);
});

test("where it has no port, `handle` says so, and a private one runs nothing", async () => {
  const script = `import json, sless_entry
print(json.dumps(sless_entry.handle(${JSON.stringify({ body: REVISION_REQUEST })})))
sless_entry.handle({"method": "GET", "path": "/", "headers": {"authorization": "Bearer t"}})`;
  const ended = await execa("python3.11", ["-c", script], { cwd: await unpacked({ token: "t" }), reject: false });
  const revision = expect.stringMatching(/^sless-revision-/);
  expect(JSON.parse(ended.stdout)).toEqual({ revision, ready: false, lacksPort: true });
  expect(ended.stderr).toContain("is private");
});
