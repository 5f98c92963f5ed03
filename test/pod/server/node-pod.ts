// The Node wrapper as a process, under a runtime of a few lines, so that a test can send it signals and any Host.
import { once } from "node:events";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { archiveOf, folder } from "../../artifact/folders";
import { send } from "./client";

const RUNTIME = `require("./sless_entry.js");
process.chdir("..");
process.on("SIGTERM", () => process.exit(9));
const server = http.createServer().listen(0, "127.0.0.1", () => console.log("port", server.address().port));`;

export async function startPod(files, spec = {}, env = {}) {
  const cwd = folder(await archiveOf(folder(files), spec));
  const pod = execa(process.execPath, ["-e", RUNTIME], {
    cwd,
    env,
    reject: false,
    all: true,
    forceKillAfterDelay: false,
  });
  onTestFinished(() => void pod.kill("SIGKILL"));
  const url = `http://127.0.0.1:${/port (\d+)/.exec(String(await once(pod.stdout, "data")))![1]}`;
  const kubelet = async () => (await send(url, { headers: { "user-agent": "kube-probe/1.34" } })).status;
  return { pod, url, kubelet };
}
