import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { buildArtifact, codeOf, detectStart } from "../../src/artifact";
import { archiveOf, artifactHashOf, folder, hashOf, refusalOf, unwrappedOf } from "./folders";

const manifest = (scripts: object, rest = {}) => ({ "package.json": JSON.stringify({ scripts, ...rest }) });
const SERVER = { "server.js": "" };

/** The runtime, and what the pod's shell is given. */
async function startOf(files: Record<string, string>, spec = {}) {
  const { runtime, settings } = await buildArtifact({ dir: folder(files), ...spec });
  return `${runtime}: ${(settings as { command: string }).command}`;
}

describe("a command", () => {
  test("is a setting in the zip and a part of the hash, and the folder keeps its shape", async () => {
    const files = { "server.js": "a", "lib/routes.ts": "b", "handler.js": "c" };
    const [dir, spec] = [folder(files), { command: " node server.js\r\n" }];
    expect(await unwrappedOf(dir, spec)).toEqual(files);
    expect((await archiveOf(dir, spec))["sless_entry.js"]).toContain('"app":{"command":"node server.js"}');
    expect((await buildArtifact({ dir, ...spec })).traits).toEqual({ hasWrapper: true, hasCommand: true });

    const specs = [{}, spec, { command: "node server.js --quiet" }, { wrapper: false }];
    expect(new Set(await Promise.all(specs.map((one) => artifactHashOf(dir, one)))).size).toBe(4);
    expect(new Set(await Promise.all(specs.map((one) => hashOf(dir, one)))).size).toBe(1);
    expect(await artifactHashOf(dir, { wrapper: true })).toBe(await artifactHashOf(dir));
  });

  test("builds the same from the inputs that the state hands back", async () => {
    const given = { sourceDir: folder(SERVER), command: "node server.js" };
    const { runtime, entrypoint, hash } = await buildArtifact(codeOf(given));
    expect((await buildArtifact(codeOf({ ...given, runtime, entrypoint }))).hash).toBe(hash);
  });

  test.each([
    [{ command: "" }, /^command: is empty/],
    [{ command: " # later\n" }, /^command: is empty/],
    [{ command: "node server.js", entrypoint: "server.handle" }, /^entrypoint: cannot go with command/],
    [{ command: "node server.js", wrapper: false }, /^wrapper: cannot be false with command/],
    [{ command: "node server.js", unpublished: true }, /^command: .*no HTTP trigger/],
    [{ command: "./server", runtime: "go1.21" }, /^command: needs a Node or Python runtime/],
  ])("is refused as %j", async (spec, reason) => {
    expect(await refusalOf(folder(SERVER), spec)).toMatch(reason);
  });
});

describe("a folder's own start", () => {
  const both = { ...SERVER, Procfile: "web: node server.js --procfile", ...manifest({ start: "node server.js" }) };

  test("comes after a handler, and a Procfile's before a package.json's", async () => {
    expect(await startOf(both)).toBe("nodejs20: node server.js --procfile");
    expect(await startOf({ ...both, Procfile: "worker: node work.js" })).toBe("nodejs20: node server.js");
    expect(await startOf(both, { command: "node server" })).toBe("nodejs20: node server");
    expect((await buildArtifact({ dir: folder({ ...both, "handler.js": "" }) })).traits).toEqual({ hasWrapper: true });
  });

  test("is never given to a schedule, a job, a mistyped entrypoint or a function with no wrapper", async () => {
    const dir = folder(both);
    expect(await refusalOf(dir, { unpublished: true })).toMatch(/has no handler\.js.*no HTTP trigger needs a handler/);
    expect(await refusalOf(dir, { entrypoint: "sever.handle" })).toMatch(/has no sever\.js/);
    expect(await refusalOf(dir, { wrapper: false })).toMatch(/has no handler\.js/);
    expect(await refusalOf(folder(SERVER))).toMatch(/has no handler\.js.*set command/);
  });

  test("is read from a Procfile as people save it, with a note on the lines that do not run", async () => {
    const Procfile =
      "\uFEFF# web: old\r\n\r\nrelease: ./migrate\r\nweb:gunicorn -b :$PORT site.wsgi \r\nworker: rq\r\n";
    expect(await startOf({ Procfile })).toBe("python3.11: gunicorn -b :$PORT site.wsgi");
    expect((await buildArtifact({ dir: folder({ Procfile }) })).warnings).toEqual([
      expect.stringMatching(/only the "web" line .* is run, and not release, worker\./),
    ]);
    expect(await refusalOf(folder({ Procfile: "web: a\nweb: b" }))).toMatch(/more than one "web" line/);
    expect(await refusalOf(folder({ Procfile: "web: \r\nworker: b" }))).toMatch(/"web" line .* is empty/);
  });

  test("runs a script's text as npm would, without npm", async () => {
    const scripts = {
      prestart: "cd lib && echo before # a note",
      start: "npm run serve",
      serve: "node server.js",
      poststart: "echo after",
    };
    const dir = folder({
      Procfile: "web: yarn start",
      "lib/a.js": "",
      "server.js": "console.log(process.env.npm_package_name, process.env.npm_package_version)",
      ...manifest(scripts, { name: "it's; $(mine)", version: "1.2.3" }),
    });
    const { command } = (await buildArtifact({ dir })).settings as { command: string };
    expect(command).not.toMatch(/(npm|yarn) /);
    expect((await execa("/bin/sh", ["-c", command], { cwd: dir })).stdout).toBe("before\nit's; $(mine) 1.2.3");
  });

  test.each([
    [{ start: "npm run migrate && node server.js", migrate: "node server.js up" }, "npm run migrate && node server.js"],
    [{ start: "node server.js $npm_package_config_mode" }, "npm start"],
    [{ start: "npm start" }, "npm start"],
  ])("leaves to npm what needs it: %j", async (scripts, command) => {
    expect(await startOf({ ...SERVER, ...manifest(scripts) })).toBe(`nodejs20: ${command}`);
  });
});

