import { setTimeout as sleep } from "node:timers/promises";
import { appFiles, appStack, migrations, requireAnswer } from "../app";
import { idleStack } from "../idle";
import { againstLimit, backToBack, Required } from "../model";
import { type Figure, mean, range, REALISTIC, type Row, seconds, seededCloud, type Stack, sum } from "../setup";

const ROUNDS = 3;
/** Longer than the engine takes to start. From then on, a realistic `up` mostly waits. */
const STAGGER_MS = 20_000;

/** The first `up` of the five-line app, and one after a change to its code and its SQL. */
export const app: Row = async ({ seed }) => {
  const [firsts, changes, needless] = [[], [], []];
  for (const round of range(ROUNDS)) {
    const engine = await idleSeconds();
    await using cloud = await seededCloud(seed + round);
    using stack = await appStack(cloud.env);
    const required = new Required(cloud, seed + round);
    firsts.push({ ...(await firstUp(stack, required)), engine: engine.first });
    changes.push({ ...(await changeUp(stack, required)), engine: engine.again });
    needless.push(required.needless());
  }
  return [...firstFigures(firsts, 1.1), ...againstLimit("up of code and SQL", means(changes), 1.15), total(needless)];
};

/** The first `up` with operations of a realistic length, in real time. */
export const realistic: Row = async ({ seed }) => {
  const engines: number[] = [];
  while (engines.length < ROUNDS) engines.push((await idleSeconds()).first);
  const needless: Figure[] = [];
  const firsts = range(ROUNDS).map(async (round) => {
    await sleep(round * STAGGER_MS);
    await using cloud = await seededCloud(seed + round, REALISTIC);
    using stack = await appStack(cloud.env);
    const required = new Required(cloud, seed + round, REALISTIC);
    const first = await firstUp(stack, required);
    needless.push(required.needless());
    return { ...first, engine: engines[round] };
  });
  return [...firstFigures(await Promise.all(firsts), 1.05), total(needless)];
};

/** A new idle program of the app's size and language: its first `up`, and the next. */
async function idleSeconds() {
  using stack = await idleStack({ resources: 7, components: 3, tsconfig: appFiles["tsconfig.json"] });
  return { first: await seconds(stack.up), again: await seconds(stack.up) };
}

/** docs/performance.md justifies each step. */
async function firstUp(stack: Stack, required: Required) {
  const measured = await seconds(stack.up);
  await requireAnswer(stack);
  const instance = nameOf(stack, ":Postgres");
  const create = required.operation(instance, "create");
  const user = required.operation(instance, "create_user", nameOf(stack, ":PostgresUser"));
  const database = required.operation(instance, "create_database", nameOf(stack, ":PostgresDatabase"));
  const nubes = backToBack([create, user, database], [database]);
  const { runner, job, build, pod } = slessWork(stack, required);

  const migrated = Math.max(nubes, runner) + job;
  return {
    measured,
    platform: Math.max(migrated, build) + pod,
    overlapSaves: Math.min(nubes, runner) + Math.min(migrated, build),
  };
}

/** The new code reads the new migration's table. */
async function changeUp(stack: Stack, required: Required) {
  stack.write({
    ...migrations(2),
    "api/handler.ts": appFiles["api/handler.ts"].replace("FROM notes", "FROM t0001_more"),
  });
  const measured = await seconds(stack.up);
  await requireAnswer(stack);
  return { measured, platform: sum(Object.values(slessWork(stack, required))) };
}

function slessWork(stack: Stack, required: Required) {
  const served = nameOf(stack, "HttpFunction$pulumi-nodejs:dynamic/sless:Function");
  return {
    runner: required.build(nameOf(stack, "Migrations$pulumi-nodejs:dynamic/sless:Function")),
    job: required.job(nameOf(stack, ":Job")),
    build: required.build(served),
    pod: required.podStart(served),
  };
}

function nameOf(stack: Stack, type: string): string {
  return stack.checkpoint().resources!.find(({ urn }) => urn.includes(`${type}::`)).outputs.name;
}

function firstFigures(rounds: (Awaited<ReturnType<typeof firstUp>> & { engine: number })[], goal: number): Figure[] {
  const times = means(rounds);
  return [
    ...againstLimit("first up", times, goal),
    { what: "saved by building while Nubes works", value: times.overlapSaves, unit: "s" },
  ];
}

function means<T extends Record<string, number>>(rounds: T[]): T {
  return Object.fromEntries(Object.keys(rounds[0]).map((key) => [key, mean(rounds.map((one) => one[key]))])) as T;
}

function total(figures: Figure[]): Figure {
  return { ...figures[0], value: sum(figures.map(({ value }) => value)) };
}
