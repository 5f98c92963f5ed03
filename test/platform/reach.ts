// Nothing here enforces a NetworkPolicy, so this reads the cluster's own by Kubernetes's rules.
import { BlockList } from "node:net";
import type { Cluster } from "../support/kubernetes";

export interface Pod {
  namespace: string;
  labels?: Record<string, string>;
  ip?: string;
}

function selects({ matchLabels = {}, ...rest }: any, labels = {}) {
  if (Object.keys(rest).length > 0) throw new Error("This reads only matchLabels.");
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
}

function isPeer({ ipBlock, namespaceSelector, podSelector = {} }: any, from: Pod, to: Pod) {
  if (ipBlock) {
    const [list, [address, bits]] = [new BlockList(), ipBlock.cidr.split("/")];
    list.addSubnet(address, Number(bits));
    return list.check(from.ip ?? "192.0.2.99");
  }
  const isThere = namespaceSelector
    ? selects(namespaceSelector, { "kubernetes.io/metadata.name": from.namespace })
    : from.namespace === to.namespace;
  return isThere && selects(podSelector, from.labels);
}

/** The names of the callers that may reach a pod's port 8080. */
export async function whoReaches(cluster: Cluster, to: Pod, callers: Record<string, Pod>) {
  const all = await cluster.list(`/apis/networking.k8s.io/v1/namespaces/${to.namespace}/networkpolicies`);
  const policies = all.filter(
    ({ spec }) => spec.policyTypes.includes("Ingress") && selects(spec.podSelector, to.labels),
  );
  const rules = policies
    .flatMap(({ spec }) => spec.ingress ?? [])
    .filter(({ ports }) => ports?.some(({ port }) => port === 8080) ?? true);
  const mayCall = (from: Pod) => rules.some((rule) => rule.from?.some((peer) => isPeer(peer, from, to)) ?? true);
  return Object.keys(callers).filter((name) => policies.length === 0 || mayCall(callers[name]));
}

const named = (name: string) => ({ "app.kubernetes.io/name": name });

/** As seen from a function of the tenant `shop`. */
export const CALLERS: Record<string, Pod> = {
  "its own function": { namespace: "sless-fn-shop" },
  "its own namespace": { namespace: "shop" },
  "the operator": { namespace: "sless", labels: named("sless-operator") },
  "the ingress": { namespace: "edge", labels: named("traefik") },
  "another pod beside the ingress": { namespace: "edge" },
  "a build": { namespace: "sless", labels: { "job-name": "build" } },
  "another tenant's function": { namespace: "sless-fn-blog" },
  "one that is labelled as the operator": { namespace: "sless-fn-blog", labels: named("sless-operator") },
  "one that is labelled as the ingress": { namespace: "sless-fn-blog", labels: named("traefik") },
  monitoring: { namespace: "monitoring" },
  "the office": { namespace: "", ip: "10.1.2.3" },
};
export const ALWAYS = Object.keys(CALLERS).slice(0, 3);
