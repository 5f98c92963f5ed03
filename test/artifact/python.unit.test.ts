import { expect, test } from "vitest";
import { buildArtifact } from "../../src/artifact";
import { archiveOf, faultsOf, folder } from "./folders";

const python = (files) => folder({ "handler.py": "", ...files });
const project = `[project]\r\nname = "api"\r\ndependencies = ["flask>=3", "Shop_Core[db]; python_version > '3'"]\r\n`;
const poetry = (lines) => ({ "pyproject.toml": `[tool.poetry.dependencies]\npython = "^3.11"\n${lines}` });
/** Without the lines that are added for the wrapper. */
const requirementsOf = async (files) =>
  (await archiveOf(python(files)))["requirements.txt"]!.split("\n\n# Added by")[0];

test("the dependencies in pyproject.toml become a requirements.txt, unless there is one", async () => {
  const written = await requirementsOf({ "pyproject.toml": `\uFEFF${project}` });
  expect(written).toBe("flask>=3\nShop_Core[db]; python_version > '3'\n");
  expect(await requirementsOf({ "pyproject.toml": project, "requirements.txt": "six" })).toBe("six");
  expect(await requirementsOf({ "pyproject.toml": "[tool.ruff]" })).toBe("");
});

test.each([
  [`"^1.2.3"`, "lib>=1.2.3,==1.*"],
  [`"^0.4.1"`, "lib>=0.4.1,==0.4.*"],
  [`"~1.2.3"`, "lib>=1.2.3,==1.2.*"],
  [`"~=1.2"`, "lib~=1.2"],
  [`"1.2.*"`, "lib==1.2.*"],
  [`"*"`, "lib"],
  [`">=2.28 <3.0"`, "lib>=2.28,<3.0"],
  [`"=3.7"`, "lib==3.7"],
  [`">= 1, <3"`, "lib>=1,<3"],
  [`{ version = "2.0", extras = ["a", "b"] }`, "lib[a,b]==2.0"],
])("Poetry's %s is pip's %s", async (constraint, line) => {
  const files = poetry(`lib = ${constraint}\nextra = { version = "1", optional = true }`);
  expect(await requirementsOf(files)).toBe(`${line}\n`);
});

test("with no lock, the preview names what is not pinned", async () => {
  const built = (text) => buildArtifact({ dir: python({ "requirements.txt": text }) });
  const { warnings, packages } = await built("Flask>=3\r\nsix == 1.16.0 ; os_name == 'posix'\r\nidna==3.*");
  expect(warnings).toEqual([expect.stringMatching(/^versions float: .* newest flask, idna that/)]);
  expect(packages).toEqual({ six: "1.16.0" });
  expect((await built("six==1.16.0")).warnings).toEqual([]);
});

test("requirements/production.txt is installed, with what it includes", async () => {
  const files = { "requirements/production.txt": "-r base.txt", "requirements/base.txt": "six==1.16.0" };
  expect(await requirementsOf(files)).toBe("-r requirements/production.txt\n");
  expect((await buildArtifact({ dir: python(files) })).packages).toEqual({ six: "1.16.0" });
  expect(await faultsOf(python({ ...files, "requirements/base.txt": "-r ../../all.txt" }))).toContain(
    "outside the folder",
  );
});

test.each(["requirements.txt", "requirements/base.txt", "uv.toml"])(
  "an index's login in %s is refused",
  async (path) => {
    const files = { [path]: "--extra-index-url https://ci:hunter2@pypi.example.com/simple" };
    const refusal = await faultsOf(python(files));
    expect(refusal).toContain(`${path}" has a login for pypi.example.com`);
    expect(refusal).not.toContain("hunter2");
    expect(await faultsOf(python({ ...files, ".slessignore": `!/${path}` }))).toBe("");
    expect(await faultsOf(python({ [path]: "--index-url https://ci:${TOKEN}@pypi.example.com" }))).toBe("");
  },
);

test.each([
  [
    { "pyproject.toml": `${project}[tool.uv.sources]\nshop-core = { workspace = true }` },
    /where shop-core must come from/,
  ],
  [{ "pyproject.toml": `${project}[[tool.uv.index]]\nname = "ours"` }, /where packages must come from/],
  [{ "pyproject.toml": `[project]\ndynamic = ["dependencies"]` }, /dynamic. List them in a requirements.txt/],
  [{ "pyproject.toml": `[project]\ndependencies = ["a @ file:///home/me/a"]` }, /a path outside the folder/],
  [{ "pyproject.toml": "[project" }, /pyproject.toml is not valid/],
  [poetry(`core = { path = "../core" }`), /says of core. .* lock them/],
  [{ Pipfile: "" }, /Run `pipenv requirements/],
])("dependencies that pip would miss, or fetch from a stranger, are refused: %#", async (files, flaw) => {
  expect(await faultsOf(python(files))).toMatch(flaw);
});

test.each([
  "-e ../shared",
  "--editable=../shared[db]",
  "-r ../all.txt",
  "-c../pins.txt",
  "shared @ file:///srv/shared",
  "shared[db]@../shared ; python_version > '3'",
  "-e file:../shared#egg=shared",
  "..\\shared",
  "C:\\libs\\shared.whl",
  "/opt/shared.whl",
  "--find-links ~/wheels",
])("%s is refused, also from a file that is included, and in UTF-16", async (line) => {
  const refusal = `has "${line}", a path outside the folder`;
  expect(await faultsOf(python({ "requirements.txt": `six\r\n${line}  # why\r\n` }))).toContain(refusal);
  const included = { "requirements.txt": "-r more.txt", "more.txt": Buffer.from(`\uFEFF${line}`, "utf16le") };
  expect(await faultsOf(python(included))).toContain(`more.txt" ${refusal}`);
});

test("paths inside the folder, URLs and comments pass", async () => {
  const lines = [
    "-e .",
    "./wheels/a.whl",
    "-r req/prod.txt",
    "a @ https://example.com/a.zip",
    "# -e ../old",
    "-f https://example.com",
  ];
  const more = ["-e git+https://example.com/a.git#egg=a", "--extra-index-url https://example.com", "--require-hashes"];
  const files = { "requirements.txt": [...lines, ...more].join("\n"), "req/prod.txt": "-r ../requirements.txt" };
  expect(await faultsOf(python(files))).toBe("");
});
