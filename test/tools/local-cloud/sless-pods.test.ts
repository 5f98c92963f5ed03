import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { World } from "../../support/direct";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { returning } from "../../support/raw-sless";
import { until } from "../../support/until";
import { ownServer } from "./own-server";

async function start() {
  const logs = [];
  const world = new World(await startLocalCloud({ onLog: ({ text }) => logs.push(text) }));
  return Object.assign(world, { printed: (line) => until(() => logs.some((text) => text.match(line))) });
}

const post = (event) => ({ method: "POST", body: JSON.stringify(event) });
const loadErrorOf = ({ headers }) => atob(headers.get("x-sless-local-load-error") ?? "");

test("an old pod serves until a new one is ready, and then gets SIGTERM", async () => {
  await using world = await start();
  const { sless, printed } = world;
  const gate = join(world.code(), "open");
  const version = (name, isReady) =>
    ownServer(`
      process.on("SIGTERM", () => console.log("${name} got SIGTERM"));
      return ({ headers }, response) => {
        if (headers["user-agent"] === "kube-probe/1.34") console.log("${name} was probed");
        response.writeHead(${isReady} ? 200 : 503).end("${name}");
      };`);
  await sless.deploy("services/s", version("old", true));
  await sless.answers("s");

  await sless.build("services/s", { "handler.js": "throw new Error('broken')" });
  const beside = await until(() => sless.call("s"), loadErrorOf);
  expect([beside.text, loadErrorOf(beside)]).toEqual(["old", expect.stringContaining("Error: broken")]);

  await sless.build("services/s", version("new", `require("fs").existsSync(${JSON.stringify(gate)})`));
  await printed("new was probed");
  const meanwhile = await sless.call("s");
  expect([meanwhile.text, loadErrorOf(meanwhile)]).toEqual(["old", ""]);

  writeFileSync(gate, "");
  await printed("old got SIGTERM");
  expect((await sless.call("s")).text).toBe("new");
});

test("a pod that is not ready gets no call, and one that has never been called can stand in for it", async () => {
  await using world = await start();
  const { sless, count } = world;
  const neverReady = ownServer("return (_, response) => response.writeHead(503).end();");
  await sless.deploy("services/alone", neverReady);
  await sless.deploy("services/s", returning("'old'"));
  await until(() => count("pod-start") === 2);
  await sless.build("services/s", neverReady);
  await until(() => count("pod-start") === 3);

  expect(await sless.call("alone")).toMatchObject({ status: 502, text: expect.stringContaining("unreachable") });
  expect((await sless.call("s")).json).toBe("old");
});

test("a pod that exits is restarted, and what it started in a session of its own ends with it", async () => {
  await using world = await start();
  const { sless, printed } = world;
  const handler = `
    require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" });
    console.log("loaded in", process.pid);
    exports.handle = (event) => (event.dies ? process.exit(1) : { pod: process.pid });`;
  await sless.deploy("services/s", { "handler.js": handler });
  const { pod } = (await sless.answers("s")).json;
  const died = await sless.call("s", post({ dies: true }));
  expect([died.status, loadErrorOf(died)]).toEqual([502, ""]);
  // The child holds the pod's output open, so there is no restart before it has gone.
  await printed(new RegExp(`loaded in (?!${pod}$)`));
  expect((await sless.answers("s")).json.pod).not.toBe(pod);
});

test("a pod or a job is killed at its memory limit, which counts all its processes and no file's pages", async () => {
  await using world = await start();
  const { sless, printed } = world;
  const killed = /OOMKilled: it used \d+ MB of memory, and its limit is 40 MB\. Raise memoryMb/;
  const handler = `import os, time
shared = b"x" * 15_000_000
def handle(event):
    children = []
    for _ in range(3):
        children.append(os.fork())
        if children[-1] == 0:
            os.setsid()
            own = b"x" * event.get("bytes", 0)
            time.sleep(600 if own else 1.5)
            os._exit(0)
    return [os.waitpid(child, 0)[1] for child in children]`;
  await sless.deploy("functions/f", { "handler.py": handler }, { runtime: "python3.11", memory_mb: 40 });
  await sless.post("triggers", { name: "t", type: "http", function: "f" });
  expect((await sless.answers("f")).json).toEqual([0, 0, 0]);
  expect((await sless.call("f", post({ bytes: 15_000_000 }))).status).toBe(502);
  await printed(killed);

  await sless.post("jobs", { name: "j", function: "f", run_id: 1, event_json: '{"bytes":15000000}' });
  expect(await sless.reaches("jobs/j", "Failed", "Succeeded")).toMatchObject({
    phase: "Failed",
    message: expect.stringMatching(killed),
  });

  // Node's own program is larger than this limit.
  const waits = "new Promise((done) => setTimeout(done, 1500, 1))";
  await sless.deploy("services/small", returning(waits), { memory_mb: 40 });
  expect((await sless.answers("small")).json).toBe(1);
  await sless.build("services/small", {
    "handler.mjs": `globalThis.kept = Buffer.alloc(90e6, 1); await new Promise(() => setInterval(() => {}, 1000));`,
  });
  expect(loadErrorOf(await until(() => sless.call("small"), loadErrorOf))).toMatch(killed);
});
