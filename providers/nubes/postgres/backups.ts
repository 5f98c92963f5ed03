// Every instance that a stack makes has backups. A check decides where they go, and a write makes that storage ready.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { SERVICES, VERSIONS } from "../../../src/clients/nubes/assumptions";
import { formOf } from "../../../src/clients/nubes/catalogue";
import { fieldAt } from "../../../src/clients/nubes/form";
import { findInstance } from "../../../src/clients/nubes/instances";
import { isStorage, liveValue, pathOf } from "../../../src/clients/nubes/postgres-params";
import {
  ACCOUNT_STORAGE,
  ensureAccountStorage,
  isAccountStorage,
  isOnTrial,
  makeUsable,
  storageOf,
} from "../../../src/clients/nubes/storage";
import type { Instance } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Draft, Step } from "../../core/definition";
import { isKnown, UNKNOWN } from "../../core/unknown";
import { codesOf } from "../instance/params";
import { instanceId } from "../shared/schemas";
import type { BackupInputs, PostgresInputs } from "./fields";

type PostgresDraft = Draft<PostgresInputs, NubesApi>;

/** The `defaultStorage` that stands for the account's. Its id is not known until a write has found or made it. */
const OF_ACCOUNT = "account";
const TO_DECLINE = "To do without, set backup: false (in a Database, instance: { backup: false }).";

const settingsOf = (backup: PostgresInputs["backup"]): BackupInputs => (typeof backup === "object" ? backup : {});

/** Decides where the instance's backups go, and says so if that is news. */
export async function planBackups(draft: PostgresDraft): Promise<void> {
  const { inputs, previous, settings, refuse } = draft;
  if (settings.throwaway) return void delete inputs.backup;
  const { backupStorage } = settings.nubes;
  const { data: ofStack } = instanceId.safeParse(backupStorage);
  if (backupStorage !== undefined && !isStorage(ofStack)) {
    return refuse("", `nubes:backupStorage is "${backupStorage}". It must be the id of an S3 storage, a UUID.`);
  }
  if (inputs.backup === false) return;
  if ((inputs.backup as unknown) === UNKNOWN) return void (inputs.defaultStorage = previous?.defaultStorage);

  // An instance keeps the storage that it was given, also once the program no longer names it.
  const { storageId: given, ...others } = settingsOf(inputs.backup);
  const storageId = [given, settingsOf(previous?.backup).storageId].find(isStorage);
  if (storageId ?? given) inputs.backup = { ...others, storageId };

  // Only the first check of an adoption asks, since an unchanged resource sends no request.
  const adoptee = inputs.__sless.adopted && !previous ? await findLive(draft) : undefined;
  const isAsked = inputs.backup === true || previous?.defaultStorage !== undefined;
  if (!storageId && (!inputs.__sless.adopted || adoptee?.isShell || isAsked)) {
    inputs.defaultStorage = ofStack ?? OF_ACCOUNT;
    if (!previous?.defaultStorage) await announce(draft);
  }

  if (storageId ?? inputs.defaultStorage ?? isStorage(adoptee && liveValue(adoptee.params, "backup.storageId"))) {
    warnIfUnrestorable(draft, inputs.version ?? (adoptee && liveValue(adoptee.params, "version")));
  } else if (adoptee) {
    draft.say("warning: it has no storage for backups, and keeps what it has. To give it backups, set backup: true.");
  }
}

async function findLive({ api, inputs: { name, __sless } }: PostgresDraft): Promise<Instance | undefined> {
  const counter = __sless.generated ? "-" : undefined;
  return api && isKnown(name) ? findInstance(api, { name, serviceId: SERVICES.postgres, counter }) : undefined;
}

async function announce(draft: PostgresDraft): Promise<void> {
  const { api, inputs, previous, say } = draft;
  const live = previous && inputs.version === VERSIONS.unmodifiable ? await findLive(draft) : undefined;
  if (live && !live.isShell && !(await storageOf(api!, live))) await requireModifiable(api!, inputs, live);

  const where =
    inputs.defaultStorage === OF_ACCOUNT
      ? `the account's S3 storage "${ACCOUNT_STORAGE.name}". If the account has none yet, \`up\` makes it. Nubes charges for it, since \`up\` ends its free trial, and no destroy deletes it`
      : `the S3 storage ${inputs.defaultStorage}, as nubes:backupStorage says`;
  const what = previous
    ? "unless it has a storage for backups already, it will be modified in place and"
    : "it will be";
  say(`${what} backed up to ${where}. ${TO_DECLINE}`);
}

