// DatabaseLogin through the real engine. test/pod/tasks/sql has what a login may and may not do.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { Client } from "pg";
import { expect, onTestFinished, test } from "vitest";
import { startDoomed } from "../chaos/crash";
import { expectSettled, saved, startProject } from "../support/engine";
import type { Project } from "../support/project";
import { instancesOf } from "../support/raw-nubes";
import { until } from "../support/until";

const files = {
  "sql/1.sql": "CREATE TABLE calls (id serial, who text DEFAULT session_user);",
  "api/package.json": JSON.stringify({ dependencies: { pg: "^8" } }),
  // With no pool, an old pod has no session between two calls, and only the grace period protects it.
  "api/handler.js": `const { Client } = require("pg");
    exports.handle = async () => {
      const client = new Client();
      const refusal = await client.connect().then(() => undefined, String);
      if (refusal) return { statusCode: 500, body: refusal };
      return (await client.query("INSERT INTO calls DEFAULT VALUES RETURNING who").finally(() => client.end())).rows[0].who;
    };`,
};
const DATABASE = `
const db = new Database("shop", { onDelete: "retain" });
const schema = new Migrations("schema", { database: db, dir: "sql" });
module.exports = { owner: db.url };`;
const app = (version: number, more = "") => `${DATABASE}
const app = new DatabaseLogin("app", { database: schema, access: "write", version: ${version} });
Object.assign(module.exports, { login: app.url, role: app.role, url: new HttpFunction("api", { sourceDir: "api", link: { db: app } }).url });
${more}`;
const env = { SLESS_POD_GRACE_SEC: "0" };

async function ask(url: string, text: string) {
  const client = new Client(url);
  await client.connect();
  return (await client.query({ text, rowMode: "array" }).finally(() => client.end())).rows.flat();
}
const ROLES = "SELECT rolname FROM pg_roles WHERE shobj_description(oid, 'pg_authid') IS NOT NULL";
const logins = (owner: string) => ask(owner, `${ROLES} AND rolcanlogin`);
const userOf = (url: string) => new URL(url).username;

/** Calls the URL without a pause until `work` ends. Returns who answered each call, or how it failed. */
async function callsDuring(url: string, work: Promise<unknown>) {
  const answers: string[] = [];
  let ended = false;
  const caller = async () => {
    for (; !ended; await sleep(20)) {
      const reply = await fetch(url);
      answers.push(reply.ok ? ((await reply.json()) as string) : `failed: ${await reply.text()}`);
    }
  };
  await Promise.all([caller(), caller(), work.finally(() => (ended = true))]);
  return answers;
}

test("one up rotates a login, no call fails, and the old password is dead at its end", async () => {
  const { project, cloud } = await startProject({
    program: app(1),
    files,
    env: { SLESS_POD_GRACE_SEC: "12" },
    timing: { podStartMs: 1500, podOverlapMs: 10_000 },
  });
  await project.run("up", "--yes");
  await expectSettled(project, cloud);
  const before = await project.outputs();
  expect(JSON.stringify(await project.state())).not.toContain(new URL(before.login).password);

  project.setProgram(app(2));
  const answers = await callsDuring(before.url, project.up());
  const after = await project.outputs();
  const [old, fresh] = [userOf(before.login), userOf(after.login)];
  expect(new Set(answers)).toEqual(new Set([old, fresh]));
  expect(answers.slice(answers.indexOf(fresh) + 4)).toContain(old);
  await expect(ask(before.login, "SELECT")).rejects.toThrow("password authentication failed");
  expect(await logins(after.owner)).toEqual([fresh]);
  expect(await ask(after.login, "SELECT count(*)::int FROM calls")).toEqual([answers.length]);
});

test("without the grace period, those pods do fail", async () => {
  const { project } = await startProject({ program: app(1), files, env, timing: { podOverlapMs: 120_000 } });
  await project.up();
  project.setProgram(app(2));
  await project.up();
  const answers = await callsDuring((await project.outputs()).url, sleep(1000));
  expect(answers).toContainEqual(expect.stringContaining("password authentication failed"));
});

test("a rotation that is killed at any of its writes is finished by the next up", async () => {
  const { project, cloud, sless } = await startProject({ program: app(1), files, env });
  await project.up();
  const first = await project.outputs();
  await ask(first.owner, `REVOKE DELETE ON calls FROM ${first.role}`);
  const writes = () =>
    cloud.requests.filter(({ method, path }) => /POST|PUT|DELETE/.test(method) && path.startsWith("/v1")).length;

  let before = first;
  // The create's note and the new user's job, their deletes, the function's PUT, and the old user's job and its delete.
  for (const atWrite of [1, 2, 3, 4, 5, 6, 7]) {
    project.setProgram(app(atWrite + 1));
    const from = writes();
    const doomed = startDoomed(project, ["up", "--yes", "--skip-preview"], { atWrite: 1, delayMs: 0 });
    await until(() => writes() - from >= atWrite);
    doomed.onWrite();
    await doomed.ended;
    await recover(project);

    const after = await project.outputs();
    expect(await (await fetch(after.url)).json()).toBe(userOf(after.login));
    expect(await ask(after.owner, `${ROLES} ORDER BY oid`)).toEqual([first.role, userOf(after.login)]);
    await expect(ask(after.login, "DELETE FROM calls")).rejects.toThrow("permission denied");
    await expect(ask(before.login, "SELECT")).rejects.toThrow("password authentication failed");
    expect(await sless.jobsAfterUp()).toHaveLength(1);
    before = after;
  }
});

