// What test/e2e cannot set up with today's code, or needs no engine for.
import { describe, expect } from "vitest";
import { generateName, hashOfStack } from "../../../providers/core/naming";
import { test } from "../../support/direct";
import { S3 } from "../../support/raw-nubes";

describe.concurrent("ownership", () => {
  test("an instance with the marker of release 0.1.0 is announced, and neither deleted nor suspended", async ({
    world,
  }) => {
    const { stack, cloud, operations } = world;
    const name = generateName(stack.name, "nubes.Postgres::main", { separator: "-", fallback: "instance" });
    const descr = `Managed by Pulumi (pulumi-sless:${hashOfStack(stack.name)})`;
    const { uid } = await cloud.control.nubes.seed({
      name,
      descr,
      users: { app: "ddl_user" },
      databases: { shop: "app" },
    });
    await stack.preview("nubes.Postgres main", { onDelete: "delete" });
    expect(stack.printed).toMatch(/will take over the existing instance.*never delete or suspend/);
    expect((await stack.up("nubes.Postgres main", { onDelete: "delete" })).id).toBe(uid);
    await stack.destroy();
    // The one operation gives it backups.
    expect(operations(uid)).toEqual(["modify"]);
  });

  test("a bucket's instanceName cannot change", async ({ world: { stack } }) => {
    const { id: storageId } = await stack.up("nubes.Instance s3", { serviceId: S3, params: { displayName: "team" } });
    await stack.up("nubes.S3Bucket logs", { storageId, name: "logs" });
    await expect(
      stack.preview("nubes.S3Bucket logs", { storageId, name: "logs", instanceName: "other" }),
    ).rejects.toThrow("instanceName cannot change");
  });
});
