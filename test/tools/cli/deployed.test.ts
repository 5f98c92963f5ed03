// status, logs, invoke, run, connect, sql and backup, on one stack that the real engine deployed.
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { execa } from "execa";
import { Client } from "pg";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { type LocalCloud, startLocalCloud } from "../../../src/tools/local-cloud";
import { query } from "../../support/habits";
import { createProject, type Project } from "../../support/project";
import { RawNubes } from "../../support/raw-nubes";
import { rawSless } from "../../support/raw-sless";
import { asOneStory } from "../../support/story";
import { until } from "../../support/until";
import { BIN, cli, onTerminal } from "./support";

const program = `
const storage = new nubes.Instance("storage", { serviceId: 12, params: { displayName: "team" } });
const db = new Database("shop", { instance: { memoryMb: 1024, backup: { storageId: storage.id } } });
const bare = new Database("Склад", { instance: { backup: false } });
const schema = new Migrations("schema", { database: db, dir: "sql" });
const env = { API_KEY: pulumi.secret("sk-live-123456"), MODE: "plain-mode" };
const mailer = new HttpFunction("mailer", { sourceDir: "echo", access: "linked" });
const api = new HttpFunction("api", { name: "api", sourceDir: "echo", env, link: { db: schema, mailer } });
new CronFunction("report", { name: "report", sourceDir: "echo", schedule: "0 3 1 1 *", link: { db: schema } });
new DatabaseLogin("reader", { database: schema, access: "read" });
new CronFunction("snake", { sourceDir: "snake", command: "python report.py", schedule: "0 3 1 1 *", env });
new sless.Service("site", { name: "site", sourceDir: "echo" });
new HttpFunction("mirror", { sourceDir: "mirror" });
new CronFunction("noisy", { sourceDir: "mirror", entrypoint: "job.run", schedule: "0 3 1 1 *", env: { SORT_KEY: "email" } });
module.exports = { url: api.url, password: db.password, token: mailer.token, instance: db.instance.id };`;
const files = {
  "sql/1_notes.sql":
    "CREATE TABLE notes (id serial, body text); INSERT INTO notes (body) VALUES ('чай'), (NULL), (E'a\\nb\\033[2J');",
  "snake/report.py": 'print("reported")',
  "sql/2_more.sql": "SELECT;",
  "mirror/handler.mjs": `export default { async fetch(request) {
    const text = await request.text();
    return new Response(text.startsWith('"') ? Buffer.from(JSON.parse(text), "hex") : text);
  } };`,
  "mirror/job.js": `exports.run = ({ text, fails }) => {
    console.log(text);
    if (fails) throw new Error(text);
  };`,
  "echo/handler.js": `exports.handle = (event) => {
    console.log("called with", event.body ?? JSON.stringify(event), process.env.DB_URL, process.env.API_KEY, process.env.MODE);
    if (/fail/.test(JSON.stringify(event))) throw new Error("asked to fail");
    return { method: event.method, got: event.body ?? event, env: process.env };
  };`,
};

let cloud: LocalCloud;
let project: Project;
let outputs: Record<string, string>;
let state: string;
const printed: string[] = [];

asOneStory();
beforeAll(async () => {
  cloud = await startLocalCloud();
  project = await createProject({ program, files, env: cloud.env });
  await project.up();
  outputs = await project.outputs();
  state = readFileSync(project.stateFile, "utf8");
});
afterAll(async () => {
  project.remove();
  await cloud.stop();
});
afterEach(async () => {
  cloud.control.clearFaults();
  expect(readFileSync(project.stateFile, "utf8")).toBe(state);
  const secrets = [
    outputs.password,
    encodeURIComponent(outputs.password),
    outputs.token,
    "sk-live-123456",
    cloud.env.SLESS_TOKEN,
  ];
  expect(secrets.filter((secret) => printed.join().includes(secret))).toEqual([]);
  const objects = await Promise.all(
    ["functions", "jobs", "triggers"].map(async (kind) => (await rawSless(cloud).get(kind)).json),
  );
  expect(objects.flat().filter(({ name }) => name.startsWith("pulumi-sless-"))).toEqual([]);
});

