import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { OWNER_VARIABLE } from "../../../src/clients/sless/assumptions";
import { createObject, deleteObject, readBack } from "../../../src/clients/sless/objects";
import { isDefault } from "../../../src/clients/sless/route";
import type { SlessObject, WorkloadKind } from "../../../src/clients/sless/wire";
import type { Definition, Draft, Result } from "../../core/definition";
import { settleKeep } from "../../core/keep";
import type { Inputs } from "../../core/state";
import { isKnown, UNKNOWN } from "../../core/unknown";
import { keyOf, markerOn, sless, urlOf, warnOfLongName, wasClaimedByNamesake } from "../shared/cloud";
import { naming } from "../shared/schemas";
import { artifactOf, prepareCode, sayCodeChanges } from "./code";
import { deploy, reconcile, saveUnbuilt, secretsFor, specOf, type Writing } from "./deploy";
import { findEarlyBuild, finishEarlyBuild } from "./early-build";
import { refuseIfExposed } from "./exposure";
import { workloadFields, type WorkloadInputs } from "./fields";
import { isStrangers, isTakenOver, observation } from "./observation";
import type { WorkloadOutputs } from "./outputs";
import { checkVariables, refuseChangedMeanings, refuseLostVariables } from "./variables";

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
      prepareWrapper(kind, draft);
    },

    validateChange: (step, inputs, { saved }) => sayCodeChanges(step, inputs, saved.contents),

    async observe(step, inputs) {
      if (await findEarlyBuild(step.run, inputs)) return undefined;
      const live = await step.api.get(kind, inputs.name);
      return live && observation(step, kind, inputs, live);
    },

    async create(step, inputs, saved) {
      const early = await findEarlyBuild(step.run, inputs);
      const result = await (early ? finishEarlyBuild(step, inputs, early) : createAndBuild(step, kind, inputs, saved));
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

async function createAndBuild(
  step: Writing,
  kind: WorkloadKind,
  inputs: Inputs & WorkloadInputs,
  saved?: WorkloadOutputs,
): Promise<Result<WorkloadOutputs>> {
  const secrets = secretsFor(inputs, saved);
  const artifact = await artifactOf(step.run, inputs, secrets);
  const other = kind === "function" ? "service" : "function";
  if (await step.api.get(other, inputs.name)) {
    throw new Problem(`a ${other} is called "${inputs.name}" too, and ${SHARED_DEPLOYMENT}.`, {
      next: `Nothing was changed. Choose another name, or remove the ${other} first.`,
    });
  }
  const spec = specOf(kind, inputs, step.marker);
  await createObject(step.api, kind, spec);
  const outputs = saveUnbuilt(step, inputs, secrets);
  return deploy(step, kind, inputs, await readBack(step.api, kind, spec), artifact, outputs);
}

/** Only the wrapper has a use for the route, and for a function's probe. A service also calls its probe itself. */
function prepareWrapper(kind: WorkloadKind, draft: Draft<WorkloadInputs, SlessApi>): void {
  const { inputs } = draft;
  const { artifact, probe } = inputs;
  if (artifact.hasWrapper) inputs.route = urlOf(draft, inputs.name);
  else if ((artifact as unknown) === UNKNOWN) inputs.route = UNKNOWN;
  const isForPods = inputs.route && probe && (!isKnown(probe) || !isDefault(probe));
  if (kind === "function" && !isForPods) Object.assign(inputs, { probe: undefined });
}
