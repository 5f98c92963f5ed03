// Migrations and schedules that run a command, in both languages' pods, with no engine.
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { LOCK } from "../../src/pod/tasks/postgres/lock";
import { startWorld, type World } from "../support/direct";
import { ask, clientOf, useServer } from "../pod/tasks/sql/servers";
import { root } from "../support/project";
import { until } from "../support/until";

const newDatabase = useServer("the installed PostgreSQL");
const PSQL = join(root, ".tools/bin/psql");

async function deploy(world: World, runtime: string, task: string, command: string, more = {}) {
  const args = { sourceDir: world.code({ "notes.txt": "" }), runtime, command, task, unpublished: true, ...more };
  const { name, memoryMb } = await world.stack.up("sless.Function tool", args);
  let runs = 0;
  const run = () =>
    world.stack.up(`sless.Job run${++runs}`, { function: name }).catch(() => {
      throw new Error(world.stack.lines.join("\n"));
    });
  return { name, memoryMb, run };
}

async function migrating(runtime: string, sql: string, timeoutSec = 600) {
  const world = await startWorld();
  onTestFinished(() => world[Symbol.asyncDispose]());
  const { owner } = await newDatabase("CREATE TABLE runs (n serial); CREATE TABLE gate ()");
  const { host, port, database, user, password } = owner;
  const env = { PGHOST: host, PGPORT: port, PGDATABASE: database, PGUSER: user, PGPASSWORD: password, SQL: sql, PSQL };
  const gate = clientOf(owner);
  await gate.connect();
  onTestFinished(() => gate.end());
  await gate.query("BEGIN; LOCK gate");
  const sessions = (where: string) =>
    ask(owner, `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND ${where}`);
  const tool = await deploy(world, runtime, "migrations", '"$PSQL" -c "$SQL"', { env, timeoutSec });
  return { ...tool, world, owner, gate, sessions, waiting: () => sessions("wait_event_type = 'Lock'") };
}

describe.for(["nodejs20", "python3.11"])("on %s", (runtime) => {
  const THROUGH_GATE = "TABLE gate; INSERT INTO runs DEFAULT VALUES";

  test("two deployments take turns", async () => {
    const { run, gate, waiting, sessions, owner } = await migrating(runtime, THROUGH_GATE);
    const both = Promise.all([run(), run()]);
    await until(
      () => sessions("application_name = 'sless-migrations' AND query <> ''"),
      ({ length }) => length === 2,
    );
    await until(waiting, ({ length }) => length > 0);
    expect(await ask(owner, `SELECT pg_sleep(1); SELECT pg_try_advisory_lock(${LOCK})`)).toEqual([false]);
    expect(await waiting()).toHaveLength(1);
    await gate.query("COMMIT");
    await both;
    expect(await ask(owner, "TABLE runs")).toEqual([1, 2]);
  });

  test("a timeout ends the tool and its statement, and so does the loss of the lock", async () => {
    const late = await migrating(runtime, THROUGH_GATE, 3);
    await expect(late.run()).rejects.toThrow("timeoutSec (3) ran out");
    const cut = await migrating(runtime, THROUGH_GATE);
    const failure = cut.run().catch((error) => error.message);
    await until(cut.waiting, ({ length }) => length > 0);
    await ask(
      cut.owner,
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'sless-migrations'",
    );
    expect(await failure).toContain("the connection that held its lock broke");
    for (const { gate, owner, waiting } of [late, cut]) {
      expect(await waiting()).toEqual([]);
      await gate.query("COMMIT");
      expect(await ask(owner, "TABLE runs")).toEqual([]);
    }
  });

  test("a schedule runs its command, and a line that fails ends it, with its last output and its code", async () => {
    await using world = await startWorld();
    const script = `head -c 3000000 /dev/zero | tr '\\0' x | fold; echo; echo "last $A" >&2\ntest ! -e "$FLAG" || sh -c 'exit 7'\ntouch "$FLAG"`;
    const env = { A: "pa$$word", FLAG: `${world.code({})}/ran` };
    const { name, memoryMb, run } = await deploy(world, runtime, "schedule", script, { env });
    const trigger = await world.stack.up("sless.Trigger nightly", {
      function: name,
      type: "cron",
      schedule: "0 3 1 1 *",
    });
    const fire = async () => (await world.cloud.control.sless.fireCron(world.sless.namespace, trigger.name)).status;
    expect([memoryMb, await fire(), await fire()]).toEqual([512, 200, 500]);
    const message = await run().catch((error) => error.message);
    expect(message).toMatch(/xxx\n +last pa\$\$word\n(?![^]*xxxxx)[^]*exited with code 7/);
  });
});
