// What a preview says of code and migrations, and what keeps code from being deployed.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { deploy, FN } from "../providers/sless/support";
import { test } from "../support/direct";
import { createProject, writeFiles } from "../support/project";
import { until } from "../support/until";

const handler = (word: string) => `exports.handle = () => ["${word}", process.env.MODE];`;

test("a preview names the files that change, some of many, and asks the platform nothing", async ({ world }) => {
  const sourceDir = world.code({ "handler.js": handler("v1"), "old.txt": "", "same.txt": "" });
  await world.stack.up(FN, { sourceDir });
  const preview = async () => {
    world.stack.lines.length = 0;
    expect(await world.requestsOf(() => world.stack.preview(FN, { sourceDir }))).toEqual([]);
    return world.stack.lines.map((line) => line.replace(/^.*?: /, ""));
  };
  expect(await preview()).toEqual([]);

  rmSync(join(sourceDir, "old.txt"));
  writeFiles(sourceDir, { "handler.js": handler("v2"), "отчёт 1.txt": "" });
  expect(await preview()).toEqual(["files added: отчёт 1.txt", "files changed: handler.js", "files removed: old.txt"]);

  writeFiles(sourceDir, Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [`many/${at}.txt`, `${at}`])));
  expect((await preview())[0]).toMatch(/^files added: .{1,200} and 1991 more$/);
  expect((await world.stack.up(FN, { sourceDir })).contents.length).toBeLessThan(16_000);

  // The list is too long for the state of a failed step, and the next `up` does without it.
  writeFiles(sourceDir, { "package.json": "{" });
  await expect(world.stack.up(FN, { sourceDir, runtime: "nodejs20", wrapper: false })).rejects.toThrow();
  expect(JSON.stringify(world.stack.state.get(FN)!.outs).length).toBeLessThan(13_000);
  rmSync(join(sourceDir, "package.json"));
  expect((await world.stack.up(FN, { sourceDir })).phase).toBe("Ready");
});

test("a sibling is read again after a build in a preview, and for each function in an up", async ({ world }) => {
  const app = (name: string) => ({
    [`${name}/package.json`]: JSON.stringify({ dependencies: { shared: "file:../shared" } }),
    [`${name}/handler.js`]: 'exports.handle = () => require("shared");',
  });
  const top = world.code({ ...app("plain"), ...app("built"), "shared/package.json": "{}", "shared/index.js": "" });
  mkdirSync(join(top, "node_modules"));
  symlinkSync("../shared", join(top, "node_modules/shared"));
  const build = { command: "cp ../next.txt ../shared/data.txt && touch made", output: "made" };
  const [plain, built] = [{ sourceDir: join(top, "plain") }, { sourceDir: join(top, "built"), build }];
  writeFiles(top, { "next.txt": "1", "shared/data.txt": "1" });
  await world.stack.up("sless.Function plain", plain);
  await world.stack.up("sless.Function built", built);

  writeFiles(top, { "next.txt": "2" });
  await world.stack.command(async () => {
    expect(await world.stack.preview("sless.Function plain", plain)).toBe("same");
    expect(await world.stack.preview("sless.Function built", built)).toBe("update");
  });
  await world.stack.command(async () => {
    const { codeHash } = await world.stack.up("sless.Function plain", plain);
    writeFiles(top, { "shared/data.txt": "3" });
    expect((await world.stack.up("sless.Function plain", plain)).codeHash).not.toBe(codeHash);
  });
});

test("ignored code is never uploaded, whatever else changes", async ({ world }) => {
  const sourceDir = world.code({ "handler.js": handler("v1"), "other.js": handler("other") });
  const args = { name: "api", sourceDir, ignored: ["sourceDir"], env: { MODE: "a" } };
  const saved = () => world.stack.state.get(FN)!.outs;
  await deploy(world, args);
  const { codeHash, upload } = saved();

  writeFiles(sourceDir, { "handler.js": handler("v2") });
  expect(await world.stack.preview(FN, args)).toBe("same");
  await deploy(world, { ...args, env: { MODE: "b" } });
  expect(saved()).toMatchObject({ codeHash, upload });
  expect(await (await fetch(world.stack.state.get("sless.Trigger api")!.outs.url)).json()).toEqual(["v1", "b"]);

  await expect(world.stack.preview(FN, { ...args, entrypoint: "other.handle" })).rejects.toThrow(
    "change of entrypoint",
  );
  await expect(world.stack.preview(FN, { ...args, isPrivate: true })).rejects.toThrow("change of access");
  expect(await world.stack.preview(FN, { ...args, ignored: undefined })).toBe("update");
  expect(world.stack.printed).toContain("files changed: handler.js");

  await world.sless.delete("functions/api");
  await until(async () => (await world.sless.get("functions/api")).status === 404);
  await expect(world.stack.up(FN, args)).rejects.toThrow("no longer holds the code that is deployed");
});

test("the wrong runtime makes no database; and a preview names migrations, and passes over ignored code", async ({
  world,
}) => {
  const program = (options: string) => `
const db = new Database("shop");
const schema = new Migrations("schema", { database: db, dir: "sql" });
new HttpFunction("api", { sourceDir: "api", link: { db: schema } }, ${options});`;
  const files = { "sql/1_a.sql": "CREATE TABLE a ();", "api/handler.js": handler("v1"), "api/.nvmrc": "22" };
  const project = await createProject({ env: world.cloud.env, program: program("{}"), files });
  onTestFinished(project.remove);

  expect(await project.fails("up", "--yes", "--skip-preview")).toContain('set runtime: "nodejs20"');
  expect([world.instances(), (await world.sless.get("functions")).json]).toEqual([[], []]);

  project.write({ "api/.nvmrc": "20" });
  expect(await project.run("up", "--yes")).toContain("migrations that will run, unless the database has them: 1_a.sql");
  project.write({ "sql/2_b.sql": "CREATE TABLE b ();", "api/handler.js": handler("v2") });
  const preview = await project.run("preview");
  expect(preview).toContain("migrations that will run: 2_b.sql\n");
  expect(preview).toContain("files changed: handler.js");

  rmSync(join(project.dir, "sql/2_b.sql"));
  project.setProgram(program('{ ignoreChanges: ["sourceDir"] }'));
  await project.run("preview", "--expect-no-changes");
});
