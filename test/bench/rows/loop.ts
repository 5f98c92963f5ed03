// The two loops that a developer sits in, on the project that `init` writes.
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { createEnvironment } from "../../../src/tools/testing";
import { ready } from "../../tools/cli/dev-support";
import { cli } from "../../tools/cli/support";
import { cleanEnv, root } from "../../support/project";
import { median, openStack, type Row, seconds } from "../setup";

async function newProject() {
  const scratch = mkdtempSync(join(tmpdir(), "sless-test-"));
  symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"));
  const dir = join(scratch, "shop");
  await cli(["init", dir]);
  return { dir, [Symbol.dispose]: () => rmSync(scratch, { recursive: true }) };
}

async function medianOf(count: number, measure: (round: number) => Promise<number>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < count; round++) times.push(await measure(round));
  return median(times);
}

/** From a save of the handler until its URL gives the new answer, against an `up` that changes nothing. */
export const save: Row = async () => {
  using project = await newProject();
  const { dir } = project;
  await using cloud = await startLocalCloud();
  using stack = await openStack({ dir, stack: "bench", env: cloud.env });
  await stack.up();
  const unchanged = await medianOf(5, () => seconds(stack.up));

  const dev = cli(["dev", dir]);
  try {
    const { api } = await ready(dev);
    const handler = join(dir, "api/handler.ts");
    const code = readFileSync(handler, "utf8");
    const saved = await medianOf(9, async (round) => {
      await sleep(500);
      return seconds(async () => {
        writeFileSync(handler, code.replace("SELECT *", `SELECT 'edit ${round}' AS edit, *`));
        while (!(await (await fetch(api)).text()).includes(`edit ${round}`)) await sleep(10);
      });
    });
    return [
      { what: "a save, in ms", value: Math.round(saved * 1000), unit: "" },
      { what: "an up that changes nothing", value: unchanged, unit: "s" },
      { what: "the save, to that up", value: saved / unchanged, unit: "x", goal: { atMost: 0.15 } },
    ];
  } finally {
    dev.kill("SIGINT");
    await dev;
  }
};

/** `resetData()` after a test's writes, against a new environment. */
export const reset: Row = async () => {
  using project = await newProject();
  const create = () => createEnvironment({ dir: project.dir, env: cleanEnv() });
  await using env = await create();
  const fresh = await medianOf(3, async () => {
    const start = performance.now();
    const another = await create();
    const elapsed = (performance.now() - start) / 1000;
    await another.destroy();
    return elapsed;
  });
  const resetting = await medianOf(9, async () => {
    await env.sql("INSERT INTO notes (text) SELECT 'more' FROM generate_series(1, 1000)");
    return seconds(env.resetData);
  });
  if ((await env.sql("TABLE notes")).length !== 1) throw new Error("The rows are not the seeded ones.");
  return [
    { what: "resetData, in ms", value: Math.round(resetting * 1000), unit: "" },
    { what: "a new environment", value: fresh, unit: "s" },
    { what: "resetData, to that", value: resetting / fresh, unit: "x", goal: { under: 0.1 } },
  ];
};
