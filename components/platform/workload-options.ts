import { z } from "zod";
import { objectName, rule, text, variableName } from "./arguments";
import { credential, type Credential } from "./credentials";

/** What the operator and the console both take. Any change restarts the pod. */
export interface WorkloadOptions {
  /** More variables. A plain string stands in the Deployment; an Output goes into a Secret. */
  env?: Record<string, Credential>;
  /** Secrets for pulling the image, besides `sless-registry-auth`. */
  pullSecrets?: string[];
  /** Replaces the container's requests and limits. */
  resources?: {
    /** Such as `{ cpu: "100m", memory: "256Mi" }`. */
    requests?: Record<string, string>;
    /** Such as `{ memory: "1Gi" }`. */
    limits?: Record<string, string>;
  };
  /**
   * Runs it as this user, and never as root.
   * @default the image's user
   */
  runAsUser?: number;
  /**
   * How long the new pod may take to become ready.
   * @default 600
   */
  rolloutTimeoutSec?: number;
  /** The labels of the nodes that it may run on. */
  nodeSelector?: Record<string, string>;
  /** The taints of nodes that it may run on all the same. */
  tolerations?: Toleration[];
  /** A PriorityClass, which must exist. */
  priorityClassName?: string;
  /** For the pod, such as `{ "prometheus.io/scrape": "true", "prometheus.io/port": "8080" }`. */
  podAnnotations?: Record<string, string>;
  /**
   * How long the old pod keeps running after the new one is ready, so that calls in progress can finish. Warning: the
   * operator is not known to elect a leader, so for that long two of them act on every function.
   * @default 0, and Kubernetes kills the pod 30 s after telling it to stop
   */
  drainSec?: number;
}

/** As in a pod's spec. */
export interface Toleration {
  /** The taint's key. Without it, and with `Exists`, every taint. */
  key?: string;
  /**
   * Whether the taint's value counts.
   * @default "Equal"
   */
  operator?: "Equal" | "Exists";
  /** The taint's value, for `Equal`. */
  value?: string;
  /** Without it, every effect. */
  effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
  /** For `NoExecute`: how long the pod may stay. */
  tolerationSeconds?: number;
}

const toleration = z
  .strictObject({
    key: text.optional(),
    operator: z.enum(["Equal", "Exists"]).optional(),
    value: z.string().optional(),
    effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
    tolerationSeconds: z.int().min(0).optional(),
  })
  .check(
    rule("key", 'is required, unless operator is "Exists"', ({ key, operator }) => key || operator === "Exists"),
    rule("value", 'contradicts "Exists"', ({ value, operator }) => !(value && operator === "Exists")),
  );

const quantities = z
  .record(z.string(), text.regex(/^[\d.]+[a-zA-Z]{0,2}$/, "must be a quantity, such as 500m or 256Mi"))
  .optional();

/** @internal */
export const workloadOptions = {
  env: z.record(variableName, credential("env", z.string())).default({}),
  pullSecrets: z.array(objectName).default([]),
  resources: z.strictObject({ requests: quantities, limits: quantities }).optional(),
  runAsUser: z.int().min(1).optional(),
  rolloutTimeoutSec: z.int().min(1).default(600),
  nodeSelector: z.record(text, z.string().trim()).default({}),
  tolerations: z.array(toleration).default([]),
  priorityClassName: objectName.optional(),
  podAnnotations: z.record(text, z.string()).default({}),
  drainSec: z.int().min(0).max(3600).default(0),
};

/**
 * The names of a workload's variables, each of which can be changed.
 * @internal
 */
export function variableNames<K extends string>(
  defaults: Record<K, string>,
): z.ZodPrefault<z.ZodType<Record<K, string>, object>> {
  const shape = Object.entries<string>(defaults).map(([key, name]) => [key, variableName.default(name)]);
  return (z.strictObject(Object.fromEntries(shape)) as z.ZodType as z.ZodType<Record<K, string>, object>).prefault({});
}

/** @internal */
export const eachVariableOnce = rule<{ env: object; variableNames: object }>(
  "env",
  "must not set a variable that an argument sets, and variableNames must not use a name twice",
  ({ env, variableNames }) => {
    const all = [...Object.keys(env ?? {}), ...Object.values(variableNames ?? {})];
    return new Set(all).size === all.length;
  },
);
