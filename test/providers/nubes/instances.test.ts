import { describe, expect } from "vitest";
import { startWorld, test } from "../../support/direct";
import { POSTGRES, S3, VM } from "../../support/raw-nubes";

const PG = "nubes.Postgres pg";
const BOX = "nubes.Instance box";
const BUCKET = "nubes.S3Bucket logs";
const box = (params = {}, more = {}) => ({ serviceId: VM, params: { vmName: "box", ...params }, ...more });
const writes = (requests: string[]) => requests.filter((request) => !request.startsWith("GET"));

describe.concurrent("parameters", () => {
  const everything = {
    version: 16,
    cpuMillis: 750,
    memoryMb: 768,
    diskGb: 20,
    replicas: 3,
    sslRequired: false,
    pooler: true,
    access: { ipSpace: "public", allow: ["0.0.0.0/0"] },
    backup: { retain: 3, schedule: "0 3 * * *" },
    autoscale: { quotaGb: 50, percent: 15, hour: 5 },
    parameters: { max_connections: 40 },
  };

  test("typed arguments reach the grouped catalogue", async ({ world: { stack, held } }) => {
    const { id } = await stack.up(PG, { ...everything, access: { ipSpace: "public", allow: ["10.0.0.0/8"] } });
    expect(held(id).params).toMatchObject({
      startupConfiguration: { resourceRealm: "k8s-3-sandbox-nubes-ru" },
      clusterConfiguration: { cpu: 750, memory: 768, disk: 20, replicas: 3 },
      postgresConfiguration: { version: "16", sslRequired: false, poolerMaster: true, poolerSlave: false },
      accessConfiguration: { masterIpSpace: "public", masterAccessList: ["10.0.0.0/8"], slaveIpSpace: "no-needed" },
      backupConfiguration: { retain: 3, schedule: "0 3 * * *" },
      autoscaleConfiguration: { enabled: true, quota: 50, percent: 15, schedule: 5 },
      postgresConf: { max_connections: 40 },
    });
  });

  test("the same arguments reach the flat catalogue, and read back with no drift", async () => {
    await using world = await startWorld("flat-catalogue");
    const { id } = await world.stack.up(PG, everything);
    expect(world.held(id).params).toMatchObject({
      ...{ appVersion: "16", resourceCPU: "750", resourceMemory: "768", resourceDisk: "20", resourceInstances: "3" },
      ...{ allowNoSSL: "true", enablePgPoolerMaster: "true", jsonParameters: '{"max_connections":40}' },
      ...{ needExternalAddressMaster: "true", ipSpaceNameMaster: "public", ext_BACKUP_NUM_TO_RETAIN: "3" },
      ...{ autoScale: "true", autoScaleQuotaGb: "50", autoScalePercentage: "15", autoScaleTechWindow: "5" },
    });
    await world.stack.refresh(PG);
    expect(await world.stack.preview(PG, everything)).toBe("same");
    expect(world.operations(id)).toEqual(["create"]);
  });

  test.for([[], ["flat-catalogue"]])("a modify keeps every value that is not set: %j", async (faults) => {
    await using world = await startWorld(...faults);
    const { id } = await world.stack.up(PG, everything);
    const before = JSON.stringify(world.held(id).params);
    await world.stack.up(PG, { cpuMillis: 900 });
    expect(world.held(id).params).toMatchObject(JSON.parse(before.replace("750", "900")));
  });

  test.for(["/api/v1/svc/", "/api/v1/index.cfm", "/api/v1/index.cfm?endpoint=", ""])(
    "an instance is made, found again and deleted through the URL form %j",
    async (path, { world: { stack, held } }) => {
      stack.env.NUBES_ENDPOINT = new URL(stack.env.NUBES_ENDPOINT!).origin + path;
      const { id, name } = await stack.up(BOX, box());
      await stack.destroy();
      await stack.up(BOX, box({}, { name, adopt: true, onDelete: "delete" }));
      await stack.destroy();
      expect(held(id).status).toBe("deleted");
    },
  );

  test("refresh shows a setting changed in the console, and up puts it back", async ({
    world: { stack, nubes, held },
  }) => {
    const { id } = await stack.up(BOX, box({ cpu: 2 }));
    await nubes.run(id, "modify", { cpu: 8, memory: 4096 });
    expect((await stack.refresh(BOX)).params).toEqual({ vmName: "box", cpu: "8" });
    await stack.up(BOX, box({ cpu: 2 }));
    expect(held(id).params).toMatchObject({ cpu: "2", memory: "4096" });
  });

  test("a disk that autoscale grew is no drift, and a shrink fails in preview", async ({ world }) => {
    const { stack, cloud, held } = world;
    const args = { diskGb: 10, autoscale: true };
    const { id } = await stack.up(PG, args);
    cloud.control.nubes.growDisk(id, 15);
    await stack.refresh(PG);
    expect(await stack.preview(PG, args)).toBe("same");
    await stack.up(PG, { ...args, cpuMillis: 600 });
    expect(held(id).params.clusterConfiguration).toMatchObject({ cpu: 600, disk: 15 });
    await expect(stack.preview(PG, { ...args, diskGb: 5 })).rejects.toThrow(/diskGb is 5, but the disk has 15 GB/);
  });

  test("values outside the catalogue fail in preview, all at once, from one reading of it", async ({ world }) => {
    const args = { version: "9", replicas: 2, realm: "mars", parameters: { work_mem: "1MB" }, autoscale: { hour: 3 } };
    const requests = await world.requestsOf(async () => {
      const { message } = await world.stack.preview(PG, args).catch((error) => error);
      for (const property of ["version", "replicas", "realm", "parameters.work_mem", "autoscale.hour"]) {
        expect(message).toContain(`${property}: `);
      }
      expect(message).toContain("choose from 1, 3, 5, 7");
      await expect(world.stack.preview("nubes.Postgres other", args)).rejects.toThrow("version");
    });
    expect(requests).toHaveLength(3);
    await expect(world.stack.preview(BOX, { serviceId: VM, params: { cpus: 1 } })).rejects.toThrow(
      /params\.cpus: Nubes has no such parameter[^]*params\.vmName: is required/,
    );
  });

  test("a change of identity fails in preview, and nothing is written", async ({ world: { stack, operations } }) => {
    const pg = await stack.up(PG);
    const vm = await stack.up(BOX, box());
    await expect(stack.preview(PG, { realm: "k8s-4-sandbox-nubes-ru" })).rejects.toThrow("realm cannot change");
    await expect(stack.preview(PG, { name: "renamed" })).rejects.toThrow("name cannot change");
    await expect(stack.preview(BOX, box({ image: "debian-12" }))).rejects.toThrow("params.image cannot change");
    await expect(stack.preview(BOX, { serviceId: S3 })).rejects.toThrow("serviceId cannot change");
    expect(await stack.preview(PG, { name: pg.name.toUpperCase() })).toBe("same");
    expect([operations(pg.id), operations(vm.id)]).toEqual([["create"], ["create"]]);
  });
});