function warnIfUnrestorable({ say }: PostgresDraft, version: unknown): void {
  if (version === undefined || !isKnown(version) || VERSIONS.restorable.includes(String(version))) return;
  say(
    `warning: Nubes cannot restore a backup of PostgreSQL ${String(version)}: its recovery takes only versions ` +
      `${VERSIONS.restorable.join(" and ")}. Choose one of those, or keep dumps of your own.`,
  );
}

/** The inputs with the id of a storage that can take backups now. `live` is undefined before the instance is registered. */
export async function withStorage<I extends PostgresInputs>(
  step: Step<NubesApi>,
  inputs: I,
  live?: Instance,
): Promise<I> {
  const { api, say } = step;
  const backup = settingsOf(inputs.backup);
  if (backup.storageId) {
    const isNew = !live || String(liveValue(live.params, "backup.storageId")).toLowerCase() !== backup.storageId;
    if (isNew) await requireStorage(step, backup.storageId, "backup.storageId");
    return inputs;
  }
  if (!inputs.defaultStorage) return inputs;

  // One that has a storage keeps it, wherever that came from: moving backups would leave the earlier ones behind.
  const current = live && (await storageOf(api, live));
  if (current) {
    if (isAccountStorage(current)) await makeUsable(api, current, say);
    return inputs;
  }
  if (live && !live.isShell) await requireModifiable(api, inputs, live);
  const { uid } = await (inputs.defaultStorage === OF_ACCOUNT
    ? ensureAccountStorage(api, say)
    : requireStorage(step, inputs.defaultStorage, "nubes:backupStorage"));
  return { ...inputs, backup: { ...backup, storageId: uid } };
}

/** A storage that the user chose is the user's to change. */
async function requireStorage({ api, say }: Step<NubesApi>, id: string, setting: string): Promise<Instance> {
  const storage = await api.getInstance(id);
  if (storage?.serviceId !== SERVICES.s3) {
    throw new Problem(`${setting} is ${id}, which is no S3 storage of this account.`, {
      next: `Correct it, or remove it to use the account's storage "${ACCOUNT_STORAGE.name}".`,
    });
  }
  if (isAccountStorage(storage)) return makeUsable(api, storage, say);
  if (storage.isShell || storage.status === "suspended") {
    throw new Problem(`${setting} is the storage "${storage.name}", which is ${storage.status} and takes no backups.`, {
      next: "Get it running in the Nubes console, or name another.",
    });
  }
  if (isOnTrial(storage)) {
    say(`warning: the storage "${storage.name}" is on trial. Any modify ends that, such as setting one of its quotas.`);
  }
  return storage;
}

/** Refuses, before any storage is made, an instance to which no modify can give one. */
async function requireModifiable(api: NubesApi, inputs: PostgresInputs, live: Instance): Promise<void> {
  const form = await formOf(api, live, "modify");
  if (!form) return;
  const field = (argument: string) => fieldAt(form, pathOf(argument, codesOf(form)));
  const version = inputs.version ?? String(liveValue(live.params, "version"));
  const offered = field("version")?.values;
  if (!field("backup.storageId")) {
    throw new Problem("it has no backups, and this catalogue takes a storage for them only at a create.", {
      next: `Ask Nubes to turn them on, or move the data to a new instance. ${TO_DECLINE}`,
    });
  }
  if (offered && !offered.includes(version)) {
    throw new Problem(`it has no backups, and Nubes cannot modify an instance of version ${version} to give it any.`, {
      next: `Set version to "${VERSIONS.default}", which upgrades it. ${TO_DECLINE}`,
    });
  }
}

/** For a refresh: what keeps an instance from being backed up, if the next `up` can mend it. */
export async function lapseOfBackups(
  api: NubesApi,
  saved: PostgresInputs,
  live: Instance,
): Promise<string | undefined> {
  if (!saved.defaultStorage) return undefined;
  const storage = await storageOf(api, live);
  if (!storage) return "it has no storage for backups";
  return isAccountStorage(storage) && storage.status === "suspended" ? "its backups' storage is suspended" : undefined;
}
