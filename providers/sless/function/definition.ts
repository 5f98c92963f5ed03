import { randomBytes } from "node:crypto";
import { Problem } from "../../../src/base/problem";
import { keepSecret } from "../../../src/base/redact";
import { revisionOf, STAMP_VARIABLE } from "../../../src/pod/protocol/wrapper";
import type { SlessApi } from "../../../src/clients/sless/api";
import { OWNER_VARIABLE } from "../../../src/clients/sless/assumptions";
import { awaitBuild, build, buildFailure } from "../../../src/clients/sless/build";
import { createObject, deleteObject, differences, readBack } from "../../../src/clients/sless/objects";
import { isDefault } from "../../../src/clients/sless/route";
import type { SlessObject, WorkloadKind, WorkloadSpec } from "../../../src/clients/sless/wire";
import { platformSpec } from "../../../src/clients/sless/workload";
import type { Artifact } from "../../../src/artifact";
import type { Definition, Result, WriteStep } from "../../core/definition";
import { settleKeep } from "../../core/keep";
import type { Inputs, Saved } from "../../core/state";
import { isKnown, UNKNOWN } from "../../core/unknown";
import { idOf, keyOf, markerOn, sless, urlOf, warnOfLongName, wasClaimedByNamesake } from "../shared/cloud";
import { naming } from "../shared/schemas";
import { packContents } from "./changes";
import { artifactOf, prepareCode, savedArtifactOf, sayCodeChanges } from "./code";
import { refuseIfExposed } from "./exposure";
import { workloadFields, type WorkloadInputs } from "./fields";
import { formerEntrypointOf, specWhileMoving } from "./move";
import { isStrangers, isTakenOver, observation } from "./observation";
import { statusOf, uploadOf, type WorkloadOutputs } from "./outputs";
import { checkVariables, refuseChangedMeanings, refuseLostVariables } from "./variables";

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
    async prepare(draft) {
      warnOfLongName(draft);
      settleKeep(draft);
      draft.inputs.marker = draft.marker;
      await prepareCode(draft);
      checkVariables(draft);
      prepareWrapper(kind, draft.inputs);
    },

    validateChange: (step, inputs, { saved }) => sayCodeChanges(step, inputs, saved.contents),

    async observe(step, inputs) {
      const live = await step.api.get(kind, inputs.name);
      return live && observation(step, kind, inputs, live);
    },

    async create(step, inputs, saved) {
      const token = tokenFor(inputs, saved);
      const wrapperKey = wrapperKeyFor(inputs, saved);
      const artifact = await artifactOf(step.run, inputs, { token, wrapperKey });
      const other = kind === "function" ? "service" : "function";
      if (await step.api.get(other, inputs.name)) {
        throw new Problem(`a ${other} is called "${inputs.name}" too, and ${SHARED_DEPLOYMENT}.`, {
          next: `Nothing was changed. Choose another name, or remove the ${other} first.`,
        });
      }
      const spec = specOf(kind, inputs, step.marker);
      await createObject(step.api, kind, spec);
      const unbuilt = { codeHash: "", artifact: { ...inputs.artifact, hash: "" }, phase: "Pending" };
      const outputs = { ...unbuilt, revision: randomId(), marker: step.marker, token, wrapperKey };
      step.checkpoint({ id: idOf(inputs), outputs });
      const result = await deploy(step, kind, inputs, await readBack(step.api, kind, spec), artifact, outputs);
      await refuseIfExposed(step.api, inputs, { isOurs: true });
      return result;
    },

    async update(step, inputs, found, saved) {
      if (saved && !inputs.adopt && isTakenOver(step, found, saved)) {
        throw new Problem(`the ${kind} "${found.name}" now belongs to another stack.`, {
          next: "Nothing was changed. Remove it from this program, or set adopt: true to take it back.",
        });
      }
      if (saved ? isTakenOver(step, found, saved) : isStrangers(step, inputs, found))
        refuseLostVariables(inputs, found);
      refuseChangedMeanings(inputs, found);
      // Before the build, which may fail and leave the old code callable.
      await refuseIfExposed(step.api, inputs, { isOurs: saved !== undefined && !step.unproven });
      return reconcile(step, kind, inputs, found, saved);
    },

    /** With our marker on it, it would pass for a sign that this stack is still deployed. */
    async disown(step, saved, live) {
      if (!markerOn(live) || isTakenOver(step, live, saved)) return;
      const { name, runtime, entrypoint, memoryMb = saved.memoryMb, timeoutSec = saved.timeoutSec } = live;
      // A PUT takes the whole spec, and a guess at these could stop it.
      if (!runtime || !entrypoint) return;
      const env = Object.fromEntries(Object.entries(live.env!).filter(([variable]) => variable !== OWNER_VARIABLE));
      const spec = { name, runtime, entrypoint, memoryMb, timeoutSec, env };
      await step.api.put(kind, spec);
      await readBack(step.api, kind, spec);
    },

    async delete(step, saved, live) {
      const isAnothers = live && (isTakenOver(step, live, saved) || (await wasClaimedByNamesake(step, kind, live)));
      if (isAnothers) return { kept: `not deleting "${saved.name}", which now belongs to another stack.` };
      for (const dependent of step.run.deleteWith) if (dependent.key === keyOf(kind, saved)) await dependent.remove();
      return deleteObject(step.api, kind, saved.name);
    },
  };
}

