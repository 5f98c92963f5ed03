// `logs` on what it takes for a real platform, where it has only the function's URL to ask.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Deployed } from "../../../src/tools/stack/deployed";
import { outputOf } from "../../../src/tools/stack/deployed/logs";
import { saved, startProject } from "../../support/engine";
import { root } from "../../support/project";
import { RELEASES } from "../../support/released";
import { BIN, cli, onTerminal } from "./support";

const program = (version: string) => `
const env = { VERSION: "${version}", PEM: pulumi.secret("first-half\\nsecond-half") };
new HttpFunction("api", { name: "api", sourceDir: "api", env, probe: { path: "/old", expectStatus: 302 } });
new sless.Service("site", { name: "site", sourceDir: "site" });
new HttpFunction("closed", { sourceDir: "api", access: "linked", env: { VERSION: "private" } });
new sless.Service("go", { name: "go", sourceDir: "go" });
const once = new sless.Function("once", { name: "once", sourceDir: "api" });
new sless.Job("first", { name: "first", function: once, event: { body: pulumi.secret("hush-hush") } });`;
const files = {
  "api/handler.js": `console.log(process.env.VERSION, "starts");
exports.handle = ({ path, body, query = {} }) => {
  if (path === "/old") return { statusCode: 302, headers: { location: "/" }, body: "" };
  if (path === "/exit") process.exit(1);
  for (let i = 0; body && i < (query.times ?? 1); i++) console.log("got", body === "pem" ? process.env.PEM : body);
  return "ok";
};`,
  "site/handler.py": 'print("python starts")\ndef handle(event): return "ok"',
  "go/handler.go": "package handler",
};

test("logs reads a pod's output, follows it across a restart and a release, and says where it cannot", async () => {
  const { project, sless, cloud } = await startProject({ program: program("v1"), files, env: { SLESS_LOCAL: "" } });
  await project.up();
  const where = { cwd: project.dir, env: project.env };
  const logs = (...args: string[]) => cli(["logs", ...args], where);
  const post = (body: string, query = "") => sless.call(`api${query}`, { method: "POST", body });

  await post("pem");
  await post("\x1b[2J чай");
  expect((await logs("api")).stdout).toBe("v1 starts\ngot [secret]\ngot \x1b[2J чай");
  expect(await onTerminal([BIN, "logs", "api"], where)).toContain("got \\u001b[2J чай");
  expect(JSON.parse(String((await logs("site", "--json")).stdout)).lines).toContain("python starts");
  expect((await logs("closed")).stdout).toBe("private starts");

  const kubectl = `kubectl -n sless-fn-${sless.namespace} logs`;
  const once = await logs("once");
  expect(once.stdout).toMatch(/^build: Ready\njob first: Succeeded\n[^]*got \[secret\]/);
  expect(once.stdout).toContain(`${kubectl} deployment/once\n${kubectl} --tail=-1 -l functionjob=first`);
  expect(once.stderr).toMatch(/it has no URL[^]*pulumi-sless invoke/);
  expect((await logs("go")).stderr).toContain("it has no wrapper");

  const follower = logs("api", "--follow");
  await follower.prints(/чай\n/);
  await post("many", "?times=10000");
  await follower.prints(/The pod has dropped \d+ lines/);
  await sless.call("api/exit");
  await follower.prints(/Another pod answers/);
  project.setProgram(program("v2"));
  await project.up();
  await post("the last");
  await follower.prints(/got the last/);
  follower.kill("SIGINT");
  const { stdout, exitCode } = await follower;
  const lines = String(stdout)
    .split("\n")
    .filter((line) => line !== "got many");
  expect([exitCode, lines]).toEqual([
    130,
    ["v1 starts", "got [secret]", "got \x1b[2J чай", "v1 starts", "v2 starts", "got the last"],
  ]);
  expect(cloud.requests.filter(({ path }) => path.includes("/local/"))).toEqual([]);

  expect((await cli(["status"], where)).stdout).toMatch(/api +trigger +Active +\S+, answers$/m);
  const trigger = saved(project, "Trigger api");
  for (const { wrapperKey } of [saved(project, "Function api").outputs, trigger.inputs, trigger.outputs]) {
    expect(Object.keys(wrapperKey)).toContain("ciphertext");
  }
  await project.up("--expect-no-changes");

  await sless.delete("triggers/api");
  await sless.answers("api", 404);
  expect(await logs("api")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("its URL does not answer") });
});

test.for(RELEASES)("the pods of a stack that %s deployed are not asked, and the advice is to run up", (release) => {
  const { deployment } = JSON.parse(readFileSync(join(root, `test/fixtures/release-${release}/state.json`), "utf8"));
  const stack = new Deployed(deployment.resources, {} as any);
  for (const name of ["api", "python", "site"]) {
    expect(outputOf(stack, stack.function(name))).toMatchObject({ next: "Run `pulumi up` to build it again." });
  }
});
