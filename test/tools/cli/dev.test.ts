import { chmodSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { writeFiles } from "../../support/project";
import { returning } from "../../support/raw-sless";
import { createMachine, PRELUDE } from "../testing/support";
import { cli, descendants, stillRunning } from "./support";

test("dev outlives a broken handler, deploys each save, and leaves nothing after Ctrl-C in mid-deployment", async () => {
  const program = `${PRELUDE} new Database("db");
    new HttpFunction("api", { sourceDir: "api", probe: { method: "GET" }, env: { WORD: config.require("word"), ...require("../shared") } });`;
  const handler = (reply: string) => ({
    "api/handler.js": returning(`console.log("called") ?? ${reply}`)["handler.js"],
  });
  const { scratch, dir, env } = createMachine({ "index.js": program, ...handler("half typed") });
  const shared = join(scratch, "shared");
  writeFiles(shared, { "index.js": "" });
  const TMPDIR = join(scratch, "tmp");
  mkdirSync(TMPDIR);
  // PostgreSQL runs as another user under root.
  for (const path of [scratch, TMPDIR]) chmodSync(path, 0o1777);
  const dev = cli(["dev", dir, "-c", "word=one", "--watch", shared], { env: { ...env, TMPDIR } });
  onTestFinished(async () => {
    dev.kill();
    await dev;
    rmSync(scratch, { recursive: true });
  });
  await dev.prints(/SyntaxError[^]*its handler does not load/);
  await dev.prints(/Save a file to try again/);

  writeFiles(dir, handler(`(process.env.HANG ? new Promise(() => console.log("hanging")) : process.env.WORD)`));
  await dev.prints(/handler\.js changed/);
  const [, url, address] = await dev.prints(/^api +(http\S+)\ndb +(postgresql:\S+)$/m);
  await dev.prints(/Ready in/);
  expect(await (await fetch(url)).json()).toBe("one");
  await dev.prints(/^api \| called$/m);
  expect((await execa("sh", ["-c", `psql '${address}' -XAtc 'SELECT 6 * 7'`], { env })).stdout).toBe("42");

  // A probe that gets no answer is a step that the first Ctrl-C waits for.
  writeFiles(shared, { "index.js": `exports.HANG = "yes";` });
  await dev.prints(/hanging/);
  const started = descendants(dev.pid!);
  dev.kill("SIGINT");
  await dev.prints(/Stopping/);
  // Any sooner, and it would count as npm's echo of the first.
  await sleep(600);
  dev.kill("SIGINT");
  const { all, exitCode } = await dev;
  expect([exitCode, all]).toEqual([130, expect.stringContaining("Stopped without waiting")]);
  expect(all).not.toContain("\x1b[");
  expect(stillRunning(started)).toEqual([]);
  expect(readdirSync(TMPDIR).filter((name) => name.includes("sless"))).toEqual([]);
  expect(readdirSync(dir).sort()).toEqual(["Pulumi.yaml", "api", "index.js", "package.json"]);

  const late = await cli(["sql", "db", "--write", "DROP TABLE notes"], { cwd: dir, env });
  expect([late.exitCode, late.stderr]).toEqual([2, expect.stringContaining("dev is not running")]);
});

test("a --secret without its key is refused, and not quoted", async () => {
  const { exitCode, all } = await cli(["dev", "--secret", "key:hunter2"]);
  expect([exitCode, all]).toEqual([2, expect.stringContaining("KEY=VALUE")]);
  expect(all).not.toContain("hunter2");
});
