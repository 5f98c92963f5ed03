// The traps of dynamic providers that only the real engine shows. docs/architecture.md lists them.
import { expect, test } from "vitest";
import { saved, savedResources, startProject } from "../support/engine";

const handler = "api/handler.js";

test("a failed step is saved with its secrets secret, survives a refresh, and is finished by the next up", async () => {
  const program = (env: string) => `
    const fn = new sless.Function("api", { sourceDir: "api", env: ${env} });
    new sless.Service("big", { sourceDir: "api", env: { CERT: "x".repeat(100_000), KEY: pulumi.secret("hunter2-big") } });
    new sless.Job("seed", { function: fn.name, event: pulumi.secret({ key: "hunter2-event" }) });`;
  const failing = `exports.handle = (event) => { throw new Error("unlisted-output " + event.key + " " + process.env.KEY); };`;
  const { project, cloud, count } = await startProject({
    program: program(`{ KEY: pulumi.secret("hunter2-env") }`),
    files: { [handler]: failing },
  });
  const when = (facts) => JSON.stringify(facts).includes("big-");
  cloud.control.inject({
    id: "big",
    outcome: [{ api: "sless", operation: "build", when, verdict: "failed", effect: false }],
  });
  const expectNoSecret = (output: string) => {
    expect(output).not.toContain("hunter2");
    expect(JSON.stringify(savedResources(project))).not.toMatch(/hunter2|unlisted-output/);
  };

  const output = await project.fails("up", "--yes", "--skip-preview", "--continue-on-error");
  expect(output).toMatch(/sless\.Job "seed": the job .* failed/);
  expect(output).toContain("unlisted-output [secret] [secret]");
  expect(output).toMatch(/sless\.Service "big": the build .* failed/);
  expect(output).not.toMatch(/at .*dist.(providers|src)/);
  expectNoSecret(output);
  expectNoSecret(await project.refresh());
  expect(saved(project, "Job seed").initErrors).toBeUndefined();

  project.write({ [handler]: "exports.handle = () => 1;" });
  project.setProgram(program("{}"));
  expectNoSecret(await project.up());
  expect([saved(project, "Job seed").outputs.phase, saved(project, "Service big").outputs.phase, count("job")]).toEqual(
    ["Succeeded", "Ready", 2],
  );
  for (const { inputs, outputs } of savedResources(project).filter(({ type }) => type.startsWith("pulumi-nodejs:"))) {
    expect([inputs.__provider, outputs.__provider]).toEqual(
      Array(2).fill('exports.handler = () => require("pulumi-sless/provider");'),
    );
  }
});

test("preview reports all faults by property, shows no secret, and passes over unknowns", async () => {
  const program = (more: string) => `
    const pg = new nubes.Postgres("pg");
    const user = new nubes.PostgresUser("app", { instanceId: pg.id });
    const found = nubes.getPostgres({ name: pg.name });
    new sless.Function("api", { sourceDir: "api", memoryMb: found.port, env: { P: user.password }, ${more} });`;
  const { project, cloud } = await startProject({
    program: program(""),
    files: { [handler]: "exports.handle = () => 1;" },
  });
  expect(await project.run("preview")).toContain("5 to create");

  project.setProgram(
    program(
      `timeoutSec: 901, name: "My API", env: pulumi.secret({ "A B": "hunter2" }), runtime: pulumi.secret("hunter2"), token: "hunter2"`,
    ),
  );
  const output = await project.fails("preview");
  for (const fault of [
    /timeoutSec.*1 to 900/,
    /name.*Try "my-api"/,
    /env\.A B: /,
    /runtime: must be/,
    /token: is not an/,
  ])
    expect(output).toMatch(fault);
  expect(output).not.toContain("hunter2");
  expect(cloud.requests.filter(({ method }) => method !== "GET")).toEqual([]);

  project.setProgram(`new sless.Function("api", { sourceDir: "api" }, { import: "default/api" });`);
  expect(await project.fails("preview")).toContain("Set its name and adopt: true instead");
});

test("stack config reaches the provider, customTimeouts count, and an alias is no change", async () => {
  const program = (name: string, options: string) =>
    `new sless.Service("${name}", { sourceDir: "api" }, { customTimeouts: { delete: "2s" }, ${options} });`;
  const { project, cloud, sless } = await startProject({
    program: program("web", ""),
    files: { [handler]: "exports.handle = () => 1;" },
    env: { SLESS_LOCAL: "", SLESS_ENDPOINT: "", SLESS_NAMESPACE: "", SLESS_TOKEN: "", NUBES_TOKEN: "" },
  });
  const { SLESS_ENDPOINT, NUBES_TOKEN } = cloud.env;
  await project.run(
    "config",
    "set-all",
    "--plaintext",
    `sless:endpoint=${SLESS_ENDPOINT}/`,
    "--secret",
    `nubes:token=${NUBES_TOKEN}`,
  );
  await project.up();
  const [{ name }] = await sless.list("services");

  project.setProgram(program("site", `aliases: [{ name: "web" }]`));
  await project.up("--expect-no-changes");
  expect(saved(project, "Service site").outputs.name).toBe(name);
  expect(JSON.stringify(savedResources(project))).not.toContain(NUBES_TOKEN);

  cloud.control.inject("route-outlives-destroy");
  const output = await project.fails("destroy", "--yes", "--skip-preview");
  expect(output).toMatch(/gave up waiting for .* to answer 404[^]*kubectl[^]*timeouts\.delete/);
  expect(output).not.toMatch(/at .*dist.(providers|src)/);
});
