// What `adopt` does with one object that is already in the cluster.
import * as pulumi from "@pulumi/pulumi";
import {
  pathOf,
  titleOf,
  type Address,
  type Cluster,
  type FieldSet,
  type KubernetesObject,
} from "../../src/clients/kubernetes/cluster";
import { OPERATOR, REGISTRY_SECRET } from "../../src/clients/kubernetes/sless";
import { describeEdit, entriesAt, valueAt, withValue, type Edit, type PathSegment } from "./edits";
import { FIELD_MANAGER, labels } from "./objects";

/** Marks an object that was taken over. It lists the removable fields that the program has set, as JSON. */
const ADOPTED = "pulumi-sless/adopted";
const ANNOTATIONS = ["metadata", "annotations"];

export const wasAdopted = ({ metadata }: KubernetesObject): boolean => metadata.annotations?.[ADOPTED] !== undefined;

/** What a part sees when it decides what a takeover changes. */
export interface TakeoverContext {
  cluster: Cluster;
  /** The installation's object of that kind and name, if it is one that is taken over. */
  adopted<T>(kind: string, name: string): T | undefined;
}

/** How an object is taken over. Without one, each field that we would write replaces the live one. */
export interface TakeoverRules<T = never> {
  /** `live` is absent for an object that is made anew. It may have to fit one that is taken over. */
  edits(live: T | undefined, context: TakeoverContext): Edit[] | Promise<Edit[]>;
  /** Before the first takeover, and before any write: why it must not go ahead. */
  objection?(live: T, context: TakeoverContext): Promise<string | undefined>;
}

/** For an object in which the program sets nothing. */
export const keepAsItIs: TakeoverRules<unknown> = { edits: () => [] };

/** For an object that only needs `edits` if it is taken over. */
export const editWith = <T>(edits: (live: T) => Edit[] | Promise<Edit[]>): TakeoverRules<T> => ({
  edits: (live) => (live ? edits(live) : []),
});

export function replaceFields(args: pulumi.Inputs): Edit[] {
  const { metadata, ...fields } = args;
  return [
    ...entriesAt(ANNOTATIONS, metadata.annotations),
    ...Object.entries(fields).map(([key, value]) => ({ path: [key], value })),
  ];
}

/** An adopted workload outlives a destroy, so what it runs on must too, even if this stack made that. */
export function isNeededBy(workload: Address, { kind, name, namespace }: Address): boolean {
  if (workload.kind !== "Deployment" || kind === "Ingress" || kind === "HTTPRoute") return false;
  if (kind === "CustomResourceDefinition") return workload.name === OPERATOR;
  return name === workload.name || (namespace === workload.namespace && name === REGISTRY_SECRET);
}

/**
 * The live object, as arguments. All of it is stated again, and not only our changes: at its first update the plugin
 * takes over every field that kubectl wrote, and then removes those that the arguments lack.
 */
function asArguments(live: KubernetesObject): unknown {
  const { name, namespace, labels, annotations, finalizers, ownerReferences } = live.metadata;
  const dropped = [
    ["status"],
    // It repeats the whole object, secrets included.
    [...ANNOTATIONS, "kubectl.kubernetes.io/last-applied-configuration"],
    [...ANNOTATIONS, "deployment.kubernetes.io/revision"],
  ];
  const metadata = { name, namespace, labels, annotations, finalizers, ownerReferences };
  return dropped.reduce<unknown>((tree, path) => withValue(tree, path, undefined), { ...live, metadata });
}

/** Whatever is read from the cluster, and could be a credential, enters the state as a secret. */
function hideValues(tree: unknown, key?: string): unknown {
  if (typeof tree !== "object" || tree === null || pulumi.Output.isInstance(tree)) return tree;
  if (key && ["data", "env", "args", "command", "httpHeaders"].includes(key)) return pulumi.secret(tree);
  if (Array.isArray(tree)) return tree.map((item) => hideValues(item));
  return Object.fromEntries(Object.entries(tree).map(([name, value]) => [name, hideValues(value, name)]));
}

export const applyEdits = (tree: unknown, edits: Edit[]): pulumi.Inputs =>
  edits.reduce((edited, { path, value }) => withValue(edited, path, value), tree) as pulumi.Inputs;

/** The arguments that make `live` ours. Given the object that they lead to, it returns the same ones again. */
export function adoptedArguments(live: KubernetesObject, edits: Edit[]): pulumi.Inputs {
  const removable = edits.filter((edit) => edit.removable).map(({ path }) => path);
  const now = new Set(removable.map((path) => JSON.stringify(path)));
  const earlier = JSON.parse(
    (valueAt(live, [...ANNOTATIONS, ADOPTED]) as string | undefined) ?? "[]",
  ) as PathSegment[][];
  const removals = earlier.filter((path) => !now.has(JSON.stringify(path))).map((path) => ({ path, value: undefined }));
  const marks = entriesAt(ANNOTATIONS, {
    [ADOPTED]: JSON.stringify(removable),
    "pulumi.com/patchFieldManager": FIELD_MANAGER,
    "pulumi.com/patchForce": "true",
  });
  const all = [...removals, ...edits, ...marks, ...entriesAt(["metadata", "labels"], labels)];
  return hideValues(applyEdits(asArguments(live), all)) as pulumi.Inputs;
}

/** The engine shows a takeover as a create, so this says what it really changes. */
export async function describeTakeover(address: Address, live: KubernetesObject, edits: Edit[]): Promise<string> {
  const lines = (await Promise.all(edits.map((edit) => describeEdit(edit, live)))).filter(Boolean);
  const changes = lines.length > 0 ? `this changes:${lines.map((line) => `\n  ${line}`).join("")}` : "nothing changes.";
  return `Takes over ${titleOf(address)}, which a destroy keeps. Besides our label and marks, ${changes}`;
}

const union = (a: FieldSet, b: FieldSet = {}): FieldSet =>
  Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a[key] ?? {}, b[key])]));

/**
 * An apply cannot remove a field that another writer owns, so a variable could not move from the Deployment into a
 * Secret. This records our field manager as the owner of every field, and changes none. It fails if the object has
 * changed since it was read.
 */
export async function claimFields(cluster: Cluster, address: Address, { metadata }: KubernetesObject): Promise<void> {
  const { managedFields = [], resourceVersion } = metadata;
  const written = managedFields.filter(({ subresource }) => subresource !== "status");
  if (written.length === 0) return;
  const ours = {
    manager: FIELD_MANAGER,
    operation: "Apply",
    apiVersion: address.apiVersion,
    fieldsType: "FieldsV1",
    fieldsV1: written.reduce<FieldSet>((all, { fieldsV1 }) => union(all, fieldsV1), {}),
  };
  const statuses = managedFields.filter((entry) => !written.includes(entry));
  await cluster.patch(pathOf(address), { metadata: { resourceVersion, managedFields: [ours, ...statuses] } });
}
