// The arguments of `Postgres` as parameters, in both shapes that its catalogue has had.
import { VERSIONS } from "./assumptions";
import { fieldOf } from "./form";
import { type Path, sameValue, valueAt } from "./params";
import { isJson, type Json, type Param, sameName } from "./wire";

export const NO_ADDRESS = "no-needed";
/** The network that an allow list names to admit everyone. */
export const EVERYONE = "0.0.0.0/0";
const NO_STORAGE = "00000000-0000-0000-0000-000000000000";

/** An argument, its group and member, and its code in the flat catalogue. A setting that the flat one lacks keeps its member's. */
const SETTINGS: [argument: string, grouped: string, flat?: string][] = [
  ["realm", "startupConfiguration.resourceRealm"],
  ["version", "postgresConfiguration.version", "appVersion"],
  ["cpuMillis", "clusterConfiguration.cpu", "resourceCPU"],
  ["memoryMb", "clusterConfiguration.memory", "resourceMemory"],
  ["diskGb", "clusterConfiguration.disk", "resourceDisk"],
  ["replicas", "clusterConfiguration.replicas", "resourceInstances"],
  ["sslRequired", "postgresConfiguration.sslRequired", "allowNoSSL"],
  ["pooler.master", "postgresConfiguration.poolerMaster", "enablePgPoolerMaster"],
  ["pooler.replica", "postgresConfiguration.poolerSlave", "enablePgPoolerSlave"],
  ["access.ipSpace", "accessConfiguration.masterIpSpace", "ipSpaceNameMaster"],
  ["access.replicaIpSpace", "accessConfiguration.slaveIpSpace", "ipSpaceNameSlave"],
  ["access.allow", "accessConfiguration.masterAccessList"],
  ["access.replicaAllow", "accessConfiguration.slaveAccessList"],
  ["backup.storageId", "backupConfiguration.s3Uid"],
  ["backup.retain", "backupConfiguration.retain", "ext_BACKUP_NUM_TO_RETAIN"],
  ["backup.incrementCount", "backupConfiguration.incrementCount"],
  ["backup.schedule", "backupConfiguration.schedule", "ext_BACKUP_SCHEDULE"],
  ["autoscale.enabled", "autoscaleConfiguration.enabled", "autoScale"],
  ["autoscale.quotaGb", "autoscaleConfiguration.quota", "autoScaleQuotaGb"],
  ["autoscale.percent", "autoscaleConfiguration.percent", "autoScalePercentage"],
  ["autoscale.hour", "autoscaleConfiguration.schedule", "autoScaleTechWindow"],
  ["parameters", "postgresConf", "jsonParameters"],
];

/** In the flat catalogue an IP space comes with a flag. */
const ADDRESS_FLAGS: Record<string, string> = {
  ipSpaceNameMaster: "needExternalAddressMaster",
  ipSpaceNameSlave: "needExternalAddressSlave",
};

export const ARGUMENTS = SETTINGS.map(([argument]) => argument);

const UNSET = {
  accessConfiguration: { masterIpSpace: NO_ADDRESS, slaveIpSpace: NO_ADDRESS },
  backupConfiguration: { s3Uid: NO_STORAGE },
  mtlsConfiguration: { certCA: "", certServer: "" },
};

export const FALLBACKS = {
  create: {
    ...UNSET,
    // Not the catalogue's default, which may move on to a version that Nubes cannot restore.
    postgresConfiguration: { version: VERSIONS.default },
    appVersion: VERSIONS.default,
    resourceCPU: 500,
    resourceMemory: 512,
    resourceDisk: 10,
    s3Uid: NO_STORAGE,
  },
  // The form of modify has no defaults. These are those of create, for the settings that are newer than some instances.
  modify: {
    ...UNSET,
    backupConfiguration: { ...UNSET.backupConfiguration, incrementCount: 0 },
    postgresConf: { log_connections: "off", log_disconnections: "off", max_connections: 100 },
    mtlsConfiguration: { ...UNSET.mtlsConfiguration, type: "off", durationCA: 175200, durationServer: 43800 },
  },
};

/** An order and not a setting: sent again, it would replace the server's certificate at every modify. */
export const OVERRIDES: Json = { mtlsConfiguration: { refreshCert: false } };

const isFlat = (codes: string[]): boolean => codes.some((code) => sameName(code, "resourceCPU"));

export const isStorage = (id: unknown): boolean => Boolean(id) && id !== NO_STORAGE;

