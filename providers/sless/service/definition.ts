import { randomBytes } from "node:crypto";
import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { awaitRollout, isVerifiable, UNVERIFIED } from "../../../src/clients/sless/rollout";
import { awaitNoRoute } from "../../../src/clients/sless/route";
import type { SlessObject } from "../../../src/clients/sless/wire";
import type { Definition, Result, Step } from "../../core/definition";
import type { Inputs } from "../../core/state";
import { aboutStack, urlOf } from "../shared/cloud";
import { artifactOf } from "../function/code";
import { workload } from "../function/definition";
import type { WorkloadOutputs } from "../function/outputs";
import { serviceFields, type ServiceInputs } from "./fields";

const base = workload("service");

export const service: Definition<ServiceInputs, WorkloadOutputs, SlessObject, SlessApi> = {
  ...base,
  fields: serviceFields,

  prepare(draft) {
    draft.inputs.url = urlOf(draft, draft.inputs.name);
    return base.prepare!(draft);
  },
  create: async (step, inputs, saved) => answering(step, inputs, await base.create(step, inputs, saved)),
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
  step: Step<SlessApi>,
  inputs: Inputs & ServiceInputs,
  result: T,
): Promise<T> {
  const { name, probe } = inputs;
  const { revision, token, wrapperKey, artifact } = (result as Partial<Result<WorkloadOutputs>>).outputs ?? {};
  const privateZip = async (): Promise<Uint8Array> => {
    // Nobody has this token, so the copy is closed even on a platform that gives every function a URL.
    const copy = await artifactOf(step.run, inputs, { token: randomBytes(32).toString("hex"), wrapperKey });
    if (copy.hash !== artifact?.hash) throw new Problem("the code has changed since it was uploaded.");
    return copy.zip();
  };
  const release = { kind: "service" as const, name, revision, token, wrapperKey, ...aboutStack(step, inputs) };
  if (probe) await awaitRollout(step.api, { ...release, probe, privateZip });
  return result;
}
