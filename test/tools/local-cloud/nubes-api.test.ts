import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { startLocalCloud, type LocalCloud } from "../../../src/tools/local-cloud";
import { BUCKET, DIRECTOR_VM, ORG, PGADMIN, POSTGRES, RawNubes, S3, VAPP, VM, vmValues } from "../../support/raw-nubes";
import { until } from "../../support/until";

let cloud: LocalCloud;
let nubes: RawNubes;

beforeEach(async () => {
  cloud = await startLocalCloud({ timing: { operationMs: 0, lockTailMs: 0 } });
  nubes = new RawNubes(cloud.env);
});
afterEach(() => cloud.stop());

const seed = async (name: string, serviceId = VM) => (await cloud.control.nubes.seed({ name, serviceId })).uid;
const offered = async (uid: string) => (await nubes.instance(uid)).availableOperations.map((one) => one.operation);

describe("transport", () => {
  test.each(["/svc/instances?page=1", "/index.cfm/instances?page=1", "/index.cfm?endpoint=/instances&page=1"])(
    "answers at /api/v1%s",
    async (path) => {
      const root = new RawNubes({ ...cloud.env, NUBES_ENDPOINT: cloud.env.NUBES_ENDPOINT.replace(/\/svc$/, "") });
      expect((await root.post(path, { serviceId: VM, displayName: "вм 1" })).status).toBe(201);
      expect((await root.get(path)).body).toMatchObject({ results: [{ displayName: "вм 1" }], total: 1 });
    },
  );

  test("an unknown path is not answered as a missing instance is", async () => {
    expect(await nubes.get("/nothing")).toMatchObject({ status: 404, body: expect.any(String) });
    expect(await nubes.get("/instances/nothing")).toMatchObject({ status: 404, body: { TITLE: "Not Found" } });
  });

  test("a new id comes only in Location, in upper case, and paths take either case", async () => {
    const { body, headers, uid } = await nubes.post("/instances", { serviceId: VM, displayName: "vm" });
    expect([body, headers.get("location")]).toEqual(["", `./${uid.toUpperCase()}`]);
    expect((await nubes.instance(uid.toUpperCase())).instanceUid).toBe(uid);
  });

  test("a forged or expired token gets the gateway's 401", async () => {
    for (const token of ["forged", cloud.control.issueToken({ expiresAt: 0 })]) {
      const reply = await new RawNubes(cloud.env, token).get("/instances");
      expect(reply).toMatchObject({ status: 401, body: { error: { code: "AUTHENTICATION_REQUIRED" } } });
    }
  });

  test("another account sees neither an instance nor its operations, and may reuse its name", async () => {
    const uid = await seed("vm");
    const other = new RawNubes(cloud.env, cloud.control.issueToken({ sub: "other" }));
    expect(await other.list()).toEqual([]);
    expect((await other.get(`/instances/${uid}`)).status).toBe(404);
    expect((await other.submit(await nubes.draft(uid, "delete"))).status).toBe(404);
    expect(await other.shell(VM, "vm")).not.toBe(uid);
  });

  test("malformed bodies are refused, and a draft without `operation` is a 500", async () => {
    expect((await nubes.post("/instances", { serviceId: "27" })).status).toBe(400);
    expect((await nubes.post("/instances", { serviceId: 1, displayName: "x" })).status).toBe(400);
    expect((await nubes.post("/instanceOperations", { instanceUid: await seed("vm") })).status).toBe(500);
  });
});

describe("listing", () => {
  test("pages, searches, filters and selects fields", async () => {
    await nubes.run(await seed("Web1"), "delete");
    await seed("web2");
    await seed("files", S3);
    const names = async (query) => (await nubes.list(query)).map((row) => row.displayName);
    expect(await names({ pageSize: "1" })).toEqual(["Web1", "web2", "files"]);
    expect(await names({ search: "WEB" })).toEqual(["Web1", "web2"]);
    expect(await names({ serviceId: "27", isDeleted: "false" })).toEqual(["web2"]);
    expect(await nubes.list({ search: "1", fields: "lastOperation" })).toEqual([{ lastOperation: "delete" }]);
  });

  test("the description comes back in the row and the instance", async () => {
    const uid = await nubes.shell(VM, "vm", "mine");
    expect([...(await nubes.list()), await nubes.instance(uid)]).toMatchObject([{ descr: "mine" }, { descr: "mine" }]);
  });
});

