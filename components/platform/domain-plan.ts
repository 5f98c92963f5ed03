// What a `Domain` must learn of its cluster before it writes anything.
import type * as k8s from "@pulumi/kubernetes";
import { type Cluster, type KubernetesObject, Objection, pathOf, titleOf } from "../../src/clients/kubernetes/cluster";
import { httpsListeners, type ParentRef, routesOf } from "../../src/clients/kubernetes/routes";
import { FUNCTION_PORT } from "./assumptions";
import { FOR_NO_POD, inNamespaceNamed, ISOLATION_POLICY } from "./isolation";
import type { RoutingOptions } from "./routing-options";

type PolicySpec = k8s.types.input.networking.v1.NetworkPolicySpec;
type Peer = k8s.types.input.networking.v1.NetworkPolicyPeer;

/** On a route: the stack whose `Domain` has made it. */
export const OWNER = "pulumi-sless/stack";

export interface Wish {
  host: string;
  /** The function's Service. */
  service: { namespace: string; name: string };
  routing: RoutingOptions;
  stack: string;
  /** Undefined unless this program declares the tenant. */
  isIsolated?: boolean;
  /** What is missing may be about to be made. */
  isPreview: boolean;
}

export interface Plan {
  parentRefs?: ParentRef[];
  policy: PolicySpec;
}

export async function planDomain(cluster: Cluster, wish: Wish): Promise<Plan> {
  const { host, service, routing, stack, isPreview } = wish;
  const holders = (await routesOf(cluster, host)).filter(({ metadata }) => metadata.annotations?.[OWNER] !== stack);
  if (holders.length > 0) {
    const titles = holders.map(({ kind, metadata }) => titleOf({ kind, ...metadata }));
    throw new Objection(`the host ${host} is held by ${titles.join(" and ")}.`, {
      next: "Choose another, or remove that route first.",
    });
  }
  const { gateway, externalTls } = routing;
  const parentRefs = gateway && !externalTls ? await httpsListeners(cluster, gateway) : undefined;

  const live = await cluster.get<{ spec: { selector?: Record<string, string> } }>(
    pathOf({ apiVersion: "v1", kind: "Service", ...service }),
  );
  if (!live && isPreview) return { parentRefs, policy: FOR_NO_POD };
  if (!live?.spec.selector) {
    throw new Objection(`there is no Service ${service.name} with pods in the namespace ${service.namespace}.`, {
      next: "Check the function's name, that it has an HTTP trigger, and that this is the cluster where sless runs.",
    });
  }
  if (!isPreview) await requireCertificate(cluster, wish);
  // A policy closes the pods that it selects to all that no policy admits, and so alone it would shut the operator out.
  if (!(wish.isIsolated ?? (await isIsolated(cluster, service.namespace)))) return { parentRefs, policy: FOR_NO_POD };
  const ingress = [{ from: await controllersOf(cluster, routing), ports: [{ port: FUNCTION_PORT }] }];
  return {
    parentRefs,
    policy: { podSelector: { matchLabels: live.spec.selector }, policyTypes: ["Ingress"], ingress },
  };
}

/** An Ingress finds its certificate only in its own namespace. Without one, it would be served with a false one. */
async function requireCertificate(cluster: Cluster, { service: { namespace }, routing }: Wish): Promise<void> {
  const { issuer, clusterIssuer, tlsSecret } = routing;
  if (clusterIssuer || !(issuer ?? tlsSecret)) return;
  const wanted = issuer
    ? { apiVersion: "cert-manager.io/v1", kind: "Issuer", namespace, name: issuer }
    : { apiVersion: "v1", kind: "Secret", namespace, name: tlsSecret };
  if (await cluster.get(pathOf(wanted))) return;
  throw new Objection(`there is no ${titleOf(wanted)}, and the route can use none of another namespace.`, {
    next: "Make it there, or give the Domain a routing with a clusterIssuer.",
  });
}

async function isIsolated(cluster: Cluster, namespace: string): Promise<boolean> {
  const address = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", namespace, name: ISOLATION_POLICY };
  const policy = await cluster.get<{ spec: { podSelector?: { matchLabels?: object } } }>(pathOf(address));
  return policy !== undefined && policy.spec.podSelector?.matchLabels === undefined;
}

/** The pods that carry the route's calls. */
async function controllersOf(cluster: Cluster, { controllerNamespace, gateway }: RoutingOptions): Promise<Peer[]> {
  if (controllerNamespace) return [inNamespaceNamed(controllerNamespace)];
  const byName = (name: string): [string, string] => ["app.kubernetes.io/name", name];
  const signs: [string, string][] = gateway
    ? [
        ["gateway.networking.k8s.io/gateway-name", gateway.name],
        ["gateway.envoyproxy.io/owning-gateway-name", gateway.name],
        byName("traefik"),
      ]
    : [byName("ingress-nginx"), byName("traefik")];
  const found = signs.map(async ([key, value]) => {
    const pods = await cluster.list<KubernetesObject>(
      `/api/v1/pods?labelSelector=${encodeURIComponent(`${key}=${value}`)}`,
    );
    const namespaces = new Set(
      pods.map(({ metadata }) => metadata.namespace!).filter((name) => !name.startsWith("sless-fn-")),
    );
    return [...namespaces]
      .sort()
      .map((name) => ({ ...inNamespaceNamed(name), podSelector: { matchLabels: { [key]: value } } }));
  });
  const peers = (await Promise.all(found)).flat();
  if (peers.length > 0) return peers;
  throw new Objection(
    "the tenant's functions admit only known callers, and no pod of an ingress controller was recognised.",
    {
      next: "Set routing.controllerNamespace to the namespace where its pods run.",
    },
  );
}
