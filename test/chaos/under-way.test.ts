// Moments that the random rounds seldom hit, set up by hand.
import { expect } from "vitest";
import { test } from "../support/direct";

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