describe("catalogue", () => {
  test("one code has another id in each operation, and members show their lists", async () => {
    const { operations } = (await nubes.get("/services/90")).body.svc;
    const cluster = async (name: string) => {
      const { svcOperationId } = operations.find(({ operation }) => operation === name);
      const { cfsParams } = (await nubes.get(`/serviceOperation/${svcOperationId}`)).body.svcOperation;
      return cfsParams.find((param) => param.svcOperationCfsParam === "clusterConfiguration");
    };
    expect(await cluster("create")).toMatchObject({
      svcOperationCfsParamId: 788,
      dataDescriptor: {
        cpu: { dataType: "integer &gt; 0", defaultValue: "500" },
        replicas: { valueList: ["1", "3", "5", "7"] },
      },
    });
    expect(await cluster("modify")).toMatchObject({
      svcOperationCfsParamId: 795,
      dataDescriptor: { cpu: { defaultValue: null } },
    });
  });

  test("the cloud's realm is among those available", async () => {
    const { results } = (await nubes.get("/resourceRealms/available?svcId=90")).body;
    expect(results.split(",")).toContain(cloud.env.NUBES_REALM);
  });
});

describe("values", () => {
  const cluster = { cpu: 500, memory: 512, disk: 10, replicas: 1 };
  const backup = { retain: 7, schedule: "@daily" };

  test.each([
    ["clusterConfiguration", { ...cluster, cpu: 0 }, "Invalid format integer &gt; 0 clusterConfiguration.cpu"],
    ["clusterConfiguration", { ...cluster, replicas: 2 }, "Значение отсутствует в списке &#39;1,3,5,7&#39;"],
    ["clusterConfiguration", { cpu: 500 }, "clusterConfiguration.memory is missing"],
    ["clusterConfiguration", { ...cluster, gpu: 1 }, "Unknown parameter clusterConfiguration.gpu"],
    ["clusterConfiguration", "", "Invalid format map-fixed"],
    ["backupConfiguration", { ...backup, schedule: "nightly" }, "does not match"],
  ])("%s of %j is refused on arrival", async (code, value, detail) => {
    const draft = await nubes.draft(await nubes.shell(POSTGRES, "pg"), "create");
    const reply = await nubes.setValue(draft, code, value);
    expect(reply).toMatchObject({ status: 400, body: { DETAIL: expect.stringContaining(detail) } });
  });

  test("s3Uid is the lower-case id of one of the account's S3 instances", async () => {
    const draft = await nubes.draft(await nubes.shell(POSTGRES, "pg"), "create");
    const own = await seed("own", S3);
    const foreign = (await cloud.control.nubes.seed({ name: "foreign", serviceId: S3, sub: "other" })).uid;
    const status = async (s3Uid) => (await nubes.setValue(draft, "backupConfiguration", { ...backup, s3Uid })).status;
    expect(await status(own)).toBe(201);
    for (const wrong of [own.toUpperCase(), foreign, await seed("vm")]) expect(await status(wrong)).toBe(400);
  });

  test("a required value that was not posted blocks create, even if it has a default", async () => {
    const draft = await nubes.draft(await nubes.shell(VM, "vm"), "create", { vmName: "vm" });
    expect((await nubes.get(`/instanceOperations/${draft}/validate-cfs`)).status).toBe(400);
    expect((await nubes.submit(draft)).body.DETAIL).toBe("Required parameter cpu, memory, image is missing");
  });

  test("a second POST or a PUT overwrites a value", async () => {
    const draft = await nubes.draft(await seed("vm"), "modify", { cpu: 2 });
    const rows = async () =>
      (await nubes.get(`/instanceOperationCfsParams?instanceOperationUid=${draft}`)).body.results;
    await nubes.setValue(draft, "cpu", 3);
    expect(await rows()).toMatchObject([{ paramValue: "3" }]);
    const overwrite = { ...(await rows())[0], instanceOperationUid: draft, paramValue: "4" };
    await nubes.request("PUT", "/instanceOperationCfsParams", overwrite);
    expect(await rows()).toMatchObject([{ paramValue: "4" }]);
  });

  test("modify resets what it is not sent, and keeps what only create takes", async () => {
    const uid = await nubes.create(VM, "vm", { ...vmValues("vm"), memory: 4096, image: "debian-12" });
    await nubes.run(uid, "modify", { cpu: 2 });
    expect((await nubes.instance(uid)).state.params).toMatchObject({ cpu: "2", memory: "1024", image: "debian-12" });
  });
});

