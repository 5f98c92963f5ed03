import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLocalCloud } from "../../src/tools/local-cloud";
import { createProject, root } from "../support/project";

test("one up and the five-line app answers from its migrated database; one destroy and it answers 404", async () => {
  const cloud = await startLocalCloud();
  onTestFinished(() => cloud.stop());
  const project = await createProject({ dir: join(root, "examples/app"), env: cloud.env, stack: "components-test" });
  onTestFinished(() => project.remove());

  await project.up();
  const { url } = await project.outputs();
  const notes = async () => (await fetch(url)).json();
  expect(await notes()).toEqual([]);

  const text = "Купить молоко'); DROP TABLE notes; --";
  expect((await fetch(url, { method: "POST", body: text })).status).toBe(201);
  expect((await fetch(url, { method: "POST" })).status).toBe(400);
  expect(await notes()).toMatchObject([{ id: 1, text }]);

  // Users' state holds these for ever.
  const { deployment } = await project.state();
  const urns = deployment.resources.map(({ urn }) => urn.split("::").slice(2).join("::"));
  expect(urns.filter((urn) => urn.startsWith("sless:")).sort()).toEqual([
    "sless:index:Database$pulumi-nodejs:dynamic/nubes:Postgres::shop",
    "sless:index:Database$pulumi-nodejs:dynamic/nubes:PostgresDatabase::shop",
    "sless:index:Database$pulumi-nodejs:dynamic/nubes:PostgresUser::shop",
    "sless:index:Database::shop",
    "sless:index:HttpFunction$pulumi-nodejs:dynamic/sless:Function::api",
    "sless:index:HttpFunction$pulumi-nodejs:dynamic/sless:Trigger::api",
    "sless:index:HttpFunction::api",
    "sless:index:Migrations$pulumi-nodejs:dynamic/sless:Function::schema-migrations",
    "sless:index:Migrations$pulumi-nodejs:dynamic/sless:Job::schema-migrations",
    "sless:index:Migrations::schema",
  ]);

  await project.destroy();
  expect((await fetch(url)).status).toBe(404);
});
