// What is wrong with an installation that is there.
import { pathOf, type Cluster, type Condition, type KubernetesObject } from "../../clients/kubernetes/cluster";
import { staleCopies } from "../../clients/kubernetes/operator";
import { GATEWAY_API, type GatewayChoice } from "../../clients/kubernetes/routes";
import {
  FINALIZER_ADVICE,
  KINDS,
  listObjects,
  NAMESPACE,
  REGISTRY_SECRET,
  servedKinds,
  slessObjects,
} from "../../clients/kubernetes/sless";
import { ok, problem, whyNot, type Finding } from "./finding";
import { checkTlsSecret, type RoutingChoice } from "./routing";

const KUBECTL = `kubectl -n ${NAMESPACE}`;
/** The operator clears a finalizer within 5 s. */
const STUCK_AFTER_MS = 60_000;

interface Deployment extends KubernetesObject {
  spec: { replicas: number; selector: { matchLabels?: Record<string, string> } };
  status: { observedGeneration?: number; replicas?: number; updatedReplicas?: number; availableReplicas?: number };
}
interface Pod extends KubernetesObject {
  status: {
    conditions?: Condition[];
    containerStatuses?: { state?: { waiting?: { reason?: string; message?: string } } }[];
  };
}
interface Ingress extends KubernetesObject {
  spec: { ingressClassName?: string; tls?: { secretName?: string }[] };
  status?: { loadBalancer?: { ingress?: object[] } };
}
interface HttpRoute extends KubernetesObject {
  spec: { parentRefs?: GatewayChoice[] };
  status?: { parents?: { conditions: Condition[] }[] };
}

const own = (apiVersion: string, kind: string, name?: string): string =>
  pathOf({ apiVersion, kind, namespace: NAMESPACE, name });
const ingressOf = (cluster: Cluster, name: string): Promise<Ingress | undefined> =>
  cluster.get(own("networking.k8s.io/v1", "Ingress", name));
const httpRouteOf = (cluster: Cluster, name: string): Promise<HttpRoute | undefined> =>
  cluster.get(own(GATEWAY_API, "HTTPRoute", name));

export const deploymentOf = (cluster: Cluster, name: string): Promise<Deployment | undefined> =>
  cluster.get(own("apps/v1", "Deployment", name));

/** What the route of that name goes through, if there is one. */
export async function routingInUse(cluster: Cluster, name: string): Promise<RoutingChoice> {
  const gateway = (await httpRouteOf(cluster, name))?.spec.parentRefs?.[0];
  if (gateway) return { gateway };
  const ingress = await ingressOf(cluster, name);
  const annotations = ingress?.metadata.annotations ?? {};
  return {
    ingressClass: ingress?.spec.ingressClassName ?? annotations["kubernetes.io/ingress.class"],
    issuer: annotations["cert-manager.io/issuer"],
    clusterIssuer: annotations["cert-manager.io/cluster-issuer"],
  };
}

function diagnose({ metadata: { name }, status }: Pod): Finding[] {
  const unready = whyNot("Ready", status.conditions);
  if (!unready) return [];
  const { reason, message } = status.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting ?? {};
  const unscheduled = status.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  const text = `The pod ${name} is not ready: ${[reason, message].filter(Boolean).join(": ") || (unscheduled?.message ?? unready)}`;
  if (unscheduled) return [problem(text, "Check its nodeSelector, tolerations and resources against the nodes.")];
  if (reason?.includes("Image"))
    return [problem(text, "Check the image's name, the registry's login and pullSecrets.")];
  if (reason === "CreateContainerConfigError") return [problem(text, "Make the Secret or the key that it names.")];
  const logs = `${KUBECTL} logs ${name}${reason === "CrashLoopBackOff" ? " --previous" : ""}`;
  return [problem(text, `Read \`${logs}\`, and check the database, the ports and the variables' names.`)];
}

