import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { typeTest } from "../../providers/core/type-test";
import { API_GROUP, NAMESPACE, OPERATOR } from "../../src/clients/kubernetes/sless";
import { check, text } from "./arguments";
import { SLESS_RESOURCES } from "./crds";
import { itemsAt } from "./edits";
import type { DeclareOptions } from "./installation";
import { inNamespace, labels } from "./objects";
import { Part } from "./part";
import { editWith, keepAsItIs } from "./takeover";

/** A rule of a Kubernetes role. */
export interface PolicyRule {
  /** `""` is the core group. */
  apiGroups: string[];
  /** Plural names, such as `configmaps`. */
  resources: string[];
  /** Such as `get`, `list` and `watch`. */
  verbs: string[];
  /** Limits the rule to the objects of these names. */
  resourceNames?: string[];
}

/** What `Rbac` takes. */
export interface RbacArgs {
  /** More rules for the operator's ClusterRole. No wildcards, and `get` on a whole kind needs `list` and `watch`. */
  extraRules?: PolicyRule[];
}

// controller-runtime reads through a cache, so even a single get lists and watches the whole kind.
/** @internal */
export const READ = ["get", "list", "watch"];
/** @internal */
export const MANAGE = [...READ, "create", "update", "patch", "delete"];

const sub = (subresource: string): string[] => SLESS_RESOURCES.map((resource) => `${resource}/${subresource}`);

type Grant = [apiGroup: string, resources: string[], verbs: string[], reason: string];

const CLUSTER_WIDE: Grant[] = [
  [API_GROUP, SLESS_RESOURCES, MANAGE, "serve the API, and keep annotations and finalizers"],
  [API_GROUP, sub("status"), ["get", "update", "patch"], "report phases"],
  [API_GROUP, sub("finalizers"), ["update"], "own the objects that it makes"],
  ["", ["secrets"], [...READ, "create"], "copy the pull secret to each workload namespace"],
  ["", ["namespaces"], [...READ, "create"], "make each tenant's workload namespace"],
  ["apps", ["deployments"], MANAGE, "run functions and services"],
  ["", ["services"], MANAGE, "give each function an address"],
  ["networking.k8s.io", ["ingresses"], MANAGE, "publish HTTP triggers"],
  ["batch", ["jobs"], [...READ, "create", "delete"], "build images and run jobs"],
  ["batch", ["cronjobs"], MANAGE, "fire cron triggers"],
  ["", ["pods"], READ, "find a job's pod"],
  ["", ["pods/log"], ["get"], "keep a job's output"],
  ["", ["events"], ["create", "patch"], "record what it did"],
];
const OWN_NAMESPACE: Grant[] = [
  ["coordination.k8s.io", ["leases"], ["get", "create", "update"], "elect a leader, if the image does"],
];

const toRule = ([apiGroup, resources, verbs]: Grant): PolicyRule => ({ apiGroups: [apiGroup], resources, verbs });

/** The reasons travel with the role, for whoever audits the cluster. */
const reasonsOf = (grants: Grant[]): Record<string, string> => ({
  "kubernetes.io/description": grants.map(([, resources, , why]) => `${resources.join(", ")}: to ${why}`).join("\n"),
});

const names = (item: z.ZodString): z.ZodType<string[]> =>
  z.array(item.refine((value) => !value.includes("*"), "cannot be a wildcard: name what is needed")).min(1);

const canBeCached = ({ resources, verbs, resourceNames }: PolicyRule): boolean =>
  !verbs.includes("get") ||
  resourceNames !== undefined ||
  resources.every((resource) => resource.includes("/")) ||
  READ.every((verb) => verbs.includes(verb));

/** @internal */
export const extraRules = z
  .array(
    z
      .strictObject({
        apiGroups: names(z.string()),
        resources: names(text),
        verbs: names(text.toLowerCase()),
        resourceNames: names(text).optional(),
      })
      .refine(canBeCached, "grants get without list and watch, which the operator's cache needs for any read"),
  )
  .default([]);

/**
 * The operator's ServiceAccount and what it may do. Warning: that includes reading every Secret in the cluster.
 * @example
 * const rbac = new Rbac("sless", {
 *   extraRules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list", "watch"] }],
 * });
 */
export class Rbac extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Rbac`. */
  static override readonly isInstance = typeTest<Rbac>("sless:platform:Rbac");

  /** The account `sless-operator`, in `sless`. */
  readonly serviceAccount: k8s.core.v1.ServiceAccount;
  /** What it may do in every namespace. */
  readonly clusterRole: k8s.rbac.v1.ClusterRole;
  /** Gives it `clusterRole`. */
  readonly clusterRoleBinding: k8s.rbac.v1.ClusterRoleBinding;
  /** What else it may do in `sless`. */
  readonly role: k8s.rbac.v1.Role;
  /** Gives it `role`. */
  readonly roleBinding: k8s.rbac.v1.RoleBinding;

  constructor(name: string, args: RbacArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    const settings = check(`Rbac "${name}"`, z.strictObject({ extraRules }), args);
    super("Rbac", name, opts);

    const clusterWide = { name: OPERATOR, labels };
    const namespaced = inNamespace(OPERATOR);
    this.serviceAccount = this.declare(
      k8s.core.v1.ServiceAccount,
      name,
      { metadata: namespaced },
      { takeover: keepAsItIs },
    );
    const account = { kind: "ServiceAccount", name: OPERATOR, namespace: NAMESPACE };
    const subjects = [{ ...account, name: this.serviceAccount.metadata.name }];

    // A takeover only adds: the operator may need a right that we do not know of, and others may share its role.
    const adding = (key: string, items: object[]): DeclareOptions => ({
      takeover: editWith(() => itemsAt([key], items)),
    });
    const rules = [...CLUSTER_WIDE.map(toRule), ...settings.extraRules];
    this.clusterRole = this.declare(
      k8s.rbac.v1.ClusterRole,
      name,
      { metadata: { ...clusterWide, annotations: reasonsOf(CLUSTER_WIDE) }, rules },
      adding("rules", rules),
    );
    this.clusterRoleBinding = this.declare(
      k8s.rbac.v1.ClusterRoleBinding,
      name,
      { metadata: clusterWide, subjects, roleRef: roleRef("ClusterRole", this.clusterRole) },
      adding("subjects", [account]),
    );
    this.role = this.declare(
      k8s.rbac.v1.Role,
      name,
      { metadata: { ...namespaced, annotations: reasonsOf(OWN_NAMESPACE) }, rules: OWN_NAMESPACE.map(toRule) },
      adding("rules", OWN_NAMESPACE.map(toRule)),
    );
    this.roleBinding = this.declare(
      k8s.rbac.v1.RoleBinding,
      name,
      { metadata: namespaced, subjects, roleRef: roleRef("Role", this.role) },
      adding("subjects", [account]),
    );
    this.registerOutputs();
  }
}

/** @internal */
export function roleRef(
  kind: string,
  role: k8s.rbac.v1.Role | k8s.rbac.v1.ClusterRole,
): k8s.types.input.rbac.v1.RoleRef {
  return { apiGroup: "rbac.authorization.k8s.io", kind, name: role.metadata.name };
}
