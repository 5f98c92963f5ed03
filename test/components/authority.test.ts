// `ca` on a Database, through the real engine and real TLS.
import { expect, test } from "vitest";
import { cli } from "../tools/cli/support";
import { authorityFor, serveCertificate } from "../support/certificates";
import { startProject } from "../support/engine";

const files = {
  "sql/1.sql": "CREATE TABLE notes AS SELECT 'one' AS text;",
  "node/package.json": JSON.stringify({ dependencies: { pg: "^8" } }),
  "node/handler.js": `const { Pool } = require("pg");
    const read = (pool) => pool.query("TABLE notes").then(({ rows }) => rows[0].text, (error) => error.message).finally(() => pool.end());
    exports.handle = () => Promise.all([new Pool(), new Pool({ connectionString: process.env.OWNER_URL })].map(read));`,
  "python/requirements.txt": "psycopg[binary]>=3.2,<4",
  "python/handler.py": `import os, psycopg
def read(*url):
    try:
        with psycopg.connect(*url) as db:
            return db.execute("TABLE notes").fetchone()[0]
    except psycopg.Error as error:
        return str(error)
def handle(event):
    return [read(), read(os.environ["OWNER_URL"])]`,
};
const program = (version: number) => `
const db = new Database("shop", { ca: require("fs").readFileSync("ca.crt", "utf8") });
const schema = new Migrations("schema", { database: db, dir: "sql" });
const app = new DatabaseLogin("app", { database: db, access: "read", version: ${version} });
const urls = ["node", "python"].map((name) => new HttpFunction(name, { sourceDir: name, link: { db: app, owner: schema } }).url);
module.exports = { urls, databases: [db.url, schema.url, app.url] };`;

test("every connection verifies the server, and none goes on with one that another authority signed", async () => {
  const { project, cloud } = await startProject({
    program: 'new Database("shop");',
    files,
    env: { SLESS_POD_GRACE_SEC: "0" },
  });
  await project.up();
  const admin = cloud.control.nubes.adminUrl(cloud.control.nubes.held().find(({ serviceId }) => serviceId === 90)!.uid);
  const [first, second, misnamed] = await Promise.all(["127.0.0.1", "127.0.0.1", "other.invalid"].map(authorityFor));
  await serveCertificate(admin, first);

  // As a Windows editor saves it.
  project.write({ "ca.crt": `\uFEFF${misnamed.ca}\n${first.ca}\n`.replaceAll("\n", "\r\n") });
  project.setProgram(program(1));
  await project.up();
  const { urls, databases } = await project.outputs();
  const answers = async () => (await Promise.all(urls.map(async (url: string) => (await fetch(url)).json()))).flat();
  const sql = () => cli(["sql", "shop", "TABLE notes"], { cwd: project.dir, env: project.env });
  expect(await answers()).toEqual(Array(4).fill("one"));
  expect((await sql()).stdout).toContain("one");
  expect(databases).toEqual(Array(3).fill(expect.stringMatching(/\?sslmode=verify-full$/)));

  for (const impostor of [misnamed, second]) {
    await serveCertificate(admin, impostor);
    expect(await answers()).toEqual(Array(4).fill(expect.stringContaining("certificate")));
  }
  const advice = "come from the Database's `ca`";
  expect(await sql()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(advice) });
  project.write({ "sql/2.sql": "UPDATE notes SET text = 'two';" });
  project.setProgram(program(2));
  const failure = await project.fails("up", "--yes", "--skip-preview", "--continue-on-error");
  for (const name of ["schema-migrations", "app-v2"])
    expect(failure).toMatch(RegExp(`"${name}":(.*\\n){1,8}.*${advice}`));

  // The old version of the login, which saved the old authority, is dropped through the new one.
  project.write({ "ca.crt": second.ca });
  await project.up();
  expect(await answers()).toEqual(Array(4).fill("two"));
});

test("a bad `ca` is refused in the first preview, and is not printed", async () => {
  const { project } = await startProject({});
  const { key } = await authorityFor("db");
  project.setProgram(`new Database("shop", { ca: pulumi.output(${JSON.stringify(key)}) });`);
  const output = await project.fails("preview");
  expect(output).toContain('Database "shop": ca: holds a private key');
  expect(output).not.toContain(key.split("\n")[1]);
});
