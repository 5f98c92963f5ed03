import type { SlessApi } from "../../../src/clients/sless/api";
import { awaitRollout, isVerifiable, UNVERIFIED } from "../../../src/clients/sless/rollout";
import { awaitNoRoute } from "../../../src/clients/sless/route";
import type { SlessObject } from "../../../src/clients/sless/wire";
import type { Definition, Result, Step } from "../../core/definition";
import type { Inputs } from "../../core/state";
import { urlOf } from "../shared/cloud";
import { workload, type WorkloadOutputs } from "../function/definition";
import { serviceFields, type ServiceInputs } from "./fields";

const base = workload("service");

export const service: Definition<ServiceInputs, WorkloadOutputs, SlessObject, SlessApi> = {
  ...base,
  fields: serviceFields,

  prepare(draft) {
    draft.inputs.url = urlOf(draft.inputs, draft.inputs.name);
    return base.prepare!(draft);
  },
  create: async (step, inputs) => answering(step, inputs, await base.create(step, inputs)),
  async update(step, inputs, live, saved) {
    const result = await answering(step, inputs, await base.update(step, inputs, live, saved));
    if (inputs.probe && !isVerifiable(result.outputs.revision)) step.say(UNVERIFIED);
    return result;
  },

  async delete(step, saved, live) {
    const kept = await base.delete(step, saved, live);
    if (!kept && saved.probe) await awaitNoRoute(step.api, saved.name, saved.probe, saved.revision);
    return kept;
  },
};

async function answering<T extends object>(
  { api }: Step<SlessApi>,
  inputs: Inputs & ServiceInputs,
  result: T,
): Promise<T> {
  const { name, probe } = inputs;
  const { revision, token } = (result as Partial<Result<WorkloadOutputs>>).outputs ?? {};
  if (probe) await awaitRollout(api, { kind: "service", name, revision, probe, token });
  return result;
}
