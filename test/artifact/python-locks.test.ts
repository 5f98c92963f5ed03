import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { strToU8, zipSync } from "fflate";
import { parse } from "smol-toml";
import { expect, onTestFinished, vi } from "vitest";
import { buildArtifact } from "../../src/artifact";
import { deploy, FN } from "../providers/sless/support";
import { test } from "../support/direct";
import { writeFiles } from "../support/project";
import { archiveOf, folder, hashOf, refusalOf } from "./folders";

const project = (name: string, dependencies: string[], more = "") => `[project]
name = "${name}"
version = "1.2.0"
requires-python = ">=3.11"
dependencies = ${JSON.stringify(dependencies)}
${more}
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
`;
/** So that the lock's versions are not the newest. */
const root = (constraints: string[]) => `[tool.uv]
exclude-newer = "2024-01-01T00:00:00Z"
constraint-dependencies = ${JSON.stringify(constraints)}
[tool.uv.workspace]
members = ["packages/*"]
[tool.uv.sources]
shop-core = { workspace = true }
`;
const MAIN = `import importlib.metadata, sys
import shop_core
from api import state
from . import state as same
def handle(event):
    versions = {one.name.lower(): one.version for one in importlib.metadata.distributions()}
    return {"word": shop_core.WORD, "isOneModule": state is same, "versions": versions}
if __name__ == "__main__":
    import json, os, wsgiref.simple_server
    def app(environ, start):
        start("200 OK", [])
        return [json.dumps(handle(None)).encode()]
    wsgiref.simple_server.make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
`;
const API = ["shop-core", "requests[socks]", "colorama; sys_platform == 'win32'"];

test("a uv workspace's member runs with its sibling, and every package has the lock's version", async ({ world }) => {
  const cwd = world.code({
    "pyproject.toml": root([]),
    "packages/api/pyproject.toml": project("api", API, '[dependency-groups]\ndev = ["iniconfig"]'),
    "packages/api/src/api/__init__.py": "",
    "packages/api/src/api/state.py": "",
    "packages/api/src/api/main.py": MAIN,
    "packages/core/pyproject.toml": project("shop-core", ["six"]),
    "packages/core/src/shop_core/__init__.py": 'WORD = "core"',
    "packages/other/pyproject.toml": project("other", ["toml"]),
  });
  const lock = async (constraints: string[]) => {
    writeFiles(cwd, { "pyproject.toml": root(constraints) });
    await execa("uv", ["lock"], { cwd });
  };
  await lock([]);
  const sourceDir = join(cwd, "packages/api");
  const args = { name: "api", sourceDir, entrypoint: "api.main.handle" };
  const answer = async () => (await fetch(world.stack.state.get("sless.Trigger api")!.outs.url)).json() as any;
  await deploy(world, args);
  const { versions, ...rest } = await answer();
  expect(rest).toEqual({ word: "core", isOneModule: true });

  const { package: packages } = parse(readFileSync(join(cwd, "uv.lock"), "utf8")) as any;
  const notForIt = ["other", "toml", "iniconfig", "colorama"];
  const locked = packages.filter(({ name }) => !notForIt.includes(name)).map(({ name, version }) => [name, version]);
  const ofWrapper = ["a2wsgi", "httptools", "uvicorn", "wsproto", "click", "h11"];
  const deployed = Object.entries(versions).filter(([name]) => !ofWrapper.includes(name));
  expect(deployed.sort()).toEqual(locked.sort());
  expect(versions).toMatchObject({ requests: "2.31.0", pysocks: "1.7.1", idna: "3.6", six: "1.16.0" });

  await deploy(world, { name: "api", sourceDir, command: "python -m api.main" });
  expect(await answer()).toMatchObject({ word: "core", versions: { idna: "3.6" } });
  const now = { name: "api", sourceDir, command: "python -m api.main" };

  const forMigrations = await buildArtifact({ dir: sourceDir, command: "alembic upgrade head", task: "migrations" });
  expect(forMigrations.packages).toMatchObject({ iniconfig: "2.0.0", requests: "2.31.0" });

  await lock(["toml==0.10.1", "iniconfig<2"]);
  expect(await world.stack.preview(FN, now)).toBe("same");
  await lock(["idna==3.4"]);
  writeFiles(cwd, { "packages/core/src/shop_core/more.py": "" });
  expect(await world.stack.preview(FN, now)).toBe("update");
  expect(world.stack.printed).toContain("versions: idna 3.6 -> 3.4");
  expect(world.stack.printed).toContain("files added: ../core/src/shop_core/more.py");

  writeFiles(sourceDir, { "requirements.txt": "Requests==2.31\nsix" });
  expect((await archiveOf(sourceDir, args))["requirements.txt"]).toContain("idna==3.4");
  writeFiles(sourceDir, { "requirements.txt": "requests==2.32.0\ngunicorn" });
  expect(await refusalOf(sourceDir, args)).toContain("requests 2.32.0 (locked at 2.31.0), gunicorn (not locked");

  writeFiles(cwd, { "packages/core/pyproject.toml": project("shop-core", ["six<1.16"]) });
  expect(await refusalOf(sourceDir, args)).toMatch(/run `uv lock`[^]*needs to be updated/);

  vi.stubEnv("PATH", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await refusalOf(sourceDir, args)).toContain("Install uv");
});

