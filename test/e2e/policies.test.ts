// The example pack, through the engine.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { previewOf, startProject } from "../support/engine";
import { type Project, root, writeFiles } from "../support/project";

/**
 * The engine starts a pack through the language host, and the one that scripts/tools.mjs builds is too old for that.
 * For a runtime with no host it runs `pulumi-analyzer-policy-<runtime>`, which here starts the SDK's own runner.
 */
function installPack(project: Project) {
  const pack = join(project.scratch, "pack");
  cpSync(join(root, "examples/policies"), pack, { recursive: true });
  const manifest = readFileSync(join(pack, "PulumiPolicy.yaml"), "utf8");
  writeFiles(pack, { "PulumiPolicy.yaml": manifest.replace("runtime: nodejs", "runtime: node") });
  const runner = require.resolve("@pulumi/pulumi/cmd/run-policy-pack");
  writeFileSync(join(pack, "pulumi-analyzer-policy-node"), `#!/bin/sh\nexec node "${runner}" "$@"\n`, { mode: 0o755 });
  project.env.PATH = pack + delimiter + project.env.PATH;
  return pack;
}

const files = { "api/handler.js": 'exports.handle = () => "ok";', "migrations/1.sql": "SELECT '${salt}';" };

test("the pack stops an instance with no backups and each kind of public function, and lets the rest through", async () => {
  const { project } = await startProject({
    files,
    program: `
new Database("bare", { instance: { backup: false } });
new Database("safe");
new HttpFunction("open", { sourceDir: "./api" });
new HttpFunction("closed", { sourceDir: "./api", access: "linked" });
new sless.Service("site", { sourceDir: "./api" });
new sless.Trigger("route", { type: "http", function: new sless.Function("plain", { sourceDir: "./api" }) });
new CronFunction("nightly", { sourceDir: "./api", schedule: "0 3 * * *" });`,
  });
  const pack = installPack(project);
  const printed = await project.fails("preview", "--policy-pack", pack);
  const violations = [...printed.matchAll(/\[mandatory\]\s+([\w-]+)\s+\(\S+: ([\w-]+)\)/g)];
  expect(violations.map(([, policy, name]) => `${policy} ${name}`).sort(), printed).toEqual([
    "backups-required bare",
    "no-public-function open",
    "no-public-function route",
    "no-public-function site",
  ]);

  project.setProgram(`
const db = new Database("shop", { instance: { memoryMb: 1024, parameters: { max_connections: 77 } } });
const schema = new Migrations("schema", { database: db, dir: __dirname + "/migrations", placeholders: { salt: "hunter2-2" } });
const other = { host: "h", port: 1, database: "d", user: "u", password: "hunter2-3" };
new HttpFunction("api", { sourceDir: "./api", access: "linked", env: { KEY: "hunter2-4" }, link: { db: schema, other } });`);
  const { steps } = await previewOf(project);
  const components = steps.filter(({ urn }) => /sless:index:\w+::/.test(urn)).map(({ newState }) => newState.inputs);
  expect(components).toEqual(
    expect.arrayContaining([
      { instance: { memoryMb: 1024, parameters: { max_connections: "[secret]" } } },
      { database: "sless:index:Database", dir: "migrations", placeholders: { salt: "[secret]" } },
      {
        sourceDir: "api",
        access: "linked",
        env: { KEY: "[secret]" },
        link: { db: "sless:index:Migrations", other: "connection" },
      },
    ]),
  );
  expect(await project.run("preview", "--diff", "--policy-pack", pack)).not.toContain("hunter2");
});
