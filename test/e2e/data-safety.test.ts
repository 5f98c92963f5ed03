import { expect, test } from "vitest";
import { saved, startProject } from "../support/engine";
import { mayNotHappen } from "../support/fault-harness";
import { deployed, withUrl } from "../support/habits";
import { createProject } from "../support/project";

// The most dangerous settings: everything is deleted with its resource, and the owner is named by plain text.
const program = ({ suffix = "", owner = "app", more = "" } = {}) => `
  const pg = new nubes.Postgres("pg${suffix}", { name: "main", onDelete: "delete" });
  new nubes.PostgresDatabase("shop${suffix}", { name: "shop", instanceId: pg.id, owner: "${owner}", onDelete: "delete" });
  new nubes.PostgresUser("app${suffix}", { name: "app", instanceId: pg.id });
  ${more}`;

test("no change short of a destroy costs a row, and one destroy then removes everything in order", async () => {
  const { project, cloud, nubes, operations } = await startProject({ program: program() });
  await project.up();
  const { id } = saved(project, "Postgres pg");
  const sql = (text: string) => nubes.query(id, { user: "app", database: "shop" }, text);
  await sql("CREATE TABLE orders AS SELECT 42 AS total");

  project.setProgram(program({ owner: "other" }));
  expect(await project.fails("preview")).toContain("owner cannot change");

  project.setProgram(program({ more: `new nubes.PostgresUser("reader", { instanceId: pg.id });` }));
  const replace = ["--replace", saved(project, "PostgresUser app").urn];
  expect(await project.fails("preview", ...replace)).toContain('the user "app" cannot be replaced: it owns shop');
  await project.up();

  project.setProgram(program({ suffix: "-renamed" }));
  expect(await project.up()).toContain('not deleting "shop", which is now nubes.PostgresDatabase "shop-renamed"');

  const stranger = { NUBES_TOKEN: cloud.control.issueToken({ sub: "stranger" }) };
  expect((await project.spawn(["destroy", "--yes", "--skip-preview"], stranger)).all).toContain("does not see it");
  expect(await sql("SELECT total FROM orders")).toEqual([{ total: 42 }]);

  await project.destroy();
  expect(operations(id)).toEqual([
    ...["create", "create_user", "create_database", "create_user", "delete_user"],
    ...["delete_database", "delete_user", "delete"],
  ]);
});

test("by default a destroy leaves the rows in reach, an `up` finds them, and what it prints deletes them", async () => {
  const { project, expectRow, operations, uid } = await deployed(withUrl('new Database("shop")'));
  await project.destroy();
  await project.up();
  await expectRow("dev");
  const printed = await project.destroy();
  await expectRow();
  expect(printed).toMatch(/still costs money.*take it back with onDelete: "delete"/);

  const advice = [...printed.matchAll(/give the Database adopt: true, (.*)\.$/gm)].map(([, args]) => args);
  project.setProgram(withUrl(`new Database("shop", { adopt: true, onDelete: "delete", ${advice.join(", ")} })`));
  await project.up();
  expect(await project.destroy()).not.toContain("still costs money");
  expect(operations(uid)).toEqual([
    "create",
    "create_user",
    "create_database",
    "delete_database",
    "delete_user",
    "delete",
  ]);
});

test("three stacks in three processes share one instance, under M7", async () => {
  const shared = `
    const { id: instanceId } = nubes.getPostgres({ name: "shared" });
    for (const name of ["a", "b"]) {
      const user = new nubes.PostgresUser(name, { instanceId });
      new nubes.PostgresDatabase(name, { instanceId, owner: user.name });
    }`;
  const slow = { id: "slow", lag: { operationMs: 700 } };
  // Which operations overlap is up to the three processes.
  mayNotHappen("M7", "outcome[0]", "outcome[1]", "dialect.sideBySide");
  const { project, cloud, held, nubes } = await startProject({ program: shared }, "M7", slow);
  const { uid } = await cloud.control.nubes.seed({ name: "shared" });
  const others = await Promise.all(
    ["two", "three"].map((stack) => createProject({ program: shared, stack, env: cloud.env })),
  );
  try {
    await Promise.all([project, ...others].map((stack) => stack.up()));
  } finally {
    others.forEach((stack) => stack.remove());
  }

  const databases = Object.entries(held(uid).databases);
  expect([databases.length, Object.keys(held(uid).users).length]).toEqual([6, 6]);
  for (const [database, { owner }] of databases) {
    expect(await nubes.query(uid, { user: owner, database }, "SELECT 1 AS up")).toEqual([{ up: 1 }]);
  }
});
