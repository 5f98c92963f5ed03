// Compares what the platform really holds with what the program declares. It trusts neither the providers nor the state.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Client } from "pg";
import type { LocalCloud } from "../../src/tools/local-cloud";
import { instancesOf, S3 } from "../support/raw-nubes";
import { rawSless, type RawSless } from "../support/raw-sless";
import { SECRET } from "./program";
import { type Database, declared, type Stack, type Workload } from "./stack";

/** A generated name, with its hash and any counter as a star. */
const masked = (name: string) =>
  name.replace(
    /^(pg|ann|bob|shop|logs|api|tick|web|task|worker|app-sql|appv\d+?|schema-migrations)-?[a-z0-9]{8}(-\d+)?$/,
    "$1*",
  );
const nameOf = ({ key, name }: { key: string; name?: string }) => name ?? `${key}*`;
const ownerOf = ({ key, owner }: Database) => nameOf({ key, name: owner });

/** No client can see the end of a hidden finalizer, or of a rollout while the old pods still answer. */
async function settlesAs(read: () => Promise<unknown>, expected: unknown) {
  for (let tries = 0; tries < 40; tries++, await sleep(200)) {
    if (isDeepStrictEqual(await read(), expected)) return;
  }
  assert.deepEqual(await read(), expected);
}

export const runningInstance = (cloud: LocalCloud) => instancesOf(cloud).find(({ status }) => status === "running")!;

async function column(url: string, sql: string) {
  const client = new Client(url);
  await client.connect();
  const results = await client.query({ text: sql, rowMode: "array" }).finally(() => client.end());
  return [results].flat().at(-1)!.rows.flat();
}

/** The database must hold `rows`. It then gets one more, which later rounds must find. */
export async function checkRounds(url: string, rows: number[], round: number) {
  const found = await column(url, "CREATE TABLE IF NOT EXISTS rounds (n int); SELECT n FROM rounds ORDER BY n");
  assert.deepEqual(found, rows, `${new URL(url).pathname} has lost rows`);
  await column(url, `INSERT INTO rounds VALUES (${round})`);
  rows.push(round);
}

export class Audit {
  /** The databases that should exist, declared or retained, each with the rows that were put into it. */
  private readonly databases = new Map<string, { database: Database; rows: number[] }>();
  private readonly sless: RawSless;

  /** `others` gives the names that are another stack's. */
  constructor(
    private readonly cloud: LocalCloud,
    private readonly others: () => string[],
  ) {
    this.sless = rawSless(cloud);
  }

  /** At the moment of an `up`'s success, with no waiting. No client can see a scheduled function's pods. */
  async checkIsThere(stack: Stack) {
    const held = await this.heldInSless();
    const missing = expectedInSless(stack).filter((line) => !held.includes(line));
    assert.deepEqual(missing, [], "up has succeeded without these");
    for (const workload of declared(...stack.functions, stack.service).filter(({ schedule }) => !schedule)) {
      assert.deepEqual(await this.answerOf(workload, stack), expectedAnswer(workload, stack));
    }
  }

  /** Has the newest migration lose its connection half-way, once. */
  async cutMigration({ databases: [database], migrations }: Stack) {
    const sql = `SET ROLE "${this.find("databases", nameOf(database))[1].owner}"; CREATE SEQUENCE cut_${migrations}`;
    await column(this.urlOf(database), sql);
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
    this.checkBackups();
    await this.checkDatabases(stack, live, round);
    for (const workload of live ? declared(...stack.functions, stack.service) : []) {
      await settlesAs(() => this.answerOf(workload, stack), expectedAnswer(workload, stack));
    }
  }

  /** However often its making was cut short, the account has one storage, out of its trial, with every instance's backups. */
  private checkBackups() {
    const storages = this.cloud.control.nubes.held().filter(({ serviceId }) => serviceId === S3);
    for (const { params } of this.instances) {
      assert.deepEqual(
        storages.map(({ uid, status, params }) => [uid, status, params.maxBucketsPerUser]),
        [[(params.backupConfiguration as any).s3Uid, "running", "1000"]],
      );
    }
  }

  private get instances() {
    const others = this.others();
    const ours = <T>(members: Record<string, T>) => Object.entries(members).filter(([name]) => !others.includes(name));
    return instancesOf(this.cloud)
      .filter(({ status }) => status !== "deleted")
      .map((instance) => ({ ...instance, users: ours(instance.users), databases: ours(instance.databases) }));
  }

