import { expect, test } from "vitest";
import { filesIn, TYPESCRIPT_PROJECT } from "../docs/pages";
import { startProject } from "../support/engine";

test("the guide's program compiles, and plans a platform, its database and a tenant's function", async () => {
  const files = { ...TYPESCRIPT_PROJECT, ...filesIn("apps"), ...filesIn("platform") };
  const { project } = await startProject({ files, env: { KUBECONFIG: "/dev/null" } });
  await project.run("config", "set", "--secret", "password", "hush");
  await project.run("config", "set", "kubernetes:renderYamlToDirectory", `${project.scratch}/rendered`);

  const printed = await project.run("preview");
  for (const step of ["Postgres sless", "Deployment sless-operator", "Namespace sless-shop", "Trigger api"]) {
    expect(printed).toContain(`${step} create`);
  }
});
