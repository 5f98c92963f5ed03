// .gitignore, credentials and the user's own lines. What git would do is asked of git.
import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { execaSync } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readMigrations } from "../../src/artifact/migrations/plan";
import { buildArtifact } from "../../src/artifact";
import { listFolder } from "../../src/artifact/files/folder";
import { trackedPaths } from "../../src/artifact/files/repository";
import { archiveOf, folder, hashOf, refusalOf } from "./folders";

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, ""]));
const listed = async (dir: string, spec = {}) => {
  const { uploaded } = await buildArtifact({ dir, ...spec });
  return uploaded!
    .map((path) => path.slice(dir.length + 1))
    .filter((path) => !/(^|\/)(handler\.\w+|\.gitignore)$/.test(path))
    .sort();
};
const git = (cwd: string, ...args: string[]) =>
  execaSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
    cwd,
    env: { GIT_CONFIG_GLOBAL: "/dev/null", XDG_CONFIG_HOME: cwd },
  })
    .stdout.split("\0")
    .filter(Boolean);
const KEY = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });

describe(".gitignore", () => {
  test("leaves out what git does, with a repository or without", () => {
    const name = fc.constantFrom("a", "b", "ab", "я б", "[a]", "#a", "A");
    const file = fc
      .tuple(fc.array(name, { maxLength: 3 }), name, fc.constantFrom(".x", ".y"))
      .map(([dirs, base, extension]) => ["top", "fn", ...dirs, base + extension].join("/"));
    const part = fc.constantFrom(
      ...["a", "b", "fn", "top", "я б", "\\[a\\]", "\\#a", "A", "*", "**", "a*", "?", "[ab]", "[!a]"],
      ...["*.x", "*.y", "a.x", "?.y", "a*.x"],
    );
    const line = fc
      .tuple(
        fc.constantFrom("", "", "", "!", "/", "!/", "#"),
        fc.array(part, { minLength: 1, maxLength: 3, size: "xsmall" }),
        fc.constantFrom("", "", "/", " "),
      )
      .map(([start, parts, end]) => start + parts.join("/") + end);
    const text = fc
      .tuple(fc.array(line, { maxLength: 5 }), fc.constantFrom("\n", "\r\n"))
      .map(([l, e]) => l.join(e) + e);
    const places = ["", "top/", "top/fn/", "top/fn/a/", "top/fn/b/a/"].map((dir) => `${dir}.gitignore`);
    const ignores = fc.dictionary(fc.constantFrom(...places), text, { minKeys: 2 });

    let withIgnored = 0;
    fc.assert(
      fc.property(fc.array(file, { minLength: 8, maxLength: 16 }), ignores, (paths, ignoreFiles) => {
        const top = folder({ ...empty("top/fn/handler.js", ...paths), ...ignoreFiles });
        const dir = join(top, "top/fn");
        const ours = () => listFolder(dir, [], { entryFiles: ["handler.js"] }).files.map(({ path }) => path);
        const withoutGit = ours().sort();
        git(top, "init", "--template=");
        expect(ours().sort()).toEqual(withoutGit);
        const kept = git(dir, "ls-files", "-z", "--others", "--exclude-standard").sort();
        // Where git ignores the handler itself, more goes up.
        expect(withoutGit).toEqual(
          kept.includes("handler.js") ? kept : expect.arrayContaining([...kept, "handler.js"]),
        );
        if (kept.includes("handler.js") && paths.some((path) => !kept.includes(path.slice(7)))) withIgnored++;
      }),
      { seed: 23, numRuns: 60 },
    );
    expect(withIgnored).toBeGreaterThan(10);
  });

  test.each([
    ["UTF-16", Buffer.from("\uFEFFдамп.sql\r\nprod.ini\r\n", "utf16le")],
    ["UTF-16 added to UTF-8", Buffer.concat([Buffer.from("\uFEFFдамп.sql\n"), Buffer.from("prod.ini\r\n", "utf16le")])],
    ["a comment in Windows-1251", Buffer.concat([Buffer.from([35, 0xe4, 10]), Buffer.from("дамп.sql\nprod.ini")])],
  ])("works in %s", async (_, text) => {
    expect(await listed(folder({ ...empty("handler.js", "дамп.sql", "prod.ini"), ".gitignore": text }))).toEqual([]);
  });

  test("ends at the top of the repository, and takes any letter case where git does", async () => {
    const top = folder({
      ".gitignore": "a\n",
      "repo/.gitignore": "b\n",
      ...empty("repo/handler.js", "repo/a", "repo/B"),
    });
    git(join(top, "repo"), "init");
    git(join(top, "repo"), "config", "core.ignorecase", "false");
    expect(await listed(join(top, "repo"))).toEqual(["B", "a"]);
    git(join(top, "repo"), "config", "core.ignorecase", "true");
    expect(await listed(join(top, "repo"))).toEqual(["a"]);
  });

  test.each(["out", "/out/", "out/*", "out/**", "out/fn/*", "**/fn/**", "*"])(
    "a sourceDir that %s ignores goes up, but for what other patterns name",
    async (pattern) => {
      const files = empty("out/fn/src/handler.js", "out/fn/package.txt", "out/fn/lib/a.js", "out/fn/lib/dump.sql");
      const top = folder({ ...files, ".gitignore": `${pattern}\n*.sql\n` });
      expect(await listed(join(top, "out/fn"), { entrypoint: "src/handler.handle" })).toEqual([
        "lib/a.js",
        "package.txt",
      ]);
    },
  );

  test.each(["dist", "dist/*", "/dist/**", "/*"])("so does the entrypoint's folder under %s", async (pattern) => {
    const files = empty("dist/src/handler.js", "dist/lib/a.js", "dist/debug.log", "local.json");
    const dir = folder({ ...files, ".gitignore": `${pattern}\n*.log\nlocal.json\n!/page.html\n`, "page.html": "" });
    expect(await listed(dir, { entrypoint: "dist/src/handler.handle" })).toEqual(["dist/lib/a.js", "page.html"]);
  });

  test("JavaScript that was compiled in place goes up if it is the entrypoint, and else the TypeScript does", async () => {
    const files = { ...empty("out/handler.js", "out/a.js", "local.js"), ".gitignore": "*.js\n" };
    expect(await listed(folder(files), { entrypoint: "out/handler.handle" })).toEqual(["out/a.js"]);
    expect(await listed(folder({ ...files, ...empty("handler.ts", "handler.js") }))).toEqual([]);
  });

  test("no migration is passed over for it, for a key in it, or for a function's *.sql", () => {
    const top = folder({
      ".gitignore": "*.sql\ndb/\n",
      ".slessignore": "*.sql\ndb/3_scratch.sql\n",
      "db/1_credentials.sql": `SELECT '${KEY}';`,
      "db/2_b.sql": "SELECT;",
      "db/3_scratch.sql": "SELECT;",
    });
    const { files } = readMigrations(join(top, "db"));
    expect(files.map(({ migration }) => migration.name)).toEqual(["1_credentials.sql", "2_b.sql"]);
  });

  test.each([
    ["!local.py", ["local.py"]],
    ["!gen/", ["gen/a/b.log", "gen/c.js"]],
    ["!gen/a/b.log", ["gen/a/b.log"]],
    ["!media/", ["media/a.png"]],
    ["!src/", []],
  ])("%s brings back %j", async (line, back) => {
    const files = empty("handler.js", "local.py", "gen/a/b.log", "gen/c.js", "media/a.png", "src/local.log");
    const dir = folder({ ...files, ".gitignore": "/local.py\ngen\nmedia/*\n*.log\n", ".slessignore": line });
    expect(await listed(dir)).toEqual(back);
  });

  test("an ignored file moves no hash", async () => {
    const files = { "handler.js": "", ".gitignore": "*.log" };
    expect(await hashOf(folder({ ...files, "a.log": "", id_rsa: "" }))).toBe(await hashOf(folder(files)));
  });
});

