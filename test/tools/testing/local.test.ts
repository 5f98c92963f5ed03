import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { createEnvironment, type LocalCloud, startLocalCloud } from "../../../src/tools/testing";
import { RawNubes } from "../../support/raw-nubes";
import { rawSless, returning } from "../../support/raw-sless";
import { createMachine, type Machine, PRELUDE } from "./support";

const { sless, HttpFunction } = createRequire(__filename)("pulumi-sless");

let cloud: LocalCloud;
/** Stands for the real services, which the shell, the project and the user's stack all point at. */
let real: LocalCloud;
let machine: Machine;

beforeAll(async () => {
  [cloud, real] = await Promise.all([startLocalCloud(), startLocalCloud()]);
  machine = createMachine({
    "Pulumi.yaml": `\uFEFFname: shop
runtime: nodejs
main: infra
config:
  sless:stackId: production
  sless:throwaway: "false"
  sless:namespace: { value: team }
  sless:endpoint: ${real.env.SLESS_ENDPOINT}
  sless:uploadPath: elsewhere
  nubes:realm: a-real-realm
  nubes:onDelete: retain
`.replaceAll("\n", "\r\n"),
    "infra/package.json": "{}",
    "infra/api/handler.js": returning("process.env.GREETING")["handler.js"],
    "infra/index.js": `${PRELUDE}
const db = new Database("db", { onDelete: "retain" }, { protect: true });
const env = { GREETING: config.require("greeting") };
const api = new HttpFunction("api", { sourceDir: "api", env, endpoint: "${real.env.SLESS_ENDPOINT}" }, { retainOnDelete: true });
exports.url = api.url;
exports.database = db.url;
exports.stackId = new pulumi.Config("sless").require("stackId");
exports.seen = { key: config.require("key"), sizes: config.requireObject("sizes"), replicas: config.requireNumber("replicas") };
exports.secretKeys = JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS);
exports.token = new pulumi.Config("nubes").get("token") ?? "";`,
  });
  const { SLESS_LOCAL, ...realEnv } = real.env;
  expect(SLESS_LOCAL).toBeTruthy();
  mkdirSync(join(machine.scratch, "tmp"));
  for (const [name, value] of Object.entries({ ...machine.env, ...realEnv, SLESS_UPLOAD_PART: "other" })) {
    vi.stubEnv(name, value);
  }
});

afterAll(async () => {
  vi.unstubAllEnvs();
  await Promise.all([cloud.stop(), real.stop()]);
  rmSync(machine.scratch, { recursive: true });
});

const text = async (url: string) => (await fetch(url)).json();

test("a folder deploys to the local cloud whatever the shell and the config say, and goes with all its data", async () => {
  await machine.pulumi("stack", "init", "production");
  const secrets = ["--secret", "key=línea 1\nline 2\n", "--secret", `nubes:token=${real.env.NUBES_TOKEN}`];
  await machine.pulumi("config", "set-all", ...secrets, "--plaintext", "greeting=copied", "--plaintext", "replicas=9");
  const snapshot = () => [readdirSync(machine.dir), readFileSync(join(machine.dir, "Pulumi.production.yaml"), "utf8")];
  const before = snapshot();

  const env = await createEnvironment({
    dir: machine.dir,
    cloud,
    configFrom: "production",
    config: { replicas: 2, sizes: { value: [1, "two"] } },
  });
  expect(env.outputs.url).toContain(`${cloud.env.SLESS_ENDPOINT}/fn/team/`);
  expect(await text(env.outputs.url)).toBe("copied");
  expect(env.outputs).toMatchObject({
    database: expect.stringMatching(/^postgres.*@127\.0\.0\.1:/),
    stackId: expect.stringMatching(`^${env.name}/`),
    seen: { key: "línea 1\nline 2\n", sizes: [1, "two"], replicas: 2 },
    secretKeys: ["shop:key"],
    token: "",
  });

  const again = await env.up({ config: { greeting: "changed" } });
  expect(await text(again.url)).toBe("changed");
  expect(env.outputs).toBe(again);
  expect(snapshot()).toEqual(before);

  await Promise.all([env.destroy(), env[Symbol.asyncDispose]()]);
  expect((await fetch(again.url)).status).toBe(404);
  expect(await rawSless(cloud, { namespace: "team" }).list("functions")).toEqual([]);
  const instances = await new RawNubes(cloud.env).list();
  expect(instances.filter(({ explainedStatus }) => explainedStatus !== "deleted")).toEqual([]);
  await expect(env.up()).rejects.toThrow("has been destroyed");

  expect(real.requests).toEqual([]);
  expect(await machine.stacks()).toMatchObject([{ name: "production", current: true }]);
  expect(snapshot()).toEqual(before);
});

test("inline programs run side by side, and one that fails says why and leaves nothing", async () => {
  const tmp = join(machine.scratch, "tmp");
  vi.stubEnv("TMPDIR", tmp);
  const sourceDir = relative(".", join(machine.dir, "infra/api"));
  const program = () => ({ url: new HttpFunction("api", { sourceDir, env: { GREETING: "own" } }).url });
  const broken = async () => {
    const api = new HttpFunction("api", { sourceDir });
    new sless.Function("theirs", { sourceDir, name: "theirs", adopt: true }, { dependsOn: api });
  };

  const [own, failure] = await Promise.all([
    createEnvironment({ program }),
    createEnvironment({ program: broken, cloud: { env: cloud.env } }).catch((error) => error),
  ]);
  expect(await text(own.outputs.url)).toBe("own");
  expect(failure.message).toMatch(/^pulumi up failed\.\n[^]*a test environment deletes what it holds/);
  const made = cloud.requests.filter(
    ({ method, path }) => method === "POST" && path.endsWith(`${cloud.env.SLESS_NAMESPACE}/functions`),
  );
  expect(made).toHaveLength(1);
  expect(await rawSless(cloud).list("functions")).toEqual([]);

  await own.destroy();
  await expect(fetch(own.outputs.url)).rejects.toThrow();
  expect(readdirSync(tmp).filter((name) => name.startsWith("sless-"))).toEqual([]);
  expect(existsSync(join(machine.scratch, "state/.pulumi/stacks/inline"))).toBe(false);
  expect(real.requests).toEqual([]);
});
