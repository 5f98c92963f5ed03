// The recipes of docs/builds.md, with the real frameworks.
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { startProject } from "../support/engine";
import { BY_PATH, NEST, NEXT, PRISMA } from "./build-apps";
import { filesIn, TYPESCRIPT_PROJECT } from "./pages";

const get = async (url: string) => (await fetch(url)).json();
/** No tool calls home. Prisma would download the engine of its migrations, which `generate` does not run. */
const env = { NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1", PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };
const install = (cwd: string) =>
  execa("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"], { cwd });

test("NestJS, Next.js and Prisma are built and served", async () => {
  const migrations = { "migrations/1.sql": "CREATE TABLE notes AS SELECT 'Buy tea' AS text;" };
  const files = { ...TYPESCRIPT_PROJECT, ...filesIn("builds"), ...migrations, ...NEST, ...NEXT, ...PRISMA };
  const { project } = await startProject({ files, env });
  for (const app of ["nest", "next", "prisma"]) await install(join(project.dir, app));
  await project.up();

  const { nest, next, prisma } = await project.outputs();
  expect([await get(nest), await get(prisma)]).toEqual([["injected by type"], [{ text: "Buy tea" }]]);
  const page = await (await fetch(next)).text();
  expect(page).toContain("<h1>Buy tea</h1>");
  expect((await fetch(next + /src="(\/_next\/[^"]+)"/.exec(page)![1])).status).toBe(200);
});

test("TypeORM and Fastify find their TypeScript by path, and only the install script that can run does", async () => {
  const { project } = await startProject({
    files: BY_PATH,
    program: `const db = new Database("shop");
const migrate = new sless.Function("migrate", { sourceDir: "api", entrypoint: "migrate.handle", env: linkEnv({ db }) });
exports.ran = new sless.Job("migrate", { function: migrate }).message;
exports.url = new HttpFunction("api", { sourceDir: "api", link: { db }, memoryMb: 256 }).url;`,
  });
  await install(join(project.dir, "api"));
  await project.up();
  const { ran, url } = await project.outputs();
  expect(ran).toContain("Tags1700000000000");
  expect(await get(`${url}/tags`)).toEqual([{ name: "tea" }, "installed\n"]);
});
