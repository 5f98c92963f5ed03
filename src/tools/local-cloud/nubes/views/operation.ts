import type { Operation, PostedValue } from "../state/model";
import type { Store } from "../state/store";
import { escapeText, timestamp } from "../state/wire";
import { descriptors } from "./catalogue";

export function operationView(store: Store, operation: Operation): object {
  const { uid, instance, spec, values, createdAt, submission, job } = operation;
  const end = job?.end;
  const startedAt = job && (end || job.startsAt <= Date.now()) ? job.startsAt : undefined;
  const decided = end && (end.seen || !store.dialect("lateVerdict"));
  if (end) end.seen = true;

  const progress = {
    dtStart: timestamp(startedAt),
    dtFinish: timestamp(end?.at),
    duration: startedAt === undefined ? null : Math.round((end?.at ?? Date.now()) - startedAt) / 1000,
    isSuccessful: decided ? end.error === undefined : null,
  };
  const errorLog = decided && end.error !== undefined ? escapeText(end.error) : null;
  const stageMsg = errorLog && JSON.stringify([["error", errorLog]]);
  return {
    instanceOperationUid: uid,
    instanceUid: instance.uid,
    operation: spec.name,
    svcOperationId: spec.id,
    serviceId: instance.serviceId,
    displayName: instance.name,
    dtCreated: timestamp(createdAt),
    dtUpdated: timestamp(end?.at ?? submission?.at ?? createdAt),
    dtSubmit: timestamp(submission?.at),
    submitResult: submission?.result ?? null,
    ...progress,
    isPending: job !== undefined && startedAt === undefined,
    isInProgress: startedAt !== undefined && !end,
    errorLog,
    cfsParams: () => descriptors(store, spec, values),
    stages: startedAt ? [{ instanceOperationStageUid: uid, stage: spec.name, ...progress, stageMsg }] : [],
  };
}

export function valueView({ uid, param, text }: PostedValue): object {
  return {
    instanceOperationCfsParamUid: uid,
    svcOperationCfsParam: param.code,
    svcOperationCfsParamId: param.id,
    paramValue: text,
  };
}
