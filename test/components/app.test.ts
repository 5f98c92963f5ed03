// One stack, taken through an app's life. Each test starts where the one before it ended.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Client } from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type LocalCloud, startLocalCloud } from "../../src/tools/local-cloud";
import { createProject, type Project } from "../support/project";
import { asOneStory } from "../support/story";

const program = `
const postgres = new nubes.Postgres("main", { onDelete: "delete" });
const db = new Database("shop", { postgres, onDelete: "delete" });
const reports = new Database("reports", {
  postgres: nubes.getPostgres({ id: postgres.id }), name: "reports", owner: "analyst", onDelete: "delete",
});
const schema = new Migrations("schema", { database: db, dir: "./sql files/" });
const api = new HttpFunction("api", { sourceDir: "api", link: { db: schema, reports }, env: { MINE: "mine" } });
const python = new HttpFunction("python", {
  sourceDir: "python", link: { db }, env: pulumi.output({ PORTABLE_URL: reports.url }),
});
const cron = new CronFunction("nightly", { sourceDir: "cron", schedule: "0 3 * * *", link: { reports } });
module.exports = {
  api: api.url, python: python.url, cron: cron.function.name, applied: schema.applied,
  shop: db.url, reports: reports.url, password: db.password, databaseUrn: db.postgresDatabase.urn,
};`;

const apiCode = (version: number) => ({
  "api/handler.ts": `export const handle = () => ({ version: ${version} as number, env: process.env });`,
});
const first = { "sql files/001_items.sql": "CREATE TABLE items (\n  name text\n);\n" };
const second = { "sql files/002_tea.sql": "INSERT INTO items VALUES ('tea');" };
const files = {
  ...apiCode(1),
  ...first,
  "old/1.sql": "CREATE TABLE totals (n int);",
  "old/2.sql": "INSERT INTO totals VALUES (2);",
  "cron/handler.js": "exports.handle = () => process.env.REPORTS_NAME;",
  "python/requirements.txt": "psycopg[binary]==3.2.*\n",
  "python/handler.py": `import os, psycopg

def handle(event):
    query = "SELECT datname, ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE pid = pg_backend_pid()"
    def ask(url):
        with psycopg.connect(url) as connection:
            return connection.execute(query).fetchone()
    return [ask(url) for url in ("", os.environ["DATABASE_URL"], os.environ["PORTABLE_URL"])]
`,
};

let cloud: LocalCloud;
let project: Project;
let outputs: any;

const get = async (url: string): Promise<any> => (await fetch(url)).json();
async function query(url: string, text: string) {
  const client = new Client(url);
  await client.connect();
  return (await client.query({ text, rowMode: "array" }).finally(() => client.end())).rows.flat();
}
function list(kind: string): Promise<any> {
  const { SLESS_ENDPOINT, SLESS_NAMESPACE, SLESS_TOKEN } = cloud.env;
  const headers = { authorization: `Bearer ${SLESS_TOKEN}` };
  return fetch(`${SLESS_ENDPOINT}/v1/namespaces/${SLESS_NAMESPACE}/${kind}`, { headers }).then((reply) => reply.json());
}

asOneStory();
beforeAll(async () => {
  cloud = await startLocalCloud();
  project = await createProject({ program, files, env: cloud.env });
  await project.up();
  outputs = await project.outputs();
});
afterAll(async () => {
  await cloud?.stop();
  project?.remove();
});

test("the migrations' function waits for nothing of Nubes, and their job for the database", () => {
  const needsOf = (type: string) =>
    project.checkpoint().resources!.find(({ urn }) => urn.endsWith(`:${type}::schema-migrations`)).dependencies ?? [];
  expect(needsOf("Function")).toEqual([expect.stringMatching(/:Identity::stack$/)]);
  expect(needsOf("Job")).toContain(outputs.databaseUrn);
});

test("two databases share one instance, each with its own owner, and pg reaches both over TLS", async () => {
  const about =
    "SELECT current_user, current_database(), inet_server_port(), ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
  const [user, , port, ssl] = await query(outputs.shop, about);
  expect([user, ssl]).toEqual([expect.stringMatching(/^shop/), true]);
  expect(await query(outputs.reports, about)).toEqual(["analyst", "reports", port, true]);
  expect(outputs.applied).toEqual(["001_items.sql"]);
});

test("psycopg connects over TLS by the PG* variables, by DATABASE_URL and by a Database's url", async () => {
  const [shop] = await query(outputs.shop, "SELECT current_database()");
  expect(await get(outputs.python)).toEqual([
    [shop, true],
    [shop, true],
    ["reports", true],
  ]);
});

test("a function gets each of its links, and its own variables", async () => {
  // A function's URL escapes only what it must.
  expect((await get(outputs.api)).env).toMatchObject({
    MINE: "mine",
    DATABASE_URL: decodeURIComponent(outputs.shop),
    PGPASSWORD: outputs.password,
    PGSSLMODE: "no-verify",
    REPORTS_URL: decodeURIComponent(outputs.reports),
    REPORTS_USER: "analyst",
  });
});

test("a CronFunction has its schedule and its link, and no URL", async () => {
  expect(await list("triggers")).toContainEqual(
    expect.objectContaining({ type: "cron", function: outputs.cron, schedule: "0 3 * * *" }),
  );
  expect((await list("functions")).find(({ name }) => name === outputs.cron).env_vars.REPORTS_NAME).toBe("reports");
  expect((await fetch(new URL(outputs.cron, outputs.api))).status).toBe(404);
});

