// What the published catalogue asks of a client, beyond the simplest service.
import { describe, expect } from "vitest";
import { startWorld, test } from "../../support/direct";
import { CLUSTER, DIRECTOR_VM, ORG, PGADMIN, RELAY, S3, VAPP, VDC, ZONE } from "../../support/raw-nubes";

const PG = "nubes.Postgres main";
const ANY = "nubes.Instance it";
const seed = async (world, name, more = {}) => (await world.cloud.control.nubes.seed({ name, ...more })).uid;
const adopted = (name, args = {}) => ({ name, adopt: true, ...args });

test("an external address admits everyone only if the program says so", async ({ world }) => {
  const { stack, held } = world;
  await expect(
    stack.preview(PG, { access: { ipSpace: "public", replicaIpSpace: "public", allow: [] } }),
  ).rejects.toThrow(/access\.allow: is needed[^]*access\.replicaAllow: is needed/);
  const accessConfiguration = { masterIpSpace: "public", masterAccessList: ["10.0.0.0/8"] };
  const uid = await seed(world, "main", { params: { accessConfiguration } });
  await stack.up(PG, adopted("main", { access: { ipSpace: "public" }, memoryMb: 1024 }));
  for (const access of [{ allow: [] }, { replicaIpSpace: "public" }]) {
    await expect(stack.preview(PG, { access })).rejects.toThrow("everyone could connect");
  }
  await stack.up(PG, { access: { allow: ["0.0.0.0/0"] } });
  expect(held(uid).params.accessConfiguration).toMatchObject({ masterAccessList: ["0.0.0.0/0"] });
});

describe.concurrent("a modify of an older PostgreSQL", () => {
  test("version 15 is refused in preview, unless the change upgrades it", async ({ world }) => {
    const { stack, held, operations } = world;
    const { id } = await stack.up(PG, { version: "15" });
    await expect(stack.preview(PG, { version: "15", memoryMb: 1024 })).rejects.toThrow(
      'version is "15", and a modify takes only 16, 17, 18',
    );
    expect(operations(id)).toEqual(["create"]);
    await stack.up(PG, { version: "16", memoryMb: 1024 });
    expect(held(id).params).toMatchObject({
      postgresConfiguration: { version: "16" },
      clusterConfiguration: { memory: 1024 },
    });
  });

  test("one with no mTLS group keeps its other settings", async ({ world }) => {
    const params = { clusterConfiguration: { disk: 40 } };
    const uid = await seed(world, "old", { params, without: ["mtlsConfiguration", "postgresConf"] });
    await world.stack.up(PG, adopted("old", { cpuMillis: 900 }));
    expect(world.held(uid).params).toMatchObject({
      clusterConfiguration: { cpu: 900, disk: 40 },
      mtlsConfiguration: { type: "off" },
    });
  });

  test("one that does not report its access is refused, since a modify would open it", async ({ world }) => {
    await seed(world, "old", { without: ["accessConfiguration"] });
    await expect(world.stack.preview(PG, adopted("old", { cpuMillis: 900 }))).rejects.toThrow(
      "access.allow is required, and the instance does not report it",
    );
  });

  test("flat parameters are carried into today's groups", async ({ world }) => {
    const { stack } = world;
    const s3Uid = await seed(world, "storage", { serviceId: S3 });
    const params = { s3Uid, resourceDisk: 30, allowNoSSL: true, ext_BACKUP_NUM_TO_RETAIN: 21, appVersion: "16" };
    const uid = await seed(world, "flat", {
      flat: true,
      params: { ...params, jsonParameters: { max_connections: 250 } },
    });
    const args = adopted("flat", { memoryMb: 2048 });
    await stack.preview(PG, args);
    expect(stack.printed).toContain("memoryMb will change from 512 to 2048.");
    await stack.up(PG, args);
    expect(world.held(uid).params).toMatchObject({
      clusterConfiguration: { memory: 2048, disk: 30 },
      postgresConfiguration: { sslRequired: false, version: "16" },
      backupConfiguration: { s3Uid, retain: 21 },
      postgresConf: { max_connections: 250 },
    });
  });

  test("a flat one with settings that the form has no place for is adopted, but not modified", async ({ world }) => {
    await seed(world, "flat", { flat: true, params: { jsonParameters: { work_mem: "64MB" } } });
    await world.stack.up(PG, adopted("flat"));
    await expect(world.stack.preview(PG, adopted("flat", { memoryMb: 2048 }))).rejects.toThrow("would lose work_mem");
  });
});