describe.concurrent("destroy", () => {
  test("backups survive a delete unless deleteBackups is set", async ({ world: { stack, cloud } }) => {
    const kept = await stack.up(PG, { onDelete: "delete" });
    const lost = await stack.up("nubes.Postgres scratch", { onDelete: "delete", deleteBackups: true });
    await stack.destroy();
    expect([kept, lost].map(({ id }) => cloud.control.nubes.backupsSurvived(id))).toEqual([true, false]);
  });

  test("only the onDelete that an up saved counts, and saving it sends no request", async ({ world }) => {
    const { stack, held, requestsOf } = world;
    const { id } = await stack.up(BOX, box());
    expect(await requestsOf(() => stack.up(BOX, box({}, { onDelete: "retain" })))).toEqual([]);
    stack.config["nubes:onDelete"] = "delete";
    await stack.destroy();
    expect(held(id).status).toBe("running");
    expect(stack.printed).toContain("kept the instance");
  });

  test("the stack's onDelete never reaches an adopted instance", async ({ world: { stack, cloud, held } }) => {
    const { uid } = await cloud.control.nubes.seed({ name: "legacy", serviceId: VM });
    stack.config["nubes:onDelete"] = "Delete";
    const own = await stack.up(BOX, box());
    await stack.up("nubes.Instance legacy", { serviceId: VM, name: "legacy", adopt: true });
    await stack.up("nubes.Instance legacy", { serviceId: VM });
    await stack.destroy();
    expect([held(own.id).status, held(uid).status]).toEqual(["deleted", "running"]);
  });

  test("a name that a deleted instance holds gets a counter, and is found again", async ({ world: { stack } }) => {
    const doomed = box({}, { onDelete: "delete" });
    const { name } = await stack.up(BOX, doomed);
    await stack.destroy();
    expect((await stack.up(BOX, doomed)).name).toBe(`${name}-2`);
    await stack.destroy();
    const third = await stack.up(BOX, box());
    expect(await stack.preview(BOX, box())).toBe("same");
    await stack.destroy();
    expect(await stack.up(BOX, box())).toMatchObject({ id: third.id, name: `${name}-3` });
  });

  test("an explicit name is never bent: one that a deleted instance holds is refused", async ({ world: { stack } }) => {
    await stack.up(BOX, box({}, { name: "Мой сервер", onDelete: "delete" }));
    await stack.destroy();
    await expect(stack.up(BOX, box({}, { name: "Мой сервер" }))).rejects.toThrow(
      /held by a deleted instance[^]*another name/,
    );
    expect(stack.state.size).toBe(0);
  });

  test("a shell does not block a destroy, and the next up finishes it", async ({ world: { stack, cloud } }) => {
    cloud.control.inject("create-fails");
    await expect(stack.up(BOX, box({}, { onDelete: "delete" }))).rejects.toThrow("failed");
    const { id } = stack.state.get(BOX)!;
    await expect(stack.preview(BOX, box({}, { name: "other" }))).rejects.toThrow("another name in the program too");
    await stack.command(async () => {
      await stack.preview(BOX, box());
      expect(await stack.lookUp({ call: "getInstance", id, preview: true })).toBeUndefined();
      await expect(stack.lookUp({ call: "getInstance", id })).rejects.toThrow("there is no instance");
    });
    await stack.destroy();
    expect(stack.printed).toContain("never created");
    expect(await stack.up(BOX, box({ image: "debian-12" }))).toMatchObject({ id, status: "running" });
  });

  test("an instance suspended in the console is resumed by up, and can be deleted", async ({ world }) => {
    const { stack, nubes, held } = world;
    const args = box({}, { onDelete: "delete" });
    const { id } = await stack.up(BOX, args);
    await nubes.run(id, "suspend");
    expect((await stack.refresh(BOX)).status).toBe("suspended");
    expect((await stack.up(BOX, args)).status).toBe("running");
    await nubes.run(id, "suspend");
    await stack.destroy();
    expect(held(id).status).toBe("deleted");
  });

  test("a purged instance leaves the state at a refresh, and an update says so", async ({
    world: { stack, cloud },
  }) => {
    await cloud.control.nubes.purge((await stack.up(BOX, box())).id);
    await expect(stack.up(BOX, box({ cpu: 2 }))).rejects.toThrow("pulumi refresh");
    expect(await stack.refresh(BOX)).toBeUndefined();
  });
});

