import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { startProject } from "../../support/engine";
import { cleanEnv, root, writeFiles } from "../../support/project";
import { cli } from "../cli/support";

/** What a user might add next: constraints, a handler that turns their errors into statuses, and tests of both. */
const CONSTRAINTS = "ALTER TABLE notes ADD CHECK (text LIKE '% %'); CREATE UNIQUE INDEX ON notes (lower(text));";
const HANDLER = `
export const handle = (event) => store(event).catch(({ code }) => ({ statusCode: { 23505: 409, 23514: 400 }[code], body: code }));`;
const TESTS = `
const post = async (body: string) => (await fetch(env.outputs.url, { method: "POST", body })).status;
const posted = () => env.sql("SELECT text FROM notes WHERE id > 1");

test("of two posts at once with one text, one wins", async () => {
  expect((await Promise.all([post("Buy tea"), post("BUY TEA")])).sort()).toEqual([201, 409]);
  expect(await posted()).toHaveLength(1);
});

test("a single word is refused", async () => {
  expect(await post("tea")).toBe(400);
  expect(await posted()).toEqual([]);
});`;

async function suiteIn(cwd: string) {
  const shell = Object.entries(cleanEnv()).filter(([name]) => !name.startsWith("VITEST"));
  const env = { ...Object.fromEntries(shell), PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true", NO_COLOR: "1" };
  const { all } = await execa("npm", ["test"], { cwd, env, extendEnv: false, all: true });
  return all;
}

test("the template's suite passes, with tests added to it, and leaves no stack file behind", async () => {
  const scratch = mkdtempSync(join(tmpdir(), "sless-test-"));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"));
  const cwd = join(scratch, "shop");
  expect((await cli(["init", cwd])).exitCode).toBe(0);
  const read = (path: string) => readFileSync(join(cwd, path), "utf8");
  writeFiles(cwd, {
    "migrations/002_constraints.sql": CONSTRAINTS,
    "api/handler.ts": read("api/handler.ts").replace("export const handle", "const store") + HANDLER,
    "app.test.ts": read("app.test.ts") + TESTS,
  });

  expect(await suiteIn(cwd)).toMatch(/Tests +4 passed/);
  expect(readdirSync(cwd).filter((name) => name.startsWith("Pulumi."))).toEqual(["Pulumi.yaml"]);
});

test("the Go starter passes its suite", async () => {
  const scratch = mkdtempSync(join(tmpdir(), "sless-test-"));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"));
  const cwd = join(scratch, "shop");
  expect((await cli(["init", "--go", cwd])).exitCode).toBe(0);
  expect(readdirSync(join(cwd, "api")).sort()).toEqual(["go.mod", "go.sum", "main.go"]);
  expect(await suiteIn(cwd)).toMatch(/Tests +2 passed/);
});

test("the Python starter answers in JSON once its table has a timestamp", async () => {
  const template = (path: string) => readFileSync(join(root, "templates", path), "utf8");
  const { project } = await startProject({
    program: `const schema = new Migrations("schema", { database: new Database("shop"), dir: "migrations" });
exports.url = new HttpFunction("api", { sourceDir: "api", link: { db: schema } }).url;`,
    files: {
      "api/handler.py": template("python/api/handler.py"),
      "api/requirements.txt": template("python/api/requirements.txt"),
      "migrations/001_notes.sql": template("common/migrations/001_notes.sql"),
      "migrations/002_due.sql": "ALTER TABLE notes ADD due timestamp DEFAULT '2030-01-02 03:04:05'",
    },
  });
  await project.up();
  const { url } = await project.outputs();
  const note = { id: 1, text: "Чай", due: "2030-01-02T03:04:05" };
  const reply = await fetch(url, { method: "POST", body: note.text });
  expect([reply.status, await reply.json(), await (await fetch(url)).json()]).toEqual([201, note, [note]]);
});
