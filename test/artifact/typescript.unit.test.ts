import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { archiveOf, artifactHashOf, faultsOf, folder, hashOf, refusalOf, resultOf } from "./folders";

const app = {
  "api/handler.ts": `import { a } from "../shared/a"; import { b } from "../shared/b.js";
export const handle = (): string => a + b;`,
  "shared/a.ts": `export const a: string = "1";`,
  "shared/b.ts": `export const b: string = "2";`,
};
const api = (changes = {}) => join(folder({ ...app, ...changes }), "api");

test("a handler goes up with what it imports from outside its folder, and other files go along", async () => {
  const dir = api({ "api/page.html": "<p>", "api/handler.test.ts": "" });
  const names = Object.keys(await archiveOf(dir)).filter((name) => !name.startsWith("_sless"));
  expect(names).toEqual(["handler.test.ts", "handler.ts", "page.html", "sless_entry.js"]);
  expect(await resultOf(dir)).toBe("12");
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

test("a linked package goes up, and where it lies does not move the hash", async () => {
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
  expect(await resultOf(withLinkedPackage())).toBe(7);
  expect(JSON.parse(archive["package.json"]).dependencies).toEqual({ ours: "file:_sless/packages/ours" });
});

test("declared dependencies are left for the platform to install", async () => {
  const dir = folder({
    "handler.ts": `import a from "theirs"; import b from "theirs/b"; export const handle = () => a + b;`,
    "package.json": `\uFEFF{ "dependencies": { "theirs": "^1" } }`,
  });
  const archive = await archiveOf(dir);
  expect(JSON.parse(archive["package.json"]).dependencies).toEqual({ theirs: "^1" });
  const installed = {
    "node_modules/theirs/index.js": "module.exports = 1",
    "node_modules/theirs/b.js": "module.exports = 2",
  };
  expect(await resultOf(dir, installed)).toBe(3);
});

test("an ES module package runs, and finds its files through import.meta", async () => {
  const dir = folder({
    "handler.ts": `import { readFileSync } from "node:fs";
export const handle = () => readFileSync(new URL("page.html", import.meta.url), "utf8");`,
    "package.json": `{ "type": "module" }`,
    "page.html": "<p>",
  });
  expect(await resultOf(dir)).toBe("<p>");
});

const installed = {
  "node_modules/modern/package.json": `{ "type": "module", "exports": "./index.js" }`,
  "node_modules/modern/index.js": `export default "default"; export const named = "named";`,
  "node_modules/strict/package.json": `{ "type": "module", "exports": { "./deep": { "import": "./d.js" } } }`,
  "node_modules/strict/d.js": `export default "import only";`,
  "node_modules/old/index.js": `Object.assign(exports, { ["comp" + "uted"]: "computed" });`,
};
const dependencies = { modern: "1", strict: "1", old: "1" };

test.each(["module", "commonjs"])("a %s package imports ES-only and CommonJS dependencies alike", async (type) => {
  const dir = folder({
    "handler.ts": `import a, { named } from "modern"; import b from "strict/deep"; import { computed } from "old";
export const handle = async () => [a, named, b, computed, (await import("modern")).default];`,
    "package.json": JSON.stringify({ type, dependencies }),
  });
  expect(await resultOf(dir, installed)).toEqual(["default", "named", "import only", "computed", "default"]);
});

test("top-level await works, beside require and __dirname", async () => {
  const dir = folder({
    "handler.ts": `import a from "modern"; import { text } from "./texts/read";
const late = await Promise.resolve(require("old").computed);
export const handle = () => [a, late, text];`,
    "texts/read.ts": `export const text = require("node:fs").readFileSync(__dirname + "/a.txt", "utf8");`,
    "texts/a.txt": "read",
    "package.json": JSON.stringify({ dependencies }),
  });
  expect(await resultOf(dir, installed)).toEqual(["default", "computed", "read"]);
});

test("each module finds the files beside it, however it asks", async () => {
  const reading = (path) => `import { readFileSync } from "node:fs"; export default readFileSync(${path}, "utf8");`;
  const dir = folder({
    "src/main.ts": `import a from "./a/url"; import b from "../lib/b"; import c from "./a/own"; import d from "./only/ts";
import e from "./a/old.cjs"; import f from "./top";
export const run = () => [a, b, c, d, e, f, require("node:fs").readFileSync(__dirname + "/x.txt", "utf8")];`,
    "src/a/url.ts": `\uFEFF${reading(`new URL("x.txt", import.meta.url)`)}`,
    "lib/b.ts": `#!/usr/bin/env node\n${reading(`import.meta.dirname + "/x.txt"`)}`,
    "src/a/own.ts": `import { dirname } from "node:path"; import { fileURLToPath } from "node:url";
const __filename = fileURLToPath(import.meta.url), __dirname = dirname(__filename);${reading(`__dirname + "/x.txt"`)}`,
    "src/only/ts.ts": reading("`${__dirname}/../a/x.txt`"),
    "src/a/old.cjs": `module.exports = require("node:path").basename(__filename);`,
    "src/top.ts": reading(`__dirname + "/x.txt"`),
    "src/x.txt": "src",
    "src/a/x.txt": "a",
    "lib/x.txt": "lib",
  });
  expect(await resultOf(dir, {}, { entrypoint: "src/main.run" })).toEqual([
    "a",
    "lib",
    "a",
    "a",
    "old.cjs",
    "src",
    "src",
  ]);
});

const LOADED_BY_PATH = {
  "state.ts": `export const seen: string[] = []; export let count = 0; export const bump = () => void count++;`,
  "tsconfig.json": JSON.stringify({ compilerOptions: { paths: { "@/*": ["./*"] } } }),
  "routes/a.ts": `import { seen, bump } from "@/state"; seen.push("a"); bump(); export default "A"; export * from "../more";`,
  "routes/b.js": `import { seen } from "../state.js"; seen.push("b"); export default "B";`,
  "more.ts": `export const more: number = 1;`,
  "worker.ts": `import { parentPort } from "node:worker_threads"; import { more } from "./more"; parentPort!.postMessage(more + 1);`,
  "child.ts": `import { more } from "./more"; process.send!(more + 2, () => process.disconnect());`,
  "broken.test.ts": `import { test } from "vitest"; const = ;`,
  "uses-a-tool.config.ts": `import { x } from "not-installed"; import key from "./key.json";`,
  "public/app.js": `import "./lib.js";`,
};

test.for([
  ["commonjs", ""],
  ["module", ""],
  ["module", "await 0;"],
])("a file that is loaded by its path runs, and each module exists once: %s %s", async ([type, wait]) => {
  const dir = folder({
    ...LOADED_BY_PATH,
    "package.json": JSON.stringify({ type }),
    "handler.ts": `import { fork } from "node:child_process"; import { once } from "node:events";
import { readdirSync } from "node:fs"; import { Worker } from "node:worker_threads"; import { seen, count } from "./state"; ${wait}
export async function handle() {
  const routes = [];
  for (const name of readdirSync(__dirname + "/routes")) routes.push({ ...(await import(__dirname + "/routes/" + name)) });
  const [fromWorker] = await once(new Worker(new URL("./worker.ts", import.meta.url)), "message");
  const [fromChild] = await once(fork(__dirname + "/child.ts"), "message");
  return { routes, seen, count, fromWorker, fromChild };
}`,
  });
  const routes = [{ default: "A", more: 1 }, { default: "B" }];
  expect(await resultOf(dir)).toEqual({ routes, seen: ["a", "b"], count: 1, fromWorker: 2, fromChild: 3 });
  expect((await archiveOf(dir))["public/app.js"]).toBe(LOADED_BY_PATH["public/app.js"]);
});

test("a file that no import leads to rebuilds the function, and takes no credential up", async () => {
  expect(await artifactHashOf(api({ "api/m/1.ts": "1" }))).not.toBe(await artifactHashOf(api({ "api/m/1.ts": "2" })));
  const dir = api({
    "api/seed.ts": `export { default } from "../secrets.json";`,
    "secrets.json": `{ "token": "hush" }`,
  });
  expect(JSON.stringify(await archiveOf(dir))).not.toContain("hush");
});

test("classes and functions keep their names", async () => {
  const dir = folder({
    "handler.ts": `import { Order as Other } from "./other";
class Order { static first = new Order(); }
export const handle = () => [Order.name, Other.name];`,
    "other.ts": "export class Order {}",
  });
  expect(await resultOf(dir)).toEqual(["Order", "Order"]);
});

const TRACE = `() => new Error().stack.split("\\n")[1]`;

test.each([
  [
    "lib/deep.ts:3",
    {
      "handler.ts": `export * from "./lib/deep";`,
      "lib/deep.ts": `type A = 1;\n__dirname;\nexport const handle = ${TRACE};`,
    },
  ],
  ["handler.mts:2", { "handler.mts": `await 0;\nexport const handle = ${TRACE};` }],
  ["handler.js:2", { "handler.js": `\nexports.handle = ${TRACE}; // no line end` }],
  ["handler.js:3", { "handler.js": `\n\nexport const handle = ${TRACE};`, "package.json": `{ "type": "module" }` }],
  ["handler.mjs:2", { "handler.mjs": `await 0;\nexport const handle = ${TRACE};` }],
  ["handler.cjs:1", { "handler.cjs": `module.exports = { handle: ${TRACE} };` }],
])("a stack trace names %s", async (place, files) => {
  expect(await resultOf(folder(files))).toContain(`${place}:`);
});

test.each([
  {
    "index.js": `exports.shared = 7; exports.run = () => require("./lib/a");`,
    "lib/a.js": `module.exports = require("..").shared;`,
  },
  {
    "index.js": `import { get } from "./lib/a.js"; export const shared = 7, run = get;`,
    "lib/a.js": `import { shared } from '../index.js'; export const get = () => shared;`,
    "package.json": `{ "type": "module" }`,
  },
])("a file that imports the handler's own gets it, and not the wrapper: %#", async (files) => {
  expect(await resultOf(folder(files), {}, { entrypoint: "index.run" })).toBe(7);
});

test("decorators are refused only where tsc would give their types to something that reads them", async () => {
  const decorated = (emitDecoratorMetadata, dependencies) =>
    api({
      "api/handler.ts":
        "const Entity = (): ClassDecorator => () => {};\n@Entity() export class Row { constructor(id: string) {} }",
      "api/package.json": JSON.stringify({ dependencies }),
      "api/tsconfig.json": `// A comment.\n{ "extends": "../base.json" }`,
      "base.json": JSON.stringify({ compilerOptions: { experimentalDecorators: true, emitDecoratorMetadata } }),
    });
  expect(await faultsOf(decorated(true, { typeorm: "0.3" }))).toMatch(/emitDecoratorMetadata.*Compile it with tsc/);
  expect(await faultsOf(decorated(false, { typeorm: "0.3" }))).toBe("");
  expect(await faultsOf(decorated(true, {}))).toBe("");
});

test.each([
  [{ "shared/b.ts": "\nexport const = 1" }, /Cannot compile handler.ts in .*\n {2}\.\.\/shared\/b.ts:2: Expected/],
  [{ "shared/b.ts": `export { b } from "absent";` }, /Could not resolve "absent". Install it/],
  [{ "api/package.json": "{," }, /api\/package.json" is not valid/],
])("%j is refused with its place", async (changes, message) => {
  expect(await refusalOf(api(changes))).toMatch(message);
});
