import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, onTestFinished, test } from "vitest";
import { root, writeFiles } from "../../support/project";
import { column, restoreNubes, withFreePorts } from "../../support/released";
import { devProject, json, ready } from "./dev-support";

test("dev --persist opens what 0.2.0 kept, with its rows and its login, and does not seed again", async () => {
  const fixture = join(root, "test/fixtures/dev-0.2.0");
  const read = await withFreePorts(fixture);
  const filesIn = (folder: string) =>
    Object.fromEntries(globSync("**", { cwd: join(fixture, folder) }).map((path) => [path, read(join(folder, path))]));
  const { dir, run, remove } = devProject(filesIn("project"));
  onTestFinished(remove);

  const home = join(dir, ".pulumi-sless");
  await (await restoreNubes(home, read)).stop();
  writeFiles(home, { "nubes.json": read("nubes.json"), "state/stack.json": read("state/stack.json") });
  writeFiles(join(home, "state/.pulumi"), filesIn("state/backend"));

  const { url } = await json((await ready(run("dev", "--persist"))).api);
  expect(url).toBe(read("login.txt").trim());
  expect(await column(url, "TABLE notes")).toEqual(["seeded", "mine"]);
});
