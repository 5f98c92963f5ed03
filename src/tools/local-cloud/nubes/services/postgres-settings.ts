import { NO_UUID } from "../catalogue/types";
import type { Params } from "../state/model";

interface PostgresSettings {
  disk: number;
  sslRequired: boolean;
  external: boolean;
  backupStorage: string;
  mtls?: Params;
}

const group = (params: Params, code: string): Params | undefined => params[code] as Params | undefined;

/** The settings that the local cloud acts on, from either shape of the catalogue. */
export function readSettings(params: Params): PostgresSettings {
  const cluster = group(params, "clusterConfiguration");
  if (!cluster) {
    return {
      disk: Number(params.resourceDisk),
      sslRequired: params.allowNoSSL !== "true",
      external: params.needExternalAddressMaster === "true",
      backupStorage: String(params.s3Uid || NO_UUID),
    };
  }
  return {
    disk: Number(cluster.disk),
    sslRequired: group(params, "postgresConfiguration")?.sslRequired === true,
    external: !["no-needed", ""].includes(String(group(params, "accessConfiguration")?.masterIpSpace)),
    backupStorage: String(group(params, "backupConfiguration")?.s3Uid || NO_UUID),
    mtls: group(params, "mtlsConfiguration"),
  };
}

export function setDisk(params: Params, gigabytes: number): void {
  const cluster = group(params, "clusterConfiguration");
  if (cluster) cluster.disk = gigabytes;
  else params.resourceDisk = String(gigabytes);
}
