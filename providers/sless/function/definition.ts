import { randomBytes } from "node:crypto";
import { withDatabaseOf } from "../../../src/migrations/variables";
import { Problem } from "../../../src/problem";
import { keepSecret } from "../../../src/redact";
import { revisionOf, STAMP_VARIABLE } from "../../../src/runtime/wrapper/protocol";
import type { SlessApi } from "../../../src/sless/api";
import { OWNER_VARIABLE } from "../../../src/sless/assumptions";
import { awaitBuild, build, buildFailure } from "../../../src/sless/build";
import { createObject, deleteObject, differences, readBack } from "../../../src/sless/objects";
import type { SlessObject, WorkloadKind, WorkloadSpec } from "../../../src/sless/wire";
import type { Source } from "../../../src/source";
import type { Definition, Observation, Result, Step, WriteStep } from "../../core/definition";
import { pick } from "../../core/fields";
import { mayBeOurs } from "../../core/naming";
import type { Inputs } from "../../core/state";
import { knownOr } from "../../core/unknown";
import { idOf, keyOf, markerOn, sless, warnOfLongName } from "../cloud";
import { naming } from "../schemas";
import { prepareCode, sourceOf } from "./code";
import { RESERVED_VARIABLES, specFields, workloadFields, type WorkloadInputs } from "./fields";
import { checkVariables } from "./variables";

export interface WorkloadOutputs {
  /** Of the last good build. */
  codeHash: string;
  imageRef?: string;
  phase: string;
  /** What the wrapper of the newest pods answers with. For a build without one, a random value at each update. */
  revision: string;
  /** What the wrapper in that build calls it. Absent if it has none, as in Go or from release 0.1.0. */
  uploadId?: string;
  /** Which upload that build was of. Absent from the moment of an upload until it has been built. */
  upload?: string;
  /** The marker that we last gave it. */
  marker?: string;
  /** What callers of a private function must send. It lasts for as long as the function stays private. */
  token?: string;
}

type Writing = WriteStep<SlessApi, WorkloadOutputs>;

const SHARED_DEPLOYMENT = "would share one Deployment with it";

/** A function; and a service, but for its URL. */
export function workload(kind: WorkloadKind): Definition<WorkloadInputs, WorkloadOutputs, SlessObject, SlessApi> {
  return {
    type: kind === "function" ? "sless.Function" : "sless.Service",
    noun: kind,
    cloud: sless,
    timeout: "10m",
    fields: workloadFields,
    naming,

    key: (inputs) => keyOf(kind, inputs),
    reserves: (inputs) => [
      { key: keyOf("deployment", inputs), because: `has the same name, and ${SHARED_DEPLOYMENT}` },
    ],
    prepare(draft) {
      warnOfLongName(draft);
      draft.inputs.marker = draft.marker;
      checkVariables(draft);
      return prepareCode(draft);
    },

    async observe(step, inputs) {
      const live = await step.api.get(kind, inputs.name);
      return live && observation(step, inputs, live);
    },

    async create(step, inputs, saved) {
      const token = tokenFor(inputs, saved);
      const source = await sourceOf(step.run, inputs, token);
      const other = kind === "function" ? "service" : "function";
      if (await step.api.get(other, inputs.name)) {
        throw new Problem(`a ${other} is called "${inputs.name}" too, and ${SHARED_DEPLOYMENT}.`, {
          next: `Nothing was changed. Choose another name, or remove the ${other} first.`,
        });
      }
      const spec = specOf(inputs, step.marker);
      await createObject(step.api, kind, spec);
      const outputs = { codeHash: "", phase: "Pending", revision: randomId(), marker: step.marker, token };
      step.checkpoint({ id: idOf(inputs), outputs });
      return deploy(step, kind, inputs, await readBack(step.api, kind, spec), source, outputs);
    },

    async update(step, inputs, found, saved) {
      if (saved && !inputs.adopt && isTakenOver(step, found, saved)) {
        throw new Problem(`the ${kind} "${found.name}" now belongs to another stack.`, {
          next: "Nothing was changed. Remove it from this program, or set adopt: true to take it back.",
        });
      }
      // With our marker on it, the stack that it may belong to could no longer update it.
      const marker = (step.unproven && markerOn(found)) || step.marker;
      const token = tokenFor(inputs, saved);
      const codeHolds =
        // The migrations' archive holds more than its hash covers: the plan, the time limit and this version's runner.
        inputs.sourceKind !== "migrations" &&
        saved?.codeHash === inputs.codeHash &&
        saved.token === token &&
        saved.upload === uploadOf(found) &&
        found.runtime === inputs.runtime &&
        found.phase !== "Failed";
      const source = codeHolds ? undefined : await sourceOf(step.run, inputs, token);
      const outputs = {
        ...statusOf(found),
        codeHash: saved?.codeHash ?? "",
        upload: codeHolds ? saved.upload : undefined,
        uploadId: codeHolds ? saved.uploadId : undefined,
        revision: randomId(),
        marker: step.unproven ? step.marker : markerOn(found),
        token,
      };
      step.checkpoint({ id: idOf(inputs), outputs });

      let live = found;
      if (differences(specOf(inputs, marker, live), live).length > 0 || markerOn(live) !== marker) {
        // Unless an upload follows, the new pods run the same one as the old, and only a new stamp tells them apart.
        const spec = specOf(inputs, marker, live, outputs.uploadId ? randomId() : undefined);
        await step.api.put(kind, spec);
        live = await readBack(step.api, kind, spec);
        outputs.marker = step.marker;
      }
      if (source) return deploy(step, kind, inputs, live, source, outputs);
      return settle(step, inputs, live.phase === "Ready" ? live : await awaitBuild(step.api, kind, live.name), outputs);
    },

    async delete(step, saved, live) {
      if (!live || !isTakenOver(step, live, saved)) return deleteObject(step.api, kind, saved.name);
      return { kept: `not deleting "${saved.name}", which now belongs to another stack.` };
    },
  };
}

