// One `dev`, through a working day of saves.
import { createConnection } from "node:net";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { asOneStory } from "../../support/story";
import { until } from "../../support/until";
import { PRELUDE } from "../testing/support";
import { devProject, json, ready } from "./dev-support";

const program = `${PRELUDE}
const schema = new Migrations("schema", { database: new Database("shop"), dir: "sql", seed: "seed.sql" });
const db = new DatabaseLogin("app", { database: schema, access: "write" });
new HttpFunction("api", { sourceDir: "api", link: { db }, env: require("./settings") });
new HttpFunction("plain", { sourceDir: "plain", access: "linked" });
new HttpFunction("py", { sourceDir: "py" });
new CronFunction("report", { sourceDir: "report", schedule: "0 3 1 1 *" });`;
const api = (label: string) => `import { Client } from "pg";
import { word } from "../../shared/word";
export const handle = async ({ path }: { path: string }) => {
  const client = new Client();
  await client.connect();
  const { rows } = await client.query(path === "/add" ? "INSERT INTO notes VALUES ('added')" : "TABLE notes").finally(() => client.end());
  console.log("asked for", path);
  return { label: ${label}, word, mode: process.env.MODE, rows };
};`;
const plain = (value: string) => `// A comment.\nexports.handle = () => ${value};`;
const python = (value: string) => `def handle(event):\n    return ${value}\n`;

const { dir, run, save, remove } = devProject({
  "index.js": program,
  "settings.js": `exports.MODE = "one";`,
  "sql/1.sql": "CREATE TABLE notes (body text);",
  "seed.sql": "INSERT INTO notes VALUES ('seeded');",
  "api/handler.ts": api('"v1"'),
  "api/package.json": JSON.stringify({ dependencies: { pg: "^8" } }),
  "../shared/word.ts": `export const word = "tea";`,
  "plain/handler.js": plain('"v1"'),
  "py/handler.py": python('"v1"'),
  "report/handler.js": plain('"v1"'),
});
let dev: ReturnType<typeof run>;
let urls: Record<string, string>;
const invoked = async (name: string) => JSON.parse(String((await run("invoke", name, "--json")).stdout)).json;

asOneStory();
beforeAll(async () => void (urls = await ready((dev = run("dev", "--inspect")))));
afterAll(remove);

test("it prints each address, and then each request with the function's own output", async () => {
  expect(Object.keys(urls).sort()).toEqual(["api", "plain", "py", "shop"]);
  expect(await json(`${urls.api}/notes?page=2`)).toEqual({
    label: "v1",
    word: "tea",
    mode: "one",
    rows: [{ body: "seeded" }],
  });
  await dev.prints(/^api \| asked for \/notes\napi GET \/notes\?page=2 200 \d+ ms$/m);
});

test("a save of what a bundle reads reaches the URL without Pulumi, and any other save does nothing", async () => {
  save({
    "README.md": "#",
    "api/README.md": "#",
    "sql/README.md": "#",
    "notes.txt": "",
    "app.test.js": "",
    "../shared/other.ts": "",
  });
  save({ "api/handler.ts": api('"v2"') });
  expect((await dev.prints(/[^]*?Reloaded api in/))[0]).not.toContain("Deploying");
  save({ "../shared/word.ts": `export const word = "coffee";` });
  expect((await dev.prints(/[^]*?word\.ts changed\. Reloaded api/))[0]).not.toContain("Deploying");
  expect(await json(urls.api)).toMatchObject({ label: "v2", word: "coffee" });

  save({ "plain/handler.js": plain('"v2"') });
  await dev.prints(/Reloaded plain/);
  expect([(await fetch(urls.plain)).status, await invoked("plain")]).toEqual([401, "v2"]);
});

test.each([
  ["api", "api/handler.ts", api("} {"), /handler\.ts:8: /, api('"v2"')],
  ["py", "py/handler.py", python("(]"), /py\/handler\.py:2\b[^]*SyntaxError/, python('"v2"')],
  ["report", "report/handler.js", plain("(]"), /report\/handler\.js:2\b[^]*SyntaxError/, plain('"v2"')],
])(
  "a syntax error in %s is shown as file:line, and the last good code answers",
  async (name, file, broken, error, mended) => {
    const before = await invoked(name);
    save({ [file]: broken });
    const [printed] = await dev.prints(/[^]*?keeps its last good code.*\n( {2}.*\n)?/);
    expect(printed).toMatch(error);
    expect(await invoked(name)).toEqual(before);
    save({ [file]: mended });
    await dev.prints(new RegExp(`Reloaded ${name}`));
    expect(JSON.stringify(await invoked(name))).toContain("v2");
  },
);

test("with no --stack, the commands work on it", async () => {
  const status = await run("status");
  expect([status.exitCode, status.stderr]).toEqual([0, "On the running dev."]);
  expect(status.stdout).not.toContain("Changed");
  expect((await run("status", "-C", "api")).stderr).toBe("On the running dev.");
  expect((await run("logs", "api")).stdout).toContain("asked for /notes");
  expect((await run("sql", "shop", "TABLE notes")).stdout).toBe("body\nseeded");
});

