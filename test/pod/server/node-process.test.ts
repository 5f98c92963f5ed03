// How the wrapper's process gets ready, and how it ends.
import { execa } from "execa";
import { expect, test } from "vitest";
import { REVISION_REQUEST } from "../../../src/pod/protocol/questions";
import { PROBE_VARIABLE } from "../../../src/pod/protocol/wrapper";
import { archiveOf, folder } from "../../artifact/folders";
import { until } from "../../support/until";
import { open, send } from "./client";
import { startPod } from "./node-pod";

const APP = `let isWell = !process.env.ILL;
const server = require("node:http").createServer((req, res) => {
  if (req.url === "/exit") process.exit(0);
  if (req.url === "/recover") isWell = true;
  if (req.url === "/moved") return res.writeHead(302, { location: "/health" }).end();
  if (req.url !== "/slow") return res.end(isWell ? \`well \${process.pid} \${server.address().port}\` : "ill");
  res.write("begun, ");
  setTimeout(() => res.end("finished"), 1500);
}).listen(process.env.PORT, "127.0.0.1");
process.on("SIGTERM", () => server.close(() => (console.log("closed the pool"), process.exit(0))));`;

const WAYS = [
  ["in the process", { "handler.js": APP }, {}],
  ["by a command", { "package.json": "{}", "a.js": APP }, { command: "cd . && node a.js; true" }],
] as const;

test.for(WAYS)("SIGTERM lets a call finish, and then an app %s shuts down", async ([, files, spec]) => {
  const { pod, url, kubelet } = await startPod(files, spec);
  const slow = await open(`${url}/slow`);
  pod.kill("SIGTERM");
  await until(kubelet, (status) => status === 503);
  expect((await send(url)).text).toMatch(/^well/);
  expect(Buffer.concat(await slow.toArray()).toString()).toBe("begun, finished");
  expect(await pod).toMatchObject({ exitCode: 0, all: expect.stringContaining("closed the pool") });
});

test.for(WAYS)("an app %s is not ready until it passes the probe, past a redirect", async ([, files, spec]) => {
  const probe = JSON.stringify({ path: "/moved", expectStatus: 200, expectBody: "well" });
  const { url, kubelet } = await startPod(files, spec, { ILL: "1", [PROBE_VARIABLE]: probe });
  expect([(await send(url)).text, await kubelet()]).toEqual(["ill", 503]);
  expect((await send(url, { headers: REVISION_REQUEST })).json).toEqual({ revision: expect.any(String), ready: false });
  await send(`${url}/recover`);
  await until(kubelet, (status) => status === 200);
});

test("of a list of addresses, the app is shown only the last, which the ingress added", async () => {
  const app = `module.exports = (req, res) => res.end(req.socket.remoteAddress + " " + req.headers["x-forwarded-for"]);`;
  const { url } = await startPod({ "handler.js": app });
  const headers = { "x-forwarded-for": "198.51.100.1, 192.0.2.7" };
  expect((await send(url, { headers })).text).toBe("192.0.2.7 192.0.2.7");
});

test("a server that exits ends its pod, and a pod that is killed takes its server along", async () => {
  const [, files, spec] = WAYS[1];
  const first = await startPod(files, spec);
  await send(`${first.url}/exit`).catch(() => {});
  expect(await first.pod).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("its command exited with code 0"),
  });

  const second = await startPod(files, spec);
  const server = `http://127.0.0.1:${(await send(second.url)).text.split(" ")[2]}`;
  expect((await send(server)).status).toBe(200);
  second.pod.kill("SIGKILL");
  await until(() =>
    send(server).then(
      () => false,
      () => true,
    ),
  );
});

test("where it has no port, `handle` says so, and a private one runs nothing", async () => {
  const cwd = folder(await archiveOf(folder({ "handler.js": "exports.handle = () => 'ran';" }), { token: "t" }));
  const script = `const { handle } = require("./sless_entry.js");
const events = [${JSON.stringify({ body: REVISION_REQUEST })}, { method: "GET", path: "/", headers: { authorization: "Bearer t" } }];
Promise.all(events.map((event) => handle(event).catch(String))).then((all) => console.log(JSON.stringify(all)));`;
  expect(JSON.parse((await execa(process.execPath, ["-e", script], { cwd })).stdout)).toEqual([
    { revision: expect.stringMatching(/^sless-revision-/), ready: false, lacksPort: true },
    expect.stringContaining("is private"),
  ]);
});