describe("what git tracks", () => {
  test("is refused while it is left out, until a line says which way it goes", async () => {
    const files = empty(
      "fn/handler.js",
      "fn/data/города.csv",
      "fn/data/cache.bin",
      "fn/logs/.gitkeep",
      "fn/.env.example",
    );
    const top = folder({ ...files, ".gitignore": "data/\nlogs/\n", "fn/test.pem": KEY, "fn/Pulumi.dev.yml": "" });
    const dir = join(top, "fn");
    git(top, "init", "--template=");
    git(top, "add", "--force", ".", ":!fn/data/cache.bin");
    expect(await refusalOf(dir)).toMatch(
      /Git tracks .*: data\/города.csv \(matches .gitignore\), test.pem \(looks like a key.*\)\. .*"!\/data\/города.csv" uploads it/,
    );
    writeFileSync(join(dir, ".slessignore"), "!/data/города.csv\n/test.pem\n");
    expect(await listed(dir)).toEqual(["data/города.csv"]);
    writeFileSync(join(dir, ".slessignore"), "data/\n!test.pem\n");
    expect(await listed(dir)).toEqual(["test.pem"]);
  });

  test.each([
    ["version 2", [], []],
    ["version 3", [], ["update-index", "--skip-worktree", "a"]],
    ["version 4", [], ["update-index", "--index-version", "4"]],
    ["two files", [], ["update-index", "--split-index"]],
    ["SHA-256", ["--object-format=sha256"], []],
  ])("is read from an index in %s, in a work tree too", (_, options, change) => {
    const top = folder(empty("a", "я б/в", `${"long/".repeat(40)}x`, "m", "mm", "mmm/mmmm", "12345678", "z"));
    git(top, "init", ...options);
    git(top, "add", ".");
    git(top, "commit", "-m", "a");
    git(top, "worktree", "add", "other");
    for (const dir of [top, join(top, "other")]) {
      if (change.length > 0) git(dir, ...change);
      expect(trackedPaths(dir).sort()).toEqual(git(dir, "ls-files", "-z").sort());
    }
  });
});

