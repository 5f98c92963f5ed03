import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { dirname, join } from "node:path";
import { Problem } from "../../../base/problem";
import type { SlessApi } from "../../../clients/sless/api";
import { readTemporary, temporaryName } from "../../../clients/sless/leftovers";
import { deleteObject } from "../../../clients/sless/objects";
import type { Kind } from "../../../clients/sless/wire";
import type { Deployed } from ".";
import type { Site } from "./model";
import type { Orders } from "./reaper";

const WORK_MS = 20 * 60_000;
const CLEAN_UP_MS = 120_000;

/** A new name for objects that no state holds. */
export interface Loan {
  api: SlessApi;
  name: string;
  /** Deletes them, and returns what may be left. */
  giveBack(): Promise<Problem | undefined>;
}

/**
 * The objects may hold a secret or lead to a database. So if this process ends without giving the name back, another
 * deletes them; and if the machine dies, the stack's destroy does, or a command that runs after `lifeMs`.
 */
export async function borrowName(
  stack: Deployed,
  site: Site | undefined,
  kinds: Kind[],
  lifeMs = WORK_MS,
): Promise<Loan> {
  const name = temporaryName(stack.identity, lifeMs + CLEAN_UP_MS);
  const api = stack.sless(site, WORK_MS);
  // First, so that a token that is refused fails before there is anything to clean up.
  await deleteExpired(api, kinds);
  const { endpoint, namespace } = api;
  const dismissReaper = startReaper({ settings: { ...stack.slessSettings(site), endpoint, namespace }, kinds, name });

  const giveBack = async (): Promise<Problem | undefined> => {
    const patient = stack.sless(site, CLEAN_UP_MS, { interruptible: false });
    try {
      for (const kind of kinds) await deleteObject(patient, kind, name);
      return undefined;
    } catch (error) {
      const next = `Delete it in the console, under the namespace ${api.namespace}.`;
      return new Problem(`the ${kinds.join(" or ")} "${name}" may be left: ${(error as Error).message}`, { next });
    } finally {
      dismissReaper();
    }
  };
  return { api, name, giveBack };
}

/** Lends `work` a new name, and deletes the job of that name afterwards. */
export async function withTemporaryJob<T>(
  stack: Deployed,
  site: Site | undefined,
  work: (api: SlessApi, name: string) => Promise<T>,
): Promise<{ result: T; leftover?: Problem }> {
  const loan = await borrowName(stack, site, ["job"]);
  return thenCleanUp(work(loan.api, loan.name), () => loan.giveBack());
}

/** Neither a failure of the work nor one of the clean-up hides the other. */
export async function thenCleanUp<T>(
  work: Promise<T>,
  cleanUp: () => Promise<Problem | undefined>,
): Promise<{ result: T; leftover?: Problem }> {
  const result = await work.catch(async (error: unknown) => {
    const leftover = await cleanUp();
    throw leftover ? new AggregateError([error, leftover]) : error;
  });
  return { result, leftover: await cleanUp() };
}

async function deleteExpired(api: SlessApi, kinds: Kind[]): Promise<void> {
  for (const kind of kinds) {
    for (const one of await api.list(kind)) if (readTemporary(one)?.hasExpired) await api.delete(kind, one.name);
  }
}

/** Returns what dismisses it. */
function startReaper(orders: Orders): () => void {
  const script = join(dirname(require.resolve("pulumi-sless/package.json")), "dist/src/tools/stack/deployed/reaper.js");
  // In a group of its own, which a kill of ours does not reach. The token goes by its input, which no `ps` shows.
  const reaper = spawn(process.execPath, [script], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  reaper.stdin.on("error", () => {}).write(JSON.stringify(orders));
  for (const handle of [reaper, reaper.stdin as Socket]) handle.unref();
  return () => void reaper.kill();
}
