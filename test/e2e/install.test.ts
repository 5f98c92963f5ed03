// The forwarder loads the package from the program's folder, which a workspace link does not put to the test.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { json, ready } from "../tools/cli/dev-support";
import { cli } from "../tools/cli/support";
import { saved, startProject } from "../support/engine";
import { cleanEnv, root, writeFiles } from "../support/project";

const scratch = mkdtempSync(join(tmpdir(), "sless-test-"));
const bin = (name: string) => join(root, "node_modules/.bin", name);
const { devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const lockedSdk = `@pulumi/pulumi@${devDependencies["@pulumi/pulumi"]}`;
const NEWER_SDK = "@pulumi/pulumi@3.280.0";
const app = readFileSync(join(root, "examples/app/index.ts"), "utf8");
const asCommonJs = app
  .replace(/import (.*) from (.*);/, "const $1 = require($2);")
  .replace("export const ", "exports.");

// With `pulumi` on PATH, an SDK's install script would download its plugin.
const PATH = process.env
  .PATH!.split(delimiter)
  .filter((dir) => !existsSync(join(dir, "pulumi")) || existsSync(join(dir, "npm")));
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(config_(local_prefix|prefix)|package|lifecycle)/i.test(name),
);
const plainEnv = { ...Object.fromEntries(inherited), PATH: PATH.join(delimiter) };
const run = (cwd: string, command: string, args: string[], env = {}) =>
  execa(command, args, { cwd, env: { ...plainEnv, ...env }, extendEnv: false });

