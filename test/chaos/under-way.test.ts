// Moments that the random rounds seldom hit, set up by hand.
import { truncateSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/direct";
import { createProject } from "../support/project";
import { removeEmptyAttributes } from "./backend";

test("a backend that was killed between opening and writing the state's attributes opens again, whole", async () => {
  const project = await createProject({ program: "exports.answer = 42;" });
  onTestFinished(project.remove);
  await project.up();
  truncateSync(`${project.stateFile}.attrs`);
  expect(await project.fails("stack", "output")).toContain("failed to load checkpoint: EOF");

  removeEmptyAttributes(project);
  expect(await project.outputs()).toEqual({ answer: 42 });
});

test("a user that a killed run was still creating is waited for, however late its password comes", async ({
  world,
}) => {
  const { stack, nubes, cloud } = world;
  const { id: instanceId } = await stack.up("nubes.Postgres pg");
  cloud.control.inject({ id: "slow", lag: { operationMs: 2000, vaultLagMs: 4000 } });
  await nubes.submitUnlocked(
    await nubes.draft(instanceId, "create_user", { username: "ann", role: "ddl_user", mtlsAccess: false }),
  );

  const { password } = await stack.up("nubes.PostgresUser ann", { instanceId, name: "ann" });
  expect(password).toBe(world.held(instanceId).users.ann.password);
  expect(world.operations(instanceId)).toEqual(["create", "create_user"]);
});
