// Each package manager installs a workspace. What a plain `npm install` makes of the upload must be the same.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { buildArtifact } from "../../src/artifact";
import { root } from "../support/project";
import { archiveOf, callIn, folder, refusalOf } from "./folders";

const json = JSON.stringify;
const registry = (await execa("npm", ["config", "get", "registry"])).stdout;
const env = {
  YARN_NPM_REGISTRY_SERVER: registry,
  YARN_ENABLE_TELEMETRY: "0",
  YARN_ENABLE_IMMUTABLE_INSTALLS: "0",
  YARN_NODE_LINKER: "node-modules",
};
const NPM = ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline"];
const bin = (name: string) => join(root, "node_modules/.bin", name);
const YARN = [
  bin("yarn"),
  "--registry",
  registry,
  "--disable-self-update-check",
  "--no-default-rc",
  "--prefer-offline",
];

// lru-cache asks for yallist ^4.
const forced = { yallist: "3.1.1" };
const MANAGERS = [
  ["npm", "package-lock.json", "*", { overrides: forced }, NPM],
  [
    "pnpm",
    "pnpm-lock.yaml",
    "workspace:*",
    { pnpm: { overrides: forced } },
    [bin("pnpm"), "install", "--no-frozen-lockfile", "--config.update-notifier=false"],
  ],
  ["Yarn 1", "yarn.lock", "*", { resolutions: forced }, YARN],
  [
    "Yarn 4",
    "yarn.lock",
    "workspace:^",
    { resolutions: forced },
    ["npx", "--yes", "--package=@yarnpkg/cli-dist@4.19.0", "yarn"],
  ],
] as const;

/** The version that Node finds for each dependency of each package, from `dir` down. */
function treeAt(dir: string) {
  const { version, dependencies, peerDependencies } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  const folders = createRequire(join(dir, "x")).resolve.paths("any");
  const find = (name) => realpathSync(folders.map((one) => join(one, name)).find((one) => existsSync(one)));
  const names = Object.keys({ ...dependencies, ...peerDependencies });
  return { version, ...Object.fromEntries(names.map((name) => [name, treeAt(find(name))])) };
}

test.for(MANAGERS)("every deployed version is the one in the lock of %s", { timeout: 600_000 }, async (row) => {
  const [manager, lock, range, overrides, [program, ...args]] = row;
  const member = (name: string, rest: object) => json({ name, private: true, version: "1.0.0", ...rest });
  const cwd = folder({
    "package.json": json({ private: true, workspaces: ["packages/*"], ...overrides }),
    ...(manager === "pnpm" && { "pnpm-workspace.yaml": "packages: [packages/*]" }),
    "packages/api/package.json": member("api", {
      dependencies: {
        "@acme/prices": range,
        ms: "<=2.0.0",
        debug: "4.3.4",
        semver: "7.6.0",
        "old-ms": "npm:ms@1.0.0",
        react: "17.0.2",
        "use-sync-external-store": "1.2.0",
      },
      optionalDependencies: { fsevents: "2.3.3" },
      devDependencies: { isarray: "2.0.5" },
    }),
    "packages/api/handler.ts": `import { SEMVER, vat } from "@acme/prices"; import { version } from "semver/package.json";
export const handle = () => [version, SEMVER, vat];`,
    "packages/prices/package.json": member("@acme/prices", {
      main: "index.ts",
      dependencies: { "@acme/tax": range, semver: "5.7.2" },
    }),
    "packages/prices/index.ts": `export * from "@acme/tax"; export const SEMVER: string = require("semver/package.json").version;`,
    "packages/tax/package.json": member("@acme/tax", {}),
    "packages/tax/index.js": "exports.vat = 20;",
    "packages/web/package.json": member("web", { dependencies: { "is-number": "6.0.0" } }),
  });
  const install = () => execa(program, args, { cwd, env });
  const edit = (path: string, from: string, to: string) =>
    writeFileSync(join(cwd, path), readFileSync(join(cwd, path), "utf8").replaceAll(from, to));
  await install();
  // As if newer versions had been published since.
  for (const path of [lock, "packages/api/package.json"]) edit(path, "<=2.0.0", "^2.0.0");

  const dir = join(cwd, "packages/api");
  const deployed = folder(await archiveOf(dir));
  await execa(NPM[0], NPM.slice(1), { cwd: deployed });
  expect(treeAt(deployed)).toEqual(treeAt(dir));
  expect(treeAt(deployed)).toMatchObject({
    ms: { version: "2.0.0" },
    semver: { "lru-cache": { yallist: { version: "3.1.1" } } },
  });
  expect(await callIn(deployed)).toEqual(["7.6.0", "5.7.2", 20]);
  const has = (name: string) => existsSync(join(deployed, "node_modules", name));
  expect([".bin/semver", "fsevents", "isarray", "is-number"].map(has)).toEqual([
    true,
    process.platform === "darwin",
    false,
    false,
  ]);

  const before = await buildArtifact({ dir });
  expect(before.packages).toMatchObject({ ms: "1.0.0, 2.0.0, 2.1.2", semver: "5.7.2, 7.6.0" });
  expect(before.warnings).toEqual([]);
  edit("packages/web/package.json", "6.0.0", "7.0.0");
  await install();
  expect(readFileSync(join(cwd, lock), "utf8")).toMatch(/is-number[^]{0,60}7\.0\.0/);
  expect((await buildArtifact({ dir })).hash).toBe(before.hash);

  edit(lock, "3.1.1", "3.1.0");
  edit("package.json", "3.1.1", "3.1.0");
  expect(await buildArtifact({ dir })).toMatchObject({
    hash: expect.not.stringMatching(before.hash),
    codeHash: before.codeHash,
  });
  edit("package.json", "3.1.0", "3.0.0");
  expect(await refusalOf(dir)).toMatch(/cannot be followed: .*yallist/);
  edit("packages/api/package.json", "4.3.4", "4.3.5");
  expect(await refusalOf(dir)).toMatch(/does not have debug@4.3.5.*Run `(npm|pnpm|yarn) install`/);
});
