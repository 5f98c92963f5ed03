import { expect, test } from "vitest";
import { saved, startProject } from "../support/engine";
import { mayNotHappen } from "../support/fault-harness";
import { returning } from "../support/raw-sless";

const files = { "код api/handler.js": returning("process.env.V ?? 'ok'")["handler.js"] };

test("replace-409-terminating: `up --replace` on 22 services gets through terminating objects and a stale cache", async () => {
  mayNotHappen("replace-409-terminating", "dialect.createHoldMs");
  mayNotHappen("stale-cache-409", "dialect.conflictsFromCache");
  const program = `for (let n = 0; n < 22; n++) new sless.Service("s" + n, { name: "s" + n, sourceDir: "код api" });`;
  const { project, sless, count } = await startProject(
    { program, files },
    "replace-409-terminating",
    "stale-cache-409",
  );
  await project.up("--parallel", "22");
  expect(await project.up("--parallel", "22", "--replace", "**sless:Service::*")).toContain("22 replaced");
  expect(count("build")).toBe(44);
  for (let n = 0; n < 22; n++) expect((await sless.call(`s${n}`)).json).toBe("ok");
});

test("a replaced function keeps its triggers, an updated one is probed, and neither reruns a job", async () => {
  const program = (version: string, options = "{}") => `
    new sless.Trigger("route", { function: "api", type: "http" });
    const fn = new sless.Function("api", { name: "api", sourceDir: "код api/", env: { V: "${version}" } }, ${options});
    new sless.Trigger("nightly", { function: fn, type: "cron", schedule: "0 0 1 1 *" });
    new sless.Job("seed", { function: fn.name });`;
  const { project, cloud, sless, count, requestsOf } = await startProject({ program: program("1"), files });
  await project.up();
  expect(await project.up("--replace", saved(project, "Function api").urn)).toContain("3 replaced");
  expect([(await sless.call("api")).json, (await sless.list("triggers")).length]).toEqual(["1", 2]);

  project.setProgram(program("2"));
  const requests = await requestsOf(() => project.up());
  const methods = requests.map((request) => request.split(" ")[0]).filter((method) => method !== "GET");
  expect(methods.join(" ")).toMatch(/^PUT( OPTIONS)+$/);

  project.setProgram(program("3", `{ replaceOnChanges: ["env"] }`));
  cloud.control.inject("ready-before-pod");
  expect(await project.up()).toContain("3 replaced");
  expect([(await sless.call("api")).json, count("job")]).toEqual(["3", 1]);
});

test("a trigger moves on while a new one takes its function, and `--replace` under an alias really replaces", async () => {
  const program = (routes: object, service: string) => `
    for (const name of ["a", "b"]) new sless.Function(name, { name, sourceDir: "код api", env: { V: name } });
    for (const [name, fn] of Object.entries(${JSON.stringify(routes)})) new sless.Trigger(name, { function: fn, type: "http" });
    new sless.Service("${service}", { name: "web", sourceDir: "код api", memoryMb: ${service === "old" ? 128 : 256} },
      { aliases: [{ name: "old" }], ignoreChanges: ["memoryMb", "codeHash"] });`;
  const { project, sless, count } = await startProject({ program: program({ first: "a" }, "old"), files });
  await project.up();

  project.setProgram(program({ first: "b", second: "a" }, "new"));
  await project.run("up", "--yes", "--replace", "**sless:Service::*");
  const triggers = (await sless.list("triggers")).map(({ name }) => name);
  expect(triggers.sort()).toEqual(["a", "b"]);
  for (const [name, reply] of Object.entries({ a: "a", b: "b", web: "ok" })) {
    expect((await sless.call(name)).json).toBe(reply);
  }
  expect(count("build")).toBe(4);
});

test("a trigger that is named after its function follows it to a new name, and frees the old one", async () => {
  const program = (names: object) => `
    for (const [key, name] of Object.entries(${JSON.stringify(names)})) new HttpFunction(key, { name, sourceDir: "код api" });`;
  const { project, sless } = await startProject({ program: program({ api: "a" }), files });
  const triggers = async () => (await sless.list("triggers")).map(({ name }) => name).sort();
  await project.up();

  project.setProgram(program({ api: "b" }));
  await project.up();
  expect(await triggers()).toEqual(["b"]);

  project.setProgram(program({ api: "b", other: "a" }));
  await project.up();
  expect(await triggers()).toEqual(["a", "b"]);
});
