// Whose an object in the cluster is, and what to tell someone who is about to write over another's.
import type * as pulumi from "@pulumi/pulumi";
import { titleOf, type Address, type KubernetesObject } from "../../src/clients/kubernetes/cluster";
import { NAMESPACE, PART_OF, REGISTRY_SECRET } from "../../src/clients/kubernetes/sless";
import type { Connection } from "./provider";

/** An object that the program would write, with what the cluster and the stack's state have under its name. */
export interface ObjectWhereabouts extends Address {
  logicalName: string;
  provider?: pulumi.ProviderResource;
  /** Absent when rendering YAML, and in a preview that cannot reach the cluster. */
  connection?: Connection;
  live?: KubernetesObject;
  /** The URN under which the state holds it. */
  savedAs?: string;
  /** Whether `adopt` takes it over, or once did. */
  isAdopted?: boolean;
}

/**
 * On a namespace or a CRD: whether the stack that holds it made it, or found it there. Our label cannot say, since
 * applying ours over another's adds it.
 */
export const ORIGIN = "pulumi-sless/origin";

/**
 * For an object with no such annotation. The server records when each writer last changed its fields, and only the
 * maker can have done so by the time of creation. An object that Pulumi made and later changed loses that proof, which
 * errs on the side of keeping it.
 */
const wasCreatedByPulumi = ({ metadata }: KubernetesObject): boolean =>
  (metadata.managedFields ?? []).some(
    ({ manager, time }) => manager.startsWith("pulumi") && Date.parse(time!) <= Date.parse(metadata.creationTimestamp!),
  );

export interface Origin {
  /** Whether this stack made the object, or is about to. */
  isOurs: boolean;
  /** What to write under `ORIGIN`. It stays as it is from one run to the next, so it never causes an update. */
  mark?: string;
}

export function originOf({ live, savedAs }: ObjectWhereabouts): Origin {
  if (!live) return { isOurs: true, mark: "created" };
  if (!savedAs) return { isOurs: false, mark: "found" };
  const mark = live.metadata.annotations?.[ORIGIN];
  return { isOurs: mark ? mark === "created" : wasCreatedByPulumi(live), mark };
}

/** Deleting one of these deletes objects that others made. */
export const deletesOthersWithIt = ({ kind }: Address): boolean =>
  kind === "Namespace" || kind === "CustomResourceDefinition";

export const isTenant = ({ kind, name }: Address): boolean => kind === "Namespace" && name !== NAMESPACE;

/** A destroy leaves these behind by default, so a new installation expects to find them. */
export const outlivesDestroy = (object: Address): boolean =>
  ["CustomResourceDefinition", "ResourceQuota", "LimitRange", "NetworkPolicy"].includes(object.kind) ||
  isTenant(object);

const listOf = (objects: Address[]): string => objects.map((object) => `\n  - ${titleOf(object)}`).join("");

function remedyFor(object: Address): string {
  if (isTenant(object)) return `To serve this tenant: kubectl label namespace ${object.name} ${PART_OF}=sless`;
  if (object.kind === "Namespace") return `To install into the namespace ${NAMESPACE}, set createNamespace to false.`;
  if (object.kind === "CustomResourceDefinition") return "To use the cluster's own CRDs, set installCrds to false.";
  if (object.name === REGISTRY_SECRET) return "To use that registry login, set registry.existingSecret.";
  return "A cluster has room for one sless. To take this one over, set adopt to true on a Platform.";
}

const remediesFor = (objects: Address[]): string => [...new Set(objects.map(remedyFor))].sort().join("\n");

export function describeForeign(objects: Address[], server: string, urn: string): string {
  const refusal =
    `would write over objects on ${server} that lack the label ${PART_OF}=sless, so it wrote nothing:` +
    `${listOf(objects)}\n${remediesFor(objects)}`;
  if (objects.every(isTenant)) return refusal;
  return (
    `${refusal}\nWarning: if this stack's first \`pulumi up\` failed half-way on this cluster, do not destroy it: that ` +
    `would delete what it wrote over, the namespace ${NAMESPACE} included. First make the stack forget those objects:\n` +
    `  pulumi state delete '${urn.replaceAll("'", "'\\''")}' --target-dependents`
  );
}

export const describeOtherInstallation = (objects: Address[], server: string): string =>
  `is new to this stack, but ${server} already has its objects, so it wrote nothing:${listOf(objects)}\n` +
  `Another stack may have made them, and a destroy of this one would delete them.\n${remediesFor(objects)}`;

export const describeRename = (objects: Address[]): string =>
  `has objects that this stack holds under another name, so it wrote nothing:${listOf(objects)}\n` +
  "Pulumi would write them again, and then delete them. Give it the option `aliases`, with its former name or parent.";

export const describeDroppedAdopt = (objects: Address[]): string =>
  `has no adopt, but these were taken over with it, so it wrote nothing:${listOf(objects)}\n` +
  "Keep adopt set to true. Without it, our guesses would replace their selector, ports and variables.";

export const describeNoOverwrite = (objects: Address[], setting: string): string =>
  `must write over objects that exist, which its Kubernetes plugin would refuse, so it wrote nothing:` +
  `${listOf(objects)}\n${setting}`;
