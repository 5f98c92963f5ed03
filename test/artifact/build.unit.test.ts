import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { detectStart } from "../../src/artifact";
import { runBuildStep } from "../../src/artifact/build/run";
import { Rebuilds } from "../../src/tools/cli/dev/rebuilds";
import { archiveOf, faultsOf, folder, refusalOf } from "./folders";

const project = (files = {}) =>
  folder({
    ".gitignore": "dist\n.next\nruns",
    "package.json": `{ "scripts": { "build": "tsc" } }`,
    "src.js": "1",
    ...files,
  });
const build = { command: "mkdir -p dist && cp src.js dist/main.js && echo ran >> runs && env", output: "./dist/" };

test("a build runs once for all who share it, is shown, gets no token, and its output goes up", async () => {
  for (const name of ["SLESS_TOKEN", "NUBES_TOKEN", "PULUMI_CONFIG_PASSPHRASE"]) vi.stubEnv(name, "hush");
  vi.stubEnv("MODE", "live");
  const [dir, lines, cache] = [project(), [], new Map()];
  await Promise.all(
    [dir, `${dir}/`].map((one) => runBuildStep(one, build, { cache, say: (line) => lines.push(line) })),
  );
  vi.unstubAllEnvs();
  expect(readFileSync(join(dir, "runs"), "utf8")).toBe("ran\n");
  expect(lines).toContain("MODE=live");
  expect(lines.join()).not.toContain("hush");
  const archive = await archiveOf(dir, { build, command: "node dist/main" });
  expect([archive["dist/main.js"], archive.runs]).toEqual(["1", undefined]);
});

test.each([
  [{ command: "echo no such type >&2; exit 2", output: "dist" }, /failed with exit code 2.*\n {2}no such type/],
  [{ command: "true", output: "dist" }, /made no "dist"/],
  [{ command: "true", output: "../dist" }, /must be a folder or file inside/],
])("%j fails", (step, message) => expect(runBuildStep(project(), step, {})).rejects.toThrow(message));

test.each([
  [{ entrypoint: "dist/main.handle" }, { "dist/main.js": "" }, "dist"],
  [{ entrypoint: "dist/main.handle" }, {}, "dist"],
  [{ command: "node dist/main" }, { "dist/main.js": "", ".slessignore": "!dist/" }, "dist"],
  [{ command: "next start" }, {}, ".next"],
])("%j with no build is refused with the line to add", async (spec, files, output) => {
  expect(await refusalOf(project(files), spec)).toContain(`build: { command: "npm run build", output: "${output}" },`);
});

test("but not what is committed, built elsewhere, or has no build script", async () => {
  const [files, entrypoint] = [{ "dist/main.js": "" }, "dist/main.handle"];
  expect(await archiveOf(project(files), { entrypoint, build: false })).toHaveProperty(["dist/main.js"]);
  expect(await archiveOf(project({ ...files, ".gitignore": "" }), { entrypoint })).toHaveProperty(["dist/main.js"]);
  expect(await archiveOf(project({ ...files, "package.json": "{}" }), { entrypoint })).toHaveProperty(["dist/main.js"]);
  expect(await faultsOf(project({ "handler.ts": "", "handler.js": "", ".gitignore": "*.js" }))).toBe("");
});

test("the program knows how a function starts before its first build", () => {
  const dir = project();
  expect(detectStart({ dir, build, entrypoint: "dist/main.handle" })).toMatchObject({
    runtime: "nodejs20",
    hasCommand: false,
  });
  expect(detectStart({ dir, build, command: "node dist/main" })).toMatchObject({
    runtime: "nodejs20",
    hasCommand: true,
  });
});

test("under dev, a file that every build rewrites stops setting off the next", () => {
  const dir = project();
  const rebuilds = new Rebuilds(dir, build);
  const setsOff = (name: string, text: string) => {
    writeFileSync(join(dir, name), text);
    rebuilds.noteEnd();
    return rebuilds.reasonsAmong([join(dir, name)]).length > 0;
  };
  expect(["a", "a"].map((text) => setsOff("types.d.ts", text))).toEqual([true, false]);
  expect(["1", "2", "3", "4"].map((text) => setsOff("build.log", text))).toEqual([true, true, false, false]);
  expect([join(dir, "dist/main.js"), join(dir, "src.js")].map((path) => rebuilds.isOutput(path))).toEqual([
    true,
    false,
  ]);
});
