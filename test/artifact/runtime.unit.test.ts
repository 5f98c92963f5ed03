import { join } from "node:path";
import { expect, test } from "vitest";
import { buildArtifact } from "../../src/artifact";
import { faultsOf, folder, refusalOf } from "./folders";

const engines = (node: string) => ["handler.js", "package.json", JSON.stringify({ engines: { node } })];
const requires = (range: string) => ["handler.py", "pyproject.toml", `[project]\nrequires-python = "${range}"`];
const poetry = (range: string) => ["handler.py", "pyproject.toml", `[tool.poetry.dependencies]\npython = "${range}"`];

test.each([
  ...[">=22", "18.x", "^18 || ^22"].map(engines),
  ...[">=3.14", "<3.11", "~=3.10.2", "==3.12.*", ">=3.9, !=3.11.*"].map(requires),
  ...["^3.12", "~3.10", ">=3.8 <3.11", "3.9.* || 3.10.*"].map(poetry),
  ["handler.js", ".nvmrc", "\uFEFF# ours\r\nv22.11.0\r\n"],
  ["handler.js", ".nvmrc", "lts/jod"],
  ["handler.js", ".nvmrc", "lts/*"],
  ["handler.js", ".node-version", "18"],
  ["handler.py", ".python-version", "3.13\n3.11"],
  ["handler.py", "runtime.txt", "python-3.12.4"],
])("beside %s, %s with %j is refused, unless runtime is given", async (handler, file, text) => {
  const dir = folder({ [handler]: "", [file]: text });
  const runtime = handler === "handler.js" ? "nodejs20" : "python3.11";
  expect(await refusalOf(dir)).toMatch(new RegExp(`^runtime: .*/${file}".* set runtime: "${runtime}"`));
  expect(await buildArtifact({ dir, runtime })).toMatchObject({ runtime });
});

test.each([
  ...[">=18", "20.11.1", "^20.19.0 || >=22.12.0", "*"].map(engines),
  ...[">=3.11.4", ">3.11", "~=3.9", ">=3.10,<4.0", "==3.11.*"].map(requires),
  ...["^3.9", "~3.11", "3.10.* || 3.11.*", "*"].map(poetry),
  ["handler.js", ".nvmrc", "lts/iron"],
  ["handler.js", ".python-version", "3.13"],
  ["handler.py", ".nvmrc", "22"],
  ["handler.py", ".python-version", "3.11.9"],
  ["handler.py", ".python-version", "my-env"],
])("beside %s, %s with %j passes", async (handler, file, text) => {
  expect(await faultsOf(folder({ [handler]: "", [file]: text }))).toBe("");
});

test("a workspace's root speaks for a member that does not, and another parent folder for none", async () => {
  const files = { ".nvmrc": "22", "apps/api/handler.js": "" };
  const workspace = { ...files, "package.json": '{ "workspaces": ["apps/*"] }' };
  const faultsIn = (all) => faultsOf(join(folder(all), "apps/api"));
  expect(await faultsIn(workspace)).toContain('"22" in');
  expect(await faultsIn({ ...workspace, "apps/api/.node-version": "20" })).toBe("");
  expect(await faultsIn(files)).toBe("");
  const uv = { "pyproject.toml": "[tool.uv.workspace]", ".python-version": "3.13", "apps/api/handler.py": "" };
  expect(await faultsIn(uv)).toContain("another Python");
});
