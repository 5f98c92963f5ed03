// Brings a workload that exists to the code and the settings that its inputs give.
import { randomBytes } from "node:crypto";
import { keepSecret } from "../../../src/base/redact";
import { revisionOf, STAMP_VARIABLE } from "../../../src/pod/protocol/wrapper";
import type { SlessApi } from "../../../src/clients/sless/api";
import { OWNER_VARIABLE } from "../../../src/clients/sless/assumptions";
import { awaitBuild, build, buildFailure } from "../../../src/clients/sless/build";
import { differences, readBack } from "../../../src/clients/sless/objects";
import type { SlessObject, WorkloadKind, WorkloadSpec } from "../../../src/clients/sless/wire";
import { platformSpec } from "../../../src/clients/sless/workload";
import type { Artifact } from "../../../src/artifact";
import type { Result, WriteStep } from "../../core/definition";
import type { Inputs } from "../../core/state";
import { idOf, markerOn } from "../shared/cloud";
import { packContents } from "./changes";
import { artifactOf, savedArtifactOf } from "./code";
import { refuseIfExposed } from "./exposure";
import type { WorkloadInputs } from "./fields";
import { formerEntrypointOf, specWhileMoving } from "./move";
import { statusOf, uploadOf, type WorkloadOutputs } from "./outputs";

export type Writing = WriteStep<SlessApi, WorkloadOutputs>;

/** What only the stack and the upload know. */
export type Secrets = Pick<WorkloadOutputs, "token" | "wrapperKey">;

/** Puts a workload that has no build yet into the state, and returns its outputs. */
export function saveUnbuilt(step: Writing, inputs: Inputs & WorkloadInputs, secrets: Secrets): WorkloadOutputs {
  const unbuilt = { codeHash: "", artifact: { ...inputs.artifact, hash: "" }, phase: "Pending" };
  const outputs = { ...unbuilt, revision: randomId(), marker: step.marker, ...secrets };
  step.checkpoint({ id: idOf(inputs), outputs });
  return outputs;
}

/** Makes an existing workload match the inputs, while its old pods go on answering. */
export async function reconcile(
  step: Writing,
  kind: WorkloadKind,
  inputs: Inputs & WorkloadInputs,
  found: SlessObject,
  saved?: WorkloadOutputs,
): Promise<Result<WorkloadOutputs>> {
  // With our marker on it, the stack that it may belong to could no longer update it.
  const marker = (step.unproven && markerOn(found)) || step.marker;
  const { token, wrapperKey } = secretsFor(inputs, saved);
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
function hasBuildOf(inputs: WorkloadInputs, live: SlessObject, saved: WorkloadOutputs): boolean {
  return (
    saved.artifact.hash === inputs.artifact.hash &&
    saved.upload === uploadOf(live) &&
    live.runtime === inputs.runtime &&
    live.phase !== "Failed"
  );
}

export async function deploy(
  step: Writing,
  kind: WorkloadKind,
  inputs: Inputs,
  live: SlessObject,
  artifact: Artifact,
  before: WorkloadOutputs,
): Promise<Result<WorkloadOutputs>> {
  return saveBuild(step, inputs, await build(step.api, kind, live, artifact.zip()), artifact, before);
}

/** Saves a build that has ended, and throws if it has failed. */
export function saveBuild(
  step: Writing,
  inputs: Inputs,
  built: SlessObject,
  artifact: Artifact,
  before: WorkloadOutputs,
): Result<WorkloadOutputs> {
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

export function specOf(
  kind: WorkloadKind,
  inputs: Inputs & WorkloadInputs,
  marker: string,
  live?: SlessObject,
): WorkloadSpec {
  const spec = platformSpec(kind, inputs, live);
  return { ...spec, env: { ...spec.env, [OWNER_VARIABLE]: marker } };
}

export function secretsFor({ isPrivate, artifact }: WorkloadInputs, saved?: WorkloadOutputs): Secrets {
  const token = isPrivate && (saved?.token ?? randomBytes(32).toString("base64url"));
  const wrapperKey = artifact.hasWrapper && (saved?.wrapperKey ?? randomBytes(32).toString("hex"));
  keepSecret([token, wrapperKey]);
  return { token, wrapperKey };
}

function stampOn(live: SlessObject): string | undefined {
  return live.env?.[STAMP_VARIABLE];
}

function randomId(): string {
  return randomBytes(6).toString("hex");
}
