// Functions that run in another cluster than their database, where its internal host does not resolve.
import { afterAll, beforeAll, expect, test } from "vitest";
import { type LocalCloud, startLocalCloud } from "../../src/tools/local-cloud";
import { createProject, type Project } from "../support/project";
import { asOneStory } from "../support/story";

const ACCESS = `access: { ipSpace: "public", allow: ["203.0.113.0/24"] }`;
const app = (args: string, more = "") => `
const db = new Database("shop", { ${args} });
const schema = new Migrations("schema", { database: db, dir: "sql", timeoutSec: 4 });
module.exports = { host: db.host, applied: schema.applied };
${more}`;

let cloud: LocalCloud;
let project: Project;

asOneStory();
beforeAll(async () => {
  cloud = await startLocalCloud({ faults: ["other-cluster"] });
  project = await createProject({ env: cloud.env, files: { "sql/1.sql": "CREATE TABLE items ();" } });
});
afterAll(async () => {
  project.remove();
  await cloud.stop();
});

test("an external address that is open to all is refused before anything is made", async () => {
  project.setProgram(app(`network: "external", instance: { access: { ipSpace: "public" } }`));
  expect(await project.fails("up", "--yes", "--skip-preview")).toContain("needs the instance's access.allow");
  expect(cloud.control.nubes.held()).toEqual([]);

  await cloud.control.nubes.seed({ name: "open", params: { accessConfiguration: { masterIpSpace: "public" } } });
  project.setProgram(app(`network: "external", postgres: nubes.getPostgres({ name: "open" })`));
  expect(await project.fails("preview")).toContain("needs the instance's access.allow");
});

test("a migration names the likely cause, and the advice works", async () => {
  project.setProgram(app(""));
  expect(await project.fails("up", "--yes", "--skip-preview")).toMatch(/ENOTFOUND[^]*network: "external"/);

  const shared = `module.exports.shared = new Database("reports", { postgres: db.instance, network: "external" }).host;`;
  project.setProgram(app(`network: "external", instance: { ${ACCESS} }`, shared));
  await project.run("up", "--yes");
  expect(await project.outputs()).toEqual({ host: "127.0.0.1", shared: "127.0.0.1", applied: ["1.sql"] });
});