/** Only the wrapper has a use for the route, and for a function's probe. A service also calls its probe itself. */
function prepareWrapper(kind: WorkloadKind, inputs: Inputs & WorkloadInputs): void {
  const { artifact, probe } = inputs;
  if (artifact.hasWrapper) inputs.route = urlOf(inputs, inputs.name);
  else if ((artifact as unknown) === UNKNOWN) inputs.route = UNKNOWN;
  const isForPods = inputs.route && probe && (!isKnown(probe) || !isDefault(probe));
  if (kind === "function" && !isForPods) Object.assign(inputs, { probe: undefined });
}

/** Makes an existing workload match the inputs, while its old pods go on answering. */
async function reconcile(
  step: Writing,
  kind: WorkloadKind,
  inputs: Inputs & WorkloadInputs,
  found: SlessObject,
  saved?: Saved<WorkloadInputs, WorkloadOutputs>,
): Promise<Result<WorkloadOutputs>> {
  // With our marker on it, the stack that it may belong to could no longer update it.
  const marker = (step.unproven && markerOn(found)) || step.marker;
  const token = tokenFor(inputs, saved);
  const wrapperKey = wrapperKeyFor(inputs, saved);
  const hasSameSecrets = saved && saved.token === token && saved.wrapperKey === wrapperKey;
  const kept = hasSameSecrets && hasBuildOf(inputs, found, saved) ? saved : undefined;
  const formerEntrypoint = kept ? undefined : formerEntrypointOf(inputs, found);
  const artifact = kept ? undefined : await artifactOf(step.run, inputs, { token, wrapperKey, formerEntrypoint });
  const outputs = {
    ...statusOf(found),
    codeHash: saved?.codeHash ?? "",
    artifact: { ...inputs.artifact, hash: saved?.artifact.hash ?? "" },
    contents: saved?.contents,
    upload: kept?.upload,
    uploadId: kept?.uploadId,
    revision: randomId(),
    marker: step.unproven ? step.marker : markerOn(found),
    token,
    wrapperKey,
  };
  step.checkpoint({ id: idOf(inputs), outputs });

  const configure = async (live: SlessObject, spec: WorkloadSpec, uploadId?: string): Promise<SlessObject> => {
    if (differences(spec, live).length === 0 && markerOn(live) === marker) return live;
    // Unless an upload follows, the new pods run the same one as the old, and only a new stamp tells them apart.
    const stamped = uploadId ? { ...spec, env: { ...spec.env, [STAMP_VARIABLE]: randomId() } } : spec;
    await step.api.put(kind, stamped);
    const stored = await readBack(step.api, kind, stamped);
    outputs.marker = step.marker;
    return stored;
  };
  const finish = async (live: SlessObject, built: WorkloadOutputs): Promise<Result<WorkloadOutputs>> =>
    settle(step, inputs, live.phase === "Ready" ? live : await awaitBuild(step.api, kind, live.name), built);

  const spec = specOf(kind, inputs, marker, found);
  if (!artifact) return finish(await configure(found, spec, outputs.uploadId), outputs);

  const live = await configure(found, formerEntrypoint ? specWhileMoving(spec, found) : spec);
  let result = await deploy(step, kind, inputs, live, artifact, outputs);
  if (formerEntrypoint) result = await finish(await configure(live, spec, artifact.uploadId), result.outputs);
  // One that had never been built had no URL to find.
  await refuseIfExposed(step.api, inputs, { isOurs: !step.unproven });
  return result;
}

/** Whether the upload that sless has is the one that these inputs would give. */
function hasBuildOf(inputs: WorkloadInputs, live: SlessObject, saved: Saved<WorkloadInputs, WorkloadOutputs>): boolean {
  return (
    saved.artifact.hash === inputs.artifact.hash &&
    saved.upload === uploadOf(live) &&
    live.runtime === inputs.runtime &&
    live.phase !== "Failed"
  );
}

async function deploy(
  step: Writing,
  kind: WorkloadKind,
  inputs: Inputs,
  live: SlessObject,
  artifact: Artifact,
  before: WorkloadOutputs,
): Promise<Result<WorkloadOutputs>> {
  const built = await build(step.api, kind, live, artifact.zip());
  const { codeHash, uploadId } = artifact;
  const done = {
    ...before,
    codeHash,
    contents: packContents(artifact),
    artifact: savedArtifactOf(artifact),
    upload: uploadOf(built),
    uploadId,
  };
  return settle(step, inputs, built, built.phase === "Ready" ? done : before);
}

function settle(step: Writing, inputs: Inputs, live: SlessObject, outputs: WorkloadOutputs): Result<WorkloadOutputs> {
  const revision = outputs.uploadId ? revisionOf(outputs.uploadId, stampOn(live)) : outputs.revision;
  const result = { id: idOf(inputs), outputs: { ...outputs, ...statusOf(live), revision } };
  step.checkpoint(result);
  if (live.phase !== "Ready") throw buildFailure(live);
  return result;
}

function specOf(kind: WorkloadKind, inputs: Inputs & WorkloadInputs, marker: string, live?: SlessObject): WorkloadSpec {
  const spec = platformSpec(kind, inputs, live);
  return { ...spec, env: { ...spec.env, [OWNER_VARIABLE]: marker } };
}

function tokenFor({ isPrivate }: WorkloadInputs, saved?: WorkloadOutputs): string | undefined {
  const token = isPrivate && (saved?.token ?? randomBytes(32).toString("base64url"));
  keepSecret(token);
  return token;
}

function wrapperKeyFor({ artifact }: WorkloadInputs, saved?: WorkloadOutputs): string | undefined {
  const key = artifact.hasWrapper && (saved?.wrapperKey ?? randomBytes(32).toString("hex"));
  keepSecret(key);
  return key;
}

function stampOn(live: SlessObject): string | undefined {
  return live.env?.[STAMP_VARIABLE];
}

function randomId(): string {
  return randomBytes(6).toString("hex");
}
