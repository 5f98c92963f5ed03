// What a function or a service on the platform is, beside the program and the state: whose it is, and what differs.
import { RUN_KEY_VARIABLE } from "../../../src/pod/protocol/run-key";
import { WRAPPER_ENTRYPOINT } from "../../../src/pod/protocol/wrapper";
import { mayBeExpanded } from "../../../src/pod/protocol/variables";
import type { SlessApi } from "../../../src/clients/sless/api";
import { differences } from "../../../src/clients/sless/objects";
import type { SlessObject, WorkloadKind } from "../../../src/clients/sless/wire";
import { loadedEntrypoint, programVariables, wrapperVariables } from "../../../src/clients/sless/workload";
import type { Observation, Step } from "../../core/definition";
import { pick } from "../../core/fields";
import { mayBeOurs } from "../../core/naming";
import type { Inputs, Saved } from "../../core/state";
import { knownOr } from "../../core/unknown";
import { markerOn } from "../shared/cloud";
import { artifactOf } from "./code";
import { specFields, type WorkloadInputs } from "./fields";
import { formerEntrypointOf } from "./move";
import { statusOf, uploadOf, type WorkloadOutputs } from "./outputs";
import { refuseChangedMeanings, refuseLostVariables } from "./variables";

export function observation(
  step: Step<SlessApi>,
  kind: WorkloadKind,
  inputs: Inputs & WorkloadInputs,
  live: SlessObject,
): Observation<WorkloadInputs, WorkloadOutputs, SlessObject> {
  const { marker } = step;
  return {
    live,
    owner: () => ({ marker: markerOn(live) }),
    async differences() {
      // Throws if the command's folder stands in the way of the move.
      const formerEntrypoint = inputs.artifact.hasCommand && formerEntrypointOf(inputs, live);
      if (formerEntrypoint) await artifactOf(step.run, inputs, { formerEntrypoint });
      if (isStrangers(step, inputs, live)) refuseLostVariables(inputs, live);
      refuseChangedMeanings(inputs, live);
      const found = { ...live, entrypoint: handlerOf(live, inputs), env: programVariables(live, inputs.artifact) };
      const wanted = knownOr(pick(specFields, inputs), found);
      return [...differences(wanted, found), "its code will be uploaded again"];
    },
    current(saved) {
      const values = {
        ...statusOf(live),
        ...pick(specFields, live),
        entrypoint: saved.artifact.hasWrapper ? saved.entrypoint : handlerOf(live, saved),
        env: programVariables(live, saved.artifact),
      };
      return { values, repair: damageTo(live, saved) };
    },
    isSaved: (saved) => mayBeOurs(markerOn(live), marker) || (live.s3Key !== undefined && live.s3Key === saved.upload),
  };
}

/** Behind the wrapper, sless does not know the handler. */
function handlerOf(live: SlessObject, { entrypoint }: WorkloadInputs): string | undefined {
  return live.entrypoint === WRAPPER_ENTRYPOINT ? entrypoint : live.entrypoint;
}

/** What a refresh finds wrong, though no input shows it. */
function damageTo(live: SlessObject, saved: Saved<WorkloadInputs, WorkloadOutputs>): string | undefined {
  if (live.phase === "Failed") return "its build has failed";
  if (saved.upload !== undefined && saved.upload !== uploadOf(live)) return "other code was uploaded to it";
  if (saved.artifact.needsRunKey && !live.env?.[RUN_KEY_VARIABLE]) return `it has lost ${RUN_KEY_VARIABLE}`;
  if (!saved.artifact.hasWrapper) return undefined;
  if (live.entrypoint !== WRAPPER_ENTRYPOINT || loadedEntrypoint(live) !== WRAPPER_ENTRYPOINT) {
    return "its entrypoint on the platform is not the wrapper's";
  }
  const [changed] = Object.entries(wrapperVariables(saved)).find(([name, value]) => live.env?.[name] !== value) ?? [];
  if (changed) return `its ${changed} was changed or removed`;
  const [name] = Object.entries(live.env ?? {}).find(([, value]) => mayBeExpanded(value)) ?? [];
  return name && `env.${name} has a "$" that Kubernetes may expand`;
}

export function isTakenOver({ marker }: Step<SlessApi>, live: SlessObject, saved: WorkloadOutputs): boolean {
  const found = markerOn(live);
  return found !== undefined && found !== saved.marker && !mayBeOurs(found, marker);
}

/** Of one that is not in the state: whether it is anything but what an interrupted run of ours has left. */
export function isStrangers({ marker }: Step<SlessApi>, { adopt }: Inputs, live: SlessObject): boolean {
  return Boolean(adopt) || !mayBeOurs(markerOn(live), marker);
}
