// What the platform's `npm install` is given. workspaces.test.ts has the locks as the package managers write them.
import { expect, test } from "vitest";
import { buildArtifact } from "../../src/artifact";
import { archiveOf, folder, refusalOf } from "./folders";

const json = JSON.stringify;
const app = (manifest, files = {}) => folder({ "handler.js": "", "package.json": json(manifest), ...files });
const needsA = { dependencies: { a: "^1" } };
const npmLock = (packages) => json({ lockfileVersion: 3, packages: { "": needsA, ...packages } });
const uploaded = async (dir, path = "package-lock.json") => JSON.parse((await archiveOf(dir))[path]);

test("with no lock, the preview says that versions float", async () => {
  expect((await buildArtifact({ dir: app(needsA) })).warnings).toEqual([expect.stringContaining("versions float")]);
  expect((await buildArtifact({ dir: app({}) })).warnings).toEqual([]);
});

test("no registry's token goes up", async () => {
  const locked = (resolved) => ({ "node_modules/a": { version: "1.0.0", resolved, integrity: "sha512-x" } });
  for (const url of [
    "https://me:hush@npm.test/a.tgz",
    "https://hush@npm.test/a.tgz",
    "https://npm.test/a.tgz?t=hush",
  ]) {
    const archive = await archiveOf(app(needsA, { "package-lock.json": npmLock(locked(url)) }));
    expect(json(archive)).not.toContain("hush");
    expect(archive["package-lock.json"]).toContain("sha512-x");
    expect(await refusalOf(app({ dependencies: { a: url } }))).toMatch(/^(?!.*hush).*needs a from a URL with a login/);
  }
  const workspace = folder({
    "package.json": json({ workspaces: ["api"] }),
    "package-lock.json": npmLock({ api: needsA, ...locked("https://npm.test/hush/a/-/a-1.0.0.tgz") }),
    "api/package.json": json(needsA),
    "api/handler.js": "",
  });
  expect(json(await archiveOf(`${workspace}/api`))).not.toContain("hush");
  const own = app(needsA, { "package-lock.json": npmLock(locked("https://npm.test/a.tgz")) });
  expect((await uploaded(own)).packages["node_modules/a"].resolved).toBe("https://npm.test/a.tgz");
});

test("a lock is read as people save it, and refused if it is broken, patched or one of two", async () => {
  const pnpm = (version) =>
    `\uFEFFlockfileVersion: '6.0'\r\ndependencies:\r\n  a:\r\n    specifier: ^1\r\n    version: ${version}\r\n` +
    `packages:\r\n  /a@${version}:\r\n    resolution: {integrity: sha512-x}\r\n`;
  const two = { "pnpm-lock.yaml": pnpm("1.10.0"), "package-lock.json": npmLock({}) };
  expect((await buildArtifact({ dir: app({ ...needsA, packageManager: "pnpm@8" }, two) })).packages).toEqual({
    a: "1.10.0",
  });
  expect(await refusalOf(app(needsA, two))).toContain("has package-lock.json and pnpm-lock.yaml");
  expect(await refusalOf(app(needsA, { "pnpm-lock.yaml": pnpm("1.0.0(patch_hash=x)") }))).toContain("unpatched");
  expect(await refusalOf(app(needsA, { "yarn.lock": "<<<<<<< HEAD\n" }))).toContain("merge conflict");
  const lacking = npmLock({ "node_modules/a": { version: "1.0.0", dependencies: { b: "1" } } });
  expect(await refusalOf(app(needsA, { "package-lock.json": lacking }))).toContain("it lacks b, which a needs");
});

test("versions that need each other in a circle end in a link, and an optional peer stays out", async () => {
  const needing = (version, name, to) => ({ version, dependencies: { [name]: to } });
  const entry = (name, version, needs, to) =>
    `"${name}@npm:${version}":\n  version: ${version}\n  resolution: "${name}@npm:${version}"\n  dependencies:\n    ${needs}: "npm:${to}"\n`;
  const berry = [entry("a", 1, "b", 1), entry("b", 1, "a", 2), entry("a", 2, "b", 2), entry("b", 2, "a", 1)];
  const circle = app(needing("0", "a", "1"), { "yarn.lock": `__metadata:\n  version: 8\n${berry.join("")}` });
  expect(Object.values((await uploaded(circle)).packages).filter((one: { link }) => one.link)).toHaveLength(1);

  const peers = { peerDependencies: { cli: "*" }, peerDependenciesMeta: { cli: { optional: true } } };
  const lock = npmLock({ "node_modules/a": { version: "1.0.0", ...peers }, "node_modules/cli": { version: "1.0.0" } });
  expect((await buildArtifact({ dir: app(needsA, { "package-lock.json": lock }) })).packages).toEqual({ a: "1.0.0" });
});

test("install scripts lose the steps that need a development tool, and keep Prisma's", async () => {
  const dir = app({
    scripts: {
      preinstall: "npx only-allow pnpm",
      postinstall: "husky install && prisma generate && pnpm assets",
      prepare: "npm run build",
      assets: "node assets.js",
      build: "tsc",
    },
    devDependencies: { husky: "9", prisma: "7", typescript: "5" },
  });
  expect(await uploaded(dir, "package.json")).toEqual({
    scripts: { postinstall: "prisma generate && npm run assets --", assets: "node assets.js", build: "tsc" },
    dependencies: { prisma: "7" },
    devDependencies: { husky: "9", typescript: "5" },
  });
  expect((await buildArtifact({ dir })).warnings).toContainEqual(
    expect.stringMatching(/"prepare".*not install typescript/),
  );
});