test("a new migration's preview changes the migrations and none of the linked functions", async () => {
  project.write(second);
  const { stdout } = await project.spawn(["preview", "--json"]);
  const changed = JSON.parse(stdout).steps.filter(({ op }) => op !== "same" && op !== "read");
  expect(new Set(changed.map(({ urn }) => urn.split("::").at(-1)))).toEqual(new Set(["schema-migrations"]));
});

test("a failed migration is explained, and linked functions keep their old code", async () => {
  project.write({ ...apiCode(2), "sql files/002_tea.sql": "INSERT INTO items VALUES ('half');\nSELECT * FROM nope;" });
  const printed = await project.fails("up", "--yes", "--skip-preview", "--continue-on-error");

  expect(printed).toContain('002_tea.sql failed at line 2: relation "nope" does not exist');
  expect(await query(outputs.shop, "SELECT name FROM items")).toEqual([]);
  expect((await get(outputs.api)).version).toBe(1);

  const visible = printed + JSON.stringify(await project.state());
  for (const secret of [outputs.password, encodeURIComponent(outputs.password), new URL(outputs.reports).password]) {
    expect(visible).not.toContain(secret);
  }
});

test("an edit to an applied file fails the update", async () => {
  project.write({ ...second, "sql files/001_items.sql": "CREATE TABLE items (title text);" });
  expect(await project.fails("up", "--yes", "--skip-preview")).toContain(
    "001_items.sql was edited after it was applied",
  );
  expect((await get(outputs.api)).version).toBe(1);
});

test("once the file is restored, even with CRLF and a BOM, the new code goes out; baseline takes on existing tables", async () => {
  await query(outputs.reports, "CREATE TABLE totals (n int)");
  project.write({
    "sql files/001_items.sql": "\uFEFFCREATE TABLE items (\r\n  name text\r\n);\r\n",
  });
  project.setProgram(`${program}\nnew Migrations("old", { database: reports, dir: "old", baseline: "1.sql" });`);
  await project.up();

  await expect.poll(async () => (await get(outputs.api)).version, { timeout: 60_000 }).toBe(2);
  expect(await query(outputs.shop, "SELECT name FROM items")).toEqual(["tea"]);
  expect(await query(outputs.reports, "SELECT n FROM totals")).toEqual([2]);
});

test("reverting a commit of code and SQL deploys the old code, and warns that the database is ahead", async () => {
  rmSync(join(project.dir, "sql files/002_tea.sql"));
  project.write(apiCode(1));
  expect(await project.up()).toContain("warning: The database is ahead of the folder: it has 002_tea.sql");
  await expect.poll(async () => (await get(outputs.api)).version, { timeout: 60_000 }).toBe(1);
  expect(await query(outputs.shop, "SELECT name FROM items")).toEqual(["tea"]);
});

test("outOfOrder runs an earlier file, and a change of Drizzle's journal alone runs the job", async () => {
  const journal = (...tags: string[]) => ({
    "sql files/meta/_journal.json": JSON.stringify({ entries: tags.map((tag, when) => ({ tag, when })) }),
  });
  project.write({ ...second, "sql files/000_notes.sql": "CREATE TABLE notes ();", ...journal("001_items", "002_tea") });
  project.setProgram(program.replace('files/" }', 'files/", outOfOrder: true, memoryMb: 160 }'));
  const printed = await project.up();
  expect(printed).toContain("warning: Skipping 000_notes.sql");
  expect(printed).not.toContain("is ahead");
  expect(await query(outputs.shop, "SELECT to_regclass('notes')")).toEqual([null]);
  expect(await list("functions")).toContainEqual(expect.objectContaining({ memory_mb: 160, timeout_sec: 600 }));

  project.write(journal("000_notes", "001_items", "002_tea"));
  await project.up();
  expect(await query(outputs.shop, "SELECT to_regclass('notes')")).toEqual(["notes"]);
});

test("a recreated database gets all files again", async () => {
  await query(outputs.shop, "INSERT INTO items VALUES ('from before')");
  await project.destroy("--target", outputs.databaseUrn, "--target-dependents");
  await project.up();
  expect(await query(outputs.shop, "SELECT name FROM items")).toEqual(["tea"]);
});

test("a clash with env, an unknown baseline and too little memory are refused in preview, before the database exists", async () => {
  project.setProgram(`const db = new Database("other");
new Migrations("late", { database: db, dir: "old", baseline: "1" });
setImmediate(() => {
  new Migrations("small", { database: new Database("third"), dir: "old", memoryMb: 64 });
  new HttpFunction("clash", { sourceDir: "api", link: { db }, env: { PGHOST: "mine", UNKNOWN: db.password } });
});`);
  const printed = await project.fails("preview");
  expect(printed).toContain('error: HttpFunction "clash": env: `link` also sets PGHOST.');
  expect(printed).toContain('error: Migrations "late": baseline: "1" is not one of the files in "old": 1.sql, 2.sql.');
  expect(printed).toContain(
    'Migrations "small": memoryMb: 64 MiB is too little for the runner itself. Set memoryMb: 96.',
  );
  expect(printed).not.toMatch(/^\s+at /m);
});
