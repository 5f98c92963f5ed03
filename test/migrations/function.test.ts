// The function and the job of a `Migrations`, through the provider.
import { expect } from "vitest";
import { readMigrations } from "../../src/migrations/plan";
import { planHashOf } from "../../src/migrations/source";
import { folder, hashOf } from "../source/folders";
import { test } from "../support/direct";
import { writeFiles } from "../support/project";
import { entries, first, logs, newDatabase } from "./databases";

test("a job that failed under version 0.1.0 runs again with today's runner", async ({ world: { stack } }) => {
  const db = await newDatabase();
  const journal = (...tags: string[]) => ({
    "meta/_journal.json": JSON.stringify({ entries: tags.map((tag) => ({ tag })) }),
  });
  const dir = folder({ ...first, "2.sql": logs("two"), "3.sql": logs("three"), ...journal("1_init", "2") });
  const old = folder({ "runner.js": "exports.handle = () => { console.error('the old runner'); process.exit(1); };" });
  const env = { MIGRATIONS_URL: db.url };
  const { name } = await stack.up("sless.Function schema", { sourceDir: old, entrypoint: "runner.handle", env });
  const job = { function: name, rerunOn: [await hashOf(dir, { kind: "migrations" })] };
  await expect(stack.up("sless.Job schema", job)).rejects.toThrow("failed");
  expect(stack.printed).toContain("the old runner");

  const today = { ...job, planHash: planHashOf(readMigrations(dir)), migrations: { dir, timeoutSec: 600 } };
  await stack.up("sless.Job schema", today);
  expect(await db.column(entries)).toEqual(["two"]);
  expect(await stack.preview("sless.Job schema", today)).toBe("same");

  writeFiles(dir, journal("1_init", "2", "3"));
  await stack.up("sless.Job schema", { ...today, planHash: planHashOf(readMigrations(dir)) });
  expect(await db.column(entries)).toEqual(["two", "three"]);
});

test("a new timeoutSec reaches the runner though no file has changed", async ({ world: { stack } }) => {
  const db = await newDatabase();
  const sourceDir = folder({ "1.sql": "SELECT pg_sleep(2);" });
  const args = { sourceDir, sourceKind: "migrations" };
  const { name } = await stack.up("sless.Function schema", { ...args, timeoutSec: 1 });
  await expect(stack.up("sless.Job schema", { function: name, databaseUrl: db.url })).rejects.toThrow("failed");
  expect(stack.printed).toContain("timeoutSec (1) ran out");

  await stack.up("sless.Function schema", { ...args, timeoutSec: 600 });
  await stack.up("sless.Job schema", { function: name, databaseUrl: db.url });
  expect(await db.ledger()).toEqual(["1.sql"]);
});

const RUNNER = "sless.Function schema";
const JOB = "sless.Job schema";
const runner = () => ({ sourceDir: folder(first), sourceKind: "migrations" });

test.for([{ faults: [] }, { faults: ["A20-rebuild"] }])(
  "each run migrates its job's database, with the faults $faults",
  async ({ faults }, { world }) => {
    const { stack } = world;
    world.cloud.control.inject(...faults);
    const args = runner();
    const { name } = await stack.up(RUNNER, args);
    for (const db of [await newDatabase(), await newDatabase()]) {
      await stack.up(JOB, { function: name, databaseUrl: db.url, rerunOn: [db.url] });
      expect(await db.ledger()).toEqual(Object.keys(first));
    }
    await stack.refresh(RUNNER);
    expect(await stack.preview(RUNNER, args)).toBe("same");
    expect(stack.printed).toBe("");
  },
);

test("a function that was saved with its database shows no change, also after a refresh", async ({ world }) => {
  const { stack } = world;
  const [args, db] = [runner(), await newDatabase()];
  const { name } = await stack.up(RUNNER, args);
  await stack.up(JOB, { function: name, databaseUrl: db.url });
  const { inputs, outs } = stack.state.get(RUNNER)!;
  inputs.env = outs.env = { MIGRATIONS_URL: db.url };

  expect(await stack.preview(RUNNER, args)).toBe("same");
  await stack.refresh(RUNNER);
  expect(await stack.preview(RUNNER, args)).toBe("same");
  expect(stack.printed).toBe("");
  expect(await stack.preview(RUNNER, { ...args, env: { MIGRATIONS_BASELINE: "1_init.sql" } })).toBe("update");
});

test("a job gives no database to a function that another stack has adopted", async ({ world }) => {
  const [args, db] = [runner(), await newDatabase()];
  const { name } = await world.stack.up(RUNNER, args);
  await world.otherStack().up(RUNNER, { ...args, name, adopt: true });
  await expect(world.stack.up(JOB, { function: name, databaseUrl: db.url })).rejects.toThrow(
    "belongs to another stack",
  );
  expect(world.count("job")).toBe(0);
});

test("a new job on a function of version 0.1.0 runs with today's runner", async ({ world: { stack } }) => {
  const [dir, db] = [folder(first), await newDatabase()];
  const old = { sourceDir: folder({ "runner.js": "exports.handle = () => {};" }), entrypoint: "runner.handle" };
  const job = { planHash: planHashOf(readMigrations(dir)), migrations: { dir, timeoutSec: 600 }, databaseUrl: db.url };
  await stack.command(async () => {
    await stack.up(JOB, { ...job, function: (await stack.up(RUNNER, old)).name });
  });
  expect(await db.ledger()).toEqual(Object.keys(first));
});
