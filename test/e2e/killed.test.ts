// What is left when `pulumi up`, or a command of ours, gets `kill -9`.
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { temporaryName } from "../../src/clients/sless/leftovers";
import { removeEmptyAttributes } from "../chaos/backend";
import { startDoomed } from "../chaos/crash";
import { saved, startProject } from "../support/engine";
import { root } from "../support/project";

const files = { "api/handler.js": 'exports.handle = () => "ok";' };
type World = Awaited<ReturnType<typeof startProject>>;

const held = async ({ sless }: World) =>
  (await Promise.all(["functions", "services", "triggers", "jobs"].map((kinds) => sless.list(kinds))))
    .flat()
    .map(({ name }) => name)
    .sort();

/** Kills an `up` as the first write that matches arrives. That takes effect, and gets no reply. */
async function killUp({ project, cloud }: World, write: RegExp) {
  const run = startDoomed(project, ["up", "--yes", "--skip-preview"], { atWrite: 1, delayMs: 0 });
  const when = ({ path, body }) => write.test(`${path} ${body}`) && (run.onWrite(), true);
  cloud.control.inject({
    id: "kill",
    intercept: [{ api: "sless", method: "POST", when, afterEffect: true, drop: true }],
  });
  expect((await run.ended).signal).toBe("SIGKILL");
  cloud.control.clearFaults();
  removeEmptyAttributes(project);
  await project.run("cancel", "--yes");
}

test("destroy removes what a killed up was making, and spares what was retained or moved", async () => {
  const earlier = `
    new sless.Service("kept", { name: "kept", sourceDir: "api" }, { retainOnDelete: true });
    new sless.Function("worker", { name: "worker", sourceDir: "api" }, { retainOnDelete: true });`;
  const world = await startProject({
    program: `${earlier} new HttpFunction("moved", { name: "moved", sourceDir: "api" });`,
    files,
  });
  const { project, sless } = world;
  await project.up();
  await project.run("stack", "init", "other");
  const { urn } = saved(project, "HttpFunction moved");
  await project.run("state", "move", "--yes", "--source", "test", "--dest", "other", urn);

  project.setProgram(`${earlier} new sless.Service("web", { name: "web", sourceDir: "api" });`);
  await killUp(world, /services\/web\/upload/);
  await expect.poll(async () => (await sless.call("web")).status, { timeout: 60_000 }).toBe(200);
  project.setProgram(`${earlier} new sless.Trigger("route", { function: "worker", type: "http" });`);
  await killUp(world, /\/triggers .*worker/);
  await expect.poll(async () => (await sless.call("worker")).status, { timeout: 60_000 }).toBe(200);

  expect(await project.destroy()).toContain('deleted the service "web", which a killed run had left');
  const statuses = await Promise.all(["web", "kept", "moved"].map(async (name) => (await sless.call(name)).status));
  expect(statuses).toEqual([404, 200, 200]);
  await expect.poll(() => held(world), { timeout: 60_000 }).toEqual(["kept", "moved", "moved", "worker"]);
  expect((await sless.call("worker")).status).toBe(404);
});

test("the next up takes back what a killed one was making, and leaves no note of it", async () => {
  const world = await startProject({ program: 'new sless.Service("web", { name: "web", sourceDir: "api" });', files });
  await killUp(world, /upload/);
  expect(await held(world)).toEqual([expect.stringMatching(/^pulumi-sless-\w+-service-/), "web"]);
  await world.project.up();
  await expect.poll(() => held(world), { timeout: 60_000 }).toEqual(["web"]);
});

test("the next up deletes a killed one's start check, with its copy of a service", async () => {
  const service = (more: string) => `new sless.Service("web", { name: "web", sourceDir: "api", ${more} });`;
  const world = await startProject({ program: service(""), files });
  await world.project.up();
  await world.sless.jobsAfterUp();
  world.project.setProgram(service("probe: { expectStatus: 201 }"));
  await killUp(world, /\/jobs .*"run_id":1/);
  const check = expect.stringMatching(/^pulumi-sless-\w+-chk-/);
  expect(await held(world)).toEqual([check, check, check, "web"]);

  world.project.setProgram(service("probe: { expectStatus: 200 }"));
  await world.project.up();
  expect(await held(world)).toEqual(["web"]);
  expect(JSON.stringify(saved(world.project, "Service web").outputs.wrapperKey)).toContain("ciphertext");
});

test("the function of a killed `sql` goes by itself; after a dead machine, by destroy or a later command", async () => {
  const program = 'new Database("shop"); new sless.Function("worker", { name: "worker", sourceDir: "api" });';
  const world = await startProject({ program, files });
  const { project, sless } = world;
  await project.up();
  const sql = (text: string) =>
    execa("node", [join(root, "dist/src/tools/cli/main.js"), "sql", "shop", text, "--stack", "test"], {
      cwd: project.dir,
      env: project.env,
      extendEnv: false,
      reject: false,
      detached: true,
    });

  const command = sql("SELECT pg_sleep(600)");
  await expect.poll(async () => (await sless.list("triggers")).length, { timeout: 300_000 }).toBe(1);
  process.kill(-command.pid!, "SIGKILL");
  await expect.poll(() => held(world), { timeout: 120_000 }).toEqual(["worker"]);

  const { identity } = saved(project, "Identity stack").outputs.__sless;
  const [expired, recent, anothers] = [
    [identity, -120_000],
    [identity, 600_000],
    ["other", 600_000],
  ].map(([id, ms]) => temporaryName(id, ms));
  for (const name of [expired, recent, anothers])
    await sless.post("functions", { name, runtime: "nodejs20", entrypoint: "a.b" });
  expect((await sql("SELECT 1")).exitCode).toBe(0);
  expect(await held(world)).toEqual([recent, anothers, "worker"].sort());
  await project.destroy();
  expect(await held(world)).toEqual([anothers]);
});