describe.concurrent("ownership", () => {
  test("somebody else's instance is refused and stays out of state", async ({ world: { stack, otherStack } }) => {
    await otherStack().up(BOX, box({}, { name: "shared" }));
    await expect(stack.up(BOX, box({}, { name: "Shared" }))).rejects.toThrow(/already exists[^]*adopt: true/);
    expect(stack.state.size).toBe(0);
  });

  test("adoption writes nothing if the arguments match, and preview says how they differ", async ({ world }) => {
    const { stack, cloud, requestsOf } = world;
    const params = {
      clusterConfiguration: { cpu: 2000 },
      startupConfiguration: { resourceRealm: "k8s-4-sandbox-nubes-ru" },
    };
    const { uid } = await cloud.control.nubes.seed({ name: "tf_main", params });
    const args = { name: "tf_main", adopt: true, cpuMillis: 2000 };
    await stack.preview(PG, { ...args, memoryMb: 4096 });
    expect(stack.printed).toMatch(/differs from the arguments: memoryMb will change from 512 to \d+/);
    await expect(stack.preview(PG, { ...args, name: "tf_mian" })).rejects.toThrow('no instance "tf_mian" to adopt');
    await expect(stack.preview(PG, { ...args, realm: "k8s-3-sandbox-nubes-ru" })).rejects.toThrow(
      "realm cannot change",
    );
    expect(writes(await requestsOf(() => stack.up(PG, args)))).toEqual([]);
    expect(stack.state.get(PG)!.id).toBe(uid);
  });

  test("look-ups find an instance by name or id, and say when there is none", async ({ world: { stack, cloud } }) => {
    const { uid, port, users } = await cloud.control.nubes.seed({ name: "main", users: { app: "ddl_user" } });
    await cloud.control.nubes.seed({ name: "main", serviceId: VM });
    const info = { id: uid, name: "main", host: "127.0.0.1", port, status: "running", access: { allow: [] } };
    expect(await stack.lookUp({ call: "getPostgres", name: "MAIN" })).toEqual(info);
    expect(await stack.lookUp({ call: "getPostgres", id: uid.toUpperCase() })).toEqual(info);
    const { secrets } = await stack.lookUp({ call: "getInstance", name: "main", serviceId: POSTGRES });
    expect(secrets).toEqual({ users: { app: { password: users.app!.password } } });
    await expect(stack.lookUp({ call: "getInstance", name: "main" })).rejects.toThrow("2 instances are called");
    await expect(stack.lookUp({ call: "getPostgres", name: "mai" })).rejects.toThrow('no PostgreSQL instance "mai"');
    await expect(stack.lookUp({ call: "getPostgres" })).rejects.toThrow("either name or id");
  });
});

