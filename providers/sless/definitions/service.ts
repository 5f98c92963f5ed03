import type { SlessApi } from "../../../src/sless/api";
import { awaitAnswer, awaitNoRoute, type Probe } from "../../../src/sless/route";
import type { SlessObject } from "../../../src/sless/wire";
import type { Definition, Result, Step } from "../../core/definition";
import type { Inputs } from "../../core/state";
import { probe, urlOf } from "./common";
import { workload, type WorkloadOutputs } from "./workload";
import type { WorkloadInputs } from "./workload-inputs";

interface ServiceInputs extends WorkloadInputs {
  probe: Probe | false;
  url: string;
}

const base = workload("service");

export const service: Definition<ServiceInputs, WorkloadOutputs, SlessObject, SlessApi> = {
  ...base,
  schema: { ...base.schema, probe },
  updatedBy: [...base.updatedBy, "probe"],
  saves: ["url"],

  prepare(draft) {
    draft.inputs.url = urlOf(draft.inputs, draft.inputs.name);
    return base.prepare!(draft);
  },
  create: async (step, inputs) => answering(step, inputs, await base.create(step, inputs)),
  update: async (step, inputs, live, saved) => answering(step, inputs, await base.update(step, inputs, live, saved)),

  async remove(step, live, saved) {
    if ((await base.remove(step, live, saved)) === "kept") return "kept";
    if (saved.probe) await awaitNoRoute(step.api, saved.name, saved.probe);
  },
};

async function answering<T>(
  { api }: Step<SlessApi>,
  inputs: Inputs & ServiceInputs,
  result: Result<T>,
): Promise<Result<T>> {
  if (inputs.probe) await awaitAnswer(api, inputs.name, inputs.probe);
  return result;
}
