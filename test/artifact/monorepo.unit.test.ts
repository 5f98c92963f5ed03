import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { archiveOf, faultsOf, folder, hashOf, refusalOf, resultOf } from "./folders";

const json = JSON.stringify;
const ROOTS = {
  npm: { "package.json": json({ workspaces: ["apps/*", "./libs/**/"] }) },
  yarn: { "package.json": json({ workspaces: { packages: ["apps/*", "libs/**"] } }) },
  pnpm: { "pnpm-workspace.yaml": "packages:\r\n  - 'apps/*'\r\n  - libs/**\r\n" },
};
const TS = { "apps/api/handler.ts": `import { vat } from "@acme/tax"; export const handle = () => vat;` };
const JS = { "apps/api/handler.js": `exports.handle = () => require("@acme/tax").vat;` };

/** A monorepo with one sibling, linked as its package manager's install would link it. */
function repo(files, manifest, { sibling = { private: true } as object, installed = true } = {}) {
  const root = folder({
    "libs/money/tax/package.json": json({ name: "@acme/tax", version: "1.2.0", ...sibling }),
    "libs/money/tax/index.js": "exports.vat = 20;",
    "libs/template/package.json": "{{ not JSON }}",
    "apps/api/package.json": json(manifest),
    ...files,
  });
  if (installed) {
    mkdirSync(join(root, "node_modules/@acme"), { recursive: true });
    symlinkSync("../../libs/money/tax", join(root, "node_modules/@acme/tax"));
  }
  return join(root, "apps/api");
}
const uploadedManifest = async (dir) => (await archiveOf(dir))["package.json"];
const needing = (range) => ({ dependencies: { "@acme/tax": range } });

test.each([
  ["npm", "*", TS],
  ["npm", "^1.0.0", JS],
  ["yarn", "1.2.0", TS],
  ["yarn", "workspace:^", JS],
  ["pnpm", "workspace:*", TS],
  ["pnpm", "workspace:*", JS],
])(
  "a sibling under %s, as %s, goes up and is hashed, and no registry is asked for it: %#",
  async (manager, range, code) => {
    const files = { ...ROOTS[manager], ...code };
    const dir = repo(files, needing(range));
    expect(await resultOf(dir)).toBe(20);
    expect(JSON.parse(await uploadedManifest(dir))).toEqual(needing("file:_sless/packages/@acme/tax"));
    expect(await hashOf(repo(files, needing(range)))).toBe(await hashOf(dir));
    const edited = { ...files, "libs/money/tax/index.js": "exports.vat = 22;" };
    expect(await hashOf(repo(edited, needing(range)))).not.toBe(await hashOf(dir));
  },
);

test("the functions of one command share a list of the siblings, but not their code", async () => {
  const [dir, cache] = [repo({ ...ROOTS.npm, ...TS }, needing("*")), new Map()];
  const tax = join(dir, "../../libs/money/tax");
  const before = await hashOf(dir, { cache });
  rmSync(join(tax, "package.json"));
  expect(await hashOf(dir, { cache })).toBe(before);
  expect(await uploadedManifest(dir)).toContain(`"@acme/tax":"*"`);
  writeFileSync(join(tax, "index.js"), "exports.vat = 22;");
  expect(await hashOf(dir, { cache })).not.toBe(before);
});

test("functions that are bundled at the same time each get the hash that they have outside a monorepo", async () => {
  const names = ["api", "with space", "кабинет", "awaits", "broken"];
  const endings = { awaits: "await 1;", broken: 'import "./missing";' };
  const files = Object.fromEntries(
    names.flatMap((name) => [
      [`apps/${name}/package.json`, json(needing("file:../../libs/money/tax"))],
      [`apps/${name}/texts/en.json`, json(name)],
      [
        `apps/${name}/handler.ts`,
        `import { vat } from "@acme/tax"; import en from "./texts/en.json" with { type: "json" };
        export const handle = (to) => [vat, en, require(\`./texts/\${to}.json\`), require(\`../../libs/texts/\${to}.json\`)];
        ${endings[name] ?? ""}`,
      ],
    ]),
  );
  const hashesIn = (top: object) => {
    const api = repo({ ...top, ...files, "libs/texts/ru.json": "1" }, {});
    const hashOrFault = (name: string) => hashOf(join(api, "..", name)).catch(({ message }) => message.split("\n")[1]);
    return Promise.all(names.map(hashOrFault));
  };

  const [together, apart] = [await hashesIn(ROOTS.npm), await hashesIn({})];
  expect(together).toEqual(apart);
  expect(new Set(together.slice(0, -1).filter((hash) => /^[\da-f]{64}$/.test(hash))).size).toBe(4);
  expect(together.at(-1)).toMatch(/^ {2}handler\.ts:3: Could not resolve/);
});

