// Ordinary Pulumi habits by which a resource gets a new URN, is replaced, or leaves the state.
import { describe, expect, test } from "vitest";
import { savedResources } from "../support/engine";
import { deployed, withUrl } from "../support/habits";

const PG = 'const pg = new nubes.Postgres("pg");';
const PARENT = 'const parent = new pulumi.ComponentResource("my:index:App", "app");';

describe("what holds data is never replaced", () => {
  test("on a shared instance, adopted or not, and preview says in words what is lost if it leaves the program", async () => {
    const program = (more = "") =>
      withUrl(`new Database("shop", { postgres: pg, name: "shop", owner: "shop", onDelete: "delete", ${more} })`, PG);
    const { project, expectRow, urnOf } = await deployed(program());
    for (const resource of ["PostgresDatabase shop", "PostgresUser shop", "Postgres pg"]) {
      expect(await project.fails("preview", "--replace", urnOf(resource))).toContain("cannot be replaced");
    }
    project.setProgram(PG);
    expect(await project.run("preview")).toMatch(/PostgresDatabase "shop" is no longer in the program.*will be lost/);

    project.setProgram(program("adopt: true"));
    const replace = ["--replace", urnOf("PostgresDatabase shop")];
    expect(await project.fails("up", "--yes", "--skip-preview", ...replace)).toContain("cannot be replaced");
    await expectRow();
  });

  test("after a rename with an alias, which a later `up` may drop", async () => {
    const { project, expectRow, urnOf } = await deployed(withUrl('new Database("shop")'));
    project.setProgram(withUrl('new Database("store", {}, { aliases: [{ name: "shop" }] })'));
    expect(await project.run("up", "--yes")).not.toContain("warning: this would be");
    expect(await project.fails("preview", "--replace", urnOf("PostgresDatabase store"))).toContain(
      "cannot be replaced",
    );
    project.setProgram(withUrl('new Database("store")'));
    await project.up("--expect-no-changes");
    await expectRow("dev");
  });
});

describe("a new URN with no alias", () => {
  test("is refused where the database's name stays and its instance would not", async () => {
    const args = '{ name: "shop", owner: "shop", onDelete: "delete" }';
    const { project, expectRow } = await deployed(withUrl(`new Database("shop", ${args})`));
    project.setProgram(withUrl(`new Database("store", ${args})`));
    expect(await project.fails("preview")).toContain('aliases: [{ name: "shop" }]');
    project.setProgram(withUrl(`new Database("shop", ${args}, { parent })`, PARENT));
    expect(await project.fails("up", "--yes", "--skip-preview")).toContain("aliases: [{ parent");
    await expectRow();
  });

  test("keeps the rows where the instance, the owner and the database all keep their names", async () => {
    const args = '{ name: "shop", owner: "shop", instance: { name: "main" }, onDelete: "delete" }';
    const { project, expectRow, held, uid } = await deployed(withUrl(`new Database("shop", ${args})`));
    project.setProgram(withUrl(`new Database("store", ${args})`));
    await project.run("up", "--yes", "--continue-on-error");
    await expectRow("dev");
    await project.destroy();
    expect(held(uid).status).toBe("deleted");
  });

  test("is refused after `state rename` of the component alone, and needless once each child follows", async () => {
    const { project, expectRow } = await deployed(withUrl('new Database("shop", { onDelete: "delete" })'));
    const rename = (type: string) => {
      const { urn } = savedResources(project).find(({ urn }) => urn.endsWith(`:${type}::shop`));
      return project.run("state", "rename", "--yes", urn, "store");
    };
    await rename("Database");
    project.setProgram(withUrl('new Database("store", { onDelete: "delete" })'));
    expect(await project.fails("preview")).toContain("rename each of its children too");
    for (const type of ["Postgres", "PostgresUser", "PostgresDatabase"]) await rename(type);
    await project.up("--expect-no-changes");
    await expectRow("dev");
  });
});

test("after a move under an aliased parent, `destroy` names the arguments that bring the rows back", async () => {
  const { project, expectRow } = await deployed(withUrl('new Database("shop")'));
  const moved = (args: string) =>
    withUrl(`new Database("shop", { ${args} }, { parent, aliases: [{ parent: pulumi.rootStackResource }] })`, PARENT);
  project.setProgram(moved(""));
  await project.up();
  const advice = (await project.destroy()).matchAll(/give the Database adopt: true, (.*)\.$/gm);
  project.setProgram(moved(["adopt: true", ...[...advice].map(([, args]) => args)].join(", ")));
  await project.up();
  await expectRow("dev");
});

test("`destroy` ends when a database that left the program is still on the stack's instance", async () => {
  const { project, expectRow } = await deployed(withUrl('new Database("shop", { postgres: pg, name: "shop" })', PG));
  project.setProgram(PG);
  await project.up();
  expect(await project.destroy()).toContain("running and with its data. It still costs money.");
  expect(savedResources(project)).toEqual([]);
  await expectRow();
});

test("the rows come back after a destroy that runs the program, a plain one, a targeted one and `state delete`", async () => {
  const program = withUrl('new Database("shop")');
  const { project, expectRow, urnOf, held, uid } = await deployed(program);
  // Both get past a Database that was never deployed.
  project.setProgram(withUrl('new Database("later")', 'new Database("shop");'));
  await project.refresh("--run-program");
  await project.destroy("--run-program");
  expect([held(uid).status, savedResources(project)]).toEqual(["running", []]);

  project.setProgram(program);
  await project.up();
  await project.destroy();
  expect(held(uid).status).toBe("running");
  await project.up();
  await project.destroy("--target", urnOf("PostgresUser shop"), "--target-dependents");
  await project.up();
  await expectRow("dev");
  await project.run("state", "delete", "--yes", "--target-dependents", urnOf("Postgres shop"));
  await project.up();
  await expectRow("dev");
});

test("an older state, protect, retainOnDelete and a database dropped by hand all keep working", async () => {
  const program = (options: string, more = "") =>
    withUrl(`new Database("shop", { onDelete: "delete" }, ${options})`, more);
  const { project, expectRow, held, uid, nubes } = await deployed(program("{ protect: true }"));
  await project.run("stack", "export", "--file", "older.json");
  expect(await project.fails("destroy", "--yes", "--skip-preview")).toContain("protect");

  project.setProgram(program("{}", 'new Database("extra", { onDelete: "delete" });'));
  await project.up();
  await project.run("stack", "import", "--file", "older.json");
  await project.up();
  await expectRow("dev");

  project.setProgram(program("{ retainOnDelete: true }"));
  await project.up();
  await project.destroy();
  await expectRow();

  const [name] = Object.keys(held(uid).databases);
  await project.up();
  await nubes.run(uid, "delete_database", { dbName: name });
  await project.destroy();
  expect(savedResources(project)).toEqual([]);
});

test("a database that is declared after an `await` has not left the program", async () => {
  const shop = 'new Database("shop", { name: "shop", onDelete: "delete" })';
  const { project, expectRow } = await deployed(withUrl(shop));
  project.setProgram(`module.exports = async () => {
    new Database("second", { name: "shop" });
    await new pulumi.StackReference("organization/app/dev").getOutputDetails("url");
    await new Promise((resolve) => setTimeout(resolve, 1500));
    return { url: ${shop}.url };
  };`);
  const printed = await project.run("up", "--yes");
  expect(printed).toContain("4 created");
  expect(printed).not.toMatch(/leaves the program|will be lost|deleted/);
  await expectRow("dev");
});
