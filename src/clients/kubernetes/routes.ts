// What a cluster's Ingresses, HTTPRoutes and Gateways say about a host.

import { type Cluster, type KubernetesObject, Objection, pathOf } from "./cluster";
import { NAMESPACE } from "./sless";

export const GATEWAY_API = "gateway.networking.k8s.io/v1";

export interface GatewayChoice {
  namespace?: string;
  name: string;
  sectionName?: string;
}

export type ParentRef = GatewayChoice & { port?: number };

interface Route extends KubernetesObject {
  spec: { rules?: { host?: string }[]; hostnames?: string[] };
}

/** The routes that name this very host. One with a wildcard gives way to a route that does. */
export async function routesOf(cluster: Cluster, host: string): Promise<(KubernetesObject & { kind: string })[]> {
  const found = Object.entries({ Ingress: "networking.k8s.io/v1", HTTPRoute: GATEWAY_API }).map(
    async ([kind, apiVersion]) => {
      const all = await cluster.list<Route>(pathOf({ apiVersion, kind }));
      const holders = all.filter(
        ({ spec }) => spec.hostnames?.includes(host) || spec.rules?.some((rule) => rule.host === host),
      );
      return holders.map(({ metadata }) => ({ kind, metadata }));
    },
  );
  return (await Promise.all(found)).flat();
}

/** For a Gateway that cannot be looked at yet. */
export const presumedHttps = (choice: GatewayChoice): ParentRef[] => [
  choice.sectionName ? choice : { ...choice, port: 443 },
];

/** A route that names no listener is served on all of them, and tokens would cross the plain ones in clear. */
export async function httpsListeners(cluster: Cluster, choice: GatewayChoice): Promise<ParentRef[]> {
  const { namespace = NAMESPACE, name, sectionName } = choice;
  const path = pathOf({ apiVersion: GATEWAY_API, kind: "Gateway", namespace, name });
  const gateway = await cluster.get<{ spec: { listeners: { name: string; protocol: string }[] } }>(path);
  if (!gateway) return presumedHttps(choice);
  const secure = gateway.spec.listeners.filter(({ protocol }) => protocol === "HTTPS").map((listener) => listener.name);
  const chosen = secure.filter((one) => one === (sectionName ?? one));
  if (chosen.length > 0) return chosen.map((one) => ({ ...choice, sectionName: one }));
  const fix = secure.length > 0 ? `Set sectionName to ${secure.join(" or ")}, or leave it out.` : "Give it one.";
  throw new Objection(
    `the Gateway ${namespace}/${name} has no HTTPS listener${sectionName ? ` called ${sectionName}` : ""}, so tokens and cookies would travel in clear.`,
    { next: `${fix} If a load balancer before it provides TLS, set externalTls.` },
  );
}