test("Poetry's lock gives the versions, to its own project and to a path dependency of it", async () => {
  const poetry = (name: string, lines: string) =>
    `[tool.poetry]\nname = "${name}"\nversion = "1.0.0"\n[tool.poetry.dependencies]\npython = "^3.11"\n${lines}\n`;
  const top = (six: string) => poetry("top", `six = "${six}"\napi = { path = "api", develop = true }`);
  const cwd = folder({
    "pyproject.toml": `${top("1.15.0")}[tool.poetry.group.dev.dependencies]\niniconfig = "2.0.0"\n`,
    "handler.py": "",
    "api/pyproject.toml": poetry("api", 'idna = ">=3.4 <3.5"\ncore = { path = "../core" }'),
    "api/handler.py": "",
    "core/pyproject.toml": poetry("core", 'toml = "=0.10.1"'),
    "core/core/__init__.py": "",
  });
  await execa("poetry", ["lock"], { cwd, env: { POETRY_VIRTUALENVS_CREATE: "false" } });
  expect((await buildArtifact({ dir: cwd })).packages).toEqual({ idna: "3.4", six: "1.15.0", toml: "0.10.1" });
  const forMigrations = await buildArtifact({ dir: cwd, command: "alembic upgrade head", task: "migrations" });
  expect(forMigrations.packages).toMatchObject({ iniconfig: "2.0.0", six: "1.15.0" });

  const files = await archiveOf(join(cwd, "api"));
  expect(files["requirements.txt"]).toMatch(/^idna==3\.4 ; python_version >= "3".*\ntoml==0\.10\.1 .*\n\n/);
  expect(files).toHaveProperty(["_sless_packages/core/core/__init__.py"]);

  writeFiles(cwd, { "pyproject.toml": top("1.16.0") });
  expect(await refusalOf(cwd)).toMatch(/run `poetry lock`[^]*changed significantly/);
});

test("a lock inside the folder rebuilds only for what the function installs, and several indexes bring hashes", async ({
  world,
}) => {
  const manifest = `[project]\nname = "api"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["six", "toml"]\n`;
  const sourceDir = world.code({
    "handler.py": "def handle(event): pass",
    "pyproject.toml": `${manifest}[dependency-groups]\ndev = ["iniconfig"]`,
  });
  const lock = (...args: string[]) => execa("uv", ["lock", ...args], { cwd: sourceDir });
  await lock("-P", "six==1.15.0");
  const { codeHash } = await world.stack.up(FN, { sourceDir });
  await lock("-P", "iniconfig==1.1.1");
  expect(await hashOf(sourceDir)).not.toBe(codeHash);
  expect(await world.stack.preview(FN, { sourceDir })).toBe("same");
  await lock("-P", "six==1.16.0");
  expect(await world.stack.preview(FN, { sourceDir })).toBe("update");
  expect((await archiveOf(sourceDir))["requirements.txt"]).not.toContain("--hash");

  // An index of the team's, which has one package.
  const wheel = zipSync({
    "ours-1.0.dist-info/METADATA": strToU8("Metadata-Version: 2.1\nName: ours\nVersion: 1.0\n"),
    "ours-1.0.dist-info/WHEEL": strToU8("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
    "ours-1.0.dist-info/RECORD": strToU8(""),
  });
  const digest = createHash("sha256").update(wheel).digest("hex");
  await using server = createServer(({ url }, reply) => {
    if (url!.endsWith(".whl")) return void reply.end(wheel);
    reply.writeHead(url === "/ours/" ? 200 : 404, { "content-type": "text/html" });
    reply.end(`<a href="/ours-1.0-py3-none-any.whl#sha256=${digest}">ours-1.0-py3-none-any.whl</a>`);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const index = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const sources = `[[tool.uv.index]]\nname = "team"\nurl = "${index}"\nexplicit = true\n[tool.uv.sources]\nours = { index = "team" }`;
  writeFiles(sourceDir, { "pyproject.toml": manifest.replace('"toml"', '"ours"') + sources });
  await lock();
  const requirements = (await archiveOf(sourceDir))["requirements.txt"];
  expect(requirements).toMatch(new RegExp(`^--extra-index-url ${index}\nours==1.0 +--hash=sha256:${digest}\n`));
  expect((await world.stack.up(FN, { sourceDir })).phase).toBe("Ready");
});

test("with no lock, only a migration command gets the development dependencies of pyproject.toml", async () => {
  const dir = folder({ "pyproject.toml": project("api", ["six"], '[dependency-groups]\ndev = ["alembic"]') });
  const listFor = async (task?: string) =>
    (await archiveOf(dir, { command: "alembic upgrade head", task }))["requirements.txt"];
  expect(await listFor("migrations")).toMatch(/^six\nalembic$/m);
  expect(await listFor("schedule")).not.toContain("alembic");
});