/** The parameters of an instance from before the groups, as a form with groups takes them. It has no allow lists. */
export function regroup(live: Json, codes: string[]): Json {
  if (!isFlat(Object.keys(live)) || isFlat(codes) || codes.length === 0) return live;
  const params: Json = { accessConfiguration: { masterAccessList: [], slaveAccessList: [] } };
  for (const { argument, path } of settingsFor(codes)) {
    const value = liveValue(live, argument);
    if (value !== undefined && value !== "") setAt(params, path, value);
  }
  return params;
}

/** The settings of PostgreSQL that such an instance has, and that the form has no place for. */
export function lostByRegrouping(live: Json, form: Param[]): string[] {
  const [own, members] = [valueAt(live, ["jsonParameters"]), fieldOf(form, "postgresConf")?.members];
  return isJson(own) && members ? Object.keys(own).filter((name) => !fieldOf(members, name)) : [];
}

function settingsFor(codes: string[]): { argument: string; path: Path }[] {
  return SETTINGS.map(([argument, grouped, flat]) => {
    const path = grouped.split(".");
    return { argument, path: isFlat(codes) ? [flat ?? path.at(-1)!] : path };
  });
}

/** Where an argument goes in a form with these codes. */
export function pathOf(argument: string, codes: string[]): Path {
  return settingsFor(codes).find((setting) => setting.argument === argument)!.path;
}

export function toParams(args: object, codes: string[], live: Json = {}): Json {
  const params: Json = {};
  for (const { argument, path } of settingsFor(codes)) {
    let value = valueAt(args, argument.split("."));
    const [code] = path as [string];
    const actual = valueAt(live, path);
    if (argument === "backup.storageId" && valueAt(args, ["backup"]) === false && isStorage(actual)) value = NO_STORAGE;
    if (value === undefined || (isJson(value) && Object.keys(value).length === 0)) continue;
    // The flat catalogue has no allow lists, and admits everyone.
    if (isFlat(codes) && sameValue(value, [EVERYONE])) continue;
    // Autoscale may have grown the disk, and no disk shrinks.
    if (argument === "diskGb" && Number(actual) > Number(value)) value = Number(actual);
    if (code === "jsonParameters" && isJson(actual) && isJson(value)) value = { ...actual, ...value };
    if (code === "allowNoSSL" && typeof value === "boolean") value = !value;
    if (ADDRESS_FLAGS[code]) {
      params[ADDRESS_FLAGS[code]] = value !== NO_ADDRESS;
      if (value === NO_ADDRESS) continue;
    }
    setAt(params, path, value);
  }
  return params;
}

export function argumentFor(path: Path): string {
  const [flagged] = Object.entries(ADDRESS_FLAGS).find(([, flag]) => flag === path[0]) ?? [];
  const text = flagged ?? path.join(".");
  for (const { argument, path } of [...settingsFor([]), ...settingsFor(["resourceCPU"])]) {
    const prefix = path.join(".");
    if (text === prefix || text.startsWith(`${prefix}.`)) return argument + text.slice(prefix.length);
  }
  return text;
}

/** An argument's value as the instance has it. */
export function liveValue(live: Json, argument: string): unknown {
  const path = pathOf(argument, Object.keys(live));
  const [code] = path as [string];
  const value = valueAt(live, path);
  if (value === undefined) return undefined;
  if (ADDRESS_FLAGS[code] && !sameValue(valueAt(live, [ADDRESS_FLAGS[code]]), true)) return NO_ADDRESS;
  return code === "allowNoSSL" ? !sameValue(value, true) : value;
}

/** The value of the argument that is behind a parameter. */
export function argumentValue(params: Json, path: Path): unknown {
  const argument = argumentFor(path);
  return ARGUMENTS.includes(argument) ? liveValue(params, argument) : valueAt(params, path);
}

/** The arguments, with the instance's value for each that is set and differs. */
export function withLiveValues<T extends object>(args: T, live: Json): T {
  const result = structuredClone(args) as Json;
  const compare = (path: Path, actual: unknown): void => {
    const wanted = valueAt(args, path);
    if (isJson(wanted)) return Object.keys(wanted).forEach((key) => compare([...path, key], valueAt(actual, [key])));
    if (wanted === undefined || actual === undefined || sameValue(wanted, actual)) return;
    if (path[0] === "diskGb" && Number(actual) > Number(wanted)) return;
    const typed = { number: Number(actual), boolean: sameValue(actual, true), string: String(actual) }[
      typeof wanted as string
    ];
    setAt(result, path, typed ?? actual);
  };
  for (const [argument] of SETTINGS) compare(argument.split("."), liveValue(live, argument));
  return result as T;
}

function setAt(target: Json, [key, ...rest]: Path, value: unknown): void {
  if (rest.length === 0) target[key!] = value;
  else setAt((target[key!] ??= {}) as Json, rest, value);
}
