import { rmSync, symlinkSync, truncateSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { detectStart, buildArtifact } from "../../src/artifact";
import { folder, refusalOf, unwrappedOf } from "./folders";

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, ""]));
const listed = async (dir: string, spec = {}) => Object.keys(await unwrappedOf(dir, spec)).sort();

describe("what is left out", () => {
  test("version control, installed packages, secrets and editors' litter", async () => {
    const litter = [".git/HEAD", "node_modules/a/i.js", "lib/__pycache__/a.pyc", ".env", "lib/.env.local"];
    const more = [".DS_Store", ".handler.js.swp", "handler.js~", "#handler.js#", ".idea/x", "Pulumi.prod.yaml"];
    const dir = folder(empty("handler.js", "lib/env.js", ".babelrc", ...litter, ...more));
    expect(await listed(dir)).toEqual([".babelrc", "handler.js", "lib/env.js"]);
  });

  test("a virtual environment of any name, from any system, unless a pattern asks for it", async () => {
    const environments = [
      "venv/pyvenv.cfg",
      "tools/py311/pyvenv.cfg",
      "win/Scripts/activate.bat",
      "c/conda-meta/history",
    ];
    const dir = folder(empty("handler.js", "env/settings.py", "win/Lib/site-packages/six.py", ...environments));
    symlinkSync("/usr/bin/python3", join(dir, "venv/python"));
    symlinkSync(folder(empty("pyvenv.cfg")), join(dir, "linked"));
    expect(await listed(dir)).toEqual(["env/settings.py", "handler.js"]);
    expect(await listed(dir, { exclude: ["!/c/"] })).toContain("c/conda-meta/history");
  });

  test.each([
    [["docs", "!docs/api/keep.md"], ["docs/api/keep.md"]],
    [
      ["docs", "!docs/**/*.md"],
      ["docs/a.md", "docs/api/keep.md"],
    ],
    [["docs", "!docs/", "docs/*", "!docs/a.md"], ["docs/a.md"]],
    [["docs", "!node_modules/mine/index.js"], ["node_modules/mine/index.js"]],
    [
      ["docs", "!node_modules/mine/"],
      ["node_modules/mine/a.md", "node_modules/mine/index.js"],
    ],
    [["!docs/a.md", "docs"], []],
    [["docs", "!*.md", "!**/index.js", "!*/a.md"], []],
  ])("a ! pattern reaches into a folder that is left out, if it spells that out: %j", async (exclude, back) => {
    const packages = ["node_modules/mine/index.js", "node_modules/mine/a.md", "node_modules/other/index.js"];
    const dir = folder(empty("handler.js", "docs/a.md", "docs/api/keep.md", "docs/api/b.txt", ...packages));
    expect(await listed(dir, { exclude })).toEqual([...back, "handler.js"].sort());
  });

  test("exclude comes after .slessignore, which comes after the defaults", async () => {
    const dir = folder({
      ...empty("handler.js", "a.md", "b.md", "C.MD", ".env.public", "node_modules/a/i.js", "tests/t.js"),
      ".slessignore": "# docs\n*.md\n!.env.public\n!node_modules\n",
    });
    const kept = [".env.public", "C.MD", "b.md", "handler.js", "node_modules/a/i.js"];
    expect(await listed(dir, { exclude: ["!b.md", "tests/"] })).toEqual(kept);
  });

  test.each([
    ["a BOM and CRLF", "\uFEFFключ.pem\r\nnotes/\r\n"],
    ["no last newline", "notes\nключ.pem"],
    ["spaces around", "  ключ.pem \n\tnotes/\t\n"],
    ["./ before a path", "./ключ.pem\n./notes/\n"],
  ])("a .slessignore with %s works", async (_, rules) => {
    const dir = folder({ ...empty("handler.js", "ключ.pem", "notes/a"), ".slessignore": rules });
    expect(await listed(dir)).toEqual(["handler.js"]);
  });

  test.each([
    ["NFC", "NFD"],
    ["NFD", "NFC"],
  ])("a pattern spelt in %s matches a name spelt in %s", async (typed, stored) => {
    const dir = folder(empty("handler.js", "тайный.pem".normalize(stored)));
    expect(await listed(dir, { exclude: ["тайный.pem".normalize(typed)] })).toEqual(["handler.js"]);
  });

  test("a Windows path is refused, and a backslash still escapes", async () => {
    const files = empty("handler.js", "[id].js", "#a", "lib/key.pem");
    const windows = folder({ ...files, ".slessignore": "*.md\r\nlib\\key.pem\r\n" });
    expect(await refusalOf(windows)).toMatch(/\.slessignore", line 2: "lib\\key.pem" has a backslash/);
    expect(await refusalOf(folder(files), { exclude: ["lib\\"] })).toMatch(/^exclude: "lib\\" has a backslash/);
    const escaped = folder({ ...files, ".slessignore": "# not lib\\key.pem\n\\[id\\].js\n\\#a\n" });
    expect(await listed(escaped)).toEqual(["handler.js", "lib/key.pem"]);
  });

  test("a .slessignore that would be misread or passed over is refused", async () => {
    const utf16 = folder({ "handler.js": "", ".slessignore": Buffer.from("key.pem", "utf16le") });
    expect(await refusalOf(utf16)).toMatch(/\.slessignore" is not UTF-8/);
    expect(await refusalOf(folder(empty("handler.js", "lib/.slessignore")))).toMatch(/lib\/.slessignore.*no effect/);
  });
});

describe("links", () => {
  const withLink = (target: string, path = "link") => {
    const dir = folder({ "handler.js": "code", "lib/a.js": "a" });
    symlinkSync(target, join(dir, path));
    return dir;
  };

  test("one that stays in the folder is stored as a copy", async () => {
    expect(await unwrappedOf(withLink("lib"))).toMatchObject({ "link/a.js": "a", "lib/a.js": "a" });
    expect(await unwrappedOf(withLink("handler.js"))).toMatchObject({ link: "code" });
  });

  test("the folder itself may be one", async () => {
    expect(await listed(join(withLink(folder(empty("handler.js"))), "link"))).toEqual(["handler.js"]);
  });

  test.each([
    ["link", "link", "loops"],
    ["..", "lib/link", "loops"],
    ["..", "link", "leaves the folder"],
    ["missing", "link", "points to nothing"],
  ])("one to %s at %s is refused, unless it is excluded", async (target, path, problem) => {
    const dir = withLink(target, path);
    expect(await refusalOf(dir)).toContain(`sourceDir: "${path}" in "${dir}" is a link that ${problem}`);
    expect(await listed(dir, { exclude: ["link"] })).toEqual(["handler.js", "lib/a.js"]);
  });

  test("two folders that link to each other are refused", async () => {
    const dir = folder(empty("handler.js", "a/x", "b/x"));
    symlinkSync("../b", join(dir, "a/b"));
    symlinkSync("../a", join(dir, "b/a"));
    expect(await refusalOf(dir)).toContain("loops");
  });
});

describe("runtime and entrypoint", () => {
  test.each([
    [["handler.js"], {}, "nodejs20", "handler.handle"],
    [["handler.py", "util.js"], {}, "python3.11", "handler.handle"],
    [["handler.mjs"], {}, "nodejs20", "handler.handle"],
    [["handler.go"], {}, "go1.21", "handler.Handle"],
    [["handler.js", "handler.py"], { runtime: "python3.11" }, "python3.11", "handler.handle"],
    [["src/api.v2.js"], { entrypoint: "src/api.v2.main" }, "nodejs20", "src/api.v2.main"],
    [["app/api.py"], { entrypoint: "app.api.main" }, "python3.11", "app.api.main"],
    [["main.go"], { runtime: "go1.21", entrypoint: "api.Run" }, "go1.21", "api.Run"],
    [["app.rb"], { runtime: "ruby3.3" }, "ruby3.3", "handler.handle"],
  ])("%j with %j runs on %s as %s", async (paths, given, runtime, entrypoint) => {
    const spec = { dir: folder(Object.fromEntries(paths.map((path) => [path, "package handler"]))), ...given };
    expect(await buildArtifact(spec)).toMatchObject({ runtime, entrypoint });
    expect(detectStart(spec)?.runtime).toBe(runtime);
  });

  test.each([
    [["handler.js", "handler.py"], {}, /^runtime: .* has handler.js and handler.py\. Set runtime/],
    [["handler.js", "handler.ts"], {}, /^exclude: .* has handler.js and handler.ts/],
    [["handler.py", "handler.mjs"], {}, /^runtime: .* has handler.mjs and handler.py\. Set runtime/],
    [["handler.js", "handler.cjs"], {}, /^exclude: .* has handler.js and handler.cjs/],
    [["handler.mjs", "handler.cjs"], {}, /^exclude: .* has handler.mjs and handler.cjs/],
    [["handler.js", "_sless_wrapper.cjs"], {}, /^sourceDir: The upload needs the name "_sless_wrapper.cjs"/],
    [["index.js", "a/b.js"], {}, /^entrypoint: .* has no handler.js, .* Files found: index.js, a\/b.js\./],
    [["Handler.js"], {}, /^entrypoint: .* Files found: Handler.js/],
    [["handler.js"], { runtime: "python3.11" }, /^entrypoint: .* has no handler.py/],
    [["handler.js", "a"], { exclude: ["*.js"] }, /^entrypoint: .* Files found: a\./],
    [["handler.js"], { entrypoint: "handler.js" }, /^entrypoint: .* is a file.*"handler.handle"/],
    [["handler.js"], { entrypoint: "handle" }, /^entrypoint: .* "module.funcName"/],
    [["handler.js"], { entrypoint: "" }, /^entrypoint: .* "module.funcName"/],
    [["handler.js"], { entrypoint: "../handler.handle" }, /^entrypoint: .* "module.funcName"/],
  ])("%j with %j is refused", async (paths, given, message) => {
    expect(await refusalOf(folder(empty(...paths)), given)).toMatch(message);
  });
});

describe("a folder that cannot be a function", () => {
  test("is named as the user gave it", async () => {
    const dir = relative(".", folder({}));
    expect(await refusalOf(dir)).toBe(`sourceDir: The folder "${dir}" is empty.`);
    rmSync(dir, { recursive: true });
    expect(await refusalOf(dir)).toContain(`There is no folder "${dir}"`);
  });

  test("a file, no path and nothing but excluded files each get their own message", async () => {
    expect(await refusalOf(join(folder(empty("handler.js")), "handler.js"))).toContain("is a file");
    expect(await refusalOf("")).toContain("path is empty");
    expect(await refusalOf(folder(empty(".env")))).toContain("no files that are not excluded");
  });

  test("a huge one is refused unread, naming the biggest files", async () => {
    const dir = folder({ "handler.js": "x", "dump.bin": "" });
    // Past what Node can read in one piece.
    truncateSync(join(dir, "dump.bin"), 5 * 2 ** 30);
    expect(await refusalOf(dir)).toMatch(/limit is 256 MiB. Its biggest files: dump.bin \(5120 MiB\), handler.js/);
  });
});
