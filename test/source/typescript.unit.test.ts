import { mkdirSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { archiveOf, folder, hashOf, refusalOf } from "./folders";

const app = {
  "api/handler.ts": `import { a } from "../shared/a"; import { b } from "../shared/b.js";
export const handle = (): string => a + b;`,
  "shared/a.ts": `export const a: string = "1";`,
  "shared/b.ts": `export const b: string = "2";`,
};
const api = (changes = {}) => join(folder({ ...app, ...changes }), "api");
const run = (files: Record<string, string>) => createRequire(join(folder(files), "x"))("./handler.js").handle();

test("a handler is bundled with what it imports from outside its folder, and other files go along", async () => {
  const archive = await archiveOf(api({ "api/page.html": "<p>", "api/handler.test.ts": "" }));
  expect(Object.keys(archive)).toEqual(["handler.js", "page.html"]);
  expect(run(archive)).toBe("12");
});

test("the format saved in users' state has not changed", async () => {
  expect(await hashOf(api())).toBe("368c0b440e921a2390d4ab70b4285f2adda0635d3bb3cb39316bb9089b752d96");
});

test("the hash follows what is imported, and nothing else", async () => {
  const hash = await hashOf(api());
  expect(await hashOf(api({ "shared/unused.ts": "", "api/handler.test.ts": "" }))).toBe(hash);
  expect(await hashOf(api({ "shared/b.ts": `export const b = "3";` }))).not.toBe(hash);
  expect(await hashOf(api({ "api/page.html": "" }))).not.toBe(hash);
});

test("the hash follows a JSON file imported with attributes, and files imported by a pattern", async () => {
  const hashes = [
    ["1", "1"],
    ["2", "1"],
    ["1", "2"],
  ].map(([config, text]) =>
    hashOf(
      api({
        "api/handler.ts": `import c from "../c.json" with { type: "json" };
export const handle = (l: string) => [c, require("../texts/" + l + ".json")];`,
        "c.json": config,
        "texts/ru.json": text,
      }),
    ),
  );
  expect(new Set(await Promise.all(hashes)).size).toBe(3);
});

test("a linked package is bundled, and where it lies does not move the hash", async () => {
  const withLinkedPackage = () => {
    const dir = folder({
      "handler.ts": `export { handle } from "ours";`,
      "package.json": JSON.stringify({ dependencies: { ours: "workspace:*" } }),
    });
    mkdirSync(join(dir, "node_modules"));
    symlinkSync(folder({ "index.js": "exports.handle = () => 7;" }), join(dir, "node_modules/ours"));
    return dir;
  };
  expect(await hashOf(withLinkedPackage())).toBe(await hashOf(withLinkedPackage()));
  const archive = await archiveOf(withLinkedPackage());
  expect(run(archive)).toBe(7);
  expect(JSON.parse(archive["package.json"]).dependencies).toEqual({});
});

test("declared dependencies are left for the platform to install", async () => {
  const archive = await archiveOf(
    folder({
      "handler.ts": `import a from "theirs"; import b from "theirs/b"; export const handle = () => a + b;`,
      "package.json": `\uFEFF{ "dependencies": { "theirs": "^1" } }`,
    }),
  );
  expect(JSON.parse(archive["package.json"]).dependencies).toEqual({ theirs: "^1" });
  const installed = {
    "node_modules/theirs/index.js": "module.exports = 1",
    "node_modules/theirs/b.js": "module.exports = 2",
  };
  expect(run({ ...archive, ...installed })).toBe(3);
});

test("an ES module package runs, and finds its files through import.meta", async () => {
  const dir = folder({
    "handler.ts": `import { readFileSync } from "node:fs";
export const handle = () => readFileSync(new URL("page.html", import.meta.url), "utf8");`,
    "package.json": `{ "type": "module" }`,
    "page.html": "<p>",
  });
  expect(run(await archiveOf(dir))).toBe("<p>");
});

test.each([
  [{ "shared/b.ts": "\nexport const = 1" }, /Cannot bundle handler.ts in .*\n {2}\.\.\/shared\/b.ts:2: Expected/],
  [{ "shared/b.ts": `export { b } from "absent";` }, /Could not resolve "absent". Install it/],
  [{ "api/package.json": "{," }, /api\/package.json" is not valid/],
])("%j is refused with its place", async (changes, message) => {
  expect(await refusalOf(api(changes))).toMatch(message);
});
