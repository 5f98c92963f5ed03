// One seed: two stacks and a cloud that live through several rounds. The first creates a stack, and the last destroys both.
import assert from "node:assert/strict";
import { type LocalCloud, startLocalCloud } from "../../src/tools/local-cloud";
import { RawNubes } from "../support/raw-nubes";
import { Audit, runningInstance } from "./audit";
import { killsWithin } from "./crash";
import { type Dice, diceOf } from "./dice";
import { type Command, Driver } from "./driver";
import { drawFaults, excusesFor, idOf, slowWork } from "./faults";
import { Neighbour, NEIGHBOUR_PROGRAM } from "./neighbour";
import { filesOf, PROGRAM, SECRET } from "./program";
import { changeStack, firstStack, type Stack, writesFor } from "./stack";
import { playTwin } from "./twin";

export interface Round {
  number: number;
  command: Command;
  changes: string[];
  faults: string[];
  /** For each kill, the steps that the engine had under way. */
  kills: string[][];
  /** Data was taken back by its name, and then adopted. */
  adopted?: boolean;
}

const LEFT_RUNNING = /was not (suspended|deleted), because it holds the databases/;
const MIGRATION_FAILED = /Job \(schema[\w-]*\):\s+error/;

/** Rejects at the first round that goes wrong, with what Pulumi printed in it. */
export async function runSeries(seed: number, rounds: number, onRound: (round: Round) => void = () => {}) {
  const runs: string[] = [];
  await using cloud = await startLocalCloud({
    seed,
    timing: { operationMs: [100, 400], buildMs: [100, 400], jobMs: [50, 400], finalizerMs: [50, 300] },
    onLog: ({ text }) => void (text.startsWith("run ") && runs.push(text)),
  });
  const secrets = secretsOf(cloud);
  const [main, other] = await Promise.all([
    Driver.open("test", PROGRAM, cloud, secrets),
    Driver.open("neighbour", NEIGHBOUR_PROGRAM, cloud, secrets),
  ]);
  const series = new Series(cloud, main, new Neighbour(cloud, other), firstStack(diceOf(seed, "stack")), runs);
  try {
    for (let number = 1; number <= rounds; number++) {
      const round: Round = { number, command: "up", changes: [], faults: [], kills: [] };
      main.output = other.output = "";
      await series.play(round, diceOf(seed, `round ${number}`), rounds - number).catch((error) => {
        const replay = `npm run chaos -- --seed ${seed} --rounds ${rounds}`;
        const summary = `Seed ${seed} failed in ${describe(round)}\n${error.message}\nReplay it with: ${replay}`;
        throw new Error(`${main.output}\n${other.output}\n${summary}`, { cause: error });
      });
      onRound(round);
    }
  } finally {
    for (const { project } of [main, other]) project.remove();
  }
}

/** Every secret that the cloud has held at any of the calls. */
function secretsOf({ env, control }: LocalCloud) {
  const secrets = new Set([SECRET, env.NUBES_TOKEN]);
  return () => {
    const users = control.nubes.held().flatMap(({ users }) => Object.values(users));
    const passwords = [
      ...users.map(({ password }) => password),
      ...control.sless.variables().map((env) => env.PGPASSWORD),
    ];
    for (const password of passwords) if (password) secrets.add(password);
    return secrets;
  };
}

export function describe({ number, command, changes, faults, kills, adopted }: Round): string {
  const killed = kills.map((steps) => `killed while ${[...new Set(steps)].join(", ") || "between steps"}`);
  const what = `round ${number}: ${[command, ...changes].join(", ")}`;
  return [what, faults.join(" "), ...killed, ...(adopted ? ["adopted what it took back"] : [])].join("; ");
}

class Series {
  private live = false;
  private readonly audit: Audit;
  private readonly expectedRuns: string[] = [];
  private migrationJobs = 0;

  constructor(
    private readonly cloud: LocalCloud,
    private readonly main: Driver,
    private readonly neighbour: Neighbour,
    private stack: Stack,
    private readonly runs: string[],
  ) {
    this.audit = new Audit(cloud, () => neighbour.driver.names);
  }

