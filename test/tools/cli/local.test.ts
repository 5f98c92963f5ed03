import { expect, test } from "vitest";
import { rawSless, returning } from "../../support/raw-sless";
import { cli, descendants, stillRunning } from "./support";

test("local prints variables that a shell can take, shows logs, and leaves no process after Ctrl-C", async () => {
  const local = cli(["local", "--namespace", "team", "--timing", "buildMs=1-5"]);
  const [exports] = await local.prints(/^(export \w+=[\w:/.-]+\n){7}/m);
  const env = Object.fromEntries([...exports.matchAll(/(\w+)=(.*)/g)].map(([, name, value]) => [name, value]));
  const sless = rawSless({ env: env as any }, { namespace: "team" });
  await sless.deploy("services/api", returning('console.log("called") ?? "hello"'));
  await sless.answers("api");
  await local.prints(/^api \| called$/m);

  const started = descendants(local.pid!);
  expect(started).not.toEqual([]);
  local.kill("SIGINT");
  expect(await local).toMatchObject({ exitCode: 0, stdout: exports.trimEnd() });
  expect(stillRunning(started)).toEqual([]);
});

test("local runs a command under the cloud and its faults, and exits as the command did", async () => {
  const script = `const { SLESS_ENDPOINT: url, SLESS_NAMESPACE: namespace, SLESS_TOKEN: token } = process.env;
    const request = { method: "POST", body: "{}", headers: { authorization: "Bearer " + token } };
    fetch(url + "/v1/namespaces/" + namespace + "/functions", request).then(({ status }) => {
      console.log(status, process.argv[1]);
      process.exit(7);
    });`;
  const result = await cli(["local", "--fault", "OPERATOR-RESTART-503", "--", "node", "-e", script, "--", "--json"]);
  expect(result).toMatchObject({ exitCode: 7, stdout: "503 --json" });
});

test("local passes a signal on, and keeps the cloud up while the command cleans up", async () => {
  const script = `process.on("SIGTERM", () => fetch(process.env.SLESS_ENDPOINT).then(() => process.exit(3)));
    setInterval(() => {}, 1000);
    console.log("waiting");`;
  const local = cli(["local", "node", "-e", script]);
  await local.prints(/waiting/);
  local.kill("SIGTERM");
  expect((await local).exitCode).toBe(3);
});

test("a pipe that its reader has closed is no failure", async () => {
  const list = cli(["local", "--list-faults"]);
  list.stdout.destroy();
  expect(await list).toMatchObject({ exitCode: 0, stderr: "" });
});

test.each([
  [["local", "--list-faults", "--json"], 0, /"ERR-PG-08"/],
  [["local", "--fault", "typo"], 1, /^error: Unknown fault "typo"/],
  [["local", "--", "./no-such-command"], 127, /^error: Cannot run ".\/no-such-command": no such command/],
  [["dev", "test"], 1, /^error: .*test holds no Pulumi.yaml/],
  [["env", "up", "pr-1", "-c", "novalue"], 2, /must be KEY=VALUE/],
  [["env", "up", "pr-1", "--ttl", "48"], 2, /^error: The ttl "48" is not a duration/],
  [["env", "down", "pr 1"], 2, /^error: "pr 1" cannot name an environment/],
  [["local", "--timing", "buildMs=soon"], 2, /^error: --timing buildMs must be milliseconds/],
  [["doctor", "--stack", ""], 2, /^error: --stack is empty\.\n {2}Name a stack/],
  [["env", "down"], 2, /missing required argument 'name'/],
  [["env", "sweep", "--help"], 0, /--dry-run/],
  [["deploy"], 2, /unknown command 'deploy'/],
])("%j exits with %i and says why", async (args, exitCode, text) => {
  expect(await cli(args)).toMatchObject({ exitCode, all: expect.stringMatching(text) });
});
