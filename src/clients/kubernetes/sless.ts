// What sless is called in a cluster, and its own objects there.
import { pathOf, titleOf, type Cluster, type KubernetesObject } from "./cluster";

/** Not arguments: nothing shows that the operator would find its namespace or its pull secret under other names. */
export const NAMESPACE = "sless";
export const REGISTRY_SECRET = "sless-registry-auth";
export const OPERATOR = "sless-operator";
export const CONSOLE = "sless-funcs-service";
export const CONSOLE_ROUTE = "sless-funcs-ingress";
export const API_GROUP = "sless.kube5s.ru";
export const KINDS = ["Function", "Service", "Trigger", "FunctionJob"] as const;

export const PART_OF = "app.kubernetes.io/part-of";

/** Of the pods of a Deployment that this package makes. */
export const podLabelsOf = (name: string): Record<string, string> => ({ "app.kubernetes.io/name": name });

export const hasOurLabel = ({ metadata }: KubernetesObject): boolean => metadata.labels?.[PART_OF] === "sless";

export interface SlessObject extends KubernetesObject {
  kind: string;
}

interface Group {
  versions: { groupVersion: string }[];
}
interface Resources {
  resources: { name: string; kind: string }[];
}

/** The kinds that the cluster serves in sless's group, each with the path of its objects. Versions are upstream's choice. */
export async function servedKinds(cluster: Cluster): Promise<Map<string, string>> {
  const paths = new Map<string, string>();
  for (const { groupVersion } of (await cluster.get<Group>(`/apis/${API_GROUP}`))?.versions ?? []) {
    for (const { name, kind } of (await cluster.get<Resources>(`/apis/${groupVersion}`))?.resources ?? []) {
      if (!name.includes("/") && !paths.has(kind)) paths.set(kind, `/apis/${groupVersion}/${name}`);
    }
  }
  return paths;
}

/** Every function, service, trigger and job in the cluster. */
export async function slessObjects(cluster: Cluster): Promise<SlessObject[]> {
  const lists = await Promise.all([...(await servedKinds(cluster)).values()].map((path) => cluster.list(path)));
  return lists.flat() as SlessObject[];
}

export const crdPath = (name: string): string =>
  pathOf({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name });

const SHOWN = 20;

/** A line for each object, with the finalizers that hold it. */
export function listObjects(objects: SlessObject[]): string {
  const lines = objects.slice(0, SHOWN).map(({ kind, metadata }) => {
    const held = metadata.finalizers?.length ? ` (finalizers: ${metadata.finalizers.join(", ")})` : "";
    return `\n  - ${titleOf({ kind, ...metadata })}${held}`;
  });
  return lines.join("") + (objects.length > SHOWN ? `\n  and ${objects.length - SHOWN} more` : "");
}

export const FINALIZER_ADVICE =
  "Only a running operator clears its finalizers. To give one up, and leave its workload behind: " +
  `kubectl -n NAMESPACE patch KIND.${API_GROUP} NAME --type merge -p '{"metadata":{"finalizers":null}}'`;
