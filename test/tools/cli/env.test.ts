import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createEnvironment, type LocalCloud, startLocalCloud } from "../../../src/tools/testing";
import { Deployment } from "../../../src/tools/testing/deployment";
import { writeFiles } from "../../support/project";
import { rawSless, returning } from "../../support/raw-sless";
import { asOneStory } from "../../support/story";
import { createMachine, type Machine, PRELUDE } from "../testing/support";
import { cli } from "./support";

// The tests of this file tell one story, in order. Without SLESS_LOCAL, a local cloud stands for the real services.
let real: LocalCloud;
let machine: Machine;
let url: string;

const env = (...args: string[]) => cli(["env", ...args, "-C", machine.dir], { env: machine.env });
const functions = () => rawSless(real).list("functions");
const backend = () => join(machine.dir, "state/.pulumi");
const stackFile = (name: string) => join(backend(), "stacks/shop", name);

/** What a cancelled run leaves in the backend. */
const lockOf = (stack: string) => ({ [`locks/organization/${stack}/cancelled.json`]: "{}" });

/** An environment with no resources, written as the backend keeps it. */
function addExpired(name: string) {
  const tags = { "sless:environment": `${name}/id`, "sless:expires": new Date(0) };
  writeFiles(stackFile(""), {
    [`${name}.json`]: JSON.stringify({ version: 3, checkpoint: { stack: `organization/shop/${name}` } }),
    [`${name}.pulumi-tags`]: JSON.stringify({ version: 1, tags }),
  });
}

async function json(...args: string[]) {
  const { exitCode, stdout, all } = await env(...args, "--json");
  expect(exitCode, all).toBe(0);
  return JSON.parse(stdout);
}

asOneStory();
beforeAll(async () => {
  real = await startLocalCloud();
  machine = createMachine({
    "Pulumi.yaml":
      "name: shop\nruntime: nodejs\nbackend:\n  url: file://./state\nconfig:\n  greeting: { type: string }\n",
    "Pulumi.staging.yaml": `config:
  greeting: hello
  sless:stackId: staging
  sless:endpoint: ${real.env.SLESS_ENDPOINT}\n`,
    "state/.keep": "",
    "api/handler.js": returning("process.env.GREETING + ' ' + process.env.KEY")["handler.js"],
    "index.js": `${PRELUDE}
exports.key = config.requireSecret("key");
exports.stackId = new pulumi.Config("sless").require("stackId");
exports.url = new HttpFunction("api", { sourceDir: "api", env: { GREETING: config.require("greeting"), KEY: exports.key } }).url;`,
  });
  // The project's own backend is the one to use, and the user's login is one that must stay.
  const login = machine.env.PULUMI_BACKEND_URL;
  machine.env.PULUMI_BACKEND_URL = "";
  await machine.pulumi("login", login);
  await machine.pulumi("stack", "init", "staging");
  await machine.pulumi("config", "set", "--secret", "key", "open-sesame");
  machine.env.SLESS_TOKEN = real.env.SLESS_TOKEN;
});

afterAll(async () => {
  await real.stop();
  rmSync(machine.scratch, { recursive: true });
});

const onlyMachine = () => ({
  ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
  ...machine.env,
});

const userFiles = () => ({
  files: readdirSync(machine.dir),
  config: readFileSync(join(machine.dir, "Pulumi.staging.yaml"), "utf8"),
  login: JSON.parse(readFileSync(join(machine.env.PULUMI_HOME, "credentials.json"), "utf8")).current,
});

