// The variables that a live container runs with. Their values are only compared, and never shown.
import type * as k8s from "@pulumi/kubernetes";
import { pathOf, type Cluster } from "../../src/clients/kubernetes/cluster";
import { NAMESPACE } from "../../src/clients/kubernetes/sless";
import type { SecretKeyRef } from "./credentials";

async function dataOf(cluster: Cluster, kind: "Secret" | "ConfigMap", name: string): Promise<Map<string, string>> {
  const path = pathOf({ apiVersion: "v1", kind, namespace: NAMESPACE, name });
  const entries = Object.entries((await cluster.get<{ data?: Record<string, string> }>(path))?.data ?? {});
  const decode = (value: string): string => (kind === "Secret" ? Buffer.from(value, "base64").toString() : value);
  return new Map(entries.map(([key, value]) => [key, decode(value)]));
}

export const valueOfSecret = async (cluster: Cluster, ref: SecretKeyRef): Promise<string | undefined> =>
  (await dataOf(cluster, "Secret", ref.existingSecret)).get(ref.key);

/** In a kubelet's order, where the last one wins. A value that is not in a Secret or a ConfigMap is undefined. */
export async function readVariables(
  cluster: Cluster,
  { env = [], envFrom = [] }: k8s.types.output.core.v1.Container,
): Promise<Map<string, string | undefined>> {
  const variables = new Map<string, string | undefined>();
  for (const { prefix = "", secretRef, configMapRef } of envFrom) {
    const data = await dataOf(cluster, secretRef ? "Secret" : "ConfigMap", (secretRef ?? configMapRef).name);
    for (const [key, value] of data) variables.set(prefix + key, value);
  }
  for (const { name, value = "", valueFrom } of env) {
    const ref = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef;
    const data = ref && (await dataOf(cluster, valueFrom.secretKeyRef ? "Secret" : "ConfigMap", ref.name));
    variables.set(name, valueFrom ? data?.get(ref.key) : value.split("$$").join("$"));
  }
  return variables;
}

/** The server and the database that a connection string names, without its login. Nothing, if it is not one. */
function databaseOf(dsn = ""): string | undefined {
  const url = /^\s*postgres(ql)?:\/\//.test(dsn) ? URL.parse(dsn.trim()) : null;
  if (url) return `${url.hostname.toLowerCase()}:${url.port || 5432}/${url.pathname.slice(1) || url.username}`;
  const setting = (key: string): string | undefined =>
    new RegExp(`(?:^|\\s)${key}\\s*=\\s*'?([^\\s']+)`).exec(dsn)?.[1];
  const host = setting("host");
  return host && `${host.toLowerCase()}:${setting("port") ?? 5432}/${setting("dbname") ?? setting("user")}`;
}

/** Why the takeover would lose the operator's database, if it would. `dsn` is undefined while it is not known. */
export function databaseObjection(
  live: Map<string, string | undefined>,
  variable: string,
  dsn: string | undefined,
): string | undefined {
  if (!live.has(variable)) {
    const others = [...live].filter(([, value]) => databaseOf(value)).map(([name]) => name);
    if (others.length === 0) return undefined;
    return (
      `The operator has no variable ${variable}, and has a connection string in ${others.join(" and ")}. ` +
      "Name the one that it reads in operator.variableNames.database."
    );
  }
  const [before, after] = [databaseOf(live.get(variable)), databaseOf(dsn)];
  if (!before || !after || before === after) return undefined;
  return (
    `The operator uses the database ${before}, and the program names ${after}. ` +
    "Take it over with the one that it has. A later `up` can move it."
  );
}
