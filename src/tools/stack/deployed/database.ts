import type { Client } from "pg";
import type { NubesApi } from "../../../clients/nubes/api";
import { awaitSettled, gone } from "../../../clients/nubes/idle";
import { deleteDatabase } from "../../../clients/nubes/members";
import { OutcomeUnknown, runOperation } from "../../../clients/nubes/operation";
import { addressOf, databasesOf, named } from "../../../clients/nubes/outputs";
import { storageOf } from "../../../clients/nubes/storage";
import { readPassword } from "../../../clients/nubes/vault";
import type { Instance } from "../../../clients/nubes/wire";
import { Problem } from "../../../base/problem";
import { newRunKey } from "../../../pod/protocol/run-key";
import { connect, tlsFor } from "../../../pod/tasks/postgres/connect";
import { DEFAULTS } from "../../../clients/sless/assumptions";
import { build, buildFailure } from "../../../clients/sless/build";
import { refuseIfShared } from "../../../clients/sless/links";
import { createObject, readBack } from "../../../clients/sless/objects";
import type { QueryResult, Requests, Target } from "../../../pod/protocol/sql";
import { runSql } from "../../../clients/sless/run-sql";
import { buildArtifact } from "../../../artifact";
import type { Deployed } from ".";
import type { DeployedDatabase } from "./model";
import { withTemporary } from "./temporary";

const LOOK_MS = 60_000;
const OPERATION_MS = 2 * 3600_000;
/** The event reaches the pod in a variable or an argument, and Linux allows one 128 KiB. */
const MAX_QUERY_BYTES = 64 * 1024;

/** Runs a query as the database's owner, in a function that is built for it and then deleted. */
export async function sql(
  stack: Deployed,
  name: string,
  request: Requests["query"],
): Promise<{ result: QueryResult; leftover?: Problem }> {
  const database = stack.database(name);
  if (Buffer.byteLength(JSON.stringify(request.sql)) > MAX_QUERY_BYTES) {
    throw new Problem(`the query is longer than ${MAX_QUERY_BYTES / 1024} KiB.`, { next: "Make it a migration." });
  }
  const target = await targetOf(stack, database);
  const site = stack.siteNear(database);
  return withTemporary(stack, site, ["job", "function"], async (api, runner) => {
    const { runtime, entrypoint, zip } = await buildArtifact({ kind: "sql" });
    const spec = { name: runner, runtime, entrypoint, memoryMb: DEFAULTS.memoryMb, timeoutSec: 900, env: newRunKey() };
    await createObject(api, "function", spec);
    const built = await build(api, "function", await readBack(api, "function", spec), zip());
    if (built.phase !== "Ready") throw buildFailure(built).advise("The query did not run. Try again.");
    return runSql(api, { runner, job: runner }, { op: "query", target, ...request });
  });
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

/** Straight to the server, as only a local cloud allows. */
export async function withConnection<T>(
  stack: Deployed,
  database: DeployedDatabase,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  // Everything is spelled out, since `pg` fills the gaps from the user's PG* variables.
  const config = {
    ...(await targetOf(stack, database)),
    host: "127.0.0.1",
    ssl: tlsFor(database.ca),
    options: "-c lock_timeout=10s",
  };
  const client = await connect(config, 0);
  try {
    return await work(client);
  } finally {
    await client.end();
  }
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
