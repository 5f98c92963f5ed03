import type { NubesDialect } from "../../dialects/nubes";
import { NO_UUID, operation, ServiceId, type Field, type OperationSpec, type Param, type Service } from "./types";

export const DEFAULT_REALM = "k8s-3-sandbox-nubes-ru";
const REALMS = [DEFAULT_REALM, "k8s-4-sandbox-nubes-ru", "k8s-4-ext-nubes-ru", "k8s-3.ext.nubes.ru"];

const NAME = "^[A-Za-z0-9]+$";
const CRON = "^(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|@every \\S+|\\S+( \\S+){4,6})$";

const flag = (code: string, value = "false"): Field => ({ code, type: "boolean", default: value });
const count = (code: string, value?: string): Field => ({ code, type: "integer > 0", default: value });
const optional = <T extends Field>(field: T): T => ({ ...field, optional: true });

const realm: Field = { code: "resourceRealm", type: "string", values: REALMS };
const replicas: Field = { ...count("replicas", "1"), values: ["1", "3", "5", "7"] };
const version: Field = { code: "version", type: "string", values: ["15", "16", "17", "18"], default: "17" };
const s3Uid: Field = { code: "s3Uid", type: "uuid", refersTo: ServiceId.s3, allowsNone: true };
const schedule: Field = { code: "schedule", type: "string", regex: CRON, default: "0 0 * * *" };
const percent: Field = { ...count("percent", "10"), values: ["10", "15", "20"] };
const hour: Field = { code: "schedule", type: "integer >= 0", values: ["0", "5", "12", "23"], default: "0" };
const logging = (code: string): Field => optional({ code, type: "string", values: ["off", "on"], default: "off" });

/** Each group with its ids in create, modify and recovery. */
const GROUPS: Record<string, { ids: [number, number | undefined, number]; members: Field[] }> = {
  startupConfiguration: { ids: [789, undefined, 801], members: [realm] },
  clusterConfiguration: {
    ids: [788, 795, 802],
    members: [count("cpu", "500"), count("memory", "512"), count("disk", "10"), replicas],
  },
  accessConfiguration: {
    ids: [790, 796, 803],
    members: [
      { code: "masterIpSpace", type: "string" },
      { code: "slaveIpSpace", type: "string" },
      { code: "masterAccessList", type: "json", default: "[]" },
      { code: "slaveAccessList", type: "json", default: "[]" },
    ],
  },
  postgresConfiguration: {
    ids: [791, 797, 804],
    members: [version, flag("poolerMaster"), flag("poolerSlave"), flag("sslRequired", "true")],
  },
  postgresConf: {
    ids: [792, 798, 805],
    members: [logging("log_connections"), logging("log_disconnections"), optional(count("max_connections", "100"))],
  },
  backupConfiguration: {
    ids: [793, 799, 806],
    members: [
      optional({ ...s3Uid, default: NO_UUID }),
      count("retain", "7"),
      optional({ code: "incrementCount", type: "integer >= 0", default: "0" }),
      schedule,
    ],
  },
  autoscaleConfiguration: { ids: [794, 800, 807], members: [flag("enabled"), count("quota", "100"), percent, hour] },
  mtlsConfiguration: {
    ids: [1094, 1095, 1106],
    members: [
      { code: "type", type: "string", values: ["off", "manual", "auto"], default: "off" },
      count("durationCA", "175200"),
      count("durationServer", "43800"),
      optional({ code: "certCA", type: "string", default: "" }),
      optional({ code: "certServer", type: "string", default: "" }),
    ],
  },
};

function groups(column: 0 | 1 | 2, adapt: (member: Field) => Field, extra: Record<string, Field> = {}): Param[] {
  return Object.entries(GROUPS).flatMap(([code, { ids, members }]): Param[] => {
    const id = ids[column];
    const all = members.map(adapt).concat(extra[code] ?? []);
    return id ? [{ id, code, type: "map-fixed", optional: code === "postgresConf", members: all }] : [];
  });
}