function observation(
  { marker }: Step<SlessApi>,
  inputs: Inputs & WorkloadInputs,
  live: SlessObject,
): Observation<WorkloadInputs, WorkloadOutputs, SlessObject> {
  return {
    live,
    owner: () => ({ marker: markerOn(live) }),
    differences: () => [
      ...differences(knownOr(specOf(inputs, marker, live), live), live),
      "its code will be uploaded again",
    ],
    current(saved) {
      const env = Object.fromEntries(
        Object.entries(live.env ?? {}).filter(([name]) => !RESERVED_VARIABLES.includes(name)),
      );
      const values = {
        ...statusOf(live),
        ...pick(specFields, live),
        env: withDatabaseOf({ ...saved, env }, saved.env),
      };
      if (live.phase === "Failed") return { values, repair: "its build has failed" };
      const replaced = saved.upload !== undefined && saved.upload !== uploadOf(live);
      return { values, repair: replaced ? "other code was uploaded to it" : undefined };
    },
    isSaved: (saved) => mayBeOurs(markerOn(live), marker) || (live.s3Key !== undefined && live.s3Key === saved.upload),
  };
}

async function deploy(
  step: Writing,
  kind: WorkloadKind,
  inputs: Inputs,
  live: SlessObject,
  source: Source,
  before: WorkloadOutputs,
): Promise<Result<WorkloadOutputs>> {
  const built = await build(step.api, kind, live, source.zip());
  const done = { ...before, codeHash: source.hash, upload: uploadOf(built), uploadId: source.uploadId };
  return settle(step, inputs, built, built.phase === "Ready" ? done : before);
}

function settle(step: Writing, inputs: Inputs, live: SlessObject, outputs: WorkloadOutputs): Result<WorkloadOutputs> {
  const revision = outputs.uploadId ? revisionOf(outputs.uploadId, stampOn(live)) : outputs.revision;
  const result = { id: idOf(inputs), outputs: { ...outputs, ...statusOf(live), revision } };
  step.checkpoint(result);
  if (live.phase !== "Ready") throw buildFailure(live);
  return result;
}

function specOf(
  inputs: Inputs & WorkloadInputs,
  marker: string,
  live?: SlessObject,
  stamp = live && stampOn(live),
): WorkloadSpec {
  const env = {
    ...withDatabaseOf(inputs, live?.env),
    [OWNER_VARIABLE]: marker,
    ...(stamp && { [STAMP_VARIABLE]: stamp }),
  };
  return { name: inputs.name, ...pick(specFields, inputs), env };
}

function tokenFor({ isPrivate }: WorkloadInputs, saved?: WorkloadOutputs): string | undefined {
  const token = isPrivate && (saved?.token ?? randomBytes(32).toString("base64url"));
  keepSecret(token);
  return token;
}

function stampOn(live: SlessObject): string | undefined {
  return live.env?.[STAMP_VARIABLE];
}

function isTakenOver({ marker }: Step<SlessApi>, live: SlessObject, saved: WorkloadOutputs): boolean {
  const found = markerOn(live);
  return found !== undefined && found !== saved.marker && !mayBeOurs(found, marker);
}

function statusOf(live: SlessObject): Pick<WorkloadOutputs, "imageRef" | "phase"> {
  return { imageRef: live.imageRef, phase: live.phase ?? "Pending" };
}

function uploadOf(live: SlessObject): string {
  return live.s3Key ?? "unnamed";
}

function randomId(): string {
  return randomBytes(6).toString("hex");
}