describe("the runtime", () => {
  const django = { "manage.py": "", "requirements.txt": "", "run.sh": "", ...manifest({ start: "node watch.js" }) };

  test("follows the command's programs, and then the folder", () => {
    const runtimeOf = (files: Record<string, string>, command?: string) =>
      detectStart({ dir: folder(files), command })?.runtime;
    expect(runtimeOf({ ...django, Procfile: "web: python manage.py migrate && gunicorn a.wsgi" })).toBe("python3.11");
    expect(runtimeOf(django, "MODE=live exec node watch.js")).toBe("nodejs20");
    expect(runtimeOf({ "requirements.txt": "", "tailwind.config.js": "" }, "sh run.sh")).toBe("python3.11");
    expect(runtimeOf({ ...manifest({}), "tool.py": "" }, "next start")).toBe("nodejs20");
    expect(runtimeOf(SERVER, "sh run.sh")).toBe("nodejs20");
  });

  test("is asked for where it is in doubt", async () => {
    const dir = folder(django);
    expect(await refusalOf(dir)).toMatch(/^runtime: .*"start" in its package\.json, but also manage\.py/);
    expect(await refusalOf(dir, { runtime: "python3.11" })).toMatch(/has no handler\.py.*set command/);
    expect(await refusalOf(dir, { command: "sh run.sh" })).toMatch(/^runtime: .*both package\.json and manage\.py/);
    expect(await refusalOf(dir, { command: "npm run css && gunicorn a" })).toMatch(/^runtime: .*both npm and gunicorn/);
    expect(await refusalOf(folder({ "run.sh": "" }), { command: "sh run.sh" })).toMatch(/^runtime: Neither/);
    expect(await refusalOf(folder({ "go.mod": "", Procfile: "web: bin/app" }))).toMatch(/is a Go module/);
    expect(await startOf(django, { command: "sh run.sh", runtime: "python3.11" })).toBe("python3.11: sh run.sh");
  });
});

