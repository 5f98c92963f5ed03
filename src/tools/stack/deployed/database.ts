import type { NubesApi } from "../../../clients/nubes/api";
import { awaitSettled, gone } from "../../../clients/nubes/idle";
import { deleteDatabase } from "../../../clients/nubes/members";
import { OutcomeUnknown, runOperation } from "../../../clients/nubes/operation";
import { addressOf, databasesOf, named } from "../../../clients/nubes/outputs";
import { storageOf } from "../../../clients/nubes/storage";
import { readPassword } from "../../../clients/nubes/vault";
import type { Instance } from "../../../clients/nubes/wire";
import { Problem } from "../../../base/problem";
import { refuseIfShared } from "../../../clients/sless/links";
import type { Target } from "../../../pod/protocol/sql";
import type { Deployed } from ".";
import type { DeployedDatabase, Site } from "./model";

const LOOK_MS = 60_000;
const OPERATION_MS = 2 * 3600_000;

/** Who connects to a database or as a login of this name, and where a function that is to reach it goes. */
export async function accessTo(stack: Deployed, name: string): Promise<{ target: Target; site: Site | undefined }> {
  const found = stack.databaseOrLogin(name);
  if ("target" in found) return { target: found.target, site: found.saved.site };
  return { target: await targetOf(stack, found), site: stack.siteNear(found) };
}

export async function targetOf(stack: Deployed, database: DeployedDatabase): Promise<Target> {
  const { name, saved, address, ownerPassword, ca } = database;
  const api = stack.nubes(saved.site, LOOK_MS);
  const instance = requireRunning((await api.getInstance(saved.instanceId)) ?? gone({ uid: saved.instanceId }));
  const { host, port } = address ?? addressOf(instance);
  const password = ownerPassword ?? (await readPassword(api, instance, saved.owner));
  if (!host || !password) throw new Problem(`Nubes gives no ${host ? "password for the owner" : "host"} of "${name}".`);
  return { host, port, database: saved.name, user: saved.owner, password, ca };
}

/** Deletes a database behind the stack's back. An `up` with a refresh then makes it anew, and migrates and seeds it. */
export async function dropDatabase(stack: Deployed, database: DeployedDatabase): Promise<void> {
  await refuseUnlessOwn(stack, database);
  const api = stack.nubes(database.saved.site, OPERATION_MS);
  const instance = await api.getInstance(database.saved.instanceId);
  if (instance && named(databasesOf(instance) ?? [database.saved], database.saved.name)) {
    await deleteDatabase(api, instance, database.saved.name);
  }
}

export async function refuseUnlessOwn(stack: Deployed, database: DeployedDatabase): Promise<void> {
  const { adopted, unproven } = database.saved.__sless;
  if (adopted || unproven)
    throw new Problem(`the database "${database.name}" was adopted or taken over, so a reset is refused.`);
  const site = stack.siteNear(database) ?? stack.functions[0]?.saved.site;
  if (!site && !stack.settings.sless.endpoint) return;
  const isOurs = ({ name }: { name: string }): boolean => stack.functions.some(({ saved }) => saved.name === name);
  await refuseIfShared(stack.sless(site, LOOK_MS), await targetOf(stack, database), isOurs, "a reset");
}

/** Backs up the database's whole instance. Nubes shows no backups, so its verdict is all there is to go by. */
export async function backUp(stack: Deployed, name: string): Promise<{ instance: string; operation: string }> {
  const { saved } = stack.database(name);
  const api = stack.nubes(saved.site, OPERATION_MS);
  const found = (await api.getInstance(saved.instanceId)) ?? gone({ uid: saved.instanceId });
  const instance = requireRunning(await awaitSettled(api, found));
  const storage = await storageOf(api, instance);
  if (!storage) {
    throw new Problem(`the instance "${instance.name}" has no storage for backups, so a backup would go nowhere.`, {
      next: "Set backup: true (in a Database, instance: { backup: true }), and run `pulumi up --refresh`.",
    });
  }
  requireRunning(storage);
  return { instance: instance.name, operation: await createBackup(api, instance) };
}

/** Never repeated: nothing would show that the first had worked. */
async function createBackup(api: NubesApi, instance: Instance): Promise<string> {
  const next = "Look at the instance's operations in the Nubes console.";
  const { uid, phase, errorLog } = await runOperation(api, instance, "create_backup").catch((error: unknown) => {
    throw error instanceof OutcomeUnknown ? error.advise(`It may still be running. ${next}`) : error;
  });
  if (phase === "succeeded") return uid;
  throw new Problem(`the backup of "${instance.name}" failed.`, {
    said: `Nubes said: ${errorLog ?? phase}, operation ${uid}`,
    next,
  });
}

function requireRunning(instance: Instance): Instance {
  if (instance.status !== "suspended" && !instance.isDeleted) return instance;
  throw new Problem(`the instance "${instance.name}" is ${instance.status}.`, {
    next: "Run `pulumi up --refresh` in the stack that owns it.",
  });
}
