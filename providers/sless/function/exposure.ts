// A function with no HTTP trigger is assumed to have no URL (A6). If it has one, anyone can run it: a schedule sends
// nothing by which the pod could tell its call from a stranger's.
import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { workloadNamespace } from "../../../src/clients/sless/assumptions";
import { deleteObject } from "../../../src/clients/sless/objects";
import { hasUnwantedRoute } from "../../../src/clients/sless/route";
import type { Inputs } from "../../core/state";
import type { WorkloadInputs } from "./fields";

/** Fails if the platform publishes a function that nobody asked it to. One that a destroy would delete is deleted, which ends its URL. */
export async function refuseIfExposed(
  api: SlessApi,
  { name, unpublished, artifact, onDelete, __sless }: Inputs & WorkloadInputs,
  { isOurs }: { isOurs: boolean },
): Promise<void> {
  if (!unpublished || artifact.needsRunKey) return;
  const hasTrigger = async (): Promise<boolean> =>
    (await api.list("trigger")).some((trigger) => trigger.type === "http" && trigger.function === name);
  if (!(await hasUnwantedRoute(api, name, hasTrigger))) return;

  const mayDelete = isOurs && !__sless.retained && (onDelete ?? (__sless.adopted ? "retain" : "delete")) === "delete";
  if (mayDelete) await deleteObject(api, "function", name);
  throw new Problem(`the function has no HTTP trigger, yet the platform lets anyone run it at ${api.urlOf(name)}.`, {
    next:
      `${mayDelete ? "It has been deleted, to close that URL." : "It is still there, since this stack may not delete it."} Have the platform's admin ` +
      `check whether it publishes every function, or has left the Service "${name}" in ` +
      `${workloadNamespace(api.namespace)}. If the function may be public, declare an HTTP trigger right after it.`,
  });
}
