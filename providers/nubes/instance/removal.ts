import type { NubesApi } from "../../../src/clients/nubes/api";
import { NEVER_SUSPENDED, SERVICES, SUSPENDED_FIRST } from "../../../src/clients/nubes/assumptions";
import { awaitIdle } from "../../../src/clients/nubes/idle";
import { deleteInstance, suspend } from "../../../src/clients/nubes/instances";
import { databasesOf } from "../../../src/clients/nubes/outputs";
import { isStorage, liveValue } from "../../../src/clients/nubes/postgres-params";
import { isAccountStorage } from "../../../src/clients/nubes/storage";
import { hasLogins } from "../../../src/clients/nubes/vault";
import { type Instance, sameName } from "../../../src/clients/nubes/wire";
import type { Kept, Step } from "../../core/definition";
import type { Saved } from "../../core/state";
import { databasesOn, memberKey } from "../shared/member";
import type { InstanceInputs, InstanceOutputs } from "./kind";
import { savedOnDelete } from "./on-delete";

type SavedInstance = Saved<InstanceInputs, InstanceOutputs>;

/** Stops an operation that would cost somebody's data. The message completes "because it ...". */
class InUse extends Error {}

/**
 * Deletes, suspends or keeps an instance, by the `onDelete` that the last `up` saved.
 *
 * What it holds may forbid that. Failing would leave the stack half destroyed, and an `up` to change `onDelete` would
 * bring everything back. So the instance is left as it is, and the destroy ends and says so.
 */
export async function removeInstance(
  step: Step<NubesApi>,
  noun: string,
  found: Instance,
  saved: SavedInstance,
): Promise<Kept | void> {
  const it = `the ${noun} "${found.name}"`;
  const onDelete = savedOnDelete(step, saved);
  if (isAccountStorage(found)) return { kept: `kept ${it}, which holds the backups of the account's instances.` };
  if (onDelete === "retain" && !found.isShell) {
    const unless = saved.suspendMayBeDefault ? ' Its saved onDelete, "suspend", may only be an earlier default.' : "";
    return { kept: `kept ${it}, ${found.status} and with its data.${unless}`, isBilled: true };
  }
  const instance = await awaitIdle(step.api, found);
  if (instance.isDeleted) return;
  if (instance.isShell) {
    return { kept: `left ${it}, which was never created: only the Nubes console can remove such a shell.` };
  }

  const isSuspendedFirst = SUSPENDED_FIRST.services.includes(instance.serviceId);
  const mustWait = isSuspendedFirst && !(instance.status === "suspended" && instance.operations.delete);
  const deletes = onDelete === "delete" && !saved.__sless.unproven && !mustWait;
  try {
    if (deletes) {
      return await deleteInstance(step.api, instance, saved.deleteBackups ?? false, (now) => requireEmpty(step, now));
    }
    if (instance.status !== "suspended") {
      if (!instance.operations.suspend || NEVER_SUSPENDED.includes(instance.serviceId)) {
        return { kept: `kept ${it} as it is, since Nubes cannot suspend it.`, isBilled: true };
      }
      await suspend(step.api, instance, (now) => requireOnlyOurs(step, now, saved));
    }
  } catch (error) {
    if (!(error instanceof InUse)) throw error;
    const what = `${it} was not ${deletes ? "deleted" : "suspended"}, because it ${error.message}.`;
    return {
      kept: `warning: ${what} It is left ${instance.status}; the Nubes console can suspend or delete it.`,
      isBilled: true,
    };
  }
  if (isSuspendedFirst) return { kept: `suspended ${it}, with its data. ${whenDeletable(instance)}` };
  const why = onDelete === "delete" ? " It was not deleted, since this stack took it over without adopt." : "";
  return {
    kept: `suspended ${it}, with its data.${why} Nubes may purge a suspended instance after 14 days.`,
    isBilled: true,
  };
}

/** Backups outlast a destroy, and cost money too. */
export function mentionBackups({ say }: Step<NubesApi>, { serviceId, params }: Instance): void {
  const id = serviceId === SERVICES.postgres && liveValue(params, "backup.storageId");
  if (!isStorage(id)) return;
  say(
    `its backups stay in the S3 storage ${String(id)}, for which Nubes charges. ` +
      "Once no instance needs that storage, delete it in the Nubes console.",
  );
}

/** `before` is the instance as the destroy found it. Nubes does not say since when one has been suspended. */
function whenDeletable(before: Instance): string {
  const { days } = SUSPENDED_FIRST;
  const date = new Date(Date.now() + days * 24 * 3600_000).toISOString().slice(0, 10);
  const when = before.status === "suspended" ? `by ${date} at the latest` : `on ${date}`;
  return `It can be deleted only ${days} days after its suspension, which is ${when}: do that in the Nubes console.`;
}

/** What would be lost with the instance, in words that complete "It ...". Only PostgreSQL shows that it has nothing. */
export async function contentsOf(api: NubesApi, instance: Instance): Promise<string | undefined> {
  if (instance.isShell) return undefined;
  if (instance.serviceId !== SERVICES.postgres) return "may hold data";
  const databases = databasesOf(instance);
  if (databases) return holding(databases);
  return (await hasLogins(api, instance)) ? "has users, and does not list its databases" : undefined;
}

function holding(databases: { name: string }[]): string | undefined {
  return databases.length > 0 ? `holds the databases ${databases.map(({ name }) => name).join(", ")}` : undefined;
}

async function requireEmpty(step: Step<NubesApi>, instance: Instance): Promise<void> {
  const isPostgres = instance.serviceId === SERVICES.postgres;
  const contents = holding(databasesOn(step, instance)) ?? (isPostgres && (await contentsOf(step.api, instance)));
  if (contents) throw new InUse(contents);
}

/**
 * Suspending takes every database down, and starts the 14 days after which Nubes may purge them. A name that this stack
 * generated does not show that a database is still its own: it may have been moved to another stack since.
 */
function requireOnlyOurs(step: Step<NubesApi>, instance: Instance, saved: SavedInstance): void {
  const isOurs = ({ name }: { name: string }): boolean => {
    const memory = step.run.recall(memberKey("database", instance.uid, name));
    if (memory && !memory.saved.__sless.unproven) return true;
    return saved.resumedWith?.some((other) => sameName(other, name)) ?? saved.__sless.unproven === "idle";
  };
  const others = holding(databasesOn(step, instance).filter((database) => !isOurs(database)));
  if (others) throw new InUse(`${others}, which another stack may be using`);
}
