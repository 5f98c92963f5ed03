// A database stack and an app stack, as examples/ has them.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { expectSettled, previewOf, saved, startProject } from "../support/engine";
import { query } from "../support/habits";
import { createProject, root } from "../support/project";

const TEA = [{ text: "Buy tea" }];
const get = async (url: string) => (await fetch(url)).json();
const urlOf = ({ user, password, host, port, database }) =>
  `postgresql://${user}:${encodeURIComponent(password)}@${host}:${port}/${database}?sslmode=no-verify`;

test("an app stack migrates and uses another stack's database, lives through its rotations, and leaves it", async () => {
  const env = { SLESS_POD_GRACE_SEC: "0" };
  const { project: data, cloud, sless } = await startProject({ dir: join(root, "examples/data-stack"), env });
  const app = await createProject({
    dir: join(root, "examples/app-stack"),
    backend: data.scratch,
    env: { ...cloud.env, ...env, NUBES_TOKEN: "", NUBES_ENDPOINT: "" },
  });
  onTestFinished(app.remove);
  expect(await app.fails("preview")).toMatch(/has no value. If it is another stack's output.*`pulumi up` first/);

  await data.up();
  await app.up();
  const { url, readOnlyUrl } = await app.outputs();
  await fetch(url, { method: "POST", body: "Buy tea" });
  expect(await get(readOnlyUrl)).toEqual(TEA);
  const { owner, reader: first } = await data.outputs();
  await expectSettled(app, cloud);
  expect(JSON.stringify([app.checkpoint(), data.checkpoint()])).not.toContain(first.password);
  expect(saved(app, "Function mirror").inputs.env).not.toHaveProperty("DB_CA");

  const rotate = async (version: number) => {
    await data.up("--config", `reportsVersion=${version}`);
    return (await data.outputs()).reader;
  };
  const second = await rotate(2);
  expect(second.password).not.toBe(first.password);
  expect(await query(urlOf(first), "SELECT text FROM notes")).toEqual(TEA);
  expect((await previewOf(data)).changes).toEqual([]);

  await app.up();
  await rotate(7);
  await expect(query(urlOf(first), "SELECT 1")).rejects.toThrow("authentication failed");
  expect(await query(urlOf(second), "SELECT text FROM notes")).toEqual(TEA);
  expect(await get(readOnlyUrl)).toEqual(TEA);

  await app.destroy();
  expect(await query(urlOf(owner), "SELECT text FROM notes")).toEqual(TEA);
  await data.destroy();
  await expect(query(urlOf(second), "SELECT 1")).rejects.toThrow("authentication failed");
  expect(await sless.list("functions")).toEqual([]);
});

test("a connection that migrations must not use is refused in the preview, without its password", async () => {
  const { project } = await startProject({ files: { "migrations/1.sql": "SELECT 1;" } });
  const refusalOf = async (change: string) => {
    project.setProgram(`const { connection } = require("pulumi-sless/testing").mocks;
for (const name of ["one", "two"]) {
  new Migrations(name, { database: pulumi.secret({ ...connection, ${change} }), dir: "./migrations" });
}`);
    const printed = await project.fails("preview");
    expect(printed).not.toContain("mock-password");
    return printed;
  };
  expect(await refusalOf('access: "write"')).toContain("is a DatabaseLogin's connection");
  expect(await refusalOf("port: undefined")).toContain("is not a connection: it has no usable port.");
  expect(await refusalOf("")).toContain('is already migrated by Migrations "one"');
  await project.run("config", "set", "sless:throwaway", "true");
  expect(await refusalOf("")).toContain("a test environment would run its migrations and its seed there");
});
