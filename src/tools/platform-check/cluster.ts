// What an install needs of the cluster itself: its version, the rights, and room.
import { coerce, lt } from "semver";
import { pathOf, pluralOf, titleOf, type Address, type Cluster, type Right } from "../../clients/kubernetes/cluster";
import {
  API_GROUP,
  CONSOLE,
  CONSOLE_ROUTE,
  hasOurLabel,
  KINDS,
  NAMESPACE,
  OPERATOR,
  REGISTRY_SECRET,
} from "../../clients/kubernetes/sless";
import { ok, problem, warning, type Finding } from "./finding";

/** Server-side apply, which Pulumi writes with, is stable from here. */
const OLDEST = "1.22.0";
const RBAC = "rbac.authorization.k8s.io";

export async function checkVersion(cluster: Cluster): Promise<Finding[]> {
  const version = coerce((await cluster.get<{ gitVersion: string }>("/version"))?.gitVersion);
  if (version && !lt(version, OLDEST)) return [ok(`Kubernetes ${version}`)];
  const text = version ? `Kubernetes ${version} is older than ${OLDEST}.` : "The server gives no version.";
  return [problem(text, "Upgrade the cluster. sless is known to run on 1.34.")];
}

/** What an install writes, but for its tenants. */
function footprint(throughGateway: boolean): Address[] {
  const inside = (apiVersion: string, kind: string, ...names: string[]): Address[] =>
    names.map((name) => ({ apiVersion, kind, namespace: NAMESPACE, name }));
  const crds = KINDS.map((kind) => `${pluralOf(kind)}.${API_GROUP}`);
  return [
    { apiVersion: "v1", kind: "Namespace", name: NAMESPACE },
    ...crds.map((name) => ({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name })),
    ...["ClusterRole", "ClusterRoleBinding"].map((kind) => ({ apiVersion: `${RBAC}/v1`, kind, name: OPERATOR })),
    ...["Role", "RoleBinding"].flatMap((kind) => inside(`${RBAC}/v1`, kind, OPERATOR)),
    ...inside("v1", "ServiceAccount", OPERATOR),
    ...inside("v1", "Secret", REGISTRY_SECRET),
    ...inside("apps/v1", "Deployment", OPERATOR, CONSOLE),
    ...inside("v1", "Service", OPERATOR, CONSOLE),
    ...(throughGateway
      ? inside("gateway.networking.k8s.io/v1", "HTTPRoute", OPERATOR, CONSOLE_ROUTE)
      : inside("networking.k8s.io/v1", "Ingress", OPERATOR, CONSOLE_ROUTE)),
  ];
}

export async function checkRights(cluster: Cluster, throughGateway: boolean): Promise<Finding[]> {
  async function lacking(on: Omit<Right, "verb">, verbs: string[]): Promise<string[]> {
    const allowed = await Promise.all(verbs.map((verb) => cluster.allows({ ...on, verb })));
    const denied = verbs.filter((_, index) => !allowed[index]);
    return denied.length > 0 ? [`\n  - ${on.resource}: ${denied.join(", ")}`] : [];
  }
  const kinds = new Map(footprint(throughGateway).map((address) => [address.kind, address]));
  const perKind = [...kinds.values()].map(({ apiVersion, kind, namespace }) => {
    const on = { group: apiVersion.replace(/\/?v1$/, ""), resource: pluralOf(kind), namespace };
    return lacking(on, ["get", "list", "watch", "create", "patch", "delete"]);
  });
  const missing = (await Promise.all(perKind)).flat();
  const fix = "Use a kubeconfig whose account has the role cluster-admin.";
  if (missing.length > 0) return [problem(`This account lacks rights:${missing.join("")}`, fix)];
  if ((await lacking({ group: RBAC, resource: "clusterroles" }, ["escalate", "bind"])).length === 0) {
    return [ok("This account may make every object")];
  }
  return [
    warning("This account may not escalate and bind roles, so it must itself hold all the operator's rights.", fix),
  ];
}

export async function checkRoom(cluster: Cluster, throughGateway: boolean): Promise<Finding[]> {
  const addresses = footprint(throughGateway);
  const found = await Promise.all(addresses.map((address) => cluster.get(pathOf(address))));
  if (found[0]?.metadata.deletionTimestamp) {
    const fix = `Wait until it is gone. \`kubectl describe namespace ${NAMESPACE}\` says what holds it.`;
    return [problem(`The namespace ${NAMESPACE} is being deleted.`, fix)];
  }
  const foreign = addresses.filter((_, index) => found[index] && !hasOurLabel(found[index]));
  if (foreign.length === 0) return [ok("No object that Platform writes is somebody else's")];

  const text = `These exist, and are not Platform's:${foreign.map((one) => `\n  - ${titleOf(one)}`).join("")}`;
  const settings = new Set(foreign.map(settingFor));
  if (settings.has(undefined)) return [problem(text, "Set adopt to true to take that installation over.")];
  // The arguments may well say so already.
  return [warning(text, `To use them as they are, set ${[...settings].join(" and ")}.`)];
}

function settingFor({ kind }: Address): string | undefined {
  return {
    Namespace: "createNamespace to false",
    CustomResourceDefinition: "installCrds to false",
    Secret: "registry.existingSecret",
  }[kind];
}