test("the preview of an adoption says what each setting changes from, and to", async ({ world }) => {
  const accessConfiguration = { masterIpSpace: "public", masterAccessList: ["203.0.113.0/24"] };
  await seed(world, "prod", { params: { accessConfiguration, clusterConfiguration: { memory: 4096 } } });
  await world.stack.preview(PG, adopted("prod", { memoryMb: 512, cpuMillis: 500, access: { allow: ["0.0.0.0/0"] } }));
  expect(world.stack.printed).toContain(
    'memoryMb will change from 4096 to 512; access.allow will change from ["203.0.113.0/24"] to ["0.0.0.0/0"].',
  );
});

describe.concurrent("lists of groups", () => {
  const vm = async (world) => {
    const vappUid = await seed(world, "app", { serviceId: VAPP, params: { vappName: "app" } });
    return (accessPortList, more = {}) => ({
      serviceId: DIRECTOR_VM,
      params: { vappUid, userPublicKey: "ssh-ed25519 AAAA\n", accessPortList, ...more },
    });
  };
  const portsOf = (world, id) => world.held(id).params.accessPortList.map(({ port, type }) => `${port}/${type}`);

  test("a VM's ports are sent, those that Nubes adds are no drift, and one that is taken out closes", async ({
    world,
  }) => {
    const { stack, operations } = world;
    const args = await vm(world);
    const web = [{ port: 80, type: "tcp" }, { port: 443 }];
    const { id } = await stack.up(ANY, args(web));
    expect(portsOf(world, id)).toEqual(["22/tcp", "10050/tcp", "80/tcp", "443/all"]);
    await stack.refresh(ANY);
    expect(await stack.preview(ANY, args(web))).toBe("same");
    expect(operations(id)).toEqual(["create"]);

    await stack.up(ANY, args(web, { vmCpu: 2 }));
    expect(portsOf(world, id)).toEqual(["22/tcp", "10050/tcp", "80/tcp", "443/all"]);
    await stack.up(ANY, args([{ port: 443 }], { vmCpu: 2 }));
    expect(portsOf(world, id)).toEqual(["22/tcp", "10050/tcp", "443/all"]);
    expect(stack.printed).toBe("");
  });

  test("a port that Nubes puts back is not reported as closed, and is no dead end", async ({ world }) => {
    const args = await vm(world);
    await world.stack.up(ANY, args([{ port: 22, type: "tcp" }, { port: 80 }]));
    await expect(world.stack.up(ANY, args([{ port: 80 }]))).rejects.toThrow(
      "Nubes has kept entries that were taken out of params.accessPortList",
    );
    await world.stack.up(ANY, args([{ port: 22, type: "tcp" }, { port: 80 }]));
  });

  test("a port that a failed update was to close is closed by the next", async ({ world }) => {
    const args = await vm(world);
    const { id } = await world.stack.up(ANY, args([{ port: 80 }, { port: 5432 }]));
    world.cloud.control.inject({
      id: "modify-fails",
      outcome: [{ api: "nubes", operation: "modify", verdict: "failed", effect: false, message: "no capacity" }],
    });
    await expect(world.stack.up(ANY, args([{ port: 80 }]))).rejects.toThrow("no capacity");
    await world.stack.up(ANY, args([{ port: 80 }]));
    expect(portsOf(world, id)).not.toContain("5432/all");
  });

  test("entries and members that the program does not name are kept", async ({ world }) => {
    const { stack, nubes, held } = world;
    const record = (recordName, recordInput, more = {}) => ({ recordType: "A", recordName, recordInput, ...more });
    const uid = await seed(world, "zone", { serviceId: ZONE, params: { zoneName: "example.test" } });
    const byHand = [record("mail", "192.0.2.1", { recordTTL: 60 }), record("www", "192.0.2.2", { recordTTL: 90 })];
    await nubes.run(uid, "modify", { records: byHand });
    const args = (...records) => adopted("zone", { serviceId: ZONE, params: { records } });

    await stack.up(ANY, args(record("WWW", "192.0.2.3"), record("WWW", "192.0.2.4")));
    const [mail, third, fourth] = [
      byHand[0],
      record("www", "192.0.2.3", { recordTTL: 90 }),
      record("www", "192.0.2.4", { recordTTL: 3600 }),
    ];
    expect(held(uid).params.records).toEqual([mail, third, fourth]);
    await stack.up(ANY, args(record("WWW", "192.0.2.4")));
    expect(held(uid).params.records).toEqual([mail, fourth]);

    await nubes.run(uid, "modify", { records: [mail] });
    await stack.refresh(ANY);
    expect(await stack.preview(ANY, args(record("WWW", "192.0.2.4")))).toBe("update");
  });

  test("an empty list that Nubes rewrites is no endless diff", async ({ world }) => {
    const args = (records) => ({ serviceId: ZONE, params: { zoneName: "example.test", records } });
    await world.stack.up(ANY, args([{ recordName: "www", recordInput: "192.0.2.1" }]));
    const { id } = await world.stack.up(ANY, args([]));
    expect(world.held(id).params.records).toEqual([{}]);
    await world.stack.refresh(ANY);
    expect(await world.stack.preview(ANY, args([]))).toBe("same");
  });

  test("faults name the entry, a pattern applies to an array's JSON text, and a placeholder restricts nothing", async ({
    world,
  }) => {
    const { stack } = world;
    const args = await vm(world);
    await expect(stack.preview(ANY, args([{ port: 80 }, { type: "icmp" }]))).rejects.toThrow(
      "params.accessPortList.1.type",
    );
    await expect(stack.preview(ANY, args({ port: 80 }))).rejects.toThrow("must be a list of objects");
    await expect(stack.preview(ANY, args([{ port: 80 }], { accessIpList: ["office"] }))).rejects.toThrow("must match");
    expect(await stack.preview(ANY, args([{ port: 80 }], { accessIpList: ["10.0.0.0/8", "192.0.2.1"] }))).toBe(
      "create",
    );

    const cluster = (group) => ({ serviceId: CLUSTER, params: { workerConfiguration: [group] } });
    await expect(stack.preview(ANY, cluster({ groupName: "a" }))).rejects.toThrow("0.sizingPolicy: is required");
    const { id } = await stack.up(ANY, cluster({ groupName: "a", sizingPolicy: "4cpu-8gb" }));
    expect(world.held(id).params.workerConfiguration).toEqual([{ groupName: "a", sizingPolicy: "4cpu-8gb", count: 1 }]);
  });
});