function start(verb: string, ...args: string[]) {
  const child = cli([verb, "-C", project.dir, "--stack", "test", ...args], {
    env: { ...project.env, PULUMI_STACK: undefined },
  });
  void child.then(({ all }) => printed.push(String(all)));
  return child;
}
const run = async (verb: string, ...args: string[]) => {
  const { exitCode, stdout, stderr } = await start(verb, ...args);
  return { exitCode, stdout: String(stdout), stderr: String(stderr) };
};
const json = async (verb: string, ...args: string[]) => JSON.parse((await run(verb, "--json", ...args)).stdout);
const rowOf = ({ resources }, kind: string, name: string) =>
  resources.find((row) => row.kind === kind && row.name === name);

test("status shows what runs, with reads alone and without running a handler", async () => {
  const from = cloud.requests.length;
  const { exitCode, stdout } = await run("status");
  expect(exitCode, stdout).toBe(0);
  expect(stdout).toMatch(new RegExp(`api +trigger +Active +${outputs.url}, answers\n`));
  expect(stdout).toMatch(/mailer +trigger +Active +http\S+, answers, private\n/);
  expect(stdout).toMatch(/report +trigger +Active +0 3 1 1 \*/);
  expect(stdout).toMatch(/site +service +Ready +http\S+, answers/);
  expect(stdout).toMatch(/shop +database +running +at 2_more.sql, backups on/);
  expect(stdout).toMatch(/Склад +database +running +backups off/);
  expect(stdout).not.toContain("Changed");
  expect(new Set(cloud.requests.slice(from).map(({ method }) => method))).toEqual(new Set(["GET", "OPTIONS"]));
  expect(await json("logs", "api")).toEqual({ lines: [] });
});

test("a wrong name gets the right ones, and bad input is a usage error", async () => {
  expect(await run("invoke", "apy")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("are: api, mailer, mirror, noisy, report, site, snake."),
  });
  expect((await run("logs", "apy")).stderr).toContain(
    "are: api, mailer, mirror, noisy, reader, report, schema, site, snake.",
  );
  expect((await run("sql", "api", "SELECT")).stderr).toContain("Its databases are: reader, shop, Склад.");
  expect(await run("invoke", "api", "--data", "{id: 7}")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("not JSON"),
  });
  expect((await run("status", "--stack", "nope")).stderr).toMatch(/cannot read the stack "nope"/);
  expect((await cli(["status"], { cwd: tmpdir() })).stderr).toContain("no dev is running in this folder");
});

test("invoke calls a public and a private function, and runs a cron function in a job", async () => {
  const api = JSON.parse((await run("invoke", " API ", "--data", '\uFEFF{"чай": 1}\r\n')).stdout);
  expect(api).toMatchObject({
    method: "POST",
    got: '{"чай":1}',
    env: { MODE: "plain-mode", API_KEY: "[secret]", MAILER_TOKEN: "[secret]" },
  });
  expect(await json("invoke", "mailer")).toMatchObject({
    ok: true,
    status: 200,
    output: expect.stringContaining('"GET"'),
  });
  expect(await run("invoke", "report", "--data", '{"day": "$(HOME)"}')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('"got":{"day":"$(HOME)"}'),
  });
  for (const [name, text] of [
    ["site", "Internal Server Error"],
    ["report", "asked to fail"],
  ]) {
    expect(await run("invoke", name, "--data", '"fail"')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining(text),
    });
  }
});

