// A function's variables come from its database and migrations, so the engine creates it last. Its build needs none of
// them. So on a first `up`, identity/early-builds.ts makes the function at once, on hold, and its create goes on from there.
import type { Artifact } from "../../../src/artifact";
import { awaitBuild } from "../../../src/clients/sless/build";
import type { SlessObject } from "../../../src/clients/sless/wire";
import type { Result } from "../../core/definition";
import type { Run } from "../../core/run";
import type { Inputs } from "../../core/state";
import { keyOf } from "../shared/cloud";
import { reconcile, saveBuild, saveUnbuilt, type Secrets, type Writing } from "./deploy";
import type { WorkloadInputs } from "./fields";
import type { WorkloadOutputs } from "./outputs";

/** A function that exists, and is in no state yet. */
export interface EarlyBuild {
  inputs: Inputs & WorkloadInputs;
  secrets: Secrets;
  artifact: Artifact;
  /** The function as it was before the upload, or else why it did not get that far. */
  uploaded: Promise<SlessObject>;
  /** Its resource has it now. */
  isTaken?: true;
}

/** This run's, by URN. One that was not begun is undefined. */
export const earlyBuilds = (run: Run): Promise<Map<string, Promise<EarlyBuild | undefined>>> =>
  run.once("early builds", () => Promise.resolve(new Map()));

export async function findEarlyBuild(run: Run, inputs: Inputs): Promise<EarlyBuild | undefined> {
  const early = await (await earlyBuilds(run)).get(inputs.__sless.urn);
  return early && !early.isTaken && keyOf("function", early.inputs) === keyOf("function", inputs) ? early : undefined;
}

/** Waits for the build, and then gives the function its variables, which lifts the hold. */
export async function finishEarlyBuild(
  step: Writing,
  inputs: Inputs & WorkloadInputs,
  early: EarlyBuild,
): Promise<Result<WorkloadOutputs>> {
  early.isTaken = true;
  const unbuilt = saveUnbuilt(step, inputs, early.secrets);
  const built = await awaitBuild(step.api, "function", inputs.name, await early.uploaded);
  // The folder may have changed since, and is then built again.
  const isCurrent = early.artifact.hash === inputs.artifact.hash;
  const saved = isCurrent ? saveBuild(step, inputs, built, early.artifact, unbuilt).outputs : unbuilt;
  return reconcile(step, "function", inputs, built, saved);
}
