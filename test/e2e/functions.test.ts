// What rests on the engine, or on what a release really left. The other cases are in test/providers/sless.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { WRAPPER_ENTRYPOINT } from "../../src/pod/protocol/wrapper";
import { secretInputs } from "../../src/tools/stack/saved";
import { saved, startProject } from "../support/engine";
import { openReleased } from "../support/released";

const files = { "api/handler.js": "exports.handle = (event) => ({ event, env: process.env });" };

test("variables and events are secret in the state and in diffs, and only marked ones are masked", async () => {
  const program = (key: string, options = "{}") => `
    const first = new sless.Function("first", { sourceDir: "./api", env: pulumi.output({ WHOLE: "whole-value" }) });
    const env = { KEY: "${key}", MODE: "production", NONE: undefined, LATE: first.phase, MARKED: pulumi.secret("marked-value") };
    const api = new HttpFunction("api", { name: "api", sourceDir: "./api", env }, ${options});
    new sless.Job("job", { function: api.function, event: { card: "event-value" } });`;
  const { project, sless } = await startProject({ files, program: program("key-one") });
  const values = /key-one|key-two|key-hand|production|whole-value|event-value|marked-value/;

  expect(await project.run("up", "--yes", "--diff")).not.toMatch(values);
  expect((await sless.call("api")).json.env).toMatchObject({ KEY: "key-one", MODE: "production", LATE: "Ready" });
  project.setProgram(program("key-two"));
  const diff = await project.run("preview", "--diff");
  expect(diff).toMatch(/KEY\s*: \[secret\]/);
  expect(diff).not.toMatch(values);

  const live = (await sless.get("functions/api")).json;
  await sless.put("functions/api", { ...live, env_vars: { ...live.env_vars, KEY: "key-hand" } });
  project.setProgram(program("key-two", '{ ignoreChanges: ["env.KEY"] }'));
  expect(await project.up("--refresh", "--diff")).not.toMatch(values);
  expect((await sless.get("functions/api")).json.env_vars.KEY).toBe("key-hand");
  expect(JSON.stringify(project.checkpoint())).not.toMatch(values);

  const { resources } = (await project.state("--show-secrets")).deployment;
  const masked = secretInputs(resources.find(({ urn }) => urn === saved(project, "Function api").urn));
  expect(Object.fromEntries(masked)).toEqual({ MARKED: "marked-value", KEY: "key-hand" });
});

test("where every function gets a URL, up fails for those that the program does not publish", async () => {
  const program = `
    new HttpFunction("api", { name: "api", sourceDir: "./api" });
    const both = new CronFunction("both", { name: "both", sourceDir: "./api", schedule: "0 3 * * 7" });
    new sless.Trigger("both-url", { function: both.function, type: "http" });
    new CronFunction("cron", { name: "cron", sourceDir: "./api", schedule: "0 3 * * *" });
    new sless.Job("job", { function: new sless.Function("task", { name: "task", sourceDir: "./api" }) });`;
  const { project, sless } = await startProject({ files, program }, "A6");
  expect(await project.fails("up", "--yes", "--skip-preview", "--continue-on-error")).toContain("no HTTP trigger");
  const statuses = ["api", "both", "cron", "task"].map(async (name) => (await sless.call(name)).status);
  expect(await Promise.all(statuses)).toEqual([200, 200, 404, 404]);
});

test("the first up closes a private function that 0.2.0 left public, while the others answer", async () => {
  const { project, released, sless } = await openReleased("0.2.0");
  project.env.SLESS_POD_GRACE_SEC = "0";
  const { urls, token } = released;
  // As a change of `entrypoint` left it: the pod loads a file that does not lead to the wrapper.
  const path = `functions/${urls.private.split("/").at(-1)}`;
  await sless.put(path, { ...(await sless.get(path)).json, entrypoint: "handler.unwrapped.handle" });
  const statusOf = async (url: string, init?: RequestInit) => (await fetch(url, init)).status;
  const others = () => Promise.all([urls.admin, urls.python, urls.site].map((url) => statusOf(url)));
  await expect.poll(() => statusOf(urls.private), { timeout: 60_000 }).toBe(200);
  await expect.poll(others, { timeout: 60_000 }).toEqual([200, 200, 200]);

  const seen = new Set<number>();
  let isOver = false;
  const calling = async () => {
    while (!isOver) {
      for (const status of await others()) seen.add(status);
      await sleep(20);
    }
  };
  await Promise.all([calling(), project.up().finally(() => (isOver = true))]);
  expect([...seen]).toEqual([200]);
  expect(await statusOf(urls.private)).toBe(401);
  expect(await statusOf(urls.private, { headers: { authorization: `Bearer ${token}` } })).toBe(200);

  const functions = await sless.list("functions");
  const isMoved = ({ entrypoint, env_vars }) => entrypoint === WRAPPER_ENTRYPOINT || env_vars.PULUMI_SLESS_RUN_KEY;
  expect(functions.filter((one) => !isMoved(one))).toEqual([]);
  expect(JSON.stringify(project.checkpoint())).not.toMatch(/"WORD":"admin"|"text":"welcome"/);
});
