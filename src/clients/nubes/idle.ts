import { NotYet } from "../../base/http/deadline";
import { operationSchedule } from "../../base/http/schedule";
import { Problem } from "../../base/problem";
import type { NubesApi } from "./api";
import { WAITS } from "./assumptions";
import type { Instance } from "./wire";

/** Waits until no operation runs on the instance, and returns it as it is then. */
export async function awaitIdle(api: NubesApi, start: Instance): Promise<Instance> {
  if (!start.isBusy) return start;
  const look = async (waitedMs: number): Promise<Instance | NotYet> => {
    const stray = waitedMs > WAITS.strayDraftMs && (await onlyDrafted(api, start));
    const instance = (await api.getInstance(start.uid)) ?? { ...start, isBusy: false, isDeleted: true };
    if (stray || !instance.isBusy) return { ...instance, isBusy: false };
    return new NotYet("an operation that this run did not start is under way", {
      next: "Nothing was changed. Check the instance's operations in the Nubes console.",
    });
  };
  // Stacks that wait for the same operation should not all wake at once.
  return api.deadline.until(
    `instance "${start.name}" to be idle`,
    look,
    (ms) => operationSchedule(ms) * (0.5 + Math.random()),
  );
}

/** A draft that nobody ran may keep the flags up for good. If an operation runs behind it, the lock still refuses us. */
async function onlyDrafted(api: NubesApi, instance: Instance): Promise<boolean> {
  const rows = await api.listInstances(instance.name, instance.serviceId);
  const uid = rows.find((row) => row.uid === instance.uid)?.lastOperationUid;
  return uid === undefined || (await api.getOperation(uid, instance.uid))?.phase !== "under way";
}

/** Also waits out any status that we do not know. The result may be a deleted instance. */
export function awaitSettled(api: NubesApi, start: Instance): Promise<Instance> {
  let next: Instance | undefined = start;
  const look = async (): Promise<Instance | NotYet> => {
    const found = next ?? (await api.getInstance(start.uid));
    next = undefined;
    const instance = found ? await awaitIdle(api, found) : { ...start, isDeleted: true };
    if (instance.isDeleted || instance.isShell || ["running", "suspended"].includes(instance.status)) return instance;
    return new NotYet(`its status is "${instance.status}"`, { next: "Look at it in the Nubes console." });
  };
  return api.deadline.until(`instance "${start.name}" to settle`, look, operationSchedule);
}

export function gone(instance: Pick<Instance, "uid">): never {
  throw new Problem(`the instance ${instance.uid} does not exist, or belongs to another account.`, {
    next: "Check its id. If it was deleted outside Pulumi, run `pulumi refresh`, then `pulumi up`.",
  });
}
