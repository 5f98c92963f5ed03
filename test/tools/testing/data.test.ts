// Seeds, and what a test can do with its environment: logs, invoke, sql and resetData.
import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createEnvironment, startLocalCloud } from "../../../src/tools/testing";
import { startProject } from "../../support/engine";
import { writeFiles } from "../../support/project";
import { rawSless } from "../../support/raw-sless";
import { createMachine, PRELUDE } from "./support";

const app = (args = "", seed = "seed.sql") => `
const db = new Database("shop", { ${args} });
const schema = new Migrations("schema", { database: db, dir: "sql", seed: "${seed}" });
new HttpFunction("api", { sourceDir: "api", access: "linked", link: { db: schema } });
new CronFunction("report", { sourceDir: "report", schedule: "0 3 1 1 *" });
exports.databaseUrl = db.url;`;
const files = {
  "sql/1.sql": "CREATE TABLE notes (id serial, body text);",
  "seed.sql": "\uFEFFINSERT INTO notes (body) VALUES ('чай');\r\n",
  "api/package.json": JSON.stringify({ dependencies: { pg: "^8" } }),
  // With no listener for its pool's errors, it would not outlive the end of its connection.
  "api/handler.js": `const pool = new (require("pg").Pool)();
    let calls = 0;
    exports.handle = async ({ body }) => {
      console.log("got", body);
      return { calls: ++calls, ...(await pool.query("INSERT INTO notes (body) VALUES ($1) RETURNING id", [body])).rows[0] };
    };`,
  "report/handler.js": `exports.handle = (event) => (console.log("reporting"), { event });`,
};
const SEEDED = [{ id: 1, body: "чай" }];

const counted = (cloud, kind: string) => cloud.control.timeline.filter((one) => one.kind === kind).length;

function machine() {
  const made = createMachine({ "index.js": PRELUDE + app(), ...files });
  onTestFinished(() => rmSync(made.scratch, { recursive: true }));
  return made;
}

test("a test calls functions, reads their logs and the rows, and goes back to the seed", async () => {
  const { dir, env: variables } = machine();
  await using cloud = await startLocalCloud();
  await using env = await createEnvironment({ dir, env: variables, cloud: { env: cloud.env } });
  expect([await env.sql("TABLE notes"), env.logs]).toEqual([SEEDED, []]);
  expect(await env.invoke("api", "one")).toMatchObject({ ok: true, status: 200, json: { calls: 1, id: 2 } });
  expect(await env.invoke("report", { day: 1 })).toMatchObject({ ok: true, json: { event: { day: 1 } } });
  expect(env.logs.map(({ name, text }) => `${name}: ${text}`)).toEqual(['api: got "one"', "report: reporting"]);
  expect(await env.sql("shop", "SELECT id FROM notes WHERE body = $1", ['"one"'])).toEqual([{ id: 2 }]);
  await expect(env.invoke("apy")).rejects.toThrow("Its functions are: api, report.");

  await env.resetData();
  expect(await env.sql("TABLE notes")).toEqual(SEEDED);
  expect((await env.invoke("api", "two")).json).toEqual({ calls: 2, id: 2 });

  // The seed ran once, and a later migration finds the test's rows. Then only a new database gives the seeded ones.
  writeFiles(dir, {
    "sql/2.sql": "ALTER TABLE notes ADD n int DEFAULT 2;",
    "seed.sql": "INSERT INTO notes (body) VALUES ('new');",
  });
  await env.up();
  expect(await env.sql("SELECT body FROM notes")).toEqual([{ body: "чай" }, { body: '"two"' }]);
  const rebuilds = () =>
    cloud.control.timeline.filter(({ kind, name }) => kind === "operation" && name === "delete_database").length;
  for (const round of [1, 2]) {
    await env.sql("DELETE FROM notes");
    await env.resetData();
    expect([await env.sql("TABLE notes"), rebuilds()], `round ${round}`).toEqual([[{ id: 1, body: "new", n: 2 }], 1]);
  }

  await rawSless(cloud).post("services", {
    name: "theirs",
    runtime: "nodejs20",
    entrypoint: "handler.handle",
    env_vars: { URL: env.outputs.databaseUrl },
  });
  await env.sql("DELETE FROM notes");
  await expect(env.resetData()).rejects.toThrow(
    /another stack uses the database "shop\w+", in "theirs", so a reset is refused/,
  );
  writeFiles(dir, { "sql/3.sql": "SELECT;" });
  await expect(env.up()).rejects.toThrow("so a seed is refused");
  expect(await env.sql("TABLE notes")).toEqual([]);
});

