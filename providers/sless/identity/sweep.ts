// Pulumi saves a resource only when its create has ended, so a destroy knows nothing of one that was killed on the way.
// Nor can a marker say which those are, since what was retained or moved to another stack has it too. So each create
// leaves a note on the platform, for as long as the object is in no state, and only what has a note is swept up.
import type { SlessApi } from "../../../src/clients/sless/api";
import { dropNote, type ObjectRef, readNote, readTemporary } from "../../../src/clients/sless/leftovers";
import { deleteObject } from "../../../src/clients/sless/objects";
import { awaitNoRoute } from "../../../src/clients/sless/route";
import { deleteStartCheck } from "../../../src/clients/sless/start-check";
import type { Kind, SlessObject } from "../../../src/clients/sless/wire";
import type { Step } from "../../core/definition";
import { identityIn } from "../../core/naming";
import type { Inputs } from "../../core/state";
import { keyOf, markerOn } from "../shared/cloud";

/** What refers to a function goes before it. */
const ORDER: Kind[] = ["trigger", "job", "function", "service"];
const TYPES = { trigger: ["Trigger"], job: ["Job", "Login"], function: ["Function"], service: ["Service"] };

export async function hasLeftovers(api: SlessApi, identity: string): Promise<boolean> {
  return (await api.list("job")).some((job) => readNote(job, identity) ?? isStartCheckOf(job, identity));
}

function notesAmong(jobs: SlessObject[], identity: string): ObjectRef[] {
  return jobs
    .flatMap((job) => readNote(job, identity) ?? [])
    .sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
}

/**
 * Drops the notes of objects that reached the state just before a kill, or that were never made, and a killed run's start
 * checks. It does so once a run, and every write waits for that, so it meets nothing of this run's.
 */
export function dropStaleNotes({ api, run }: Step<SlessApi>, identity: string): Promise<void> {
  return run.once(`stale notes ${api.endpoint} ${api.namespace}`, async () => {
    const here = run.savedObjects.filter((one) => one.endpoint === api.endpoint && one.namespace === api.namespace);
    const savedObjects = new Set(here.map(({ type, name }) => `${type} ${name}`));
    const jobs = await api.list("job");
    for (const job of jobs.filter((one) => isStartCheckOf(one, identity))) await deleteStartCheck(api, job);
    for (const note of notesAmong(jobs, identity)) {
      const isSaved = TYPES[note.kind].some((type) => savedObjects.has(`sless.${type} ${note.name}`));
      if (isSaved || !(await api.get(note.kind, note.name))) await dropNote(api, identity, note);
    }
  });
}

function isStartCheckOf(job: SlessObject, identity: string): boolean {
  const temporary = readTemporary(job);
  return temporary?.identity === identity && temporary.isStartCheck;
}

/** Deletes what this stack's killed runs and commands have left. */
export async function sweep({ api, run, say }: Step<SlessApi>, { site, __sless }: Inputs): Promise<void> {
  const identity = __sless.identity!;
  const jobs = await api.list("job");

  for (const note of notesAmong(jobs, identity)) {
    const { kind, name } = note;
    // In an `up`, the program may still declare it, under another of the stack's places.
    if (run.holder(keyOf(kind, { site, name }))) continue;
    const live = await api.get(kind, name);
    if (live && (await isStillOurs(api, identity, kind, live))) {
      await deleteObject(api, kind, name);
      if (kind === "service") await awaitNoRoute(api, name, {}, undefined);
      say(`deleted the ${kind} "${name}", which a killed run had left.`);
    }
    await dropNote(api, identity, note);
  }

  for (const kind of ["trigger", "job", "function"] as const) {
    const objects = kind === "job" ? jobs : await api.list(kind);
    for (const { name } of objects.filter((one) => readTemporary(one)?.identity === identity)) {
      await deleteObject(api, kind, name);
      say(`deleted the ${kind} "${name}", which a killed command had left.`);
    }
  }
}

/** Another stack may have made or adopted an object of that name since. A trigger or a job goes by its function. */
async function isStillOurs(api: SlessApi, identity: string, kind: Kind, live: SlessObject): Promise<boolean> {
  if (kind === "function" || kind === "service") return identityIn(markerOn(live) ?? "") === identity;
  const marker = markerOn(live.function ? await api.get("function", live.function) : undefined);
  return marker === undefined || identityIn(marker) === identity;
}
