import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { DEFAULTS, workloadNamespace } from "../../src/clients/sless/assumptions";
import { API_GROUP, keptMetadata, labels } from "./objects";
import type { Part } from "./part";

/** The most that a tenant may have. What it has already stays; Kubernetes refuses more. */
export interface Quota {
  /** How many functions. */
  functions?: number;
  /** How many services. */
  services?: number;
  /** How many triggers. */
  triggers?: number;
  /** How many pods run at once, jobs included. A function has two for a moment when it is updated. */
  pods?: number;
  /** The sum of those pods' memory limits. A container that has none gets 128. */
  memoryMb?: number;
}

const count = z.int().min(0).optional();

/** @internal */
export const quota = z
  .strictObject({ functions: count, services: count, triggers: count, pods: count, memoryMb: count })
  .default({});

const NAME = "sless-quota";

/** As the server would write it. The plugin waits until the quota's status repeats our text. */
function quantityOf(megabytes: number): string {
  if (megabytes === 0) return "0";
  const power = [2, 1, 0].find((power) => megabytes % 1024 ** power === 0)!;
  return `${megabytes / 1024 ** power}${["Mi", "Gi", "Ti"][power]}`;
}

/**
 * sless's objects are counted in the tenant's namespace, and pods in the one where the operator runs them.
 * @internal
 */
export function createQuota(
  name: string,
  tenant: string,
  { pods, memoryMb, ...counts }: Quota,
  namespace: pulumi.Resource,
  parent: Part,
): k8s.core.v1.ResourceQuota[] {
  const quotas: k8s.core.v1.ResourceQuota[] = [];
  const counted = Object.entries(counts).filter(([, most]) => most !== undefined);
  if (counted.length > 0) {
    const hard = Object.fromEntries(counted.map(([plural, most]) => [`count/${plural}.${API_GROUP}`, String(most)]));
    // Kubernetes refuses every such object until it has counted them, which for a new CRD takes up to five minutes.
    const counts = Object.keys(hard).map((key) => `jsonpath={.status.used["${key}"]}`);
    const annotations = { "pulumi.com/waitFor": JSON.stringify(counts) };
    const args = { metadata: { name: NAME, namespace: tenant, labels, annotations }, spec: { hard } };
    quotas.push(parent.declare(k8s.core.v1.ResourceQuota, name, args, { dependsOn: namespace }));
  }
  if (pods === undefined && memoryMb === undefined) return quotas;

  // The operator makes this namespace at the tenant's first function, and the quota must be there by then.
  const workloads = `${name}-workloads`;
  const metadata = { name: NAME, namespace: workloadNamespace(tenant), labels };
  const dependsOn = parent.installation
    .declareIfAbsent(
      k8s.core.v1.Namespace,
      workloads,
      { metadata: keptMetadata(metadata.namespace) },
      { parent, retainOnDelete: true },
    )
    .then((made) => (made ? [made] : []));
  const hard: Record<string, string> = {};
  if (pods !== undefined) hard.pods = String(pods);
  if (memoryMb !== undefined) {
    hard["limits.memory"] = quantityOf(memoryMb);
    // Under such a quota, Kubernetes refuses a pod that has no limit.
    const memory = { memory: quantityOf(DEFAULTS.memoryMb) };
    const limits = [{ type: "Container", default: memory, defaultRequest: memory }];
    parent.declare(k8s.core.v1.LimitRange, workloads, { metadata, spec: { limits } }, { dependsOn });
  }
  return [...quotas, parent.declare(k8s.core.v1.ResourceQuota, workloads, { metadata, spec: { hard } }, { dependsOn })];
}
