// Compares what the platform really holds with what the program declares. It trusts neither the providers nor the state.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Client } from "pg";
import type { LocalCloud } from "../../src/local";
import { rawSless, type RawSless } from "../support/raw-sless";
import { SECRET } from "./program";
import { type Database, declared, type Stack, type Workload } from "./stack";

/** A generated name, with its hash and any counter as a star. */
const masked = (name: string) =>
  name.replace(/^(pg|ann|bob|shop|logs|api|tick|web|task|worker|schema-migrations)-?[a-z0-9]{8}(-\d+)?$/, "$1*");
const nameOf = ({ key, name }: { key: string; name?: string }) => name ?? `${key}*`;
const ownerOf = ({ key, owner }: Database) => nameOf({ key, name: owner });

/** No client can see the end of a hidden finalizer, or of a rollout while the old pods still answer. */
async function settlesAs(read: () => Promise<unknown>, expected: unknown) {
  for (let tries = 0; tries < 40; tries++, await sleep(200)) {
    if (isDeepStrictEqual(await read(), expected)) return;
  }
  assert.deepEqual(await read(), expected);
}

export class Audit {
  /** The databases that should exist, declared or retained, each with the rows that were put into it. */
  private readonly databases = new Map<string, { database: Database; rows: number[] }>();
  private readonly sless: RawSless;

  constructor(private readonly cloud: LocalCloud) {
    this.sless = rawSless(cloud);
  }

  /** `live` is false after a destroy. Each database then gets a row, which later rounds must find. */
  async check(stack: Stack, live: boolean, round: number) {
    for (const database of stack.databases) {
      const known = this.databases.get(database.key);
      if (live && database.declared) this.databases.set(database.key, known ?? { database, rows: [] });
      else if (database.onDelete === "delete") this.databases.delete(database.key);
    }
    const expected = [...this.expectedInNubes(stack, live), ...(live ? expectedInSless(stack) : [])];
    await settlesAs(async () => [...this.heldInNubes(), ...(await this.heldInSless())].sort(), expected.sort());
    await settlesAs(async () => this.cloud.control.sless.leakedRoutes(), []);
    await this.checkRows(stack, round);
    if (live) await this.checkAnswers(stack);
  }

  private get instances() {
    return this.cloud.control.nubes.held().filter(({ status }) => status !== "deleted");
  }

  private expectedInNubes({ instance, users }: Stack, live: boolean): string[] {
    if (!live && instance.onDelete === "delete") return [];
    return [
      `instance ${nameOf(instance)} ${live ? "running" : "suspended"} ${instance.memoryMb}`,
      ...(live ? declared(...users) : []).map((user) => `user ${nameOf(user)} ${user.role}`),
      ...[...this.databases.values()].flatMap(({ database }) => [
        `user ${ownerOf(database)} ddl_user`,
        `database ${nameOf(database)} of ${ownerOf(database)}`,
      ]),
    ];
  }

  private heldInNubes(): string[] {
    return this.instances.flatMap(({ name, status, params, users, databases }) => [
      `instance ${masked(name)} ${status} ${(params.clusterConfiguration as any)?.memory}`,
      ...Object.entries(users).map(([user, { role, ghost }]) => `user ${masked(user)} ${ghost ? "ghost" : role}`),
      ...Object.entries(databases).map(([database, { owner }]) => `database ${masked(database)} of ${masked(owner)}`),
    ]);
  }

  private async heldInSless(): Promise<string[]> {
    const describe = (kind: string, { name, phase, type, schedule, function: target }: any) =>
      [kind, masked(name), kind === "trigger" ? type : phase, schedule, target && masked(target)].filter(Boolean);
    const lists = ["function", "service", "trigger", "job"].map(async (kind) =>
      (await this.sless.list(`${kind}s`)).map((object) => describe(kind, object).join(" ")),
    );
    return (await Promise.all(lists)).flat();
  }

  private async checkRows(stack: Stack, round: number) {
    for (const { database, rows } of this.databases.values()) {
      const [{ uid, databases }] = this.instances;
      const name = Object.keys(databases).find((name) => masked(name) === nameOf(database));
      const client = new Client(this.cloud.control.nubes.adminUrl(uid, name));
      const numbers = async (table: string) =>
        (await client.query(`SELECT n FROM ${table} ORDER BY n`)).rows.map(({ n }) => n);
      await client.connect();
      try {
        await client.query("CREATE TABLE IF NOT EXISTS rounds (n int)");
        assert.deepEqual(await numbers("rounds"), rows, `${name} has lost rows`);
        await client.query("INSERT INTO rounds VALUES ($1)", [round]);
        rows.push(round);
        if (database.key !== stack.databases[0].key) continue;
        const steps = Array.from({ length: stack.migrations }, (_, index) => index + 1);
        assert.deepEqual(await numbers("steps"), steps, "each migration should have run once");
      } finally {
        await client.end();
      }
    }
  }

  private async checkAnswers(stack: Stack) {
    const [, owner] = Object.entries(this.instances[0].users).find(
      ([name]) => masked(name) === ownerOf(stack.databases[0]),
    )!;
    for (const workload of declared(...stack.functions, stack.service)) {
      const { code, setting } = workload;
      const expected = {
        code,
        setting,
        secret: SECRET,
        ...(workload !== stack.service && { password: owner.password }),
      };
      await settlesAs(() => this.call(workload, stack), expected);
    }
  }

  private async call(workload: Workload, { service }: Stack): Promise<unknown> {
    const kinds = workload === service ? "services" : workload.schedule ? "triggers" : "functions";
    const wanted = workload.schedule ? `${workload.key}*` : nameOf(workload);
    const { name } = (await this.sless.list(kinds)).find(({ name }) => masked(name) === wanted);
    if (!workload.schedule) return (await this.sless.call(name)).json;
    const { body } = await this.cloud.control.sless.fireCron(this.sless.namespace, name);
    return typeof body === "string" ? JSON.parse(body) : body;
  }
}

function expectedInSless({ functions, service, job }: Stack): string[] {
  return [
    "function schema-migrations* Ready",
    "job schema-migrations* Succeeded schema-migrations*",
    "function worker* Ready",
    ...declared(job).map(() => `job ${nameOf(job)} Succeeded worker*`),
    ...declared(service).map(() => `service ${nameOf(service)} Ready`),
    ...declared(...functions).flatMap((fn) => [
      `function ${nameOf(fn)} Ready`,
      `trigger ${fn.schedule ? `${fn.key}* cron ${fn.schedule}` : `${nameOf(fn)} http`} ${nameOf(fn)}`,
    ]),
  ];
}