export async function checkWorkload(cluster: Cluster, name: string): Promise<Finding[]> {
  const deployment = await deploymentOf(cluster, name);
  if (!deployment) return [];
  const { metadata, spec, status } = deployment;
  const selector = Object.entries(spec.selector.matchLabels ?? {}).map((pair) => pair.join("="));
  const pods = await cluster.list<Pod>(`${own("v1", "Pod")}?labelSelector=${encodeURIComponent(selector.join())}`);
  const findings = pods.filter((pod) => !pod.metadata.deletionTimestamp).flatMap(diagnose);
  if (findings.length > 0) return findings;

  if (spec.replicas === 0)
    return [problem(`${name} is scaled to 0.`, `${KUBECTL} scale deployment ${name} --replicas 1`)];
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  if (status.observedGeneration !== metadata.generation || counts.some((count) => count !== spec.replicas)) {
    return [problem(`${name} has not finished rolling out.`, `Wait, or see \`${KUBECTL} describe replicasets\`.`)];
  }
  const slices = await cluster.list<{ endpoints: { conditions: { ready?: boolean } }[] | null }>(
    `${own("discovery.k8s.io/v1", "EndpointSlice")}?labelSelector=kubernetes.io/service-name%3D${name}`,
  );
  if (!slices.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions.ready))) {
    const fix = `Check that \`${KUBECTL} describe service ${name}\` selects ${selector.join()}.`;
    return [problem(`No Service called ${name} leads to a ready pod.`, fix)];
  }
  return [ok(`${name} is ready`)];
}

export async function checkRoute(cluster: Cluster, name: string): Promise<Finding[]> {
  const route = await httpRouteOf(cluster, name);
  if (route) {
    const reasons = (route.status?.parents?.length ? route.status.parents : [{ conditions: [] }]).map(
      ({ conditions }) =>
        whyNot("Accepted", conditions, route.metadata.generation) ??
        whyNot("ResolvedRefs", conditions, route.metadata.generation),
    );
    if (reasons.includes(undefined)) return [ok(`The HTTPRoute ${name} is accepted`)];
    const fix = `Check the Gateway's controller, and \`${KUBECTL} describe httproute ${name}\`.`;
    return [problem(`The HTTPRoute ${name} is not in service: ${reasons[0]}`, fix)];
  }
  const ingress = await ingressOf(cluster, name);
  if (!ingress) return [problem(`There is no Ingress or HTTPRoute called ${name}.`, "Run `pulumi up --refresh`.")];
  const secrets = (ingress.spec.tls ?? []).flatMap(({ secretName }) => secretName ?? []);
  return [
    ingress.status?.loadBalancer?.ingress?.length
      ? ok(`The Ingress ${name} has an address`)
      : problem(`No controller has given the Ingress ${name} an address.`, "Check that its class's controller runs."),
    ...(await Promise.all(secrets.map((secret) => checkTlsSecret(cluster, secret)))).flat(),
  ];
}

export async function checkKinds(cluster: Cluster): Promise<Finding[]> {
  const served = await servedKinds(cluster);
  const missing = KINDS.filter((kind) => !served.has(kind));
  if (missing.length === 0) return [ok("The four kinds of sless are served")];
  return [problem(`No CRD serves ${missing.join(", ")}.`, "Run `pulumi up --refresh` with installCrds on.")];
}

export async function checkFinalizers(cluster: Cluster): Promise<Finding[]> {
  const stuck = (await slessObjects(cluster)).filter(
    ({ metadata }) => Date.now() - Date.parse(metadata.deletionTimestamp ?? "") > STUCK_AFTER_MS,
  );
  return stuck.length > 0 ? [problem(`These never finish deleting:${listObjects(stuck)}`, FINALIZER_ADVICE)] : [];
}

export async function checkRegistryCopies(cluster: Cluster): Promise<Finding[]> {
  const namespaces = (await staleCopies(cluster)).stale.map(({ metadata }) => `\n  - ${metadata.namespace}`);
  if (namespaces.length === 0) return [];
  const text = `These have an old copy of ${REGISTRY_SECRET}, so their pods cannot pull once that login is revoked:`;
  return [
    problem(
      text + namespaces.join(""),
      `Run \`kubectl -n NAMESPACE delete secret ${REGISTRY_SECRET}\`, and the operator copies it anew.`,
    ),
  ];
}