let tarball: string;
beforeAll(async () => {
  // From a copy, since npm runs `prepare` even when told not to, and other tests are using dist.
  const copy = join(scratch, "package");
  for (const path of ["dist", "docs", "src/pod", "templates", "README.md", "CHANGELOG.md", "package.json"])
    cpSync(join(root, path), join(copy, path), { recursive: true });
  await run(copy, "npm", ["pkg", "delete", "scripts.prepare"]);
  tarball = join(copy, (await run(copy, "npm", ["pack", "--silent"])).stdout);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

function emptyProject(name: string, type: "module" | "commonjs") {
  const dir = join(scratch, name, "мой проект");
  for (const path of ["api", "migrations", "Pulumi.yaml"])
    cpSync(join(root, "examples/app", path), join(dir, path), { recursive: true });
  writeFiles(dir, {
    "package.json": JSON.stringify({ type, main: "index.js" }),
    "index.js": type === "module" ? app : asCommonJs,
  });
  return dir;
}

async function expectToDeploy(dir: string, env = {}) {
  const { project } = await startProject({ dir, env });
  await project.up();
  const { url } = saved(project, "Stack app-test").outputs;
  await fetch(url, { method: "POST", body: "installed" });
  expect(await (await fetch(url)).json()).toMatchObject([{ text: "installed" }]);
  for (const sdk of ["kubernetes", "aws"]) expect(existsSync(join(dir, "node_modules/@pulumi", sdk))).toBe(false);
  return { project, url };
}

const npmInstall = (dir: string, ...specs: string[]) =>
  run(dir, "npm", ["install", "--prefer-offline", "--no-audit", ...specs]);

let plainInstall: Promise<unknown> | undefined;

/** Gives `dir` what `npm install` of the tarball and the SDK makes in an empty folder. That runs once. */
async function withPlainInstall(dir: string) {
  const first = join(scratch, "plain", "мой проект");
  mkdirSync(first, { recursive: true });
  await (plainInstall ??= npmInstall(first, "--prefix", first, tarball, lockedSdk));
  await run(scratch, "cp", ["-a", `${first}/.`, dir]);
}

test("the tarball, installed by npm, deploys and destroys the five-line app as CommonJS", async () => {
  const dir = emptyProject("npm", "commonjs");
  await withPlainInstall(dir);
  await run(dir, "npm", ["pkg", "set", "type=commonjs", "main=index.js"]);
  const { project, url } = await expectToDeploy(dir);
  await project.destroy();
  expect((await fetch(url)).status).toBe(404);

  const loaded = 'require("pulumi-sless"); require("pulumi-sless/provider"); Object.keys(require.cache).join("\\n")';
  expect((await run(dir, "node", ["-p", loaded])).stdout).not.toMatch(
    /dist\/src\/tools\/|node_modules\/(hono|pg|esbuild)\//,
  );
  expect((await run(dir, "npx", ["pulumi-sless", "--help"])).stdout).toContain("doctor");
});

test("the tarball, installed by pnpm, deploys as an ES module on Node 24 with a newer SDK", async () => {
  const node = join(scratch, "node24/node");
  mkdirSync(dirname(node));
  symlinkSync(join(root, ".tools/bin/node24"), node);
  expect((await run(scratch, node, ["--version"])).stdout).toMatch(/^v24\./);

  const dir = emptyProject("pnpm", "module");
  await run(dir, bin("pnpm"), ["add", tarball, NEWER_SDK], {
    PATH: [dirname(node), plainEnv.PATH].join(delimiter),
  });
  await expectToDeploy(dir, { PATH: [dirname(node), cleanEnv().PATH].join(delimiter) });
});

test("a git URL, installed by npm, builds itself and deploys as an ES module", async () => {
  // The files as they are now, committed or not.
  const repository = join(scratch, "repository");
  const files = (await run(root, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).stdout.split(
    "\0",
  );
  for (const file of files.filter((file) => file && existsSync(join(root, file))))
    cpSync(join(root, file), join(repository, file));
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Test"]])
    await run(repository, "git", [...identity, ...args]);

  const dir = emptyProject("git", "module");
  await npmInstall(dir, `git+file://${repository}`, lockedSdk);
  await expectToDeploy(dir);
});

const RUNNERS = {
  jest: ["runner.jest.js", ["jest", "--testRegex", "runner.jest.js", "--testTimeout", "300000"], ""],
  "node --test": ["runner.node.mjs", ["node", "--test", "runner.node.mjs"], 'import { test } from "node:test";'],
  tsx: ["runner.tsx.ts", ["tsx", "--test", "runner.tsx.ts"], 'import { test } from "node:test";'],
} as const;

test("init, from the tarball through npx, gives a project whose types, tests and dev work, under any test runner", async () => {
  const dir = join(scratch, "init", "Мой shop");
  mkdirSync(dir, { recursive: true });
  const init = await run(dir, "npx", ["--yes", "--prefer-offline", "--package", tarball, "pulumi-sless", "init"]);
  expect(init.stdout).toMatch(/npm install && npm run dev$/);
  await npmInstall(dir);
  await expect(run(dir, "node_modules/.bin/pulumi-sless", ["init"])).rejects.toThrow("Nothing was written");
  const { name, dependencies } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  expect([name, dependencies["pulumi-sless"]]).toEqual(["shop", `file:${relative(dir, tarball)}`]);

  await run(dir, "npm", ["run", "typecheck"]);
  const withTools = { PATH: cleanEnv().PATH, NO_COLOR: "1" };
  expect((await run(dir, "npm", ["test"], withTools)).stdout).toContain("2 passed");
  await expectDevToAnswer(dir);

  for (const [file, [command, ...args], prelude] of Object.values(RUNNERS)) {
    const load = (names: string, from: string) =>
      prelude ? `import { ${names} } from "${from}";` : `const { ${names} } = require("${from}");`;
    writeFiles(dir, {
      [file]: `${prelude} ${load("deepEqual", "node:assert")} ${load("createEnvironment", "pulumi-sless/testing")} ${load("Database, HttpFunction, Migrations", "pulumi-sless")}
        test("an inline program", async () => {
          const env = await createEnvironment({ program: () => {
            const db = new Migrations("schema", { database: new Database("shop"), dir: "migrations", seed: "seed.sql" });
            new HttpFunction("api", { sourceDir: "api", link: { db, own: { linkVariables: () => ({ A: "b" }) } } });
          } });
          try {
            await env.resetData();
            deepEqual((await env.invoke("api")).output, JSON.stringify(await env.sql("TABLE notes")));
            console.log("It ran to its end.");
          } finally {
            await env.destroy();
          }
        });`,
    });
    expect((await run(dir, command === "node" ? command : bin(command), args, withTools)).stdout).toContain(
      "It ran to its end.",
    );
  }
});

test("init --python, after an install into an empty folder, adds to its package.json", async () => {
  const dir = join(scratch, "python", "мой проект");
  mkdirSync(dir, { recursive: true });
  await withPlainInstall(dir);
  const before = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  await run(dir, "npx", ["pulumi-sless", "init", "--python"]);
  expect(JSON.parse(readFileSync(join(dir, "package.json"), "utf8"))).toMatchObject(before);
  await npmInstall(dir);
  await expectDevToAnswer(dir);
});

async function expectDevToAnswer(dir: string) {
  const dev = cli(["dev"], { cwd: dir, bin: join(dir, "node_modules/.bin/pulumi-sless") });
  onTestFinished(() => void dev.kill());
  const { api } = await ready(dev);
  expect((await fetch(api, { method: "POST", body: "installed" })).status).toBe(201);
  expect(await json(api)).toMatchObject([{ text: "Hello from seed.sql" }, { text: "installed" }]);
  dev.kill("SIGINT");
  expect((await dev).exitCode).toBe(0);
}

test("publint and attw find nothing", async () => {
  expect((await run(root, bin("publint"), ["run", "--strict", tarball])).stdout).toContain("All good");
  expect((await run(root, bin("attw"), [tarball])).stdout).toContain("No problems found");
});
