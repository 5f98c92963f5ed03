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