test("up copies a stack's config but not its identity, and a later run carries on from it", async () => {
  const before = userFiles();
  const { outputs, expires } = await json("up", "pr-12", "--config-from", "staging", "--ttl", "48h");
  expect(outputs).toMatchObject({ key: "[secret]", stackId: expect.stringMatching(/^pr-12\//) });
  expect((Date.parse(expires) - Date.now()) / 3_600_000).toBeCloseTo(48, 0);
  url = outputs.url;
  expect(await (await fetch(url)).json()).toBe("hello open-sesame");
  expect(readFileSync(stackFile("pr-12.json"), "utf8")).not.toContain("open-sesame");
  expect(await json("sweep")).toEqual([]);

  const remote = { name: "pr-12", ttl: "1ms" };
  const again = await createEnvironment({ dir: machine.dir, remote, config: { greeting: "hi" }, env: onlyMachine() });
  expect(again.outputs).toEqual({ ...outputs, key: "open-sesame" });
  expect(await (await fetch(url)).json()).toBe("hi open-sesame");
  expect(userFiles()).toEqual(before);
});

test("a first up that fails shows Pulumi's words once, and leaves no stack", async () => {
  const { exitCode, stdout, stderr } = await env("up", "pr-13");
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: "" });
  expect(stderr.match(/missing configuration value 'greeting'/g)).toHaveLength(1);
  expect(existsSync(stackFile("pr-13.json"))).toBe(false);
});

test("no verb touches a stack that is not an environment, even one with an expired environment's tags", async () => {
  cpSync(stackFile("pr-12.pulumi-tags"), stackFile("staging.pulumi-tags"));
  const refusal = { exitCode: 1, stderr: expect.stringContaining('"staging" was not made as an environment') };
  expect(await env("up", "staging")).toMatchObject(refusal);
  expect(await env("down", "staging")).toMatchObject(refusal);

  // As when a stack inherits the tags of a renamed environment, and is then deployed by hand.
  await machine.pulumi("stack", "tag", "set", "sless:environment", "staging/earlier");
  cpSync(join(backend(), "history/shop/pr-12"), join(backend(), "history/shop/staging"), { recursive: true });
  expect((await env("ls")).stdout).toMatch(/^NAME +EXPIRES +LEFT\npr-12 +\S+ +expired$/);
});

test("sweep goes on past a locked and an unreadable environment, and a dry run only names what has expired", async () => {
  // Pulumi's removal of a stack takes its config file too.
  writeFiles(machine.dir, { "Pulumi.pr-12.yaml": "config: {}\n" });
  const before = userFiles();
  expect(await json("sweep", "--dry-run")).toMatchObject([{ name: "pr-12", destroyed: false }]);
  expect(await functions()).toHaveLength(1);

  for (const name of ["pr-10", "pr-11"]) addExpired(name);
  writeFiles(backend(), { ...lockOf("shop/pr-10"), "history/shop/pr-11/pr-11-1.history.json": "{" });
  const { exitCode, stdout, stderr } = await env("sweep", "--json");
  expect(stderr).toMatch(/locked[^]*Could not destroy "pr-10"[^]*Could not read "pr-11"[^]*Destroyed "pr-12"/);
  expect(stderr).not.toContain("pulumi stack rm pr-12");
  expect(JSON.parse(stdout)).toMatchObject([
    { name: "pr-10", destroyed: false },
    { name: "pr-12", destroyed: true },
  ]);
  expect(exitCode).toBe(1);
  expect(await functions()).toEqual([]);
  expect((await fetch(url)).status).toBe(404);
  expect(await machine.stacks()).toMatchObject([
    { name: "pr-10" },
    { name: "pr-11" },
    { name: "staging", current: true },
  ]);
  expect(userFiles()).toEqual(before);
});

test("down does what a failed destroy advises, before the expiry, and succeeds if there is nothing", async () => {
  using warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const inline = await Deployment.open({
    remote: { name: "pr-14", secretsProvider: "passphrase" },
    env: { ...onlyMachine(), ...real.env, PULUMI_BACKEND_URL: `file://${machine.dir}/state` },
  });
  onTestFinished(() => inline.close());
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('SLESS_LOCAL is set, so "pr-14" deploys to that local'));

  writeFiles(backend(), lockOf("inline/pr-14"));
  await expect(inline.destroy()).rejects.toThrow("`pulumi-sless env down pr-14 --inline` tries again");
  rmSync(join(backend(), "locks"), { recursive: true });
  expect(await json("down", "pr-14", "--inline")).toEqual({ name: "pr-14", destroyed: true });
  expect(await json("down", "pr-14", "--inline")).toEqual({ name: "pr-14", destroyed: false });
});
