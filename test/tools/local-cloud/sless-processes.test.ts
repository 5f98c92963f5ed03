import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { rawSless, returning } from "../../support/raw-sless";
import { until } from "../../support/until";

// A process whose parent has died can stay a zombie where nothing reaps it.
const running = (pids) =>
  spawnSync("ps", ["-o", "stat=", "-p", pids.join(",")], { encoding: "utf8" })
    .stdout.split("\n")
    .filter((state) => /^\s*[^Z\s]/.test(state)).length;

/** Starts a process of its own, prints both ids, and never returns to its event loop. */
const stubborn = {
  "handler.js": `exports.handle = () => {
    console.log(process.pid, require("child_process").spawn("/bin/sleep", ["600"]).pid);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)));
  };`,
};

async function startStubborn(cloud, printed) {
  const sless = rawSless(cloud);
  await sless.deploy("functions/f", stubborn);
  await sless.post("jobs", { name: "j", function: "f", run_id: 1 });
  const pids = (await until(printed)).trim().split(" ");
  expect(running(pids)).toBe(2);
  return pids;
}

test.each([
  ["stop", (cloud) => cloud.stop()],
  ["deleting a job", (cloud) => rawSless(cloud).delete("jobs/j")],
])("%s ends a busy handler and what it started", async (_, end) => {
  let printed;
  await using cloud = await startLocalCloud({ onLog: ({ text }) => (printed = text) });
  const pids = await startStubborn(cloud, () => printed);
  await end(cloud);
  await until(() => running(pids) === 0);
});

test("no process survives a SIGKILL of the cloud's owner", async () => {
  const scratch = mkdtempSync(join(tmpdir(), "sless-owner-"));
  const program = `require("./src/tools/local-cloud").startLocalCloud({ onLog: ({ text }) => process.send(text) })
    .then(({ env }) => process.send(env));`;
  const owner = spawn(process.execPath, ["--require", "tsx/cjs", "-e", program], {
    cwd: join(import.meta.dirname, "../../.."),
    env: { ...process.env, TMPDIR: scratch },
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  onTestFinished(() => {
    owner.kill("SIGKILL");
    rmSync(scratch, { recursive: true, force: true });
  });
  const [env] = await once(owner, "message");
  let printed;
  owner.on("message", (text) => (printed = text));

  const pids = await startStubborn({ env }, () => printed);
  owner.kill("SIGKILL");
  await until(() => running(pids) === 0);
});

test("twenty functions called at once all answer, from at most sixteen live processes", async () => {
  await using cloud = await startLocalCloud();
  const sless = rawSless(cloud);
  const pids = await Promise.all(
    Array.from({ length: 20 }, async (_, i) => {
      await sless.deploy(`services/s${i}`, returning("process.pid"));
      return (await sless.answers(`s${i}`)).json;
    }),
  );
  expect(new Set(pids).size).toBe(20);
  await until(() => running(pids) <= 16);
  expect((await sless.call("s0")).status).toBe(200);
});
