import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { PostgresServers } from "../../../src/tools/local-cloud/postgres";
import { findPrograms } from "../../../src/tools/local-cloud/postgres/programs";
import { until } from "../../support/until";

let scratch: string;

beforeEach(() => {
  scratch = mkdtempSync(path.join(tmpdir(), "папка it's "));
  chmodSync(scratch, 0o1777);
  vi.stubEnv("TMPDIR", scratch);
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(scratch, { recursive: true });
});

const folders = () => readdirSync(scratch).filter((name) => name.startsWith("pulumi-sless-data-"));

function serverPid(): number {
  const file = readdirSync(scratch, { recursive: true, encoding: "utf8" }).find((one) => one.endsWith("master.pid"));
  return parseInt(readFileSync(path.join(scratch, file), "utf8"));
}

const expectGone = (pid: number) => expect(() => process.kill(pid, 0)).toThrow("ESRCH");

describe("finding the programs", () => {
  const folder = (name: string) => mkdirSync(path.join(scratch, name), { recursive: true });

  test("follows a link, and passes over a `postgres` that has no `initdb`", async () => {
    const real = await findPrograms();
    const [lone, linked] = [folder("lone"), folder("linked")];
    writeFileSync(path.join(lone, "postgres"), "");
    symlinkSync(path.join(real, "postgres"), path.join(linked, "postgres"));
    expect(await findPrograms([lone, linked].join(path.delimiter))).toBe(real);
  });

  test("asks `pg_config` when PATH has no server", async () => {
    const real = await findPrograms();
    writeFileSync(path.join(scratch, "pg_config"), `#!/bin/sh\necho '${real}'`, { mode: 0o755 });
    expect(await findPrograms(scratch)).toBe(real);
  });

  test("says what to install", async () => {
    await expect(findPrograms(scratch)).rejects.toThrow("apt install postgresql");
  });
});

describe("clean-up", () => {
  async function startOwner() {
    const args = ["--import", "tsx", path.join(__dirname, "postgres-owner.ts")];
    const owner = spawn(process.execPath, args, { detached: true, stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void owner.kill("SIGKILL"));
    let printed = "";
    owner.stdout.on("data", (text) => (printed += text));
    await until(() => printed.includes("ready"));
    return { owner, pid: serverPid(), printed: () => printed };
  }

  test("nothing starts before an instance needs it, and nothing is left after stop", async () => {
    const cloud = await startLocalCloud();
    onTestFinished(cloud.stop);
    expect(folders()).toEqual([]);
    await cloud.control.nubes.seed({ name: "pg" });
    const pid = serverPid();
    await cloud.stop();
    expectGone(pid);
    expect(folders()).toEqual([]);
  });

  test("a stop in the middle of a start leaves nothing", async () => {
    const servers = new PostgresServers();
    const refused = expect(servers.start("tls")).rejects.toThrow();
    await until(() => folders().length > 0);
    await servers.stop();
    await refused;
    expect(folders()).toEqual([]);
  });

  test("the server and its folders go when their owner is killed", async () => {
    const { owner, pid } = await startOwner();
    owner.kill("SIGKILL");
    await until(() => folders().length === 0);
    expectGone(pid);
  });

  test("Ctrl-C leaves the server up for the owner's clean-up", async () => {
    const { owner, pid, printed } = await startOwner();
    process.kill(-owner.pid, "SIGINT");
    await once(owner, "close");
    expect(printed()).toContain("still served");
    expectGone(pid);
    expect(folders()).toEqual([]);
  });
});