describe("keys, credentials and state", () => {
  const secrets = {
    ...empty("id_rsa", "config/ID_ED25519", ".aws/config", ".ssh/known_hosts", ".pgpass", ".netrc", "config/prod.env"),
    ...empty(
      "terraform.tfstate",
      "terraform.tfstate.backup",
      ".pulumi/stacks/a.json",
      "Pulumi.prod.yml",
      "config/a.p12",
    ),
    ...empty(".env", ".git/config"),
    ".npmrc": "//registry.npmjs.org/:_authToken=npm_abc\r\n",
    "config/pip.conf": "index-url = https://me:hush@pypi.example.com/simple",
    "config/tls.pem": `${rootCertificates[0]}\n${KEY}`,
    "config/deploy": Buffer.from(`\uFEFF${KEY}`, "utf16le"),
    "config/master.key": "0123456789abcdef",
    "config/account.json": JSON.stringify({ type: "service_account", private_key: KEY }),
    "config/secrets.yaml": "db_password: hush\n",
    "config/cluster.yaml": "kind: Config\nusers:\n- user:\n    token: abc\n",
    "config/admin.conf": "users:\n- user:\n    client-key-data: LS0t\n",
    "config/age.txt": "# created: 2026-01-01\nAGE-SECRET-KEY-1QQQQ\n",
    "db.sqlite3": "SQLite format 3\0\x10\0",
    "db.sqlite3-wal": "",
    "prisma/dev.db": "SQLite format 3\0\x10\0",
    "export.json": JSON.stringify({ deployment: { resources: [{ urn: "urn:pulumi:a::b" }] } }),
  };
  const harmless = {
    "config/.npmrc": "save-exact=true\n//registry.npmjs.org/:_authToken=${NPM_TOKEN}\n# _authToken=old\n",
    "config/ca.pem": rootCertificates[0],
    "config/example.env": "",
    "config/jwt.key": "-----BEGIN PUBLIC KEY-----\n",
    "config/parse.js": `const sample = \`${KEY}\`;`,
    "config/places.db": "not SQLite",
    "config/signs.json": JSON.stringify(["-----BEGIN PRIVATE KEY-----"]),
    "id_rsa.pub": "ssh-rsa AAAA",
  };
  const project = (lines: string) => folder({ "handler.js": "", ...secrets, ...harmless, ".slessignore": lines });

  test.each(["", "!*", "!config/\n!config/**\n!*.pem\n!.*"])(
    "stay out under %j, and what is public goes",
    async (lines) => {
      const uploaded = (await listed(project(lines))).filter((path) => path !== ".slessignore");
      expect(uploaded).toEqual(Object.keys(harmless));
    },
  );

  test("go up when a line names them, and otherwise the preview says that they do not", async () => {
    const named = [".aws/config", ".env", ".ssh/known_hosts", "config/tls.pem"];
    const dir = project("!.aws/\n!.env\n!.ssh/known_hosts\n!config/tls.pem\n");
    expect(await listed(dir)).toEqual([...named, ...Object.keys(harmless)].sort());
    const { warnings } = await buildArtifact({ dir });
    expect(warnings!.join()).toMatch(/leaves out: .*config\/account.json \(looks like a key/);
  });

  test("an .npmrc that also chooses a registry is refused, since the build would turn to the public one", async () => {
    const npmrc = "@us:registry=https://npm.example.com\n//npm.example.com/:_authToken=abc\n";
    expect(await refusalOf(folder({ "handler.js": "", ".npmrc": npmrc }))).toMatch(/takes its registry from.*\.npmrc/);
  });

  test("a link does not take up what is left out under its own name", async () => {
    const files = empty("handler.js", ".env", ".aws/config", "local.py", "node_modules/a/a.css", "private/a");
    const dir = folder({ ...files, ".gitignore": "local.py\nnode_modules\n" });
    const links = { settings: ".env", cloud: ".aws", "conf.py": "local.py", "a.css": "node_modules/a/a.css" };
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(dir, path));
    expect(await listed(dir)).toEqual(["node_modules/a/a.css", "private/a"]);
    expect(await archiveOf(dir, { exclude: ["!settings"] })).toHaveProperty("settings");
    symlinkSync("private", join(dir, "public"));
    expect(await refusalOf(dir, { exclude: ["private"] })).toMatch(
      /"public\/a".*link to private\/a, which is excluded/,
    );
  });

  test.each([
    ["./local.json", "matches .gitignore"],
    ["./account.json", "looks like a key"],
    ["./excluded.json", "matches .slessignore"],
    ["../local.json", "matches .gitignore"],
    ["../account.json", "looks like a key"],
  ])("nor does an import of %s, until a line names it", async (path, why) => {
    const data = { "local.json": '"hush"', "account.json": JSON.stringify(`hush${KEY}`), "excluded.json": '"hush"' };
    const top = folder({
      ...data,
      ...Object.fromEntries(Object.entries(data).map(([name, text]) => [`fn/${name}`, text])),
      ".gitignore": "local.json",
      "fn/.slessignore": "excluded.json",
      "fn/handler.ts": `import data from "${path}"; export const handle = () => data;`,
    });
    const [, line] = new RegExp(`${why}.* add "(.*?)" to`).exec(await refusalOf(join(top, "fn")))!;
    expect(JSON.stringify(await archiveOf(join(top, "fn"), { exclude: [line] }))).toContain("hush");
  });

  test("an import does not bring up a credential from a folder that is left out by default", async () => {
    const dir = folder({
      "handler.ts": 'export { default as handle } from "./__pycache__/secrets.json";',
      "__pycache__/secrets.json": '{ "token": "hush" }',
    });
    expect(await refusalOf(dir)).toMatch(/secrets\.json, which looks like a key/);
  });

  test("a sibling package goes up with its ignored dist", async () => {
    const top = folder({
      ".gitignore": "dist\nnode_modules\n",
      "lib/package.json": '{ "name": "@us/lib", "main": "dist/index.js" }',
      "lib/dist/index.js": 'module.exports = require("./more.js");',
      "lib/dist/more.js": 'exports.word = "built";',
      "fn/handler.ts": 'import { word } from "@us/lib"; export const handle = () => word;',
    });
    mkdirSync(join(top, "node_modules/@us"), { recursive: true });
    symlinkSync(join(top, "lib"), join(top, "node_modules/@us/lib"));
    expect(JSON.stringify(await archiveOf(join(top, "fn")))).toContain("built");
  });
});