test("a reload follows the rules of an upload, and a change of them", async () => {
  const files = plain('require("fs").readdirSync(__dirname, { recursive: true })');
  const reloaded = async (saved: Record<string, string>) => {
    save(saved);
    await dev.prints(/Reloaded plain/);
    return invoked("plain");
  };
  save({
    ".gitignore": "local.json\n",
    "plain/local.json": "1",
    "plain/id_rsa": "",
    "plain/node_modules/mine/a.js": "",
  });
  await dev.prints(/plain: .*id_rsa \(looks like a key/);
  const uploaded = await reloaded({ "plain/handler.js": files });
  expect(uploaded.filter((name: string) => /^(local.json|id_rsa|handler.js)$/.test(name))).toEqual(["handler.js"]);
  expect(await reloaded({ ".slessignore": "!plain/local.json\n!plain/node_modules/mine/\n" })).toContain("local.json");
  await reloaded({ "plain/handler.js": plain('require("./node_modules/mine/a.js")') });
  expect(await reloaded({ "plain/node_modules/mine/a.js": 'module.exports = "v2";' })).toBe("v2");
});

test("a debugger finds each Node handler, and the user's own files in it", async () => {
  save({ "api/handler.ts": api('"v3"') });
  const [, address] = await dev.prints(/api \| Debugger listening on (ws:\S+)[^]*?Reloaded api/);
  const scripts = await scriptsAt(address);
  const map = scripts
    .match(/"sourceMapURL":"data:application\/json;base64,([^"]+)"/g)!
    .map((text) => JSON.parse(Buffer.from(text.split(",")[1], "base64").toString()));
  const sources = map.flatMap(({ sources, sourceRoot }) =>
    sources.map((path: string) => new URL(path, sourceRoot).href),
  );
  expect(sources).toContain(pathToFileURL(`${dir}/api/handler.ts`).href);

  save({ "plain/handler.js": plain('"v3"') });
  const [, other] = await dev.prints(/plain \| Debugger listening on (ws:\S+)[^]*?Reloaded plain/);
  expect(await scriptsAt(other)).toContain(`"url":"${pathToFileURL(`${dir}/plain/handler.js`).href}"`);
});

/** What the inspector says of the scripts that it has. Node 20 has no WebSocket, and this needs one frame of it. */
async function scriptsAt(address: string) {
  const { port, pathname, host } = new URL(address);
  const socket = createConnection(Number(port), "127.0.0.1");
  let received = "";
  socket.on("data", (chunk) => (received += chunk));
  const headers = `Host: ${host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: ${"A".repeat(22)}==\r\nSec-WebSocket-Version: 13`;
  socket.write(`GET ${pathname} HTTP/1.1\r\n${headers}\r\n\r\n`);
  await until(() => received.includes("101"));
  const request = Buffer.from('{"id":1,"method":"Debugger.enable"}');
  socket.write(Buffer.concat([Buffer.of(0x81, 0x80 | request.length, 0, 0, 0, 0), request]));
  await until(() => received.includes('"debuggerId"'));
  socket.destroy();
  return received;
}

test("a change of the program or a new migration runs Pulumi, and keeps the rows and the newest code", async () => {
  await fetch(`${urls.api}/add`);
  save({ "settings.js": `exports.MODE = "two";`, "sql/2.sql": "ALTER TABLE notes ADD n int DEFAULT 2;" });
  expect(await ready(dev)).toEqual(urls);
  await until(async () => (await json(urls.api)).rows[0].n);
  const rows = [
    { body: "seeded", n: 2 },
    { body: "added", n: 2 },
  ];
  expect(await json(urls.api)).toEqual({ label: "v3", word: "coffee", mode: "two", rows });
});

test("editing an applied migration rebuilds the database, with its seed and its login", async () => {
  save({ "sql/2.sql": "ALTER TABLE notes ADD n int DEFAULT 3;" });
  await dev.prints(/2\.sql was edited after it was applied\. Rebuilding shop/);
  expect(await ready(dev)).toEqual(urls);
  expect((await json(urls.api)).rows).toEqual([{ body: "seeded", n: 3 }]);
});

test("a bad migration prints its file, line and cause once, and a warning is not printed again", async () => {
  const deployment = async () =>
    (await dev.prints(/changed\. Deploying\.\n([^]*?)(Ready in|Save a file to try again)/))[1];
  save({ "index.js": `${program}\npulumi.log.warn("careful");`, "sql/3.sql": "SELECT 1;\nCREATE TABEL tags ();" });
  const printed = await deployment();
  expect(printed.match(/3\.sql.*|.*careful/g).sort()).toEqual([
    '3.sql failed at line 2: syntax error at or near "TABEL" (SQLSTATE 42601)',
    "warning: careful",
  ]);
  expect(printed.trim().split("\n").length, printed).toBeLessThan(10);

  save({ "sql/3.sql": "CREATE TABLE tags ();" });
  const next = await deployment();
  expect([next.includes("Applied 3.sql"), next.includes("careful")]).toEqual([true, false]);
});

test("code that is edited and then put back does not mislead the next deployment", async () => {
  for (const value of ['"v3"', '"v2"']) {
    save({ "py/handler.py": python(value) });
    await dev.prints(/Reloaded py/);
  }
  save({ "index.js": program.replace('sourceDir: "py"', 'sourceDir: "py", probe: { expectBody: "v2" }') });
  await ready(dev);
});
