// What the routes need: an ingress class and a certificate, or a Gateway.
import { pathOf, type Cluster, type Condition, type KubernetesObject } from "../../clients/kubernetes/cluster";
import { GATEWAY_API, type GatewayChoice } from "../../clients/kubernetes/routes";
import { crdPath, NAMESPACE } from "../../clients/kubernetes/sless";
import { ok, problem, warning, whyNot, type Finding } from "./finding";

/** `Platform`'s `routing` arguments of the same names. */
export interface RoutingChoice {
  ingressClass?: string;
  gateway?: GatewayChoice;
  issuer?: string;
  clusterIssuer?: string;
  tlsSecret?: string;
}

interface Reported<Spec> extends KubernetesObject {
  spec: Spec;
  status?: { conditions?: Condition[] };
}

const namesOf = (objects: KubernetesObject[]): string => objects.map(({ metadata }) => metadata.name).join(", ");

export async function checkIngressClass(cluster: Cluster, name = "nginx"): Promise<Finding[]> {
  const classes = await cluster.list<Reported<{ controller: string }>>("/apis/networking.k8s.io/v1/ingressclasses");
  const controller = classes.find(({ metadata }) => metadata.name === name)?.spec.controller;
  if (controller === "k8s.io/ingress-nginx") return [ok(`The ingress class ${name} is ingress-nginx's`)];
  if (controller) {
    const text = `The ingress class ${name} is ${controller}'s, which may ignore ingress-nginx's timeouts and logins.`;
    return [warning(text, "Check that it honours those annotations, or use routing.gateway.")];
  }
  const fix =
    classes.length > 0
      ? `Set routing.ingressClass (--ingress-class) to one of: ${namesOf(classes)}.`
      : "Install an ingress controller, or use routing.gateway (--gateway).";
  return [problem(`There is no ingress class ${name}.`, fix)];
}

export async function checkCertificate(cluster: Cluster, choice: RoutingChoice): Promise<Finding[]> {
  const name = choice.clusterIssuer ?? choice.issuer;
  if (!name) {
    if (choice.tlsSecret) return checkTlsSecret(cluster, choice.tlsSecret);
    const fix = "Unless something else provides TLS, pass --cluster-issuer, --issuer or --tls-secret.";
    return [warning("No certificate was named, so none was checked.", fix)];
  }
  const apiVersion = "cert-manager.io/v1";
  if (!(await cluster.get(`/apis/${apiVersion}`))) {
    return [problem("cert-manager is not installed.", "Install it, or set routing.tlsSecret or routing.externalTls.")];
  }
  const kind = choice.clusterIssuer ? "ClusterIssuer" : "Issuer";
  const namespace = choice.clusterIssuer ? undefined : NAMESPACE;
  const issuers = await cluster.list<Reported<object>>(pathOf({ apiVersion, kind, namespace }));
  const issuer = issuers.find(({ metadata }) => metadata.name === name);
  if (!issuer) {
    const fix = issuers.length > 0 ? `Make it, or use one of: ${namesOf(issuers)}.` : "Make it first.";
    return [problem(`There is no ${kind} ${name}${namespace ? ` in ${namespace}` : ""}.`, fix)];
  }
  const why = whyNot("Ready", issuer.status?.conditions, issuer.metadata.generation);
  if (!why) return [ok(`The ${kind} ${name} is ready`)];
  const describe = `kubectl ${namespace ? `-n ${namespace} ` : ""}describe ${kind.toLowerCase()} ${name}`;
  return [problem(`The ${kind} ${name} is not ready: ${why}`, `Fix what \`${describe}\` reports.`)];
}

export async function checkTlsSecret(cluster: Cluster, name: string): Promise<Finding[]> {
  const path = pathOf({ apiVersion: "v1", kind: "Secret", namespace: NAMESPACE, name });
  const secret = await cluster.get<{ data?: Record<string, string> }>(path);
  if (secret?.data?.["tls.crt"]) return [ok(`The Secret ${name} holds a certificate`)];
  const fix =
    `Make it with \`kubectl -n ${NAMESPACE} create secret tls\`. ` +
    `If an issuer is to write it, see \`kubectl -n ${NAMESPACE} describe certificate ${name}\`.`;
  return [problem(`There is no certificate in the Secret ${NAMESPACE}/${name}.`, fix)];
}

interface Listener {
  name: string;
  protocol: string;
  allowedRoutes?: { namespaces?: { from?: "All" | "Same" | "Selector" } };
}

export async function checkGateway(cluster: Cluster, choice: GatewayChoice): Promise<Finding[]> {
  const crd = await cluster.get<Reported<{ versions: { name: string }[] }>>(
    crdPath("httproutes.gateway.networking.k8s.io"),
  );
  if (!crd) return [problem("Gateway API is not installed.", "Install its CRDs, 1.2 or later, and a controller.")];
  // The schema decides: older releases have the field in their experimental channel.
  if (!JSON.stringify(crd.spec.versions.find(({ name }) => name === "v1") ?? {}).includes('"backendRequest":')) {
    const version = crd.metadata.annotations?.["gateway.networking.k8s.io/bundle-version"] ?? "here";
    const text = `Gateway API ${version} has no timeouts on an HTTPRoute, so long calls would be cut.`;
    return [problem(text, "Upgrade its CRDs to 1.2 or later.")];
  }

  const { namespace = NAMESPACE, name, sectionName } = choice;
  const title = `Gateway ${namespace}/${name}`;
  const path = pathOf({ apiVersion: GATEWAY_API, kind: "Gateway", namespace, name });
  const gateway = await cluster.get<Reported<{ listeners: Listener[] }>>(path);
  if (!gateway) return [problem(`There is no ${title}.`, "Name one that `kubectl get gateways -A` lists.")];

  const findings: Finding[] = [];
  const describe = `\`kubectl -n ${namespace} describe gateway ${name}\``;
  const why = whyNot("Programmed", gateway.status?.conditions, gateway.metadata.generation);
  if (why) findings.push(problem(`The ${title} is not ready: ${why}`, `Fix what ${describe} reports.`));

  const named = gateway.spec.listeners.filter((listener) => listener.name === (sectionName ?? listener.name));
  const from = ({ allowedRoutes }: Listener): string => allowedRoutes?.namespaces?.from ?? "Same";
  const open = named.filter((listener) => from(listener) !== "Same" || namespace === NAMESPACE);
  if (named.length === 0) {
    const names = gateway.spec.listeners.map((listener) => listener.name).join(", ");
    findings.push(problem(`The ${title} has no listener ${sectionName}.`, `Name one of: ${names}.`));
  } else if (open.length === 0) {
    const fix = "Set allowedRoutes.namespaces on its listener.";
    findings.push(problem(`The ${title} admits no routes from the namespace ${NAMESPACE}.`, fix));
  } else if (open.every((listener) => from(listener) === "Selector")) {
    const fix = `Check that the namespace ${NAMESPACE} has the labels that ${describe} shows.`;
    findings.push(warning(`The ${title} admits namespaces by their labels.`, fix));
  }
  if (named.length > 0 && !named.some(({ protocol }) => protocol === "HTTPS")) {
    const fix =
      "Name an HTTPS listener in routing.gateway.sectionName. If a load balancer provides TLS, set routing.externalTls.";
    findings.push(warning(`Tokens could arrive in clear, on the listener ${named[0]!.name}.`, fix));
  }
  return findings.length > 0 ? findings : [ok(`The ${title} is ready, and admits routes from ${NAMESPACE}`)];
}
