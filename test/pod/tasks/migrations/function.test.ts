// The function and the job of a `Migrations`, through the provider.
import { expect } from "vitest";
import { folder } from "../../../artifact/folders";
import { test } from "../../../support/direct";
import { entries, first, logs, newDatabase } from "./databases";

test("a runner of an earlier release is replaced, and its failed job runs again", async ({ world }) => {
  const { stack, sless } = world;
  const db = await newDatabase();
  const args = { code: { kind: "migrations", dir: folder({ ...first, "2.sql": logs("two") }) } };
  const { name } = await stack.up(RUNNER, args);
  const old = { "runner.js": "exports.handle = () => { console.error('the old runner'); process.exit(1); };" };
  const { s3_key: upload } = await sless.build(`functions/${name}`, old);
  const { inputs, outs } = stack.state.get(RUNNER)!;
  for (const props of [inputs, outs]) props.__sless.format = 1;
  outs.upload = upload;
  const job = { function: name, databaseUrl: db.url };
  await expect(stack.up(JOB, job)).rejects.toThrow("failed");
  expect(stack.printed).toContain("the old runner");

  await stack.up(RUNNER, args);
  await stack.up(JOB, job);
  expect(await db.column(entries)).toEqual(["two"]);
});

test("a new timeoutSec reaches the runner though no file has changed", async ({ world: { stack } }) => {
  const db = await newDatabase();
  const dir = folder({ "1.sql": "SELECT pg_sleep(2);" });
  const args = { code: { kind: "migrations", dir } };
  const { name } = await stack.up("sless.Function schema", { ...args, timeoutSec: 1 });
  await expect(stack.up("sless.Job schema", { function: name, databaseUrl: db.url })).rejects.toThrow("failed");
  expect(stack.printed).toContain("timeoutSec (1) ran out");

  await stack.up("sless.Function schema", { ...args, timeoutSec: 600 });
  await stack.up("sless.Job schema", { function: name, databaseUrl: db.url });
  expect(await db.ledger()).toEqual(["1.sql"]);
});

const RUNNER = "sless.Function schema";
const JOB = "sless.Job schema";
const runner = () => ({ code: { kind: "migrations", dir: folder(first) } });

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

test("a function that was saved with its database keeps it, and shows no change after its upgrade", async ({
  world,
}) => {
  const { stack } = world;
  const [args, db] = [runner(), await newDatabase()];
  const { name } = await stack.up(RUNNER, args);
  await stack.up(JOB, { function: name, databaseUrl: db.url });
  const { inputs, outs } = stack.state.get(RUNNER)!;
  inputs.env = outs.env = { MIGRATIONS_URL: db.url };
  for (const props of [inputs, outs]) props.__sless.format = 1;

  await stack.up(RUNNER, args);
  expect((await world.sless.get(`functions/${name}`)).json.env_vars.MIGRATIONS_URL).toBe(db.url);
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
