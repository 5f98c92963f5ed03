// A second stack, with a database on the first one's instance. Its resources have the same logical names as the first's.
import assert from "node:assert/strict";
import type { LocalCloud } from "../../src/tools/local-cloud";
import { rawSless } from "../support/raw-sless";
import { checkRounds, runningInstance } from "./audit";
import { stateOf } from "./backend";
import type { Dice } from "./dice";
import type { Command, Driver } from "./driver";

export const NEIGHBOUR_PROGRAM = `
const { id, hasUser } = require("./stack.json");
const adopt = require("./adopt.json");
const timeouts = { create: "2m", update: "2m", delete: "2m" };

const postgres = nubes.getPostgres({ id });
const db = new Database("shop", { postgres, onDelete: "delete", timeouts, ...adopt.shop });
if (hasUser) new nubes.PostgresUser("ann", { instanceId: id, timeouts, ...adopt.ann });
exports.url = new HttpFunction("api", { sourceDir: "api", link: { db }, timeouts }).url;
`;

export class Neighbour {
  isLive = false;
  private code = 0;
  private rows: number[] = [];

  constructor(
    private readonly cloud: LocalCloud,
    readonly driver: Driver,
  ) {}

  /** Writes the program for its next command. */
  plan(dice: Dice): Command {
    if (this.isLive && dice.chance(0.25)) return "destroy";
    this.driver.project.write({
      "stack.json": JSON.stringify({ id: runningInstance(this.cloud).uid, hasUser: this.code % 2 === 1 }),
      "api/handler.js": `exports.handle = () => [${++this.code}, process.env.PGPASSWORD];`,
    });
    return "up";
  }

  async finish(command: Command) {
    this.isLive = command === "up";
    if (this.isLive) await this.driver.adoptUnproven();
    else this.rows = [];
  }

  /** Its objects as the platform has them, and the work done on them so far. */
  async snapshot() {
    const { names } = this.driver;
    const sless = rawSless(this.cloud);
    const objects = [...(await sless.list("functions")), ...(await sless.list("triggers"))];
    const members = this.cloud.control.nubes
      .held()
      .flatMap(({ users, databases }) => [...Object.entries(users), ...Object.entries(databases)]);
    const work = this.cloud.control.timeline.filter(
      ({ kind, subject, target }: any) => kind !== "lock-tail" && names.includes(target ?? subject.split("/")[1]),
    );
    return structuredClone({
      objects: objects.filter(({ name }) => names.includes(name)),
      members: members.filter(([name]) => names.includes(name)),
      work,
    });
  }

  async check(round: number) {
    this.driver.checkState(this.isLive);
    if (!this.isLive) return;
    const { objects, members } = await this.snapshot();
    assert.equal(
      objects.length + members.length,
      this.driver.names.length,
      "the neighbour lacks an object of its state",
    );

    const { uid, users, databases } = runningInstance(this.cloud);
    const database = this.driver.names.find((name) => databases[name])!;
    const reply = await fetch(stateOf(this.driver.project).resources[0].outputs.url);
    assert.deepEqual(await reply.json(), [this.code, users[databases[database].owner].password]);
    await checkRounds(this.cloud.control.nubes.adminUrl(uid, database), this.rows, round);
  }
}
