import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { root } from "../../support/project";
import { BIN, cli } from "./support";

const cwd = realpathSync(mkdtempSync(join(tmpdir(), "sless-grammar-")));
mkdirSync(join(cwd, "Мой shop"));
afterAll(() => rmSync(cwd, { recursive: true }));

test("every verb has --help, and takes -C before and after it", async () => {
  const seen: string[] = [];
  const visit = async (verb: string[]): Promise<void> => {
    seen.push(verb.join(" "));
    const help = await cli([...verb, "--help"]);
    expect(help).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("-C, --cwd <dir>") });
    expect(help.stdout).toContain(["Usage: pulumi-sless", ...verb].join(" "));
    // The last -C is looked for where the first one led.
    expect(await cli(["-C", "Мой shop/", ...verb, "-C", "none"], { cwd })).toMatchObject({
      exitCode: 1,
      all: `error: -C: ${cwd}/Мой shop/none does not exist.`,
    });
    const below = /^Commands:\n(.*?)(\n\n|$(?!\n))/ms.exec(help.stdout)?.[1].match(/(?<=^ {2})(?!help)\w+/gm) ?? [];
    for (const name of below) await visit([...verb, name]);
  };
  await visit([]);
  expect(seen).toEqual(expect.arrayContaining(["init", "local", "import", "env sweep", "platform check"]));
});

test("relative paths start at -C, and the next step is told from where the shell is", async () => {
  const { stdout } = await cli(["init", "app", "-C", "Мой shop/"], { cwd });
  expect(existsSync(join(cwd, "Мой shop/app/Pulumi.yaml"))).toBe(true);
  expect(stdout).toContain("cd 'Мой shop/app' && npm install");
  expect((await cli(["import", "--out", "app/index.ts", "-C", "Мой shop"], { cwd })).all).toContain("index.ts exists");
});

test("local runs its command in -C, and leaves it the flags that follow", async () => {
  const { stdout } = await cli(["local", "-C", "Мой shop", "sh", "-c", 'echo "$PWD $1"', "sh", "-C"], { cwd });
  expect(stdout).toBe(`${cwd}/Мой shop -C`);
});

test.each([
  [["env", "-C", "", "sweep"], 2, /^error: -C is empty/],
  [["status", "-C", "file"], 1, /file is not a folder/],
  [["doctor", "--config=sless:token=abcdef"], 2, /Type --setting in its place/],
  [["import", "-c", "nubes:token=abcdef"], 2, /Type --setting in its place/],
  [["dev", "--secret", "abcdef"], 2, /^error: --secret must be KEY=VALUE/],
])("%j is refused, and no value is quoted", async (args, exitCode, text) => {
  writeFileSync(join(cwd, "file"), "");
  const result = await cli(args, { cwd });
  expect(result).toMatchObject({ exitCode, all: expect.stringMatching(text) });
  expect(result.all).not.toContain("abcdef");
});

test("--version is the package's, and loads no library but the parser", async () => {
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const spy = join(cwd, "spy.cjs");
  writeFileSync(spy, 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));');
  const { stdout, stderr } = await execa(process.execPath, ["--require", spy, BIN, "--version"]);
  expect(stdout).toBe(version);
  const libraries = new Set(stderr.match(/(?<=node_modules\/)[^/]+/g));
  expect([...libraries].sort()).toEqual(["@commander-js", "commander"]);
});