describe("lifecycle", () => {
  test("the operations on offer follow the status, and a tombstone keeps its name", async () => {
    const uid = await nubes.shell(VM, "vm");
    expect(await offered(uid)).toEqual(["create"]);
    await nubes.run(uid, "create", vmValues("vm"));
    expect(await offered(uid)).toEqual(["modify", "suspend", "delete"]);
    await nubes.run(uid, "suspend");
    await expect(nubes.draft(uid, "delete")).rejects.toThrow("not available");
    await nubes.run(uid, "resume");
    await nubes.run(uid, "delete");
    expect(await nubes.instance(uid)).toMatchObject({ isDeleted: true, availableOperations: [] });
    await expect(nubes.shell(VM, "VM")).rejects.toThrow("not unique");
  });

  test("a purged instance answers 404 and frees its name", async () => {
    const uid = await seed("vm");
    await cloud.control.nubes.purge(uid);
    expect((await nubes.get(`/instances/${uid}`)).status).toBe(404);
    expect(await nubes.shell(VM, "vm")).not.toBe(uid);
  });

  test("a running operation locks its own instance and no other", async () => {
    const [busy, other] = [await seed("busy"), await seed("other")];
    cloud.control.inject({ id: "slow", lag: { operationMs: 3_600_000 } });
    await nubes.submit(await nubes.draft(busy, "modify"));
    expect(await nubes.instance(busy)).toMatchObject({ operationIsPending: true });
    expect((await nubes.submit(await nubes.draft(busy, "modify"))).status).toBe(422);
    expect((await nubes.submit(await nubes.draft(other, "modify"))).status).toBe(201);
  });

  test("the lock outlasts success with the flags false, and the timeline shows both", async () => {
    cloud.control.inject({ id: "long-tail", lag: { lockTailMs: 3_600_000 } });
    const uid = await nubes.createVm("vm");
    expect(await nubes.instance(uid)).toMatchObject({ operationIsPending: false, operationIsInProgress: false });
    expect((await nubes.submit(await nubes.draft(uid, "modify"))).body.TITLE).toContain("(job status: SUCCESS)");
    const [operation, tail] = cloud.control.timeline;
    expect(operation).toMatchObject({ kind: "operation", subject: uid, name: "create", target: "vm" });
    expect(tail).toMatchObject({ kind: "lock-tail", start: operation.end, end: operation.end + 3_600_000 });
  });

  test("an operation runs once", async () => {
    const { instanceOperationUid, dtFinish } = await nubes.run(await seed("vm"), "modify");
    expect(dtFinish).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}\+0300$/);
    expect((await nubes.submit(instanceOperationUid)).status).toBe(400);
  });
});

describe("other services", () => {
  test("a list of groups is checked entry by entry, and a VM gets two more ports", async () => {
    const values = { vappUid: await seed("app", VAPP), vmName: "web", vmCpu: 1, userPublicKey: "key" };
    const uid = await nubes.create(DIRECTOR_VM, "web", { ...values, accessPortList: [{ port: "80", type: "tcp" }] });
    expect((await nubes.instance(uid)).state.params.accessPortList.map(({ port }) => port)).toEqual([
      "22",
      "10050",
      "80",
    ]);
    const draft = await nubes.draft(uid, "modify");
    for (const wrong of [{ port: "80", type: "tcp" }, [{ port: "80", type: "icmp" }], [{ port: "80" }]]) {
      expect((await nubes.setValue(draft, "accessPortList", wrong)).status).toBe(400);
    }
  });

  test("a sensitive value reads back as asterisks", async () => {
    const uid = await nubes.create(PGADMIN, "admin", { resourceCPU: 500, login: "ann", password: "hunter2" });
    expect((await nubes.instance(uid)).state.params).toMatchObject({ login: "ann", password: "*******" });
  });

  test("an organisation is offered delete only after 14 days of suspension", async () => {
    const uid = await seed("org", ORG);
    expect(await offered(uid)).toEqual(["modify", "suspend"]);
    await nubes.run(uid, "suspend");
    expect(await offered(uid)).toEqual(["resume"]);
    cloud.control.nubes.ageSuspension(uid, 14);
    expect(await offered(uid)).toEqual(["resume", "delete"]);
  });
});

test("an S3 instance keeps its keys in the vault, and a bucket's name is taken once", async () => {
  const s3UserUid = await nubes.create(S3, "storage", { resourceRealm: "s3.msk-1.ngcloud.ru", displayName: "root" });
  await nubes.run(s3UserUid, "create_sub_user", { subUserName: "reader", subUserAccess: "read" });
  expect(Object.keys(await until(() => nubes.vault(s3UserUid)))).toEqual(["root", "reader"]);

  expect((await nubes.out(s3UserUid)).urlConnect).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);

  const flags = { readAll: false, listAll: false, corsAll: false };
  const bucket = { s3UserUid, bucketName: "files", maxSize: -1, placement: "HOT", ...flags };
  expect(await offered(await nubes.create(BUCKET, "first", bucket))).toEqual(["delete"]);
  await expect(nubes.create(BUCKET, "second", bucket)).rejects.toThrow("уже существует");
});