  async play(round: Round, dice: Dice, roundsLeft: number) {
    const { main, neighbour } = this;
    const before = this.stack;
    if (this.live && (roundsLeft === 0 || (roundsLeft > 1 && dice.chance(0.12)))) round.command = "destroy";
    const isUpdate = this.live && round.command === "up";
    const writes = round.command === "up" ? this.edit(round, dice) : writesFor(this.stack, "destroy");
    // What a stack has retained goes by the stack's name, and under another name it would get a twin.
    if (isUpdate && this.stack.instance.onDelete === "delete" && dice.chance(0.3)) {
      round.changes.push("rename the stack");
      await main.rename(`test${round.number}`);
    }
    const isCut = isUpdate && this.stack.migrations > before.migrations && dice.chance(0.6);
    if (isCut) await this.cutMigration(round);
    const beside = isUpdate && dice.chance(neighbour.isLive ? 0.3 : 0.4) ? neighbour.plan(dice) : undefined;
    if (beside) round.changes.push(`the neighbour's ${beside}`);
    const untouched = await neighbour.snapshot();

    const faults = drawFaults(dice, before.login.declared || this.stack.login.declared);
    const drivers = beside ? [main, neighbour.driver] : [main];
    if (!isCut && dice.chance(0.5)) faults.push(slowWork(() => drivers.some(({ run }) => run?.isStruck())));
    round.faults = faults.map(idOf);
    const excuses = [...excusesFor(round.faults), ...(isCut ? [MIGRATION_FAILED] : [])];
    this.cloud.control.inject(...drivers.map((driver) => driver.watchWrites()), ...faults);
    const owned = [main.names, neighbour.driver.names];
    const commands = [
      main.carryOut(round.command, killsWithin(writes, dice), excuses),
      ...(beside ? [neighbour.driver.carryOut(beside, killsWithin(8, dice), excuses)] : []),
    ];
    // After a rename, the first stack's functions take the new name only in this round's `up`.
    const hasTwin = isUpdate && !round.changes.includes("rename the stack") && dice.chance(0.35);
    if (hasTwin) round.changes.push("a twin on a second backend");
    const twin = hasTwin && playTwin(this.cloud, main.project.env.PULUMI_STACK, this.stack, secretsOf(this.cloud));
    await Promise.allSettled([...commands, twin]);
    await twin;
    round.kills = (await Promise.all(commands)).flat();
    this.cloud.control.clearFaults();
    main.checkHasNotWritten([...owned[1], ...neighbour.driver.names]);
    if (beside) neighbour.driver.checkHasNotWritten([...owned[0], ...main.names]);

    this.live = round.command === "up";
    if (this.live) await this.audit.checkIsThere(this.stack);
    if (beside) await neighbour.finish(beside);
    else assert.deepEqual(await neighbour.snapshot(), untouched, "the neighbour's objects were touched");
    await neighbour.check(round.number);
    if (this.live) round.adopted = await main.adoptUnproven();
    else await this.finishDestroy(round);
    await this.check(round);
    // It costs a run of the engine, so a series takes it once.
    if (roundsLeft === 1 && round.number > 1) await main.clearPendingCreates();
  }

  private async cutMigration(round: Round) {
    round.changes.push("cut that migration's connection");
    await this.audit.cutMigration(this.stack);
    this.migrationJobs++;
  }

  /** An instance runs on under a database that is not in the state. Its user does by hand what the warning says. */
  private async finishDestroy(round: Round) {
    const { main, neighbour, stack } = this;
    const running = runningInstance(this.cloud);
    if (!running || !LEFT_RUNNING.test(main.output)) return;
    const hasLeft = stack.databases.some(({ declared, onDelete }) => !declared && onDelete === "retain");
    const wasRepeated = main.output.split("$ pulumi destroy").length > 2;
    const hasReason = neighbour.isLive || (stack.instance.onDelete === "suspend" && (hasLeft || wasRepeated));
    assert(hasReason, "the destroy should not have left the instance running.");
    if (neighbour.isLive) {
      round.changes.push("under the neighbour");
      await neighbour.driver.carryOut("destroy", [], []);
      await neighbour.finish("destroy");
    }
    const { onDelete } = stack.instance;
    await new RawNubes(this.cloud.env).run(
      running.uid,
      onDelete,
      onDelete === "delete" ? { deleteS3Bucket: false } : {},
    );
  }

  /** Writes the program for an `up`, notes which jobs that should run, and returns about how many writes it takes. */
  private edit(round: Round, dice: Dice): number {
    const before = this.stack;
    const { stack, changes, writes } = changeStack(before, dice);
    if (round.number > 1) [this.stack, round.changes] = [stack, changes];
    const { instance, job, migrations } = this.stack;
    // A deleted instance keeps its name.
    if (!this.live && instance.name && instance.onDelete === "delete") instance.name = `mypg${round.number}`;
    if (job.declared && (!this.live || job.run !== before.job.run)) this.expectedRuns.push(`run ${job.run}`);
    if (!this.live || migrations !== before.migrations) this.migrationJobs++;
    this.main.project.write(filesOf(this.stack));
    // What was retained needs no write.
    return this.live ? writes : writesFor(this.stack, round.number === 1 ? "up" : "destroy");
  }

  private async check(round: Round) {
    await this.audit.check(this.stack, this.live, round.number);
    assert.deepEqual(this.runs, this.expectedRuns);
    const jobs = this.cloud.control.timeline.filter(({ kind }) => kind === "job");
    const migrationJobs = jobs.filter(({ subject }) => subject.includes("/schema-migrations"));
    assert.equal(migrationJobs.length, this.migrationJobs, "the migrations' job should run once for each change");
    this.main.checkState(this.live);
  }
}
