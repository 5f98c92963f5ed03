import type { Params } from "../model";

interface PostgresSettings {
  disk: number;
  sslRequired: boolean;
  external: boolean;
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
    };
  }
  return {
    disk: Number(cluster.disk),
    sslRequired: group(params, "postgresConfiguration")?.sslRequired === true,
    external: !["no-needed", ""].includes(String(group(params, "accessConfiguration")?.masterIpSpace)),
    mtls: group(params, "mtlsConfiguration"),
  };
}

export function setDisk(params: Params, gigabytes: number): void {
  const cluster = group(params, "clusterConfiguration");
  if (cluster) cluster.disk = gigabytes;
  else params.resourceDisk = String(gigabytes);
}
