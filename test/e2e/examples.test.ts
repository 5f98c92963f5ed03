import { join } from "node:path";
import { Client } from "pg";
import { expect, test } from "vitest";
import { expectSettled, saved, startProject } from "../support/engine";
import { mayNotHappen } from "../support/fault-harness";
import { root } from "../support/project";
import { instancesOf } from "../support/raw-nubes";

const example = (name: string, ...faults: any[]) => startProject({ dir: join(root, "examples", name) }, ...faults);
const get = async (url: string) => (await fetch(url)).json();

test("route-outlives-destroy: hello-node answers 200 after up, and 404, never 502, from the moment destroy returns", async () => {
  const { project, cloud, count } = await example("hello-node", "ready-before-pod", "route-lingers");
  await project.run("up", "--yes");
  const { url } = saved(project, "Trigger hello").outputs;
  expect(await get(`${url}?name=Ann`)).toEqual({ message: "Hello, Ann!" });
  expect((await project.outputs()).jobOutput).toContain("Hello, job!");
  await expectSettled(project, cloud);
  expect(count("job")).toBe(1);

  await project.destroy();
  for (let call = 0; call < 20; call++) expect((await fetch(url)).status).toBe(404);
});

test("simple-python answers at its own URL", async () => {
  const { project, cloud, sless } = await example("simple-python");
  await project.up();
  expect(await get(`${saved(project, "Service greeter").outputs.url}?name=Аня`)).toEqual({ message: "Hello, Аня!" });
  await expectSettled(project, cloud);
  await project.destroy();
  expect(await sless.list("services")).toEqual([]);
});

test("express starts by its own package.json, and its redirect stays inside the function", async () => {
  const { project, cloud } = await example("express");
  await project.up();
  const { url } = await project.outputs();
  expect([await get(url), await get(`${url}/hello/Аня`)]).toEqual([
    { message: "Hello, world!" },
    { message: "Hello, Аня!" },
  ]);
  expect(saved(project, "Function web").outputs).toMatchObject({ runtime: "nodejs20", memoryMb: 512 });
  await expectSettled(project, cloud);
});

test("postgres stores a row, and a default destroy and up gives it back", async () => {
  const { project, cloud } = await example("postgres");
  await project.up();
  const { url } = saved(project, "Trigger notes").outputs;
  await fetch(url, { method: "POST", body: "it's kept" });
  await expectSettled(project, cloud);

  expect(await project.destroy()).toMatch(/kept the database[^]*kept the user[^]*still costs money/);
  expect([(await fetch(url)).status, instancesOf(cloud)[0]!.status]).toEqual([404, "running"]);
  await project.up();
  expect(await get(url)).toEqual([{ id: 1, text: "it's kept" }]);
});

test("many-users ends with every password logging in under M1, M2, M4 and M7 together, and a clean destroy", async () => {
  mayNotHappen("M7", "outcome[0]", "outcome[1]", "dialect.sideBySide");
  const faults = ["M1", "M2", "M4", "M7"];
  const { project, cloud } = await example("many-users", ...faults);
  await project.up();
  const { logins } = await project.outputs();
  expect(logins).toHaveLength(10);
  for (const login of logins) {
    const client = new Client({ ...login, ssl: { rejectUnauthorized: false } });
    await client.connect();
    const { rows } = await client
      .query("CREATE TABLE t (); SELECT current_user, current_database()")
      .then((all) => all[1]);
    await client.end();
    expect(rows).toEqual([{ current_user: login.user, current_database: login.database }]);
  }
  await expectSettled(project, cloud);

  await project.destroy();
  expect(instancesOf(cloud).map(({ status }) => status)).toEqual(["deleted", "deleted"]);
  const done = instancesOf(cloud).flatMap(({ operations }) => operations.filter((one) => one.submitted && !one.error));
  expect(done).toHaveLength(2 * 2 + 10 * 4);
});
