// `Provider`. SLESS_LOCAL would override it, so these runs reach the local cloud as they would a real one.
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { previewOf, saved, savedResources, startProject } from "../support/engine";
import { createProject, type Project, root } from "../support/project";

const files = {
  "api/handler.js": "exports.handle = () => ({ database: process.env.PGDATABASE });",
  "migrations/1.sql": "CREATE TABLE notes AS SELECT current_database()::text AS text;",
};
const env = { SLESS_LOCAL: "", SLESS_POD_GRACE_SEC: "0" };
const get = async (url: string) => (await fetch(url)).json();
const cli = (project: Project, ...args: string[]) =>
  execa(process.execPath, [join(root, "dist/src/tools/cli/main.js"), ...args, "--stack", "test", "--json"], {
    cwd: project.dir,
    env: project.env,
    extendEnv: false,
  }).then(({ stdout }) => JSON.parse(stdout));

/** The same names on the platform, for the environment's account and for a client's. */
const TWO_ACCOUNTS = `
const client = new Provider("client", { nubes: { token: process.env.CLIENT_TOKEN } });
for (const [name, opts] of [["own", {}], ["client", { providers: [client] }]]) {
  const parent = new pulumi.ComponentResource("test:index:Shop", name, {}, opts);
  const db = new Database(name, { name, instance: { name: "main" }, onDelete: "delete" }, { parent });
  const link = { db: name === "own" ? db : new DatabaseLogin(name, { database: db, access: "read" }, { parent }) };
  const api = new HttpFunction(name, { name: "api", sourceDir: "./api", link, memoryMb: Number(process.env.MEMORY) }, { parent });
  new sless.Job(name + "-job", { function: api.function });
  exports[name] = { url: api.url, id: db.instance.id, found: nubes.getPostgres({ id: db.instance.id }, { parent }).id };
}`;

test("two accounts in one program stay apart through up, refresh, the verbs and destroy, and no token shows", async () => {
  const { project, cloud } = await startProject({ program: TWO_ACCOUNTS, files, env: { ...env, MEMORY: "128" } });
  const tokens = [cloud.control.issueToken({ sub: "client" }), cloud.control.issueToken({ sub: "client" })];
  const printed: string[] = [];
  const states: unknown[] = [];
  const note = (output: string) => [printed.push(output), states.push(project.checkpoint())];
  project.env.CLIENT_TOKEN = tokens[0];
  note(await project.run("up", "--yes", "--diff"));

  const { own, client } = await project.outputs();
  expect([await get(own.url), await get(client.url)]).toEqual([{ database: "own" }, { database: "client" }]);
  expect([own.found, client.found]).toEqual([own.id, client.id]);
  const accountOf = (resource: string) => saved(project, resource).outputs.site.account;
  expect(accountOf("Postgres client")).not.toBe(accountOf("Postgres own"));
  expect(accountOf("Job client-job")).toBe(accountOf("Postgres client"));

  // It fails if anything is missing or unknown.
  expect(JSON.stringify(await cli(project, "status"))).toContain(client.url);
  expect((await cli(project, "sql", "client", "SELECT current_database()")).rows).toEqual([["client"]]);
  // The login is called "client" too.
  const { name: user } = savedResources(project).find(({ type }) => type.endsWith("sless:Login")).outputs;
  expect((await cli(project, "sql", user, "SELECT session_user")).rows).toEqual([[user]]);

  // A twin on another backend, whose functions are all the client's.
  const twin = await createProject({
    program: TWO_ACCOUNTS.replace('["own", {}], ', ""),
    files,
    env: { ...cloud.env, ...env, MEMORY: "128", CLIENT_TOKEN: tokens[0] },
  });
  onTestFinished(twin.remove);
  const before = cloud.requests.length;
  expect(await twin.fails("up", "--yes", "--skip-preview")).toContain("another stack called");
  expect(cloud.requests.slice(before).filter(({ method }) => method !== "GET")).toEqual([]);

  for (const [token, fault] of [
    ["", 'nubes.token of the Provider "client"'],
    // By whichever resource is checked first.
    [cloud.env.NUBES_TOKEN, /is not found at|stands for the same object/],
  ] as const) {
    project.env.CLIENT_TOKEN = token;
    note(await project.fails("preview", "--diff"));
    expect(printed.at(-1)).toMatch(fault);
  }

  // A new token, saved by a step that fails.
  Object.assign(project.env, { CLIENT_TOKEN: tokens[1], MEMORY: "256" });
  project.write({ "api/handler.js": "exports.handle = () => ({ database: 'new' });" });
  const outcome = { api: "sless", operation: "build", verdict: "failed", effect: false, times: Infinity } as const;
  cloud.control.inject({ id: "builds-fail", outcome: [outcome] });
  note(await project.fails("up", "--yes", "--diff", "--continue-on-error"));
  expect(saved(project, "Function client").initErrors).toHaveLength(1);
  cloud.control.clearFaults();
  note(await project.up());

  delete project.env.CLIENT_TOKEN;
  const namespace = saved(project, "Function client").outputs.site.namespace;
  const path = `${cloud.env.SLESS_ENDPOINT}/v1/namespaces/${namespace}/functions/api`;
  const headers = { authorization: `Bearer ${tokens[1]}`, "content-type": "application/json" };
  const live = await (await fetch(path, { headers })).json();
  await fetch(path, { method: "PUT", headers, body: JSON.stringify({ ...live, memory_mb: 512 }) });
  const count = savedResources(project).length;
  note(await project.refresh("--diff"));
  expect(printed.at(-1)).toContain("memoryMb changed outside Pulumi");
  expect(savedResources(project)).toHaveLength(count);

  note(await project.destroy("--diff"));
  const statuses = cloud.control.nubes.held().flatMap(({ name, status }) => (name === "main" ? [status] : []));
  expect(statuses).toEqual(["deleted", "deleted"]);
  expect([(await fetch(own.url)).status, (await fetch(client.url)).status]).toEqual([404, 404]);
  expect(tokens.filter((token) => JSON.stringify([printed, states]).includes(token.split(".")[2]))).toEqual([]);
});

