// What the platform says of a stack just now. It only reads, and calls each URL as `up` does.
import { isDeepStrictEqual } from "node:util";
import { Semaphore } from "async-mutex";
import { databasesOf, named } from "../../../clients/nubes/outputs";
import { isStorage, liveValue, withLiveValues } from "../../../clients/nubes/postgres-params";
import { storageOf } from "../../../clients/nubes/storage";
import { Problem } from "../../../base/problem";
import { explain } from "../../../base/redact";
import { findRevision, withStamp } from "../../../pod/protocol/wrapper";
import type { SlessApi } from "../../../clients/sless/api";
import { differences } from "../../../clients/sless/objects";
import { podOf } from "../../../clients/sless/questions";
import { isDefault, knock, notAnswering, passes, redirectsProbe } from "../../../clients/sless/route";
import { platformSpec } from "../../../clients/sless/workload";
import type { Deployed } from ".";
import type { DeployedDatabase, DeployedFunction, Named, Route, SavedTrigger, SavedWorkload } from "./model";

const LOOK_MS = 20_000;
const AT_ONCE = 8;

export interface Status {
  /** In the program. */
  name: string;
  kind: "function" | "service" | "trigger" | "database";
  platformName: string;
  /** "missing" on proof that it is gone, and "unknown" if the platform did not tell. */
  phase: string;
  /** Why it is down, or may be. */
  problem?: string;
  /** How it departs from the state. */
  drift: string[];
  url?: string;
  /** Absent if the URL was not called. */
  answers?: boolean;
  private?: boolean;
  schedule?: string;
  lastMigration?: string;
  backups?: boolean;
}

type Findings = Partial<Status> & Pick<Status, "phase">;

const MISSING: Findings = {
  phase: "missing",
  problem: "The platform does not have it, or the token is another account's.",
};

export function statusOf(stack: Deployed): Promise<Status[]> {
  const turns = new Semaphore(AT_ONCE);
  const row = async (
    kind: Status["kind"],
    of: Named<{ name: string }>,
    look: () => Promise<Findings>,
  ): Promise<Status> => {
    const findings = await turns.runExclusive(look).catch((error: unknown) => {
      if (!(error instanceof Problem)) throw error;
      return { phase: "unknown", problem: explain(error) };
    });
    return { name: of.name, kind, platformName: of.saved.name, drift: [], ...findings };
  };
  return Promise.all([
    ...stack.functions.map((one) => row(one.kind, one, () => lookAtFunction(stack, one))),
    ...stack.triggers.map((one) => row("trigger", one, () => lookAtTrigger(stack, one.saved))),
    ...stack.databases.map((one) => row("database", one, () => lookAtDatabase(stack, one))),
  ]);
}

async function lookAtFunction(stack: Deployed, { kind, saved }: DeployedFunction): Promise<Findings> {
  const api = stack.sless(saved.site, LOOK_MS);
  const live = await api.get(kind, saved.name);
  if (!live) return MISSING;
  const { upload } = saved;
  const drift = differences(platformSpec(kind, saved, live), live);
  if (upload && live.s3Key && upload !== live.s3Key) drift.push("other code was uploaded to it");

  const { phase = "Pending", message } = live;
  const route = kind === "service" ? await lookAtRoute(api, saved.name, saved, saved) : {};
  const notReady = explain(new Problem(`Its phase is ${phase}.`, { said: message && `sless said: ${message}` }));
  return {
    phase,
    ...route,
    drift: [...drift, ...(route.drift ?? [])],
    ...(phase !== "Ready" && { problem: notReady }),
  };
}

async function lookAtTrigger(stack: Deployed, saved: SavedTrigger): Promise<Findings> {
  if (saved.isOff) return { phase: "Off", schedule: saved.schedule };
  const api = stack.sless(saved.site, LOOK_MS);
  const live = await api.get("trigger", saved.name);
  if (!live) return { ...MISSING, url: saved.url };
  const drift = differences({ type: saved.type, function: saved.function, schedule: saved.schedule }, live);
  if (saved.type !== "http") return { phase: "Active", schedule: live.schedule, drift };
  const target = stack.functions.find(({ triggers }) => triggers.some((one) => one.saved === saved));
  const route = await lookAtRoute(api, saved.function, saved, target?.saved);
  return { phase: "Active", ...route, drift: [...drift, ...(route.drift ?? [])] };
}

/** `workload` is absent if the function is another stack's. */
async function lookAtRoute(
  api: SlessApi,
  name: string,
  { url, probe }: Route,
  workload?: SavedWorkload,
): Promise<Partial<Status>> {
  const { revision = "", token } = workload ?? {};
  const known = { url, private: token !== undefined };
  if (!probe) return known;
  const down = (problem: string): Partial<Status> => ({ ...known, answers: false, problem });

  const { sender, reply } = await knock(api, name, { ...probe, token }, revision);
  let pod = podOf(reply);
  if (sender !== "function" || !passes(probe, reply)) {
    const isInPod = workload?.wrapperKey && !isDefault(probe) && isDeepStrictEqual(workload.probe, probe);
    if (isInPod && (await redirectsProbe(api, name, { ...probe, token }))) {
      pod = podOf((await knock(api, name, {}, revision)).reply);
    } else if (sender === "function") return down(`Its probe fails, with a ${reply.status}.`);
    else return down(`Its URL does not answer: ${notAnswering(api, name, sender, reply).why}.`);
  }
  if (pod?.lacksPort) return down("Its wrapper did not get the runtime's port. Run `pulumi-sless doctor --write`.");
  if (pod?.ready === false) return down("Its pod answers, but its app is not ready. See `pulumi-sless logs`.");
  if (token && (await knock(api, name, {}, revision)).reply.status !== 401) {
    return { ...known, answers: true, problem: "It is private, but a call without its token does not get 401." };
  }
  const running = pod?.revision;
  const isStale = running !== undefined && findRevision(revision) && withStamp(running) !== withStamp(revision);
  return { ...known, answers: true, drift: isStale ? ["a pod with other code answers"] : [] };
}

async function lookAtDatabase(stack: Deployed, { saved, instance, migrations }: DeployedDatabase): Promise<Findings> {
  const api = stack.nubes(saved.site, LOOK_MS);
  const live = await api.getInstance(saved.instanceId);
  const listed = live && databasesOf(live);
  if (!live || (listed && !named(listed, saved.name) && live.status === "running")) return MISSING;

  const now = instance ? withLiveValues(instance, live.params) : {};
  const drift = Object.entries(now).flatMap(([argument, value]) => {
    const before = instance![argument as keyof typeof instance];
    // A group, such as `parameters`, may hold a secret.
    const values = typeof value === "object" ? "differs" : `is ${String(value)}, not ${String(before)}`;
    return isDeepStrictEqual(before, value) ? [] : `${argument} ${values}`;
  });
  const storage = await storageOf(api, live);
  const hasBackups = storage !== undefined && storage.status !== "suspended";
  const problems = [
    !hasBackups &&
      isStorage(liveValue(live.params, "backup.storageId")) &&
      `Its backups' storage is ${storage?.status ?? "gone"}.`,
    live.status === "suspended" && "Its instance is suspended, and Nubes may purge it after 14 days.",
    live.status !== "running" && live.status !== "suspended" && `Its instance is ${live.status}.`,
    migrations?.failed && "The last run of its migrations did not succeed.",
  ];
  return {
    phase: live.status,
    problem: problems.filter(Boolean).join(" ") || undefined,
    drift,
    lastMigration: migrations?.failed ? undefined : migrations?.last,
    backups: hasBackups,
  };
}