describe.concurrent("buckets", () => {
  test("a bucket is kept by default, cannot change, and keeps its name after a delete", async ({
    world: { stack, held },
  }) => {
    const storage = await stack.up("nubes.Instance s3", { serviceId: S3, params: { displayName: "team_a" } });
    const args = { storageId: storage.id.toUpperCase(), name: "logs", placement: "cold", readAll: true };
    const first = await stack.up(BUCKET, args);
    expect(first).toMatchObject({ name: "logs", endpoint: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/) });
    expect(held(first.id).params).toMatchObject({
      s3UserUid: storage.id,
      bucketName: "logs",
      placement: "COLD",
      readAll: "true",
    });
    await expect(stack.preview(BUCKET, { ...args, readAll: false })).rejects.toThrow("readAll cannot change");

    await expect(stack.preview(BUCKET, { ...args, readAll: undefined })).rejects.toThrow("readAll cannot change");

    await stack.destroy(BUCKET);
    const deletable = { ...args, onDelete: "delete" };
    expect((await stack.up(BUCKET, deletable)).id).toBe(first.id);
    await stack.up(BUCKET, { ...deletable, adopt: true });
    await stack.destroy(BUCKET);
    const second = await stack.up(BUCKET, args);
    expect([held(first.id).status, second.name, held(second.id).params.bucketName]).toEqual([
      "deleted",
      "logs",
      "logs",
    ]);
    await stack.refresh("nubes.Instance s3");
    expect(await stack.preview("nubes.Instance s3", { serviceId: S3, params: { displayName: "team_a" } })).toBe("same");
  });
});
