import { runningJobs, unrunDrafts, withoutGhosts, type Instance, type Params } from "../state/model";
import type { Services } from "../services";
import type { Store } from "../state/store";
import { asText, masked } from "../state/values";
import { refuse, timestamp } from "../state/wire";
import { operationRefs } from "./catalogue";

function summary(store: Store, instance: Instance): object {
  const inTransit = runningJobs(instance).length > 0 && store.dialect("transitionalStatus");
  return {
    instanceUid: instance.uid,
    displayName: instance.name,
    descr: () => (store.dialect("descrReturned") ? instance.descr : undefined),
    serviceId: instance.serviceId,
    explainedStatus: inTransit ? "Operation pending" : instance.status,
    isDeleted: instance.status === "deleted",
  };
}

export function rowView(store: Store, instance: Instance): object {
  const last = instance.operations.findLast(({ submission }) => submission);
  return {
    ...summary(store, instance),
    svc: store.service(instance.serviceId).title,
    lastOperation: last?.spec.name ?? null,
    lastOperationUid: last?.uid ?? null,
    instanceConfigDtCreated: timestamp(instance.createdAt),
  };
}

export function instanceView(store: Store, services: Services, instance: Instance): object {
  const { uid, status } = instance;
  const now = Date.now();
  const jobs = runningJobs(instance);
  const drafted = jobs.length === 0 && unrunDrafts(instance).length > 0 && store.dialect("draftKeepsBusy");
  const version = (): string => (store.dialect("vaultVersionShown") ? `?version=${instance.vaultVersion}` : "");
  const params = masked(
    store.service(instance.serviceId).operations.flatMap((spec) => spec.params),
    instance.params,
  );
  const state = (): object => ({
    params: store.dialect("scalars", (as) => (as === "strings" ? withTextMembers(params) : params)),
    out: status === "deleted" ? {} : services.out(instance),
    isSuspended: status === "suspended",
    isDeleted: status === "deleted",
    vault: { url: "https://vault.invalid", userPath: uid + version(), fields: Object.keys(secrets(instance)) },
  });
  return {
    ...summary(store, instance),
    isCreated: status !== "not created",
    operationIsPending: drafted || jobs.some(({ startsAt }) => now < startsAt),
    operationIsInProgress: jobs.some(({ startsAt }) => startsAt <= now),
    availableOperations: operationRefs(store.offeredOperations(instance)),
    state: status === "not created" ? null : state,
  };
}

function withTextMembers(params: Params): Params {
  const mapValues = (object: object, change: (value: unknown) => unknown): Params =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
  const group = (value: unknown): unknown => (value instanceof Object ? mapValues(value, asText) : value);
  return mapValues(params, (value) => (Array.isArray(value) ? value.map(group) : group(value)));
}

function secrets(instance: Instance): Record<string, object | string> {
  const landed = withoutGhosts(instance.users).filter(([, { secretAt }]) => secretAt <= Date.now());
  return {
    ...(landed.length > 0 && { users: Object.fromEntries(landed.map(([name, { secret }]) => [name, secret])) }),
    ...(instance.adminPass && { adminPass: instance.adminPass }),
  };
}

export function vaultView(store: Store, instance: Instance, field: string): object | string {
  const secret = new Map(Object.entries(secrets(instance))).get(field) ?? refuse(404, `Secret '${field}' not found`);
  const wrapper = store.dialect("vaultWrapper");
  if (wrapper === "none") return secret;
  if (wrapper === "json-string") return asText(secret);
  if (wrapper === "nested") return { data: { value: secret, version: 1 }, metadata: {} };
  return { [wrapper === "lone-key" ? field : wrapper]: secret };
}
