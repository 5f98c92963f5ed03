import type * as k8s from "@pulumi/kubernetes";
import { z } from "zod";
import { NAMESPACE, PART_OF } from "../../src/clients/kubernetes/sless";

export const FIELD_MANAGER = "pulumi-sless";
export const labels = { [PART_OF]: "sless" };

/** @internal */
export const inNamespace = (name: string): k8s.types.input.meta.v1.ObjectMeta => ({
  name,
  namespace: NAMESPACE,
  labels,
});

/**
 * For what outlives a destroy. Pulumi's own field manager has a random name, so after a reinstall the old one would
 * conflict with every change.
 * @internal
 */
export const keptMetadata = (name: string): k8s.types.input.meta.v1.ObjectMeta => ({
  name,
  labels,
  annotations: { "pulumi.com/patchFieldManager": FIELD_MANAGER },
});

/**
 * Finalizers can hold a namespace for ever.
 * @internal
 */
export const NAMESPACE_TIMEOUT_SEC = 300;
/** @internal */
export const NAMESPACE_TIMEOUTS = { delete: `${NAMESPACE_TIMEOUT_SEC}s` };

/** What a destroy does with something that holds tenants' functions. */
export type OnDelete = "retain" | "delete";

/** @internal */
export const onDelete = z.enum(["retain", "delete"]).default("retain");
