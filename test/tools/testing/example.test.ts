import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { cleanEnv, root } from "../../support/project";

test("the suite of examples/tested-app passes, and leaves no stack file behind", async () => {
  const cwd = join(root, "examples/tested-app");
  const shell = Object.entries(cleanEnv()).filter(([name]) => !name.startsWith("VITEST"));
  const env = { ...Object.fromEntries(shell), PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true", NO_COLOR: "1" };
  const { all } = await execa("npm", ["test"], { cwd, env, extendEnv: false, all: true });
  expect(all).toMatch(/Tests +3 passed/);
  expect(readdirSync(cwd).filter((name) => name.startsWith("Pulumi."))).toEqual(["Pulumi.yaml"]);
});
