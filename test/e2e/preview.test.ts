// What a preview says, and to whom.
import { execa } from "execa";
import { expect, test } from "vitest";
import { previewOf, saved, savedResources, startProject } from "../support/engine";

const files = { "api/handler.js": 'exports.handle = () => "ok";', "migrations/1.sql": "SELECT 1;" };

const program = ({ instance = "{}", onDelete = "retain", access = "read", memoryMb = 128 } = {}) => `
const opts = { customTimeouts: { create: "41m" } };
const db = new Database("shop", { instance: ${instance}, onDelete: "${onDelete}" }, opts);
const schema = new Migrations("schema", { database: db, dir: "./migrations" }, opts);
const login = new DatabaseLogin("app", { database: schema, access: "${access}" }, opts);
const inner = new HttpFunction("inner", { sourceDir: "./api", access: "linked", memoryMb: ${memoryMb} }, opts);
const api = new HttpFunction("api", { sourceDir: "./api", link: { db: login, owner: db, inner } }, opts);
exports.names = [db.instance.name, db.database, login.user, login.role, api.function.name, api.function.codeHash];`;

test("a change shows only where it happens, a warning under its resource, and mocks agree with the engine", async () => {
  const { project } = await startProject({ program: program(), files, env: { SLESS_POD_GRACE_SEC: "0" } });
  await project.up();
  const children = savedResources(project).filter(({ custom, urn }) => custom && urn.includes("sless:index:"));
  expect(children.map(({ outputs }) => outputs.timeouts?.create)).toEqual(Array(11).fill("41m"));

  const underMocks = `require("@pulumi/pulumi").runtime.setMocks(require("pulumi-sless/testing").mocks, "app", "test")
    .then(() => require("@pulumi/pulumi").all(require("./index.js").names).apply((all) => console.log(JSON.stringify(all))))`;
  const { stdout } = await execa(process.execPath, ["-e", underMocks], { cwd: project.dir });
  expect(JSON.parse(stdout)).toEqual((await project.outputs()).names);

  project.setProgram(program({ instance: "{ memoryMb: 2048 }", onDelete: "delete", access: "write", memoryMb: 256 }));
  const { changes, diagnostics } = await previewOf(project);
  expect(changes).toEqual(
    [
      ...["Database shop", "Postgres shop", "PostgresDatabase shop"],
      ...["DatabaseLogin app", "Login app-v1"],
      ...["HttpFunction inner", "Function inner", "Trigger inner"],
    ]
      .map((resource) => `update ${resource}`)
      .sort(),
  );
  const warned = (all) => all.filter(({ severity }) => severity === "warning").map(({ urn }) => urn);
  const holdData = ["Postgres shop", "PostgresDatabase shop"].map((resource) => saved(project, resource).urn).sort();
  expect(warned(diagnostics).sort()).toEqual(holdData);

  const { revision } = saved(project, "Function api").outputs;
  await project.up();
  expect(saved(project, "Function api").outputs.revision).toBe(revision);

  // This one may move the host, so its users are told.
  project.setProgram(program({ instance: "{ memoryMb: 2048, pooler: true }", onDelete: "delete", access: "write" }));
  expect((await previewOf(project)).changes).toContain("update Function api");

  project.setProgram('new sless.Function("other", { sourceDir: "./api" });');
  expect(warned((await previewOf(project)).diagnostics).sort()).toEqual(holdData);
});