describe("what cannot start in a pod", () => {
  const devDependencies = { nodemon: "3", "@nestjs/cli": "11", dotenv: "16", vite: "7" };
  const app = (start: string, scripts = {}) => ({
    ...SERVER,
    "main.ts": "",
    "boot.sh": "",
    ".gitignore": "dist\nlocal.js",
    "dist/src/main.js": "",
    "local.js": "",
    ...manifest({ start, dev: "nodemon server.js", ...scripts }, { devDependencies, dependencies: { tsx: "4" } }),
  });

  test.each([
    ["nodemon server.js", /needs nodemon.*only in devDependencies.*Set command/],
    ["NODE_ENV=production npx --yes nodemon", /needs nodemon/],
    ["node server.js migrate && npm run dev", /needs nodemon/],
    ["nest start", /needs nest.*@nestjs\/cli is only in devDependencies/],
    ["./node_modules/.bin/vite preview", /needs vite/],
    ["node -r dotenv/config server.js", /needs dotenv/],
    ["ts-node main.ts", /needs ts-node.*not in the folder's package\.json/],
    ["node main.ts", /cannot run TypeScript/],
    ["node --enable-source-maps dist/src/main", /starts dist\/src\/main\.js, which matches \.gitignore.*"!\/dist\/"/],
    ["node ./local.js > log.txt", /Add "!\/local\.js"/],
    ["node build/main.js", /has no such file/],
    ["node ../server.js", /outside the folder/],
    ["./boot.sh", /not executable/],
  ])("is refused: %s", async (start, reason) => {
    expect(await refusalOf(folder(app(start)))).toMatch(reason);
  });

  test.each([
    "tsx main.ts",
    "node --import tsx main.ts",
    "node .",
    "node --title app server.js",
    "node $MAIN",
    "node server.js build && node build/main.js",
    "cd dist && node other.js",
    "test $NODE_ENV = production && node server.js || nodemon server.js",
    'if [ -n "$DEV" ]; then echo dev; nodemon; else node server.js; fi',
    "node server.js ${}",
  ])("is told from what may: %s", async (start) => {
    expect(await startOf(app(start))).toBe(`nodejs20: ${start}`);
  });

  test("goes up once the way out is taken", async () => {
    const files = await archiveOf(folder({ ...app("node dist/src/main"), ".slessignore": "!/dist/" }));
    expect(files).toHaveProperty(["dist/src/main.js"]);
    expect(await startOf(app("node build/main.js", { postinstall: "tsx main.ts" }))).toContain("build/main.js");
    const dir = folder(app("./boot.sh"));
    chmodSync(join(dir, "boot.sh"), 0o755);
    expect((await buildArtifact({ dir })).runtime).toBe("nodejs20");
  });

  test("is refused in Python too", async () => {
    const dir = folder({ "requirements.txt": "", ".gitignore": "wsgi.py", "site/wsgi.py": "" });
    expect(await refusalOf(dir, { command: "python app.py" })).toMatch(/^command: .*starts app\.py.*no such file/);
    expect(await refusalOf(dir, { command: "gunicorn -w 2 site.wsgi:app" })).toMatch(/site\/wsgi\.py, which matches/);
  });

  test("includes a package of the monorepo, which this machine lacks", async () => {
    const dir = folder({
      ...SERVER,
      ...manifest({ start: "node server.js" }, { dependencies: { db: "workspace:*" } }),
    });
    expect(await refusalOf(dir)).toMatch(/takes db from "workspace:\*", and this machine has no such package/);
  });

  test("includes a file that the move from a former entrypoint would take over", async () => {
    const spec = { command: "node server.js", formerEntrypoint: "server.handle" };
    expect(await refusalOf(folder(SERVER), spec)).toMatch(/runs "server\.handle" now.*which server\.js has/);
    const files = await archiveOf(folder(SERVER), { ...spec, formerEntrypoint: "handler.handle" });
    expect(files["handler.js"]).toBe(files["sless_entry.js"]);
  });
});

describe("with wrapper: false", () => {
  const wrapper = false;

  test("the folder goes up as it is", async () => {
    const node = { "handler.js": "a", "handler.ts": "b", "package.json": '{ "dependencies": {"ms": "2"} }' };
    for (const files of [node, { "handler.py": "a", "requirements.txt": "six\n" }]) {
      const dir = folder(files);
      expect(await archiveOf(dir, { wrapper })).toEqual(files);
      expect(await buildArtifact({ dir, wrapper })).toMatchObject({ entrypoint: "handler.handle" });
      expect((await buildArtifact({ dir, wrapper })).traits).toBeUndefined();
    }
  });

  test("what needs compiling is refused", async () => {
    expect(await refusalOf(folder({ "handler.ts": "" }), { wrapper })).toMatch(/^wrapper: .*cannot load handler\.ts/);
    const dir = folder({
      "api/handler.js": `require("db");`,
      "api/package.json": JSON.stringify({ dependencies: { db: "file:../db" } }),
      "db/index.ts": "",
    });
    mkdirSync(join(dir, "node_modules"));
    symlinkSync("../db", join(dir, "node_modules/db"));
    expect(await refusalOf(join(dir, "api"), { wrapper })).toMatch(/^wrapper: .*what is imported by handler.js/);
  });

  const NODE = [process.execPath, "-e", "import('./sless_entry.js').then((m) => console.log(m.handle(20)))"];
  const PYTHON = ["python3", "-c", "import sless_entry; print(sless_entry.handle(20))"];
  test.each([
    [{ "src/my-api.js": "exports.main = (n) => String(n + 1)" }, NODE],
    [{ "src/my-api.js": "export const main = (n) => String(n + 1)", "package.json": '{"type":"module"}' }, NODE],
    [{ "src/my-api.py": "def main(n): return n + 1" }, PYTHON],
  ])("the upload that leaves the wrapper serves its entrypoint too: %j", async (files, [program, ...args]) => {
    const spec = { wrapper, entrypoint: "src/my-api.main", formerEntrypoint: "sless_entry.handle" };
    const cwd = folder(await archiveOf(folder(files), spec));
    expect((await execa(program!, args, { cwd })).stdout).toBe("21");
  });
});