async function recover(project: Project) {
  await project.run("cancel", "--yes");
  await execa("find", [join(project.scratch, ".pulumi"), "-name", "*.attrs", "-empty", "-delete"]);
  await project.up();
}

test("a login follows later migrations and its access, and leaves no row behind when it goes", async () => {
  const reader = (access: string) =>
    `module.exports.reader = new DatabaseLogin("Аналитик", { database: db, access: "${access}" }).url;`;
  const { project, sless } = await startProject({ program: app(1, reader(" Write ")), files, env });
  await project.up();
  const first = await project.outputs();
  await ask(first.reader, "INSERT INTO calls DEFAULT VALUES");

  project.write({ "sql/2.sql": "CREATE SCHEMA later; CREATE TABLE later.items AS SELECT 7 AS id;" });
  project.setProgram(app(1, reader("read")));
  await project.up();
  expect(await project.outputs()).toEqual(first);
  expect(await ask(first.reader, "TABLE later.items")).toEqual([7]);
  await expect(ask(first.reader, "DELETE FROM calls")).rejects.toThrow("permission denied");
  await project.refresh("--expect-no-changes");

  const session = new Client(first.reader).on("error", () => {});
  await session.connect();
  onTestFinished(() => session.end());
  project.setProgram(app(1));
  expect(await project.up()).toContain("ended 1 of its sessions");
  await expect(ask(first.reader, "SELECT")).rejects.toThrow("password authentication failed");

  await project.destroy();
  expect(await ask(first.owner, ROLES)).toEqual([]);
  expect(await ask(first.owner, "SELECT who FROM calls")).toEqual([userOf(first.reader)]);
  for (const kind of ["functions", "jobs"]) expect((await sless.get(kind)).json).toEqual([]);
});

test("a migration restricts a login by its role, and neither a rename, a replacement nor a rotation undoes that", async () => {
  const program = (name: string, version: number) => `
    const db = new Database("shop");
    const app = new DatabaseLogin("${name}", { database: db, access: "read", version: ${version} }, { aliases: [{ name: "app" }] });
    new Migrations("schema", { database: db, dir: "sql", placeholders: { reader: app.role } });
    module.exports = { login: app.url, role: app.role };`;
  const hiding = { "sql/1.sql": "CREATE TABLE hidden (); REVOKE ALL ON hidden FROM ${reader};" };
  const { project } = await startProject({ program: program("app", 1), files: hiding, env });
  await project.up();
  const { role } = await project.outputs();
  const expectSameRights = async () => {
    const { login } = await project.outputs();
    expect(await ask(login, "SELECT current_user")).toEqual([role]);
    await expect(ask(login, "TABLE hidden")).rejects.toThrow("permission denied");
  };

  await project.up("--replace", saved(project, "Login app-v1").urn);
  await expectSameRights();
  project.setProgram(program("app", 2));
  expect(await project.run("preview")).not.toContain("schema-migrations");
  project.setProgram(program("renamed", 2));
  await project.up();
  await expectSameRights();
  await project.up("--replace", saved(project, "Login renamed-v2").urn);
  await expectSameRights();
});

test("a login moves to another database only with a new version", async () => {
  const program = (which: string, version: number) => `
    const shop = new Database("shop", { onDelete: "delete" });
    const other = new Database("other", { postgres: shop.instance, onDelete: "delete" });
    module.exports = { owner: shop.url, login: new DatabaseLogin("app", { database: ${which}, access: "read", version: ${version} }).url };`;
  const { project, cloud } = await startProject({ program: program("shop", 1), env });
  await project.up();
  project.setProgram(program("other", 1));
  expect(await project.fails("preview")).toContain("Raise `version` in the same change");
  project.setProgram(program("other", 2));
  await project.up();
  const { owner, login } = await project.outputs();
  expect(await ask(login, "SELECT current_database()")).toEqual([expect.stringMatching(/^other/)]);
  expect(await ask(owner, ROLES)).toEqual([userOf(login)]);
  await project.destroy();
  expect(instancesOf(cloud).map(({ status }) => status)).toEqual(["deleted"]);
});

test("an owner without CREATEROLE, and an unknown access, are refused in the first preview", async () => {
  const { project, cloud } = await startProject({ env });
  await cloud.control.nubes.seed({ name: "legacy", users: { plain: "app_user" }, databases: { shop: "plain" } });
  for (const instance of ['instance: { name: "legacy" }', 'postgres: nubes.getPostgres({ name: "legacy" })']) {
    const database = `new Database("shop", { name: "shop", owner: "plain", adopt: true, ${instance} })`;
    project.setProgram(`new DatabaseLogin("app", { database: ${database}, access: "read" });`);
    expect(await project.fails("preview")).toContain("lacks CREATEROLE");
  }
  project.setProgram(`new DatabaseLogin("app", { database: new Database("shop"), access: "admin" });`);
  expect(await project.fails("preview")).toMatch(/access.*"read".*"write"/);
});

test("a job whose output lacks its result has failed, and the next up carries on", async () => {
  const program = `${DATABASE} module.exports.login = new DatabaseLogin("app", { database: db, access: "read" }).url;`;
  const { project, cloud } = await startProject({ program, files, env }, "job-logs-lost");
  expect(await project.fails("up", "--yes", "--skip-preview")).toContain("the job's output lacks its result");
  const { password } = saved(project, "Login app-v1").outputs;
  expect(password).toHaveProperty("ciphertext");
  cloud.control.clearFaults();
  await project.up();
  expect(await ask((await project.outputs()).login, "SELECT count(*)::int FROM calls")).toEqual([0]);
});