test("logs prints a local function's output, that of its jobs too, and follows it", async () => {
  expect((await run("logs", "report")).stdout).toMatch(
    /called with {"day".*postgresql:|called with {"day".*\[secret\]/,
  );
  expect((await run("logs", "schema")).stdout).toContain("Applied 1_notes.sql");
  const follower = start("logs", "api", "--follow");
  await follower.prints(/called with {"чай":1} \S+ \[secret\] plain-mode/);
  await fetch(outputs.url, { method: "POST", body: "a later call" });
  await follower.prints(/^\s*called with a later call/);
  follower.kill("SIGINT");
  expect((await follower).exitCode).toBe(130);
});

test("sql prints a table, reads unless told to write, and has no limit", async () => {
  expect(await run("sql", "shop", "TABLE notes;")).toEqual({
    exitCode: 0,
    stdout: "id  body\n1   чай\n2   NULL\n3   a\nb\x1b[2J",
    stderr: "(3 rows)",
  });
  expect(await run("sql", "shop", "commit; delete from notes")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Without --write"),
  });
  expect((await run("sql", "shop", "--write", "DELETE FROM notes WHERE body <> $$чай$$")).stdout).toBe("DELETE 1");
  expect(await json("sql", "склад", "SELECT current_database() ~ '^db'")).toMatchObject({
    rows: [["t"]],
  });
  const long = await run("sql", "shop", "-- all of them\nSELECT generate_series(1, 5000)");
  expect([long.stdout.split("\n").slice(-2), long.stderr]).toEqual([["4999", "5000"], "(5000 rows)"]);
  expect(await run("sql", "shop", "--wirte")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("unknown option"),
  });
  const endless = `"$0" "$@" "COPY (SELECT generate_series(1, 1e15)) TO STDOUT" | head -2`;
  const piped = await execa("bash", ["-o", "pipefail", "-c", endless, ...command("sql", "shop")], {
    env: project.env,
    extendEnv: false,
  });
  expect(piped.stdout).toBe("1\n2");
});

test.for(["mailer", "snake"])("run gives %s's arguments, streams and exit code as they are", async (name) => {
  const odd = ["два слова", "$(HOME) $$ `id`", "", "--stack", "a\nb", "'\"\\"];
  const script = 'printf "[%s]" "$@"; ls handler.js report.py >&2 2>/dev/null; exit 42';
  expect(await run("run", name, "--", "sh", "-c", script, "sh", ...odd)).toEqual({
    exitCode: 42,
    stdout: odd.map((one) => `[${one}]`).join(""),
    stderr: name === "snake" ? "report.py" : "handler.js",
  });
  const long = await run("run", name, "--", "seq", "400000");
  expect([long.exitCode, long.stdout.slice(0, 4), long.stdout.slice(-7)]).toEqual([1, "1\n2\n", "\n400000"]);
  expect(long.stderr).toMatch(/exited with 0, and \d+ bytes from the middle/);
});

test("run has the function's variables, and takes no other run's output and no lost one for a result", async () => {
  expect(await json("run", "api", "--", "sh", "-c", "echo $MODE $API_KEY; no-such")).toEqual({
    exitCode: 127,
    stdout: "plain-mode [secret]\n",
    stderr: expect.stringContaining("not found"),
  });
  expect((await run("invoke", "snake")).stdout).toContain("reported");
  expect((await run("run", "api", "ls")).stderr).toContain("must follow `--`");
  expect((await run("run", "site", "--", "ls")).stderr).toContain("is a Service");
  const earlier = `sless-output-abc end ${Buffer.from('{"code":0,"pieces":0}').toString("base64url")};`;
  cloud.control.inject({
    id: "earlier-output",
    outcome: [{ api: "sless", operation: "job", verdict: "succeeded", message: earlier }],
  });
  expect(await run("run", "api", "--", "true")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("unknown how the command ended"),
  });
});

test("connect runs a command as a login, with its exit code, or prints a URL that works until Ctrl-C", async () => {
  const asReader = await run(
    "connect",
    "reader",
    "--",
    "psql",
    "-XAtc",
    "SELECT count(*) > 0 FROM notes",
    "-c",
    "DELETE FROM notes",
  );
  expect(asReader).toMatchObject({
    exitCode: 1,
    stdout: "t",
    stderr: expect.stringMatching(/permission denied|read-only/),
  });

  const open = cli(["connect", "shop", "-C", project.dir, "--stack", "test"], { env: project.env });
  const [url] = await open.prints(/postgresql:\S+/);
  expect(await query(url, "SELECT 1 AS one")).toEqual([{ one: 1 }]);
  expect((await run("connect", "shop", "--port", new URL(url).port)).stderr).toContain("is in use");
  open.kill("SIGINT");
  expect((await open).exitCode).toBe(130);
  await expect(query(url, "SELECT")).rejects.toThrow("ECONNREFUSED");
});