describe("a line as people write it", () => {
  const files = empty("Pulumi.yaml", "api/handler.js", "api/secrets/a.crt", "api/secrets/b.csr", "api/kept");

  test.each([
    ...["./api/secrets", "api/secrets/", "/api/secrets/**", "../api/secrets", "./secrets//", "TOP/api/secrets"],
    ...["*.{crt,csr}", "{secrets, other}/", "secrets/ # keys", "secrets/\t#keys", "api/**/*.{crt,csr}"],
  ])("%s works, in exclude and in either .slessignore", async (typed) => {
    const top = folder(files);
    const [dir, line] = [join(top, "api"), typed.replace("TOP", top)];
    expect(await listed(dir, { exclude: [line], programDir: top })).toEqual(["kept"]);
    writeFileSync(join(dir, ".slessignore"), line);
    expect(await listed(dir, { programDir: top })).toEqual(["kept"]);
    rmSync(join(dir, ".slessignore"));
    writeFileSync(join(top, ".slessignore"), line);
    if (line.startsWith("./s") || line.startsWith(".."))
      expect(await refusalOf(dir)).toContain("from that file's folder");
    else expect(await listed(dir, { programDir: top })).toEqual(["kept"]);
  });

  test.each([
    ...["Secrets/", "*.CRT", "a.crt b.csr", "a.crt, b.csr", '"secrets"', "*.@(crt|csr)", "secrets #keys"],
    ...[
      "secrets\\*",
      "secrets\\*.crt",
      "secrets\\\\a.crt",
      "secrets\ta.crt",
      "~/app/api/secrets",
      "/Users/bob/api/secrets",
    ],
  ])("%j is refused", async (line) => {
    expect(await refusalOf(join(folder(files), "api"), { exclude: [line] })).toContain(`exclude: "${line}" `);
  });

  test("a path that could start at either of two folders is refused", async () => {
    const dir = join(folder({ ...files, "api/api/a": "" }), "api");
    expect(await refusalOf(dir, { exclude: ["api/secrets"] })).toContain('If you mean "/secrets"');
  });

  test.each(["secrets/", "../api/secrets", "**/secrets"])(
    "%s beside Pulumi.yaml reaches a folder outside",
    async (line) => {
      const top = folder({ ...files, "infra/Pulumi.yaml": "", "infra/.slessignore": `${line}\n../web/secrets\n` });
      expect(await listed(join(top, "api"), { programDir: join(top, "infra") })).toEqual(["kept"]);
    },
  );

  test("a function at the top that leaves out another's folder does not empty that one", async () => {
    const top = folder({ ...files, ".slessignore": "api/\napi/*\n*.csr\n" });
    expect(await listed(join(top, "api"))).toEqual(["kept", "secrets/a.crt"]);
  });

  test("a .slessignore under a wrong name is refused", async () => {
    expect(await refusalOf(folder(empty("handler.js", ".slessignore.txt")))).toContain("Name it .slessignore");
  });
});