test("a Provider of the same account takes the place of the environment's token, and replaces nothing", async () => {
  const program = (opts: string) => `const opts = ${opts};
const db = new Database("shop", {}, opts);
const schema = new Migrations("schema", { database: db, dir: "./migrations" }, opts);
exports.url = new HttpFunction("api", { sourceDir: "./api", link: { db: schema } }, opts).url;`;
  const { project, cloud } = await startProject({ program: program("{}"), files, env });
  await project.up();

  const provider = `new Provider("main", { nubes: { token: process.env.TOKEN }, sless: { namespace: process.env.NAMESPACE } })`;
  project.setProgram(program(`{ provider: ${provider} }`));
  Object.assign(project.env, { TOKEN: cloud.env.NUBES_TOKEN, NUBES_TOKEN: "", SLESS_TOKEN: "" });
  expect(await project.fails("preview")).toContain('Set sless.namespace of the Provider "main"');
  project.env.NAMESPACE = cloud.env.SLESS_NAMESPACE;
  const { changes } = await previewOf(project);
  expect(changes.filter((change) => !change.startsWith("update"))).toEqual([
    "create Identity account-main",
    "create pulumi-nodejs main",
    "delete Identity stack",
  ]);
  const before = cloud.requests.length;
  await project.up();
  expect(cloud.requests.slice(before).filter(({ method }) => method !== "GET")).toEqual([]);
  expect((await previewOf(project)).changes).toEqual([]);

  // Neither of these can bring the token to the resource.
  const late = `(args) => ({ props: args.props, opts: { ...args.opts, provider } })`;
  for (const option of ["transformations", "transforms"]) {
    project.setProgram(`const provider = ${provider}; new nubes.Postgres("late", {}, { ${option}: [${late}] });`);
    expect(await project.fails("preview")).toMatch(/a transformation cannot give it|cannot be set by `transforms`/);
  }
});