const LINK = "http://localhost:3000/reset?email=bob@example.com";
const CONTROLS = "<\x1b[2J\x1b]0;title\x07\x9b2J\r\x7f>";
const SPELT_OUT = String.raw`<\u001b[2J\u001b]0;title\u0007\u009b2J`;
const hex = (bytes: string | Buffer) => JSON.stringify(Buffer.from(bytes).toString("hex"));
const command = (verb: string, ...args: string[]) => [BIN, verb, "-C", project.dir, "--stack", "test", ...args];

test("a pipe gets a result as it is, and is told when a secret was masked", async () => {
  const piped = (...args: string[]) => {
    const [bin, ...rest] = command("invoke", ...args);
    return execa(bin, rest, { env: project.env, extendEnv: false, encoding: "buffer", stripFinalNewline: false });
  };
  const image = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  for (const bytes of [image, Buffer.from(`\uFEFF${LINK} ftp://guest:guest@host ${CONTROLS}`)]) {
    const { stdout, stderr } = await piped("mirror", "--data", hex(bytes));
    expect([Buffer.from(stdout), stderr.length]).toEqual([bytes, 0]);
  }
  expect((await json("invoke", "mirror", "--data", hex(image))).base64).toBe(image.toString("base64"));
  expect(await run("invoke", "mirror", "--data", hex("key=sk-live-123456"))).toMatchObject({
    stdout: "key=[secret]",
    stderr: expect.stringContaining("masked"),
  });
  const job = await piped("noisy", "--data", JSON.stringify({ text: LINK + CONTROLS }));
  expect(Buffer.from(job.stdout).toString()).toContain(LINK + CONTROLS);

  const row = await run("sql", "shop", "--json", `SELECT '${LINK}', 'sk-live-123456'`);
  expect([JSON.parse(row.stdout).rows, row.stderr]).toEqual([[[LINK, "[secret]"]], expect.stringContaining("masked")]);
});

test("a long number is not rounded on its way to a function or back", async () => {
  const data = '{"id":12345678901234567891}';
  expect(await json("invoke", "mirror", "--data", data)).toEqual({ ok: true, status: 200, output: data });
  expect(await run("invoke", "noisy", "--data", data)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("would be rounded"),
  });
});

test("a terminal is shown the control characters of a reply, a log, a row and an error as text", async () => {
  const literal = `convert_from('\\x${Buffer.from(CONTROLS).toString("hex")}', 'UTF8')`;
  const commands = [
    command("invoke", "mirror", "--data", hex(CONTROLS)),
    command("invoke", "mirror", "--json", "--data", hex(CONTROLS)),
    command("invoke", "noisy", "--data", JSON.stringify({ text: CONTROLS, fails: true })),
    command("logs", "noisy"),
    command("sql", "shop", `SELECT ${literal}`),
    command("sql", "shop", `SELECT ${literal}::int`),
  ];
  let screen = "";
  for (const one of commands) {
    screen = await onTerminal(one, { env: { ...project.env, FORCE_COLOR: "1", NO_COLOR: undefined } });
    expect(screen).toContain(SPELT_OUT);
    expect(screen.replace("\x1b[31merror:\x1b[39m", "")).not.toMatch(/(?!\n)\p{Cc}/u);
  }
  expect(screen).toContain("\x1b[31merror:\x1b[39m");
});

