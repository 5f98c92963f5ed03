// What keeps one tenant's pods from the nodes, and from other tenants' pods.
import type * as k8s from "@pulumi/kubernetes";
import { z } from "zod";
import { NAMESPACE } from "../../src/clients/kubernetes/sless";
import { byForm, label, text } from "./arguments";

/** How a tenant is kept apart from the rest. */
export interface Isolation {
  /**
   * The pod security level that its two namespaces enforce.
   * @default "baseline"
   */
  podSecurity?: "restricted" | "baseline" | "privileged";
  /** Who else may reach its functions: namespaces, such as `monitoring`, and networks, such as `10.0.0.0/8`. */
  admit?: string[];
}

type Peer = k8s.types.input.networking.v1.NetworkPolicyPeer;
type PolicySpec = k8s.types.input.networking.v1.NetworkPolicySpec;

export const ISOLATION_POLICY = "sless-isolation";
export const POD_SECURITY = "pod-security.kubernetes.io/enforce";

/** @internal */
export const network = text.refine(
  (value) => z.cidrv4().safeParse(value).success || z.cidrv6().safeParse(value).success,
  "must be a network, such as 10.0.0.0/8, or 203.0.113.7/32 for one address",
);

const settings = z.strictObject({
  podSecurity: z.enum(["restricted", "baseline", "privileged"]).default("baseline"),
  admit: z.array(byForm((value) => (/[.:/]/.test(String(value)) ? network : label))).default([]),
});

/** @internal */
export type IsolationSettings = z.output<typeof settings>;

/**
 * Undefined leaves the choice to the installation.
 * @internal
 */
export const isolation = byForm<IsolationSettings | false | undefined>((value) => {
  if (value === undefined || value === false) return z.custom<false | undefined>().optional();
  return value === true ? z.any().transform(() => settings.parse({})) : settings;
});

/** @internal */
export const inNamespaceNamed = (name: string): Peer => ({
  namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
});

/**
 * A policy that stays, and does nothing. One that admitted everyone would undo the admin's own policies.
 * @internal
 */
export const FOR_NO_POD: PolicySpec = {
  podSelector: { matchLabels: { "pulumi-sless/matches": "no-pod" } },
  policyTypes: ["Ingress"],
};

/**
 * For the namespace where the tenant's functions run.
 * @internal
 */
export function isolationPolicy(tenant: string, operatorLabels: Record<string, string>, admit: string[]): PolicySpec {
  const from: Peer[] = [
    { podSelector: {} },
    inNamespaceNamed(tenant),
    // Not all of its namespace: builds run there, and they run tenants' install scripts.
    { ...inNamespaceNamed(NAMESPACE), podSelector: { matchLabels: operatorLabels } },
    ...admit.map((one) => (one.includes("/") ? { ipBlock: { cidr: one } } : inNamespaceNamed(one))),
  ];
  return { podSelector: {}, policyTypes: ["Ingress"], ingress: [{ from }] };
}