test("on what it takes for the real services, sql and resetData work through the platform, and its rows can be copied", async () => {
  const { dir, env: variables } = machine();
  await using cloud = await startLocalCloud();
  await using env = await createEnvironment({
    dir,
    remote: true,
    env: { ...variables, ...cloud.env, SLESS_LOCAL: undefined },
  });
  const values = [7, new Date(0), ["a", "b"], Buffer.of(0, 255), null];
  const sql = "SELECT $1::int AS n, $2::timestamptz AS at, $3::text[] AS list, $4::bytea AS bytes, $5::text AS none";
  expect(Object.values((await env.sql(sql, values))[0])).toEqual(values);
  await env.sql("DELETE FROM notes");
  const [operations, builds] = [counted(cloud, "operation"), counted(cloud, "build")];
  await env.resetData();
  expect(await env.sql("TABLE notes")).toEqual(SEEDED);
  expect([counted(cloud, "operation"), counted(cloud, "build")]).toEqual([operations, builds]);
  expect(await env.sql("SELECT generate_series(1, 5000)")).toHaveLength(5000);
  expect(() => env.logs).toThrow("no known route for logs");

  // A local environment takes its rows, and then runs a migration of its own.
  await env.sql("UPDATE notes SET body = 'real'");
  writeFiles(dir, { "sql/2.sql": "ALTER TABLE notes ADD n int DEFAULT 2;" });
  const shell = { ...variables, ...cloud.env, SLESS_LOCAL: undefined };
  await using local = await startLocalCloud();
  const options = { dir, env: shell, cloud: local, dataFrom: env.name };
  const crons = async () => (await rawSless(local).list("triggers")).filter(({ type }) => type === "cron");
  await expect(createEnvironment({ ...options, dataFrom: "stagin" })).rejects.toThrow("no stack named");
  expect(local.requests).toEqual([]);
  const copy = await createEnvironment(options);
  const COPIED = [{ id: 1, body: "real", n: 2 }];
  expect([await copy.sql("TABLE notes"), await crons()]).toEqual([COPIED, []]);
  for (const change of ["DELETE FROM notes", "DROP TABLE notes"]) {
    await copy.sql(change);
    await copy.resetData();
    expect(await copy.sql("TABLE notes"), change).toEqual(COPIED);
  }
  await copy.destroy();

  writeFiles(dir, {
    "index.js": `${PRELUDE}new Database("renamed"); new CronFunction("report", { sourceDir: "report", schedule: "0 3 1 1 *" });`,
  });
  await expect(createEnvironment({ ...options, schedules: true })).rejects.toThrow(
    /nothing was copied: the program has renamed, and "test-\w+" has shop/,
  );
  expect(local.requests.filter(({ method, path }) => method === "POST" && path.endsWith("/triggers"))).toHaveLength(2);
  expect([await crons(), await env.sql("TABLE notes")]).toEqual([[], [{ id: 1, body: "real" }]]);
});

test("an ordinary stack is never seeded, and one that adopted its database is refused though it claims to be throwaway", async () => {
  const named = 'name: "shop", owner: "app", instance: { name: "legacy" }';
  const { project, cloud, nubes } = await startProject({ program: app(`${named}, adopt: true`), files });
  const { uid } = await cloud.control.nubes.seed({
    name: "legacy",
    users: { app: "ddl_user" },
    databases: { shop: "app" },
  });
  const notes = () => nubes.query(uid, { user: "app", database: "shop" }, "TABLE notes");
  await project.up();
  expect(await notes()).toEqual([]);

  project.setProgram(app(named));
  expect(await project.fails("up", "--yes", "--skip-preview", "-c", "sless:throwaway=true")).toContain(
    "was adopted or taken over",
  );
  expect(await notes()).toEqual([]);

  project.setProgram(app(named, "./sql/1.sql"));
  expect(await project.fails("preview")).toContain("would run in every stack");
});