test("nor does a job's output reach a terminal through Pulumi", async () => {
  const event = JSON.stringify({ text: `${CONTROLS}<{%fg 1%}>`, fails: true });
  const noisy = await createProject({
    stack: "noisy",
    files,
    env: cloud.env,
    program: `const fn = new sless.Function("loud", { sourceDir: "mirror", entrypoint: "job.run" });
      new sless.Job("loud", { function: fn, event: ${event} });`,
  });
  onTestFinished(noisy.remove);
  // Of any other terminal, Pulumi itself asks for the background colour.
  const up = ["pulumi", "up", "--yes", "--skip-preview", "--non-interactive", "--color=never"];
  const screen = await onTerminal(up, { cwd: noisy.dir, env: { ...noisy.env, TERM: "dumb" } });
  expect(screen).toContain(SPELT_OUT);
  expect(screen).not.toMatch(/(?![\t\n])\p{Cc}/u);
  await rawSless(cloud).jobsAfterUp();
});

test.each(["build", "query"])("Ctrl-C during the %s of sql leaves nothing", async (phase) => {
  const admin = new Client(cloud.control.nubes.adminUrl(outputs.instance));
  await admin.connect();
  const sleepers = async () =>
    (await admin.query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).rowCount;
  if (phase === "build") cloud.control.inject({ id: "slow-build", lag: { buildMs: 60_000 } });
  const from = cloud.requests.length;
  const command = start("sql", "shop", "--write", "DELETE FROM notes; SELECT pg_sleep(200)");
  const isBuilding = () =>
    cloud.requests.slice(from).some(({ path }, index, all) => path.endsWith("/upload") && all.length > index + 4);
  await until(phase === "build" ? isBuilding : sleepers);
  command.kill("SIGINT");
  expect((await command).exitCode).toBe(130);
  await until(sleepers, (count) => count === 0);
  await admin.end();
  cloud.control.clearFaults();
  expect((await json("sql", "shop", "SELECT count(*) FROM notes")).rows).toEqual([["2"]]);
});

test("backup runs one operation and waits for it, and is refused with no storage", async () => {
  const backups = () =>
    cloud.control.timeline.filter(({ kind, name }) => kind === "operation" && name === "create_backup");
  expect(await run("backup", "shop")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("reports a backup"),
  });
  expect(await run("backup", "Склад")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("no storage for backups"),
  });
  expect(backups().map(({ subject }) => subject)).toEqual([outputs.instance]);
  cloud.control.inject({ id: "no-backup", outcome: [{ api: "nubes", operation: "create_backup", verdict: "failed" }] });
  expect(await run("backup", "shop")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("failed") });
  expect(backups()).toHaveLength(2);
});

test("status shows drift, what is down, and what it cannot tell", async () => {
  const sless = rawSless(cloud);
  const live = (await sless.get("functions/api")).json;
  await sless.put("functions/api", {
    ...live,
    memory_mb: 512,
    env_vars: { ...live.env_vars, EXTRA: "sk-live-123456" },
  });
  const drifted = await json("status");
  expect([drifted.ok, rowOf(drifted, "function", "api").drift]).toEqual([
    true,
    ["memoryMb is 512, not 128", "env.EXTRA is extra"],
  ]);

  await sless.delete("functions/api");
  await until(async () => (await sless.get("functions/api")).status === 404);
  await new RawNubes(cloud.env).run(outputs.instance, "suspend");
  cloud.control.inject({
    id: "gateway",
    intercept: [{ api: "sless", path: /\/services\/site/, reply: { status: 403 }, times: 99 }],
  });
  const { exitCode, stdout } = await run("status", "--json");
  const down = JSON.parse(stdout);
  expect([exitCode, down.ok]).toEqual([1, false]);
  expect(rowOf(down, "function", "api").phase).toBe("missing");
  expect(rowOf(down, "trigger", "api").problem).toBeDefined();
  expect(rowOf(down, "service", "site").phase).toBe("unknown");
  expect(rowOf(down, "database", "shop")).toMatchObject({
    phase: "suspended",
    problem: expect.stringContaining("14 days"),
  });
  expect(rowOf(down, "trigger", "mailer").problem).toBeUndefined();
});