const ON_MODIFY: Record<string, Partial<Field>> = {
  version: { values: ["16", "17", "18"] },
  sslRequired: { default: "false,true" },
  s3Uid: { optional: false },
};

const grouped: OperationSpec[] = [
  operation(19, "create", ...groups(0, (member) => member)),
  operation(
    48,
    "modify",
    ...groups(1, (member) => ({ ...member, default: undefined, ...ON_MODIFY[member.code] }), {
      mtlsConfiguration: optional(flag("refreshCert")),
    }),
  ),
  operation(
    47,
    "recovery",
    ...groups(2, (member) => (member === version ? { ...version, values: ["16", "17"] } : member), {
      startupConfiguration: { code: "recoveryPoint", type: "string" },
    }),
  ),
];

const FLAT_SETTINGS: Param[] = [
  { id: 82, ...count("resourceCPU") },
  { id: 81, ...count("resourceMemory") },
  { id: 83, ...count("resourceDisk") },
  { id: 80, ...replicas, code: "resourceInstances" },
  { id: 310, ...version, code: "appVersion" },
  { id: 311, code: "jsonParameters", type: "json", default: "{}", optional: true },
  { id: 312, ...flag("enablePgPoolerMaster") },
  { id: 313, ...flag("enablePgPoolerSlave") },
  { id: 314, ...flag("allowNoSSL") },
  { id: 265, ...optional(schedule), code: "ext_BACKUP_SCHEDULE" },
  { id: 266, ...optional(count("ext_BACKUP_NUM_TO_RETAIN", "7")) },
  { id: 329, ...flag("autoScale") },
  { id: 330, ...percent, code: "autoScalePercentage" },
  { id: 331, ...hour, code: "autoScaleTechWindow" },
  { id: 339, ...count("autoScaleQuotaGb", "1") },
  { id: 145, ...flag("needExternalAddressMaster") },
  { id: 146, ...flag("needExternalAddressSlave") },
  { id: 337, code: "ipSpaceNameMaster", type: "string", default: "", optional: true },
  { id: 338, code: "ipSpaceNameSlave", type: "string", default: "", optional: true },
];

const flat: OperationSpec[] = [
  operation(19, "create", { id: 102, ...realm }, { id: 23, ...s3Uid }, ...FLAT_SETTINGS),
  // The real ids of modify are unknown, except that they differ from those of create.
  operation(48, "modify", ...FLAT_SETTINGS.map((param) => ({ ...param, id: param.id + 2000 }))),
];

export function postgresService(catalogue: NubesDialect["catalogue"], underscoresAccepted: boolean): Service {
  const flatCatalogue = catalogue === "flat";
  const regex = underscoresAccepted ? undefined : NAME;
  return {
    id: ServiceId.postgres,
    short: "postgres",
    title: "PostgreSQL",
    realms: REALMS,
    needsWholeForm: !flatCatalogue,
    operations: [
      ...(flatCatalogue ? flat : grouped),
      operation(115, "suspend"),
      operation(114, "resume"),
      operation(20, "delete", { id: 457, ...flag("deleteS3Bucket", "true") }),
      operation(
        241,
        "create_user",
        { id: 733, code: "username", type: "string", regex, length: [2, 62] },
        { id: 740, code: "role", type: "string", values: ["app_user", "ddl_user"] },
        ...(flatCatalogue ? [] : [{ id: 1096, ...flag("mtlsAccess") }]),
      ),
      operation(244, "delete_user", { id: 739, code: "username", type: "string" }),
      operation(
        245,
        "create_database",
        // PostgreSQL would cut a longer name short.
        { id: 741, code: "dbName", type: "string", regex, length: [1, 63] },
        { id: 742, code: "dbOwner", type: "string" },
      ),
      operation(246, "delete_database", { id: 743, code: "dbName", type: "string" }),
      operation(264, "create_backup"),
      operation(263, "reconcile"),
      operation(54, "restart"),
    ],
  };
}