  private find(kind: "users" | "databases", wanted: string): [string, any] {
    return this.instances[0][kind].find(([name]) => masked(name) === wanted)!;
  }

  private urlOf(database: Database): string {
    return this.cloud.control.nubes.adminUrl(this.instances[0].uid, this.find("databases", nameOf(database))[0]);
  }

  private async list(kinds: string): Promise<any[]> {
    const others = this.others();
    return (await this.sless.list(kinds)).filter(({ name }) => !others.includes(name));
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
      ...users.map(([user, { role, ghost }]) => `user ${masked(user)} ${ghost ? "ghost" : role}`),
      ...databases.map(([database, { owner }]) => `database ${masked(database)} of ${masked(owner)}`),
    ]);
  }

  private async heldInSless(): Promise<string[]> {
    const describe = (kind: string, { name, phase, type, schedule, function: target }: any) =>
      [kind, masked(name), kind === "trigger" ? type : phase, schedule, target && masked(target)].filter(Boolean);
    const lists = ["function", "service", "trigger", "job"].map(async (kind) =>
      (await this.list(`${kind}s`)).map((object) => describe(kind, object).join(" ")),
    );
    return (await Promise.all(lists)).flat();
  }

  private async checkDatabases(stack: Stack, live: boolean, round: number) {
    for (const { database, rows } of this.databases.values()) {
      const url = this.urlOf(database);
      await checkRounds(url, rows, round);
      if (database.key !== stack.databases[0].key) continue;
      const steps = Array.from({ length: 2 * stack.migrations }, (_, index) => index + 1);
      assert.deepEqual(await column(url, "SELECT n FROM steps ORDER BY n"), steps, "each step should have run once");
      // While there is a login, its first user stays as its role, and cannot log in.
      const which = live && stack.login.declared ? "AND rolcanlogin" : "";
      const logins = await column(url, `SELECT left(rolname, -8) FROM pg_roles WHERE rolname LIKE 'appv%' ${which}`);
      assert.deepEqual(logins, live && stack.login.declared ? [`appv${stack.login.version}`] : []);
    }
  }

  /** What it answers, with its login tried on the database. */
  private async answerOf(workload: Workload, stack: Stack): Promise<unknown> {
    const { user, password, ...rest } = Object(await this.call(workload, stack));
    if (!user) return rest;
    const url = Object.assign(new URL(this.urlOf(stack.databases[0])), {
      username: user,
      password: encodeURIComponent(password),
      search: "sslmode=no-verify",
    });
    const [name] = await column(url.href, "SELECT DISTINCT session_user FROM steps").catch((error) => [error.message]);
    return { ...rest, user: masked(name) };
  }

  private async call(workload: Workload, { service }: Stack): Promise<unknown> {
    const kinds = workload === service ? "services" : workload.schedule ? "triggers" : "functions";
    const wanted = workload.schedule ? `${workload.key}*` : nameOf(workload);
    const { name } = (await this.list(kinds)).find(({ name }) => masked(name) === wanted);
    if (!workload.schedule) return (await this.sless.call(name)).json;
    const { body } = await this.cloud.control.sless.fireCron(this.sless.namespace, name);
    return typeof body === "string" ? JSON.parse(body) : body;
  }
}

function expectedAnswer(workload: Workload, { service, login, databases }: Stack) {
  const user = login.declared ? `appv${login.version}*` : ownerOf(databases[0]);
  return { code: workload.code, setting: workload.setting, secret: SECRET, ...(workload !== service && { user }) };
}

function expectedInSless({ functions, service, job, login }: Stack): string[] {
  return [
    "function schema-migrations* Ready",
    "job schema-migrations* Succeeded schema-migrations*",
    "function worker* Ready",
    ...declared(login).map(() => "function app-sql* Ready"),
    ...declared(job).map(() => `job ${nameOf(job)} Succeeded worker*`),
    ...declared(service).map(() => `service ${nameOf(service)} Ready`),
    ...declared(...functions).flatMap((fn) => [
      `function ${nameOf(fn)} Ready`,
      `trigger ${fn.schedule ? `${fn.key}* cron ${fn.schedule}` : `${nameOf(fn)} http`} ${nameOf(fn)}`,
    ]),
  ];
}
