import type * as k8s from "@pulumi/kubernetes";
import { z } from "zod";
import { DEFAULTS } from "../../src/clients/sless/assumptions";
import { API_GROUP } from "../../src/clients/kubernetes/sless";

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
  /** The sum of their CPU limits, in cores. */
  cpu?: number;
  /**
   * With `cpu`: the limit of a container that has none, as no function has. So `cpu` allows `cpu / cpuPerPod` pods.
   * @default 0.5
   */
  cpuPerPod?: number;
}

const count = z.int().min(0).optional();
const cores = z.number().min(0).max(999).multipleOf(0.001);

/** @internal */
export const quota = z
  .strictObject({
    functions: count,
    services: count,
    triggers: count,
    pods: count,
    memoryMb: count,
    cpu: cores.optional(),
    cpuPerPod: cores.positive().optional(),
  })
  .default({});

export const QUOTA = "sless-quota";
const CPU_PER_POD = 0.5;
/** Most functions are idle, and a request as high as the limit would fill the nodes with them. */
const CPU_REQUEST = 0.05;

/** As the server would write it. The plugin waits until the quota's status repeats our text. */
function quantityOf(megabytes: number): string {
  if (megabytes === 0) return "0";
  const power = [2, 1, 0].find((power) => megabytes % 1024 ** power === 0)!;
  return `${megabytes / 1024 ** power}${["Mi", "Gi", "Ti"][power]}`;
}

const cpuQuantityOf = (cpu: number): string => (Number.isInteger(cpu) ? String(cpu) : `${Math.round(cpu * 1000)}m`);

/**
 * What is counted in the tenant's own namespace.
 * @internal
 */
export function objectLimits({ functions, services, triggers }: Quota): Record<string, string> {
  const counted = Object.entries({ functions, services, triggers }).filter(([, most]) => most !== undefined);
  return Object.fromEntries(counted.map(([plural, most]) => [`count/${plural}.${API_GROUP}`, String(most)]));
}

/**
 * What is counted where the operator runs its pods.
 * @internal
 */
export function podLimits({ pods, memoryMb, cpu }: Quota): Record<string, string> {
  return {
    ...(pods !== undefined && { pods: String(pods) }),
    ...(memoryMb !== undefined && { "limits.memory": quantityOf(memoryMb) }),
    ...(cpu !== undefined && { "limits.cpu": cpuQuantityOf(cpu) }),
  };
}

/**
 * Under a quota of limits, Kubernetes refuses a pod that has none.
 * @internal
 */
export function containerDefaults({ memoryMb, cpu, cpuPerPod }: Quota): k8s.types.input.core.v1.LimitRangeItem[] {
  if (memoryMb === undefined && cpu === undefined) return [];
  const memory = memoryMb !== undefined && { memory: quantityOf(DEFAULTS.memoryMb) };
  const limit = cpuPerPod ?? CPU_PER_POD;
  const withCpu = (value: number): Record<string, string> => ({
    ...memory,
    ...(cpu !== undefined && { cpu: cpuQuantityOf(value) }),
  });
  return [{ type: "Container", default: withCpu(limit), defaultRequest: withCpu(Math.min(limit, CPU_REQUEST)) }];
}