describe.concurrent("sensitive values", () => {
  test("asterisks fail no create and are no drift, and a change that only a create takes is refused", async ({
    world,
  }) => {
    const { stack, operations } = world;
    const args = (more) => ({ serviceId: PGADMIN, params: { login: "ann", password: "first-one", ...more } });
    const { id } = await stack.up(ANY, args({}));
    expect((await stack.refresh(ANY)).params.password).toBe("first-one");
    await stack.up(ANY, args({ resourceCPU: 900 }));
    expect(operations(id)).toEqual(["create", "modify"]);
    await expect(stack.preview(ANY, args({ password: "second-one" }))).rejects.toThrow("params.password cannot change");
  });

  test("they are never posted back: the program's value is, or the modify is refused", async ({ world }) => {
    const { stack, held, operations } = world;
    const account = { login: "ann", password: "first-one" };
    const uid = await seed(world, "relay", { serviceId: RELAY, params: { account } });
    const args = (params) => adopted("relay", { serviceId: RELAY, params });
    await expect(stack.preview(ANY, args({ resourceCPU: 900 }))).rejects.toThrow("Nubes hides params.account.password");
    await stack.preview(ANY, args({ account }));
    expect(stack.printed).toContain("params.account.password is unverified");
    await stack.up(ANY, args({ account }));
    expect(operations(uid)).toEqual([]);

    await stack.up(ANY, args({ account, resourceCPU: 900 }));
    expect(held(uid).params.account).toEqual(account);
    await stack.up(ANY, args({ account: { password: "second-one" }, resourceCPU: 900 }));
    expect(held(uid).params.account).toEqual({ login: "ann", password: "second-one" });
    expect(stack.printed).not.toMatch(/first-one|second-one/);
  });

  const FORMS = ["value", "secret", "password", "token", "data", "record", "lone-key"].map((key) => `vault-in-${key}`);
  test.for([...FORMS, "vault-nested", "vault-as-json-string"])("%s is unwrapped", async (fault) => {
    await using world = await startWorld(fault);
    const relay = await world.stack.up(ANY, { serviceId: RELAY, params: { account: { login: "a", password: "b" } } });
    expect(relay.secrets).toEqual({ adminPass: expect.stringMatching(/^[0-9a-f]{24}$/) });
    const storage = await world.stack.up("nubes.Instance s3", { serviceId: S3, params: { displayName: "data" } });
    expect(Object.keys(storage.secrets.users)).toEqual(["data"]);
    expect(Object.values(storage.secrets.users.data)).toEqual([expect.any(String), expect.any(String)]);
  });
});

test("an organisation and its vDC are suspended, with the date, and deleted once Nubes offers that", async ({
  world,
}) => {
  const { stack, held, cloud } = world;
  const org = await stack.up("nubes.Instance org", { serviceId: ORG, onDelete: "delete" });
  const params = { organizationUid: org.id, storageConfig: [{ name: "ssd" }] };
  const vdc = await stack.up("nubes.Instance vdc", { serviceId: VDC, params, onDelete: "delete" });
  await world.nubes.run(vdc.id, "suspend");
  cloud.control.nubes.ageSuspension(vdc.id, 14);
  await stack.destroy();
  expect([held(org.id).status, held(vdc.id).status]).toEqual(["suspended", "deleted"]);
  expect(stack.printed).toMatch(/deleted only 14 days after its suspension, which is on \d{4}-\d\d-\d\d/);
});
