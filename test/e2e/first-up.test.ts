// A first `up` builds its functions while Nubes works, and starts them after the migrations.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectSettled, startProject } from "../support/engine";
import { rawSless } from "../support/raw-sless";
import { until } from "../support/until";

const DATABASE = `
const db = new Database("shop");
const schema = new Migrations("schema", { database: db, dir: "sql" });`;

/** Until `open`, Nubes takes no write. */
async function startWithNubesShut(program: string, ...faults: object[]) {
  let isShut = true;
  const intercept = [{ api: "nubes", method: "POST", when: () => isShut, reply: { status: 503 }, times: Infinity }];
  const files = { "sql/1.sql": "CREATE TABLE notes (text text);" };
  const { project, cloud } = await startProject({ program, files }, { id: "shut", intercept }, ...faults);
  const sless = rawSless(cloud);
  return {
    project,
    cloud,
    sless,
    built: (name: string) => until(async () => (await sless.get(`functions/${name}`)).json?.phase === "Ready"),
    buildsOf: (name: string) =>
      cloud.control.timeline.filter(({ kind, subject }) => kind === "build" && subject.endsWith(`/${name}`)),
    async open() {
      await until(() => cloud.control.fired.includes("shut"));
      isShut = false;
    },
  };
}

test("each function is built once, before its database is there, and its code starts only with its variables", async () => {
  const { project, cloud, sless, built, buildsOf, open } = await startWithNubesShut(`${DATABASE}
    const team = new pulumi.ComponentResource("my:index:Team", "team");
    const build = { command: "echo compiling; echo 1 >> ../builds; touch made", output: "made" };
    const api = new HttpFunction("api", { name: "api", sourceDir: "api", build, access: "linked", link: { db: schema } }, { parent: team });
    const site = new HttpFunction("site", { name: "site", sourceDir: "site", link: { db: schema } });
    const edited = new HttpFunction("edited", { name: "edited", sourceDir: "edited", link: { db } });
    new HttpFunction("later", { name: "later", sourceDir: "edited", env: { SITE: site.url } });
    module.exports = { api: api.url, token: api.token, site: site.url, edited: edited.url };`);
  const starts = join(project.scratch, "starts");
  project.write({
    "api/handler.js": `require("fs").appendFileSync(${JSON.stringify(starts)}, "node " + Boolean(process.env.PGHOST) + "\\n");
      exports.handle = () => process.env.PGDATABASE;`,
    "api/package.json": '{ "dependencies": { "ms": "^2.1.3" } }',
    "site/handler.py": `import os\nprint("python", "PGHOST" in os.environ, file=open(${JSON.stringify(starts)}, "a"), flush=True)\ndef handle(event): return os.environ["PGDATABASE"]`,
    "edited/handler.js": "exports.handle = () => 'before';",
  });
  const up = project.up();

  for (const name of ["api", "site", "edited"]) {
    await built(name);
    const address = { namespace: sless.namespace, name };
    const answer = await until(() => {
      // On the local cloud, a pod sleeps until it is asked for.
      cloud.control.sless.phaseOfNewest(address);
      return cloud.control.sless.callNewest(address, { "user-agent": "kube-probe/1.34" });
    });
    expect(answer.status).toBe(503);
  }
  expect([existsSync(starts), await sless.list("triggers"), cloud.control.nubes.held()]).toEqual([false, [], []]);
  expect((await sless.get("functions/later")).status).toBe(404);
  project.write({ "edited/handler.js": "exports.handle = () => 'after';" });
  await open();
  const printed = await up;

  const { api, token, site, edited } = await project.outputs();
  const call = async (url: string, headers = {}) => (await fetch(url, { headers })).text();
  expect([await call(api, { authorization: `Bearer ${token}` }), await call(site), await call(edited)]).toEqual(
    [/shop/, /shop/, /after/].map((text) => expect.stringMatching(text)),
  );
  expect((await fetch(api)).status).toBe(401);
  expect(new Set(readFileSync(starts, "utf8").trim().split("\n"))).toEqual(new Set(["node true", "python True"]));
  expect(["api", "site", "edited"].map((name) => buildsOf(name).length)).toEqual([1, 1, 2]);
  expect(readFileSync(join(project.dir, "builds"), "utf8")).toBe("1\n");
  const diagnostics = printed.slice(printed.indexOf("Diagnostics:"));
  expect([diagnostics.match(/versions float/g), diagnostics.match(/": compiling/g)]).toEqual([
    ["versions float"],
    ['": compiling'],
  ]);
  expect(printed).not.toContain("taking over");
  expect((await sless.jobsAfterUp()).filter((name) => name.startsWith("pulumi-sless-"))).toEqual([]);
  await expectSettled(project, cloud);
});

test("a database that fails leaves no function behind, and one that a transform may change is not built early", async () => {
  const failure = {
    id: "no-database",
    outcome: [{ api: "nubes", operation: "create_database", verdict: "failed", effect: false, times: 3 }],
  };
  const API = `new HttpFunction("api", { name: "api", sourceDir: "api", link: { db } }`;
  const { project, sless, built, buildsOf, open } = await startWithNubesShut(
    `const db = new Database("shop"); ${API});`,
    failure,
  );
  project.write({ "api/handler.js": "exports.handle = () => 1;", "api/private.txt": "" });
  const up = project.fails("up", "--yes", "--skip-preview");
  await built("api");
  await open();
  expect(await up).toContain("nubes.PostgresDatabase");
  await until(async () => [...(await sless.list("functions")), ...(await sless.list("jobs"))].length === 0);

  const transform = `({ type, props, opts }) => type.endsWith("sless:Function") ? { props: { ...props, exclude: ["*.txt"] }, opts } : undefined`;
  for (const option of ["transforms", "transformations"]) {
    project.setProgram(`const db = new Database("shop"); ${API}, { ${option}: [${transform}] });`);
    expect(await project.fails("up", "--yes", "--skip-preview")).toContain("nubes.PostgresDatabase");
  }
  expect(buildsOf("api")).toHaveLength(1);
});
