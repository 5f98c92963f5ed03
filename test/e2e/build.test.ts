// The argument `build`, through the engine and under `dev`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { expectSettled, startProject } from "../support/engine";
import { until } from "../support/until";
import { devProject, json, ready } from "../tools/cli/dev-support";
import { PRELUDE } from "../tools/testing/support";

const source = (text: string) => ({ "api/src/handler.js": `exports.handle = () => ${text};` });
const files = {
  ...source('"v1"'),
  "api/.gitignore": "dist\nruns",
  "api/package.json": JSON.stringify({
    scripts: {
      build: "echo once >> runs && node --check src/handler.js && mkdir -p dist && cp src/* dist && echo copied",
    },
  }),
};
const BUILD = 'build: { command: "npm run build", output: "dist" },';
const declare = (name: string, more: string) =>
  `exports.${name} = new HttpFunction("${name}", { sourceDir: "api", entrypoint: "dist/handler.handle", ${more} }).url;`;

test("an edit of the sources alone is deployed, by one build for two functions", async () => {
  const { project, cloud } = await startProject({ files, program: declare("api", "") });
  expect(await project.fails("preview")).toContain(BUILD);

  project.setProgram(declare("api", BUILD) + declare("twin", BUILD));
  expect(await project.up()).toMatch(/^ +(sless.*)?copied$/m);
  expect(readFileSync(join(project.dir, "api/runs"), "utf8")).toBe("once\n");
  const { api, twin } = await project.outputs();
  await expectSettled(project, cloud);

  project.write(source('"v2"'));
  await project.up();
  expect([await json(api), await json(twin)]).toEqual(["v2", "v2"]);

  project.write(source("("));
  expect(await project.fails("preview")).toMatch(/failed with exit code 1[^]*SyntaxError/);
  await project.destroy();
  expect((await fetch(api)).status).toBe(404);
});

test("dev builds at each save, and keeps the last good code when a build fails", async () => {
  const { run, save, remove } = devProject({ ...files, "index.js": `${PRELUDE}\n${declare("api", BUILD)}` });
  onTestFinished(remove);
  const dev = run("dev");
  const { api } = await ready(dev);
  const answers = (text: string) => until(async () => (await json(api)) === text);

  save(source('"v2"'));
  await answers("v2");
  save(source("("));
  await dev.prints(/keeps its last good code/);
  expect(await json(api)).toBe("v2");
  save(source('"v3"'));
  await answers("v3");
});
