import { expect } from "vitest";
import { S3, VM } from "../../support/raw-nubes";
import { type Deployed, type Sample, type Subject, upgrading } from "./subject";

/** Sees these among the parameters that the instance really has. */
const has =
  (params: object) =>
  ({ world, outputs }: Deployed) =>
    expect(world.held(outputs.id).params).toMatchObject(params);

const sets = (change: object, params: object): Sample => ({ change, check: has(params) });

const postgres: Subject = {
  setUp: () => ({ version: 16, backup: { retain: 3 }, name: "main" }),
  async use({ world: { stack, nubes }, outputs: { id: instanceId } }) {
    const { name: user, password } = await stack.up("nubes.PostgresUser owner", { instanceId });
    const { name: database } = await stack.up("nubes.PostgresDatabase shop", { instanceId, owner: user });
    const query = (sql: string) => nubes.query(instanceId, { user, password, database }, sql);
    const [{ isNew }] = await query(`SELECT to_regclass('notes') IS NULL AS "isNew"`);
    expect(isNew).toBe(!seeded.has(instanceId));
    if (isNew) await query("CREATE TABLE notes AS SELECT 'first' AS text");
    seeded.add(instanceId);
    expect(await query("SELECT text FROM notes")).toEqual([{ text: "first" }]);
  },
  samples: {
    realm: { change: { realm: "k8s-4-sandbox-nubes-ru" }, refused: /realm cannot change/ },
    version: sets({ version: 17 }, { postgresConfiguration: { version: "17" } }),
    cpuMillis: sets({ cpuMillis: 750 }, { clusterConfiguration: { cpu: 750 } }),
    memoryMb: sets({ memoryMb: 768 }, { clusterConfiguration: { cpu: 750, memory: 768 } }),
    diskGb: sets({ diskGb: 20 }, { clusterConfiguration: { disk: 20 } }),
    replicas: sets({ replicas: 3 }, { clusterConfiguration: { replicas: 3 } }),
    sslRequired: sets({ sslRequired: false }, { postgresConfiguration: { sslRequired: false } }),
    pooler: sets({ pooler: true }, { postgresConfiguration: { poolerMaster: true } }),
    access: sets(
      { access: { ipSpace: "public", allow: ["10.0.0.0/8"] } },
      { accessConfiguration: { masterIpSpace: "public", masterAccessList: ["10.0.0.0/8"] } },
    ),
    backup: sets({ backup: { retain: 5 } }, { backupConfiguration: { retain: 5 } }),
    defaultStorage: {
      change: upgrading("defaultStorage"),
      check: has({ backupConfiguration: { s3Uid: expect.stringMatching(/^[\da-f-]{36}$/) } }),
    },
    autoscale: sets({ autoscale: { quotaGb: 50 } }, { autoscaleConfiguration: { enabled: true, quota: 50 } }),
    parameters: sets({ parameters: { max_connections: 40 } }, { postgresConf: { max_connections: 40 } }),
  },
};
/** The instances that have been given their table, which no change may lose. */
const seeded = new Set<string>();

const instance: Subject = {
  setUp: () => ({ serviceId: VM, params: { vmName: "box", cpu: "1" } }),
  async use({ world, args, outputs }) {
    const { status, params } = world.held(outputs.id);
    // A storage shows its displayName as userName.
    expect([status, { displayName: params.userName, ...params }]).toMatchObject(["running", args.params]);
  },
  samples: {
    params: { change: { params: { vmName: "box", cpu: "2" } } },
    endsTrial: { startsFrom: { serviceId: S3, params: { displayName: "files" } }, change: upgrading("endsTrial") },
  },
};

const storage = async ({ stack }: Deployed["world"], displayName: string) =>
  (await stack.up(`nubes.Instance ${displayName}`, { serviceId: S3, params: { displayName } })).id;
const fixed = (change: object): Sample => ({
  change,
  refused: new RegExp(`${Object.keys(change)[0]} cannot change`),
});

const bucket: Subject = {
  setUp: async (world) => ({ storageId: await storage(world, "first"), name: "logs" }),
  async use({ world, args, outputs }) {
    expect(world.held(outputs.id)).toMatchObject({
      status: "running",
      params: { s3UserUid: args.storageId, bucketName: "logs" },
    });
    expect(world.operations(outputs.id)).toEqual(["create"]);
  },
  samples: {
    storageId: {
      change: async ({ world }) => ({ storageId: await storage(world, "second") }),
      refused: /storageId cannot change/,
    },
    maxSizeBytes: fixed({ maxSizeBytes: 1000 }),
    readAll: fixed({ readAll: true }),
    listAll: fixed({ listAll: true }),
    corsAll: fixed({ corsAll: true }),
    placement: fixed({ placement: "COLD" }),
  },
};

export const nubesSubjects: Record<string, Subject> = {
  "nubes.Postgres": postgres,
  "nubes.Instance": instance,
  "nubes.S3Bucket": bucket,
};
