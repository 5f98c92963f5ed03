import { randomUUID } from "node:crypto";
import { unrunDrafts, type Instance, type Operation } from "./state/model";
import type { Store } from "./state/store";
import { checkValue } from "./state/values";
import { location, refusalBody, refuse, Rejection } from "./state/wire";

export function createDraft(store: Store, instance: Instance, name: string, specId?: number | null): Operation {
  const spec = store.offeredOperations(instance).find((offered) => offered.name === name);
  if (!spec) refuseNotOffered(instance, name);
  if (specId && specId !== spec.id) refuse(400, `svcOperationId ${specId} is not operation '${name}'`);

  const earlier = unrunDrafts(instance).find(({ spec }) => spec.name === name);
  if (earlier && store.dialect("secondDraftRefused")) {
    throw new Rejection(409, refusalBody(409, "The instance has such a draft"), location(earlier.uid));
  }
  return store.addOperation(instance, spec);
}

export function refuseNotOffered(instance: Instance, operation: string): never {
  refuse(400, `Operation '${operation}' is not available for an instance in status '${instance.status}'`);
}

/** Sets one value of a draft; with `valueUid`, overwrites that one. */
export function postValue(store: Store, draft: Operation, paramId: number, text: string, valueUid?: string): void {
  if (draft.submission) refuse(400, "The operation has already been submitted");
  const param = draft.spec.params.find(({ id }) => id === paramId);
  if (!param) refuse(400, `Operation '${draft.spec.name}' has no parameter ${paramId}`);
  checkValue(param, text, store.instancesOf(draft.instance.account));

  const earlier = draft.values.filter((value) => value.param === param);
  if (valueUid !== undefined) {
    const value = earlier.find(({ uid }) => uid === valueUid.toLowerCase());
    (value ?? refuse(404, `Parameter value ${valueUid} not found`)).text = text;
  } else if (earlier[0] && store.dialect("repeatedParam") === "overwrites") {
    earlier[0].text = text;
  } else {
    draft.values.push({ uid: randomUUID(), param, text });
  }
}