test("an import that a sibling gains between two builds is followed, though its file keeps its size", async () => {
  const tax = (name: string) => `exports.vat = require("../../${name}.js");`;
  const files = { "libs/money/tax/index.js": tax("a"), "libs/a.js": "", "libs/b.js": "" };
  const dir = repo({ ...ROOTS.npm, ...TS, ...files }, needing("*"));
  const outside = async () => Object.keys(await archiveOf(dir)).flatMap((path) => /\/[ab]\.js$/.exec(path) ?? []);

  expect(await outside()).toEqual(["/a.js"]);
  writeFileSync(join(dir, "../../libs/money/tax/index.js"), tax("b"));
  expect(await outside()).toEqual(["/b.js"]);
});

test.each(["devDependencies", "peerDependencies"])("nor does it leave in %s", async (section) => {
  const files = { ...ROOTS.npm, "apps/api/handler.js": "" };
  const dir = repo(files, { [section]: { "@acme/tax": "*", vitest: "^4" } });
  expect(JSON.parse(await uploadedManifest(dir))).toEqual({ [section]: { vitest: "^4" } });
});

test("a sibling that is not installed, or not at that version, is refused and not left to the registry", async () => {
  const files = { ...ROOTS.npm, ...TS };
  expect(await refusalOf(repo(files, needing("*"), { installed: false }))).toContain("run the monorepo's install");
  expect(await faultsOf(repo(files, needing("^2")))).toMatch(/private @acme\/tax is 1.2.0, so the build would ask/);
  expect(await faultsOf(repo(files, needing("npm:@acme/tax@^2")))).toBe("");
});

test.each([
  ["npm", {}, "^1", false],
  ["npm", {}, "^2", true],
  ["npm", { publishConfig: { access: "restricted" } }, "^1", true],
  ["pnpm", {}, "^1", true],
])(
  "under %s, a sibling %j that is not private, as %s, comes from the registry: %s",
  async (manager, sibling, range, fetched) => {
    const dir = repo({ ...ROOTS[manager], ...TS }, needing(range), { sibling });
    expect(!(await uploadedManifest(dir)).includes("file:")).toBe(fetched);
  },
);

const catalogs = (version) => `catalog:\n  left: ${version}\ncatalogs:\n  legacy: { right: "^0.9" }\n`;

test.each([
  ["pnpm", (version) => ({ "pnpm-workspace.yaml": catalogs(version) })],
  ["Yarn", (version) => ({ ...ROOTS.yarn, ".yarnrc.yml": catalogs(version) })],
  [
    "Bun",
    (left) => ({
      "package.json": json({ workspaces: { catalog: { left }, catalogs: { legacy: { right: "^0.9" } } } }),
    }),
  ],
])("%s's catalogs give the ranges, and a change there is a change of the code", async (_, root) => {
  const manifest = {
    dependencies: { left: "catalog:", right: "catalog:legacy" },
    devDependencies: { left: "catalog:default" },
  };
  const at = (version) => repo({ ...root(version), "apps/api/handler.js": "" }, manifest);
  expect(JSON.parse(await uploadedManifest(at("1.10")))).toEqual({
    dependencies: { left: "1.10", right: "^0.9" },
    devDependencies: { left: "1.10" },
  });
  expect(await hashOf(at("1.11"))).not.toBe(await hashOf(at("1.10")));
});

test("a package that no catalog has is refused by name", async () => {
  const dir = repo({ ...ROOTS.pnpm, ...TS }, { dependencies: { left: "catalog:next" } });
  expect(await refusalOf(dir)).toContain('takes left from "catalog:next", and no catalog above it has it');
});
