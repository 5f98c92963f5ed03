// Ordinary Pulumi habits by which two stacks come to derive the same names.
import { expect, onTestFinished, test } from "vitest";
import { deployed, withUrl } from "../support/habits";
import { createProject } from "../support/project";
import { instancesOf } from "../support/raw-nubes";

const DELETABLE = withUrl('new Database("shop", { onDelete: "delete" })');

test("a new stack with the old name of a renamed one announces its takeover, and destroys nothing", async () => {
  const { project, expectRow, operations, uid } = await deployed(DELETABLE);
  await project.run("stack", "rename", "prod");
  await project.up("--stack", "prod");
  await project.run("stack", "init", "dev");

  expect(await project.run("preview")).toMatch(/will take over the existing .*never delete or suspend it/);
  await project.up();
  expect(await project.destroy()).toContain("left the database");
  await expectRow("prod");
  expect(operations(uid)).toEqual(["create", "create_user", "create_database"]);

  await project.destroy("--stack", "prod");
  expect(operations(uid).slice(3)).toEqual(["delete_database", "delete_user", "delete"]);
});

test("a stack with a copy of another's sless:stackId is refused, and told what to change", async () => {
  const { project, expectRow } = await deployed(DELETABLE, { config: { "sless:stackId": "shop-1" } });
  await project.run("stack", "init", "copy");
  for (const command of [["preview"], ["up", "--yes", "--skip-preview"]]) {
    expect(await project.fails(...command, "--stack", "copy")).toContain("pulumi config rm sless:stackId");
  }
  await project.destroy("--stack", "copy");
  await expectRow();
});

test("after `state move`, the source's own `up` and `destroy` leave the instance running", async () => {
  const { project, expectRow, urnOf } = await deployed(withUrl('new Database("shop")'));
  await project.run("stack", "init", "data");
  await project.run("state", "move", "--yes", "--source", "dev", "--dest", "data", urnOf("Database shop"));
  await project.up("--stack", "data");
  await project.up();
  await project.destroy();
  await expectRow("data");
});

test("on a second backend, with no function to show that the first is live, preview announces the takeover and the rows stay, until adopt claims them", async () => {
  const { cloud, expectRow, held, uid } = await deployed(DELETABLE);
  const second = await createProject({ program: DELETABLE, stack: "dev", env: cloud.env });
  onTestFinished(second.remove);
  expect(await second.run("preview")).toContain("will take over the existing");
  await second.up();
  const printed = await second.destroy();
  await expectRow();

  const advice = [...printed.matchAll(/give the Database adopt: true, (.*)\.$/gm)].map(([, args]) => args);
  second.setProgram(withUrl(`new Database("any", { adopt: true, onDelete: "delete", ${advice.join(", ")} })`));
  await second.up();
  await second.destroy();
  expect(held(uid).status).toBe("deleted");
});

test("the stack that owns an instance never deletes a database that another stack named on it", async () => {
  const host = 'const pg = new nubes.Postgres("pg", { name: "main", onDelete: "delete" });';
  const named = (postgres: string) =>
    `new Database("shop", { postgres: ${postgres}, name: "shop", owner: "shop", onDelete: "delete" })`;
  const { project, cloud } = await deployed(withUrl('new Database("own", { postgres: pg })', host));
  const program = withUrl(named('nubes.getPostgres({ name: "main" })'));
  const guest = await createProject({ program, stack: "guest", env: cloud.env });
  onTestFinished(guest.remove);
  await guest.up();

  project.setProgram(withUrl(named("pg"), `${host} new Database("own", { postgres: pg });`));
  expect(await project.run("up", "--yes")).toContain('will take over the existing database "shop"');
  await project.destroy();
  const [{ status, databases, users }] = instancesOf(cloud);
  expect([status, "shop" in databases, "shop" in users]).toEqual(["running", true, true]);
});
