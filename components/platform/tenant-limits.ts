// The objects that limit a tenant. Its functions outlive its place in the program, so these are never deleted. A limit
// that is lifted is written as an object that limits nothing.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { workloadNamespace } from "../../src/clients/sless/assumptions";
import { operatorLabels } from "../../src/clients/kubernetes/operator";
import { hasOurLabel, OPERATOR, podLabelsOf } from "../../src/clients/kubernetes/sless";
import { PerProgram } from "../../providers/core/registry";
import type { ResourceClass } from "./installation";
import { FOR_NO_POD, ISOLATION_POLICY, isolationPolicy, type IsolationSettings, POD_SECURITY } from "./isolation";
import { keptMetadata } from "./objects";
import type { Part } from "./part";
import { containerDefaults, objectLimits, podLimits, QUOTA, type Quota } from "./quota";

type Metadata = k8s.types.input.meta.v1.ObjectMeta;

interface Limited {
  /** Its namespace's name. */
  name: string;
  namespace: pulumi.Resource;
  quota: Quota;
  /** Undefined if an adopted installation has not asked for it, and false if the program has turned it off. */
  isolation: IsolationSettings | false | undefined;
}

/** By the namespace of their pods: whether this program isolates its tenants. */
export const isolatedByProgram = new PerProgram<string, boolean>();

/** @internal */
export function namespaceMetadata(name: string, isolation: Limited["isolation"]): Metadata {
  const metadata = keptMetadata(name);
  return {
    ...metadata,
    labels: { ...(metadata.labels as object), ...(isolation && { [POD_SECURITY]: isolation.podSecurity }) },
  };
}

/**
 * Returns the quotas, and all that must be there before the tenant's first function.
 * @internal
 */
export function createLimits(
  logicalName: string,
  tenant: Limited,
  parent: Part,
): { quotas: k8s.core.v1.ResourceQuota[]; all: Promise<pulumi.Resource[]> } {
  const { name, quota, isolation } = tenant;
  const [workloads, podNamespace] = [`${logicalName}-workloads`, workloadNamespace(name)];
  const [counts, sums, defaults] = [objectLimits(quota), podLimits(quota), containerDefaults(quota)];
  isolatedByProgram.current.set(podNamespace, Boolean(isolation));

  const made: (pulumi.Resource | Promise<pulumi.Resource | undefined>)[] = [];
  const quotas: k8s.core.v1.ResourceQuota[] = [];
  function limit<A, R extends pulumi.CustomResource>(
    Type: ResourceClass<A, R>,
    childName: string,
    isWanted: boolean,
    args: NoInfer<A>,
    dependsOn: pulumi.CustomResourceOptions["dependsOn"],
  ): R[] {
    const opts = { parent, dependsOn, retainOnDelete: true };
    const { installation } = parent;
    const resource = isWanted ? installation.declare(Type, childName, args, opts) : undefined;
    made.push(resource ?? installation.declareIf(({ live }) => live && hasOurLabel(live), Type, childName, args, opts));
    return resource ? [resource] : [];
  }

  // Kubernetes refuses every such object until it has counted them, which for a new CRD takes up to five minutes.
  const counted = Object.keys(counts).map((key) => `jsonpath={.status.used["${key}"]}`);
  const ofTenant = quotaObject(name, counts, { "pulumi.com/waitFor": JSON.stringify(counted) });
  const { ResourceQuota, LimitRange } = k8s.core.v1;
  quotas.push(...limit(ResourceQuota, logicalName, hasAny(counts), ofTenant, tenant.namespace));

  const hasPlace = createPodNamespace(workloads, tenant, Boolean(isolation) || hasAny(sums), parent);
  const metadata = { ...keptMetadata(QUOTA), namespace: podNamespace };
  // The server would keep an empty list as null, which every preview would show as a change.
  const limits = defaults.length > 0 ? defaults : [{ type: "Container" }];
  limit(LimitRange, workloads, defaults.length > 0, { metadata, spec: { limits } }, hasPlace);
  quotas.push(...limit(ResourceQuota, workloads, hasAny(sums), quotaObject(podNamespace, sums), hasPlace));
  const spec = isolation
    ? parent.installation
        .inspect(parent, operatorLabels)
        .then((labels) => isolationPolicy(name, labels ?? podLabelsOf(OPERATOR), isolation.admit))
    : FOR_NO_POD;
  const policy = { metadata: { ...metadata, name: ISOLATION_POLICY }, spec };
  limit(k8s.networking.v1.NetworkPolicy, workloads, Boolean(isolation), policy, hasPlace);

  const all = Promise.all([hasPlace, Promise.all(made.map((one) => Promise.resolve(one)))]);
  return { quotas, all: all.then((parts) => parts.flat().filter((one) => one !== undefined)) };
}

const hasAny = (limits: object): boolean => Object.keys(limits).length > 0;

function quotaObject(
  namespace: string,
  hard: Record<string, string>,
  waiting: Record<string, string> = {},
): k8s.core.v1.ResourceQuotaArgs {
  const metadata = keptMetadata(QUOTA);
  // The plugin waits for a status that repeats the limits, and with none there is no such status.
  const annotations = {
    ...(metadata.annotations as object),
    ...(hasAny(hard) ? waiting : { "pulumi.com/skipAwait": "true" }),
  };
  return { metadata: { ...metadata, namespace, annotations }, spec: { hard } };
}

/** The operator would make it at the tenant's first function, and the limits must be there by then. */
async function createPodNamespace(
  logicalName: string,
  { name, isolation }: Limited,
  isNeeded: boolean,
  parent: Part,
): Promise<pulumi.Resource[]> {
  const args = { metadata: namespaceMetadata(workloadNamespace(name), isolation) };
  const opts = { parent, retainOnDelete: true };
  let isTheOperators = false;
  const own = await parent.installation.declareIf(
    ({ live, savedAs }) => {
      isTheOperators = live !== undefined && savedAs === undefined;
      return live ? !isTheOperators : isNeeded;
    },
    k8s.core.v1.Namespace,
    logicalName,
    args,
    opts,
  );
  if (own) return [own];
  return isTheOperators && isolation !== undefined ? [new k8s.core.v1.NamespacePatch(logicalName, args, opts)] : [];
}
