import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { namespaceOfSubject } from "../../src/clients/sless/assumptions";
import { typeTest } from "../../providers/core/type-test";
import { API_GROUP, NAMESPACE } from "../../src/clients/kubernetes/sless";
import { byForm, check, label, rule, text } from "./arguments";
import { SLESS_RESOURCES } from "./crds";
import { entriesAt } from "./edits";
import { isolation, type Isolation, POD_SECURITY } from "./isolation";
import { labels, NAMESPACE_TIMEOUTS, onDelete, type OnDelete } from "./objects";
import { Part } from "./part";
import { quota, type Quota } from "./quota";
import { MANAGE, READ, roleRef } from "./rbac";
import { editWith } from "./takeover";
import { createLimits, namespaceMetadata } from "./tenant-limits";

/** Someone who is given a role. */
export interface Subject {
  /** As in a RoleBinding. */
  kind: "User" | "Group" | "ServiceAccount";
  /** As the cluster knows it. */
  name: string;
  /** A ServiceAccount's. */
  namespace?: string;
}

/** A tenant of the platform. */
export interface TenantArgs {
  /** The namespace, such as `sless-0123456789abcdef`. Give this or `subject`. */
  name?: string;
  /** The `sub` of the tenant's token, letter for letter. The namespace is derived from it, as the tenant's programs do. */
  subject?: string;
  /** The most that the tenant may have. */
  quota?: Quota;
  /**
   * Its namespaces enforce a pod security level, and its functions are reached only from its own pods, the operator and
   * the ingress of a `Domain`.
   * @default true, unless the installation is adopted
   */
  isolation?: boolean | Isolation;
  /** Who may read the tenant's sless objects with kubectl. Warning: those hold the functions' variables. */
  viewers?: Subject[];
  /** Who may also change them. */
  editors?: Subject[];
  /**
   * Warning: deleting the namespace deletes the tenant's functions.
   * @default "retain"
   */
  onDelete?: OnDelete;
}

const WORKLOAD_PREFIX = "sless-fn-";
const LONGEST_NAME = 63 - WORKLOAD_PREFIX.length;

const tenantName = label
  .max(LONGEST_NAME, `is over ${LONGEST_NAME} characters, which leaves no room for ${WORKLOAD_PREFIX} before it`)
  .refine(
    (name) => name !== NAMESPACE && !name.startsWith(WORKLOAD_PREFIX) && !name.startsWith("kube-"),
    `cannot be ${NAMESPACE}, ${WORKLOAD_PREFIX}* or kube-*, which belong to the operator and to Kubernetes`,
  );

const subjects = z
  .array(
    z
      .strictObject({ kind: z.enum(["User", "Group", "ServiceAccount"]), name: text, namespace: label.optional() })
      .check(
        rule("namespace", "is required for a ServiceAccount, and only for that", ({ kind, namespace }) => {
          return (kind === "ServiceAccount") === (namespace !== undefined);
        }),
      ),
  )
  .default([]);

const schema = z
  .strictObject({
    name: tenantName.optional(),
    subject: text.optional(),
    quota,
    isolation,
    viewers: subjects,
    editors: subjects,
    onDelete: onDelete.unwrap().optional(),
  })
  .check(
    rule("name", "is required, or subject", ({ name, subject }) => (name ?? subject) !== undefined),
    rule("subject", "contradicts name: give one or the other", ({ name, subject }) => !(name && subject)),
  )
  .transform(({ name, subject, ...rest }) => ({ ...rest, name: name ?? namespaceOfSubject(subject!) }));

/** @internal */
export const tenant = byForm<TenantArgs & { name: string }>((value) =>
  typeof value === "string" ? tenantName.transform((name) => ({ name })) : schema,
);

/** @internal */
export const tenants = z
  .array(tenant)
  .refine((list) => new Set(list.map(({ name }) => name)).size === list.length, "names a tenant twice")
  .default([]);

/**
 * A tenant's namespace, which the API needs before it takes that tenant's first function.
 * @example
 * new Tenant("shop", { name: "shop", viewers: [{ kind: "Group", name: "support" }] });
 */
export class Tenant extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Tenant`. */
  static override readonly isInstance = typeTest<Tenant>("sless:platform:Tenant");

  /** The tenant's namespace. */
  readonly namespace: k8s.core.v1.Namespace;
  /** What holds it to its `quota`. */
  readonly quotas: k8s.core.v1.ResourceQuota[];
  /** The roles of its `viewers` and `editors`. */
  readonly roles: k8s.rbac.v1.Role[] = [];
  /** What gives them those roles. */
  readonly roleBindings: k8s.rbac.v1.RoleBinding[] = [];

  /** @internal Its quotas and policies. */
  readonly limits: Promise<pulumi.Resource[]>;

  constructor(name: string, args: TenantArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = check(`Tenant "${name}"`, schema, args);
    super("Tenant", name, opts);

    const isolated = settings.isolation ?? (this.installation.adopt ? undefined : isolation.parse(true));
    const metadata = namespaceMetadata(settings.name, isolated);
    const takeover = editWith(() =>
      isolated ? entriesAt(["metadata", "labels"], { [POD_SECURITY]: isolated.podSecurity }) : [],
    );
    this.namespace = this.declare(
      k8s.core.v1.Namespace,
      name,
      { metadata },
      { retainOnDelete: settings.onDelete !== "delete", customTimeouts: NAMESPACE_TIMEOUTS, takeover },
    );
    const limits = createLimits(name, { ...settings, namespace: this.namespace, isolation: isolated }, this);
    [this.quotas, this.limits] = [limits.quotas, limits.all];
    if (settings.viewers.length > 0) this.grant(name, settings.name, "viewer", READ, settings.viewers);
    if (settings.editors.length > 0) this.grant(name, settings.name, "editor", MANAGE, settings.editors);
    this.registerOutputs();
  }

  private grant(name: string, namespace: string, title: string, verbs: string[], subjects: Subject[]): void {
    const metadata = { name: `sless-${title}`, namespace, labels };
    const opts = { dependsOn: this.namespace };
    const rules = [{ apiGroups: [API_GROUP], resources: SLESS_RESOURCES, verbs }];
    const role = this.declare(k8s.rbac.v1.Role, `${name}-${title}`, { metadata, rules }, opts);
    const binding = { metadata, subjects, roleRef: roleRef("Role", role) };
    this.roles.push(role);
    this.roleBindings.push(this.declare(k8s.rbac.v1.RoleBinding, `${name}-${title}`, binding, opts));
  }
}
