// Each guide's example, as it is printed, on top of the app of the first guide.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { startProject } from "../support/engine";
import { query } from "../support/habits";
import { cleanEnv, root } from "../support/project";
import { RawNubes } from "../support/raw-nubes";
import { rawSless } from "../support/raw-sless";
import { filesIn, page, shellOf, TYPESCRIPT_PROJECT } from "./pages";

const TEA = [{ text: "Buy tea" }];
const get = async (url: string) => (await fetch(url)).json();
const startApp = (more = {}) => startProject({ files: { ...TYPESCRIPT_PROJECT, ...filesIn("apps"), ...more } });

test("the README's program is the first guide's, and the example's", () => {
  expect(page("README.md")).toContain(filesIn("apps")["index.ts"]);
  expect(page("examples/app/index.ts")).toBe(filesIn("apps")["index.ts"]);
});

test("the app keeps its row from guide to guide", async () => {
  const { project, cloud } = await startApp();
  async function follow(guide: string) {
    project.write({ ...filesIn("apps"), ...filesIn(guide) });
    await project.up();
    return project.outputs();
  }
  const { url } = await follow("apps");
  const data = shellOf("data", project.dir, project.env);
  const [queries, ownTool, backUp, restore] = data.blocks;
  expect(await data.run(queries)).toMatch(/INSERT 1[^]*count\n1\n/);
  expect([await get(url), readFileSync(join(project.dir, "notes.csv"), "utf8")]).toEqual([TEA, "id,text\n1,Buy tea\n"]);
  expect(await data.run(ownTool)).toContain("1 | Buy tea");
  await data.run(backUp);
  await fetch(url, { method: "POST", body: "After the dump" });
  expect(await get(url)).toHaveLength(2);
  await data.run(restore);
  expect(await get(url)).toEqual(TEA);

  await follow("functions");
  expect([await get(`${url}/notes/1`), (await fetch(`${url}/notes/2`)).status]).toEqual([TEA[0], 404]);

  const asItIs = await fetch((await follow("existing-apps")).url);
  expect([asItIs.url, asItIs.headers.get("x-powered-by"), await asItIs.json()]).toEqual([url, "Express", TEA]);

  expect(await get((await follow("python")).url)).toEqual(TEA);

  project.write({ ...filesIn("apps"), ...filesIn("jobs") });
  await project.up();
  await fetch(url, { method: "POST", body: "" });
  expect(await get(url)).toEqual([...TEA, { text: "Welcome" }, { text: "" }]);
  const jobs = shellOf("jobs", project.dir, project.env);
  expect(await jobs.run(jobs.blocks[0])).toContain("Deleted 1 notes");
  await data.run(`npx pulumi-sless sql shop --write "DELETE FROM notes WHERE text = 'Welcome'"`);

  await follow("migrations");
  const { analyst } = await follow("logins");
  expect(await query(analyst, "SELECT text, done FROM notes")).toEqual([{ text: "Buy tea", done: false }]);
  expect((await fetch(url)).status).toBe(401);
  const sless = rawSless(cloud);
  const { name } = (await sless.list("triggers")).find(({ type }) => type === "cron");
  expect(JSON.stringify(await cloud.control.sless.fireCron(sless.namespace, name))).toContain("Buy tea");

  project.env.SLESS_POD_GRACE_SEC = "0";
  expect(await get((await follow("ownership")).url)).toEqual(TEA);
});

test("variables and secrets arrive as they were set, and a Go server runs as it is", async () => {
  const files = { ...filesIn("variables"), ...filesIn("go") };
  files["index.ts"] += `export const go = new HttpFunction("web", { sourceDir: "./web" }).url;`;
  const { project } = await startApp(files);
  const { blocks, run } = shellOf("variables", project.dir, project.env);
  expect(await run(blocks[0])).not.toContain("pa$$word");

  const { url, go } = await project.outputs();
  expect(await (await fetch(url, { headers: { "x-api-key": "pa$$word" } })).json()).toEqual({ text: "Welcome" });
  expect([(await fetch(url)).status, await (await fetch(go)).text()]).toEqual([401, "Hello\n"]);
});

test("the database has a month of backups, and runs on after a destroy", async () => {
  const { project, cloud } = await startApp(filesIn("nubes"));
  await project.up();
  await project.destroy();

  const [storage, instance] = cloud.control.nubes.held();
  expect([storage.status, instance.status]).toEqual(["running", "running"]);
  expect(instance.params.backupConfiguration).toMatchObject({ s3Uid: storage.uid, retain: 30 });
});

test("what Terraform made is adopted with its rows, and runs on through a destroy and an up", async () => {
  const { project, cloud } = await startApp(filesIn("terraform"));
  const [nubes, sless] = [new RawNubes(cloud.env), rawSless(cloud)];
  const uid = await nubes.createPostgres("main");
  await nubes.createUser(uid, "shop");
  await nubes.createDatabase(uid, "shop", "shop");
  await nubes.query(uid, { user: "shop", database: "shop" }, "CREATE TABLE notes AS SELECT 'Buy tea' AS text");
  await sless.post("functions", { name: "api", runtime: "nodejs20", entrypoint: "handler.handle" });
  await sless.post("triggers", { name: "api-http", type: "http", function: "api" });

  await project.up();
  const { url } = await project.outputs();
  expect(await get(url)).toEqual(TEA);

  await project.destroy();
  expect(await get(url)).toEqual(TEA);
  await project.up();
  expect(await get(url)).toEqual(TEA);
});

test("the guides to stacks and to policies print the examples, which test/e2e runs", () => {
  const printed = Object.entries({ ...filesIn("stacks"), ...filesIn("policies") }).filter(([path]) =>
    path.includes("/"),
  );
  expect(printed).toHaveLength(3);
  for (const [path, text] of printed) expect(text).toBe(page(`examples/${path}`));
});

test.for(["testing", "policies"])("the test of the guide to %s passes", async (guide) => {
  const { project } = await startApp(filesIn(guide));
  rmSync(join(project.dir, "index.js"));
  const shell = Object.entries(cleanEnv()).filter(([name]) => !name.startsWith("VITEST"));
  const env = { ...Object.fromEntries(shell), PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true", NO_COLOR: "1" };

  const { all } = await execa(join(root, "node_modules/.bin/vitest"), ["run"], {
    cwd: project.dir,
    env,
    extendEnv: false,
    all: true,
  });
  expect(all).toMatch(/Tests +1 passed/);
});
