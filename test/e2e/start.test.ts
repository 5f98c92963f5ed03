import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, root } from "../support/project";
import { until } from "../support/until";

/** Runs what `npm start` runs, in a process group as a terminal would, with a folder that all its processes name. */
function start(...args: string[]) {
  const scratch = mkdtempSync(join(tmpdir(), "sless-test-"));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const [temp, home] = [join(scratch, "temp"), join(scratch, "pulumi-home")];
  for (const dir of [temp, home]) mkdirSync(dir);
  // PostgreSQL runs as another user under root.
  chmodSync(scratch, 0o755);
  const env = { ...cleanEnv(), TMPDIR: temp, PULUMI_HOME: home, NUBES_TOKEN: "the user's own" };
  const child = execa("node", ["scripts/start.mjs", ...args], {
    cwd: root,
    env,
    extendEnv: false,
    detached: true,
    reject: false,
    all: true,
  });

  const expectNothingLeft = async () => {
    // With each process's environment.
    const processes = async () =>
      (await execa("ps", ["axeww"])).stdout.split("\n").filter((line) => line.includes(temp));
    await until(processes, (lines) => lines.length === 0);
    expect([readdirSync(temp).filter((name) => name.startsWith("sless")), readdirSync(home)]).toEqual([[], []]);
  };
  return { child, expectNothingLeft };
}

test("npm start writes a row through the five-line app, destroys it and shows the 404", async () => {
  const { child, expectNothingLeft } = start();
  const { exitCode, all } = await child;
  expect(all).toMatch(/POST .*\n {2}201 [^]*GET .*\n {2}200 .*Written through[^]*pulumi destroy[^]*GET .*\n {2}404 /);
  expect(all).toMatch(/creating the account's storage for backups[^]*pulumi destroy[^]*its backups stay in the S3/);
  expect(all).not.toMatch(/warning/i);
  expect(exitCode).toBe(0);
  await expectNothingLeft();
});

test("npm start leaves nothing behind after Ctrl-C", async () => {
  const { child, expectNothingLeft } = start("postgres");
  let printed = "";
  child.all.on("data", (chunk) => (printed += chunk));
  await until(() => /PostgresUser .* creating/.test(printed) || child.exitCode !== null);
  process.kill(-child.pid!, "SIGINT");
  expect((await child).exitCode).toBe(130);
  await expectNothingLeft();
});
