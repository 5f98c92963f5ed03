// Two stacks of one name, on two backends, with one token.
import { expect, onTestFinished, test } from "vitest";
import { startProject } from "../support/engine";
import { query } from "../support/habits";
import { createProject } from "../support/project";

const app = (adopt = "", schema = "schema") => `
  const db = new Database("shop");
  const schema = new Migrations("${schema}", { database: db, dir: "migrations" });
  exports.url = new HttpFunction("api", { sourceDir: "api", link: { db: schema }, ${adopt} }).url;
  exports.db = db.url;`;
const filesOf = (author: string) => ({
  "api/handler.js": `exports.handle = () => "${author}";`,
  "migrations/1_customers.sql": "CREATE TABLE customers AS SELECT 'ann' AS name;",
});
const UP = ["up", "--yes", "--skip-preview"];

test("a second stack is refused before it writes, until it adopts; a stack's own destroy and up need nothing", async () => {
  const { project: first, cloud, sless, requestsOf } = await startProject({ program: app(), files: filesOf("first") });
  await first.up();
  const { url, db } = await first.outputs();
  const expectServedBy = async (author: string) => {
    expect(await (await fetch(url)).json()).toBe(author);
    expect(await query(db, "SELECT name FROM customers")).toEqual([{ name: "ann" }]);
  };
  expect(await sless.jobsAfterUp()).toEqual([expect.stringMatching(/^schema-migrations/)]);

  const files = { ...filesOf("second"), "migrations/2_drop.sql": "DROP TABLE customers;" };
  const second = await createProject({ program: app(), files, env: cloud.env });
  onTestFinished(second.remove);
  const requests = await requestsOf(async () => {
    const refusal = /another stack called "organization\/app\/test" is live: it runs "api-\w+", "schema-migrations/;
    expect(await second.fails("preview")).toMatch(refusal);
    for (const program of [
      app('adopt: true, name: pulumi.output("any")', "renamed"),
      'new Database("shop", { instance: { memoryMb: 2048 } });',
    ]) {
      second.setProgram(program);
      expect(await second.fails(...UP, "--continue-on-error")).toMatch(refusal);
    }
    await second.destroy();
  });
  expect(requests.filter((request) => !request.startsWith("GET"))).toEqual([]);
  await expectServedBy("first");

  await first.destroy();
  expect((await fetch(url)).status).toBe(404);
  await first.up();
  await expectServedBy("first");

  // The first state counts as lost. One adopted function speaks for the others.
  const name = url.split("/").at(-1);
  second.write({ "migrations/2_drop.sql": "SELECT 1;" });
  second.setProgram(app(`adopt: true, name: "${name}"`));
  await second.up();
  await expectServedBy("second");
  expect(await requestsOf(() => second.up("--expect-no-changes"))).toEqual([]);

  first.write({ "api/handler.js": 'exports.handle = () => "first again";' });
  expect(await first.fails(...UP)).toContain("now belongs to another stack");
  await first.destroy();
  await expectServedBy("second");

  // `adopt` that stays in a program does not let in whoever runs that program next.
  first.setProgram(app(`adopt: true, name: "${name}"`));
  expect(await first.fails(...UP)).toMatch(/is live: it runs "schema-migrations/);
});

test("a namesake is found in a namespace that only an argument names, as an Output", async () => {
  const program = (name: string) =>
    `new sless.Service("${name}", { sourceDir: "api", namespace: pulumi.output("team") });`;
  const { project, cloud } = await startProject({ program: program("web"), files: filesOf("first") });
  cloud.control.addNamespace("team");
  await project.up();
  const second = await createProject({ program: program("site"), files: filesOf("second"), env: cloud.env });
  onTestFinished(second.remove);
  expect(await second.fails(...UP)).toContain("another stack called");
});
