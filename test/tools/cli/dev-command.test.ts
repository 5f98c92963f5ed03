import { expect, onTestFinished, test } from "vitest";
import { PRELUDE } from "../testing/support";
import { devProject, json, ready } from "./dev-support";

const server = (word: string) =>
  `require("http").createServer((_, response) => response.end('"${word}"')).listen(process.env.PORT, "127.0.0.1");`;

test("a save of an app that starts its own server reaches the URL, and a bad one leaves the last good code", async () => {
  const { run, save, remove } = devProject({
    "index.js": `${PRELUDE} new HttpFunction("web", { sourceDir: "web" });`,
    "web/package.json": JSON.stringify({ scripts: { start: "node server.js" } }),
    "web/server.js": server("v1"),
  });
  onTestFinished(remove);
  const dev = run("dev");
  const { web } = await ready(dev);
  expect(await json(web)).toBe("v1");

  save({ "web/server.js": server("v2") });
  expect((await dev.prints(/[^]*?Reloaded web in/))[0]).not.toContain("Deploying");
  expect(await json(web)).toBe("v2");

  save({ "web/server.js": `throw new Error("no settings");` });
  expect((await dev.prints(/[^]*?keeps its last good code/))[0]).toMatch(/web\/server\.js:1\b[^]*no settings/);
  expect(await json(web)).toBe("v2");

  save({ "web/server.js": `console.log("idling"); setInterval(() => {}, 1000);` });
  await dev.prints(/web \| idling/);
  expect(await json(web)).toBe("v2");
  await dev.prints(/not ready after 45 s: nothing listens on \$PORT/);
  expect(await json(web)).toBe("v2");
});

test("a save runs a migration command first, and the app gets its code only once that has succeeded", async () => {
  const { run, save, remove } = devProject({
    "index.js": `${PRELUDE}
      const schema = new Migrations("schema", { database: new Database("shop"), sourceDir: "web", command: "node migrate.js" });
      new HttpFunction("web", { sourceDir: "web", command: "node server.js", link: { db: schema } });`,
    "web/migrate.js": 'console.log("first on", process.env.PGDATABASE);',
    "web/server.js": server("v1"),
  });
  onTestFinished(remove);
  const dev = run("dev");
  const { web } = await ready(dev);

  save({ "web/migrate.js": "process.exit(3);", "web/server.js": server("v2") });
  await dev.prints(/schema failed, so the functions keep their last code: The command exited with code 3/);
  expect(await json(web)).toBe("v1");

  save({ "web/migrate.js": 'console.log("second on", process.env.PGDATABASE);' });
  expect((await dev.prints(/[^]*?Reloaded web in/))[0]).toMatch(
    /^(?![^]*Deploying)[^]*second on shop[^]*Ran schema in/,
  );
  expect(await json(web)).toBe("v2");
  expect((await run("run", "web", "--", "node", "migrate.js")).stdout).toMatch(/^second on shop/);
  expect((await run("connect", "shop", "--", "psql", "-XAtc", "SELECT 7")).stdout).toBe("7");
});
