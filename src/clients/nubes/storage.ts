// The S3 storage that takes an account's backups, unless a stack names another. All stacks share it, and none deletes it.
import { Problem } from "../../base/problem";
import type { NubesApi } from "./api";
import { SERVICES, STORAGE_BUCKETS } from "./assumptions";
import { change } from "./change";
import { fill } from "./form";
import { awaitSettled, gone } from "./idle";
import { createInstance, holdersOf, markerOn, mustGetInstance, register, resume } from "./instances";
import { differences, sameValue, valueAt } from "./params";
import { isStorage, liveValue } from "./postgres-params";
import { exclusively } from "./queue";
import type { Instance, Json } from "./wire";

/** Every release must find the storage by these, so they can never change. */
export const ACCOUNT_STORAGE = { name: "pulumi-sless-backups", serviceId: SERVICES.s3, counter: "-" };
const MARKER = "backups";

/** One that has the name and no marker counts too: Nubes may not show descriptions. */
export function isAccountStorage(instance: Instance): boolean {
  return (
    instance.serviceId === SERVICES.s3 &&
    instance.name.toLowerCase().replace(/-\d+$/, "") === ACCOUNT_STORAGE.name &&
    (markerOn(instance) ?? MARKER) === MARKER
  );
}

/** The storage that a PostgreSQL instance is backed up to. Undefined if it has none, or if that has been deleted. */
export async function storageOf(api: NubesApi, postgres: Instance): Promise<Instance | undefined> {
  const id = liveValue(postgres.params, "backup.storageId");
  return isStorage(id) ? api.getInstance(String(id)) : undefined;
}

export function isOnTrial({ out }: Instance): boolean {
  return sameValue(valueAt(out, ["isTrial"]), true);
}

/** Finds or makes the account's storage, and returns it once it can take backups. */
export function ensureAccountStorage(api: NubesApi, say: (line: string) => void): Promise<Instance> {
  return exclusively(api, `${api.endpoint} ${ACCOUNT_STORAGE.name}`, async () =>
    makeUsable(api, (await find(api)) ?? (await registerOrFind(api)), say),
  );
}

/** Each step is chosen by the storage's state, so this also finishes what a crashed or a parallel run began. */
export async function makeUsable(api: NubesApi, found: Instance, say: (line: string) => void): Promise<Instance> {
  let storage = await awaitSettled(api, found);
  if (storage.isDeleted) gone(storage);
  /** Nubes refuses an operation that another stack has just made needless. */
  const advance = async (isDue: (now: Instance) => boolean, what: string, operation: () => Promise<Instance>) => {
    if (!isDue(storage)) return;
    say(`${what} the account's storage for backups, "${storage.name}".`);
    storage = await operation().catch(async (error: unknown) => {
      if (!(error instanceof Problem)) throw error;
      const now = await awaitSettled(api, await mustGetInstance(api, storage.uid));
      if (isDue(now)) throw error;
      return now;
    });
  };
  await advance(isShell, "creating", () => create(api, storage));
  await advance(isSuspended, "resuming", () => resume(api, storage));
  await advance(isLimited, "ending the trial and lifting the bucket limit of", () =>
    endTrial(api, storage, { maxBucketsPerUser: STORAGE_BUCKETS.most }),
  );
  return storage;
}

const isShell = (storage: Instance): boolean => storage.isShell;
const isSuspended = (storage: Instance): boolean => storage.status === "suspended";
const bucketLimit = (storage: Instance): number => Number(valueAt(storage.params, ["maxBucketsPerUser"]));
const isLimited = (storage: Instance): boolean => isOnTrial(storage) || bucketLimit(storage) <= STORAGE_BUCKETS.initial;

/** Should Nubes ever let two stacks register the name at once, all of them choose the same one. */
async function find(api: NubesApi): Promise<Instance | undefined> {
  const rows = (await holdersOf(api, ACCOUNT_STORAGE)).filter((row) => !row.isDeleted);
  const holders = (await Promise.all(rows.map(({ uid }) => api.getInstance(uid)))).filter((one) => one !== undefined);
  const [storage] = holders
    .filter(isAccountStorage)
    .sort((a, b) => Number(a.isShell) - Number(b.isShell) || a.uid.localeCompare(b.uid));
  if (storage || !holders[0]) return storage;
  throw new Problem(`the storage "${holders[0].name}" has the name of the account's backups, but belongs to a stack.`, {
    next: `That stack could delete it. To keep backups there all the same, run \`pulumi config set nubes:backupStorage ${holders[0].uid}\`.`,
  });
}

async function registerOrFind(api: NubesApi): Promise<Instance> {
  try {
    const uid = await register(api, ACCOUNT_STORAGE, MARKER);
    return (await find(api)) ?? (await mustGetInstance(api, uid));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const found = await find(api);
    if (found) return found;
    throw new Problem(`the account's storage for backups could not be made: ${error.message}`, {
      said: error.said,
      next: "Set nubes:backupStorage to the id of an S3 storage, or backup: false for an instance that needs no backups.",
    });
  }
}

function create(api: NubesApi, shell: Instance): Promise<Instance> {
  // This is probably the name of the S3 user, which no other account may have.
  const displayName = `backups_${shell.uid.replaceAll("-", "")}`;
  return createInstance(api, shell, (form) => fill(form, [{ displayName }]));
}

/** Any modify ends the trial. It resets the quotas that it is not sent, so those are sent again. */
export function endTrial(api: NubesApi, storage: Instance, quotas: Json = {}): Promise<Instance> {
  return change(api, storage, {
    operation: "modify",
    values: (now) => (form) => fill(form, [quotas, now.params]),
    effect: (now) => (isOnTrial(now) || differences(quotas, now.params).length > 0 ? undefined : now),
  });
}
