// The operator as it runs in a cluster, and what it has put into the tenants' namespaces.
import { isDeepStrictEqual } from "node:util";
import { type Cluster, type KubernetesObject, pathOf } from "./cluster";
import { NAMESPACE, OPERATOR, REGISTRY_SECRET } from "./sless";

interface Deployment extends KubernetesObject {
  spec: {
    selector: { matchLabels?: Record<string, string> };
    template: { metadata: { labels: Record<string, string> }; spec: { containers: { name: string; image: string }[] } };
  };
}

export interface Secret extends KubernetesObject {
  data?: Record<string, string>;
}

export const secretPath = (namespace: string | undefined): string =>
  pathOf({ apiVersion: "v1", kind: "Secret", namespace, name: namespace && REGISTRY_SECRET });

export function liveOperator(cluster: Cluster): Promise<Deployment | undefined> {
  return cluster.get(pathOf({ apiVersion: "apps/v1", kind: "Deployment", namespace: NAMESPACE, name: OPERATOR }));
}

/** The labels by which its pods are known, if it is installed. */
export async function operatorLabels(cluster: Cluster): Promise<Record<string, string> | undefined> {
  const spec = (await liveOperator(cluster))?.spec;
  return spec && (spec.selector.matchLabels ?? spec.template.metadata.labels);
}

/** The operator copies the registry's Secret into each namespace where it runs pods, and is assumed never to refresh one (A32). */
export async function registryCopies(cluster: Cluster): Promise<Secret[]> {
  const all = await cluster.list<Secret>(`${secretPath(undefined)}?fieldSelector=metadata.name%3D${REGISTRY_SECRET}`);
  return all.filter(({ metadata }) => metadata.namespace!.startsWith("sless-fn-"));
}

/** The copies that differ from the Secret itself. */
export async function staleCopies(cluster: Cluster): Promise<{ original?: Secret; stale: Secret[] }> {
  const original = await cluster.get<Secret>(secretPath(NAMESPACE));
  const copies = original ? await registryCopies(cluster) : [];
  return { original, stale: copies.filter(({ data }) => !isDeepStrictEqual(data, original!.data)) };
}
