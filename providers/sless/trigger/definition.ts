import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { WAITS } from "../../../src/clients/sless/assumptions";
import { graceMsOf } from "../../../src/clients/sless/grace";
import { createObject, deleteObject, differences, mustGet, readBack } from "../../../src/clients/sless/objects";
import { awaitClosed, awaitRollout, isVerifiable, UNVERIFIED } from "../../../src/clients/sless/rollout";
import { awaitNoRoute } from "../../../src/clients/sless/route";
import type { SlessObject, TriggerSpec } from "../../../src/clients/sless/wire";
import type { Definition, Result, Step, WriteStep } from "../../core/definition";
import { settleKeep } from "../../core/keep";
import { identityIn, readMarker } from "../../core/naming";
import type { Inputs } from "../../core/state";
import { isKnown, knownOr } from "../../core/unknown";
import {
  aboutStack,
  asPartOfFunction,
  idOf,
  keyOf,
  markerOn,
  sless,
  urlOf,
  warnOfLongName,
  mayServeNamesake,
} from "../shared/cloud";
import { naming } from "../shared/schemas";
import { triggerFields, type TriggerInputs } from "./fields";
import { closingOnFailure } from "./private";

interface TriggerOutputs {
  /** Its function is private, and no pod from before that is left. */
  isClosed?: boolean;
}

export const trigger: Definition<TriggerInputs, TriggerOutputs, SlessObject, SlessApi> = {
  type: "sless.Trigger",
  noun: "trigger",
  cloud: sless,
  timeout: "5m",
  fields: triggerFields,
  naming: {
    ...naming,
    follow: (inputs) => (inputs.type === "cron" ? undefined : isKnown(inputs.type) ? inputs.function : inputs.type),
  },

  key: (inputs) => keyOf("trigger", inputs),
  reserves({ type, site, function: name }) {
    const because = "is an HTTP trigger of the same function, which has one route";
    return type === "http" ? [{ key: keyOf("route", { site, name }), because }] : [];
  },
  prepare(draft) {
    const { inputs, refuse } = draft;
    warnOfLongName(draft);
    settleKeep(draft);
    if (inputs.type !== "cron") inputs.url = urlOf(draft, inputs.function);
    if (inputs.type === "http" && inputs.schedule && isKnown(inputs.schedule))
      refuse("schedule", 'is only for the type "cron".');
    if (inputs.token && inputs.probe === false) {
      refuse("probe", 'cannot be false with access: "linked": `up` must see that a call without the token is refused.');
    }
    if (inputs.type !== "cron") return;
    if (inputs.token) refuse("type", "a schedule has no token, so a private function would refuse each of its calls.");
    if (!inputs.schedule) refuse("schedule", 'is required for the type "cron".');
    if (inputs.probe && Object.keys(inputs.probe).length > 0) refuse("probe", 'is only for the type "http".');
    Object.assign(inputs, { probe: undefined, revision: undefined, wrapperKey: undefined });
    if (draft.settings.schedulesOff) inputs.isOff = true;
  },
  /** A replacement deletes first, so a mistyped function must not take a working URL down. */
  async validateChange({ api, run }, inputs, _state, changed) {
    const isDeclared = run.holder(keyOf("function", { site: inputs.site, name: inputs.function }));
    if (changed.includes("function") && !isDeclared) await mustGet(api, "function", inputs.function);
  },

  async observe(step, inputs) {
    const live = await step.api.get("trigger", inputs.name);
    if (!live) return undefined;
    return {
      live,
      ...asPartOfFunction(step, inputs, live),
      differences: () => differences(knownOr(specOf(inputs), live), live),
      async current(saved) {
        const { function: target = saved.function, type, schedule } = live;
        const orphaned = saved.__sless.repair !== undefined || !(await step.api.get("function", saved.function));
        return {
          values: { function: target, type: type as TriggerInputs["type"], schedule },
          repair: orphaned ? "its function was deleted" : undefined,
        };
      },
    };
  },

  async create(step, inputs, saved) {
    if (inputs.isOff) {
      step.say("the schedule is off, since this environment has copied data. --schedules turns it on.");
      return { id: idOf(inputs), outputs: {} };
    }
    await mustGet(step.api, "function", inputs.function);
    if (inputs.type === "http") await refuseSecondRoute(step.api, inputs);
    // No connection to an old pod can have come through a new route, unless this one is made again.
    return closingOnFailure(step, inputs, async () => {
      await publish(step, inputs, {});
      return confirmClosed(step, inputs, { isClosed: inputs.token && !saved ? true : undefined });
    });
  },

  async update(step, inputs, live, saved) {
    await mustGet(step.api, "function", inputs.function);
    const outputs = { isClosed: inputs.token ? saved?.isClosed : undefined };
    step.checkpoint({ id: idOf(inputs), outputs });
    // A function that was deleted took the route with it, and only a new trigger brings that back.
    const isUpToDate = differences(specOf(inputs), live).length === 0 && !saved?.__sless.repair;
    const result = await closingOnFailure(step, inputs, async () => {
      if (!isUpToDate || !(await answers(step, inputs, WAITS.cacheLagMs))) {
        await deleteObject(step.api, "trigger", inputs.name);
        await publish(step, inputs, outputs);
      }
      return confirmClosed(step, inputs, outputs);
    });
    const hasNewPods =
      inputs.revision !== undefined && (inputs.revision !== saved?.revision || saved.__sless.unfinished);
    if (inputs.probe && hasNewPods && !isVerifiable(inputs.revision)) step.say(UNVERIFIED);
    return result;
  },

  async delete(step, saved) {
    const { api } = step;
    if (await wentWithFunction(step, saved)) {
      return { kept: `not deleting "${saved.name}", whose function now belongs to another stack.` };
    }
    const remove = async (): Promise<void> => {
      await deleteObject(api, "trigger", saved.name);
      if (saved.probe) await awaitNoRoute(api, saved.function, saved.probe, saved.revision);
    };
    if (!(await mayServeNamesake(step, saved.function))) return remove();
    step.run.deleteWith.push({ key: keyOf("function", { site: saved.site, name: saved.function }), remove });
  },
};

/**
 * Whether another stack has adopted the trigger's function, and so serves by this trigger now. One that was made for
 * another stack's function in the first place has no `revision`.
 */
async function wentWithFunction(step: Step<SlessApi>, saved: TriggerInputs): Promise<boolean> {
  const found = markerOn(await step.api.get("function", saved.function)) ?? "";
  if ([undefined, identityIn(step.marker)].includes(identityIn(found))) return false;
  const reading = readMarker(found, step.marker);
  return reading === "namesake" || (reading !== "ours" && saved.revision !== undefined);
}

async function publish(
  step: WriteStep<SlessApi, TriggerOutputs>,
  inputs: Inputs & TriggerInputs,
  outputs: TriggerOutputs,
): Promise<void> {
  await createObject(step.api, "trigger", specOf(inputs));
  step.checkpoint({ id: idOf(inputs), outputs });
  await readBack(step.api, "trigger", specOf(inputs));
  await answers(step, inputs);
}

async function confirmClosed(
  { api, run }: Step<SlessApi>,
  inputs: Inputs & TriggerInputs,
  outputs: TriggerOutputs,
): Promise<Result<TriggerOutputs>> {
  if (!inputs.token || outputs.isClosed) return { id: idOf(inputs), outputs };
  await awaitClosed(api, inputs.function, graceMsOf(run.settings()));
  return { id: idOf(inputs), outputs: { isClosed: true } };
}

/** False if `absentForMs` passes with no route at all. */
async function answers(step: Step<SlessApi>, inputs: Inputs & TriggerInputs, absentForMs?: number): Promise<boolean> {
  const { function: name, revision, probe, token, wrapperKey } = inputs;
  const release = { kind: "function" as const, name, revision, token, wrapperKey, ...aboutStack(step, inputs) };
  return !probe || awaitRollout(step.api, { ...release, probe }, absentForMs);
}

/** Deleting either of two HTTP triggers would delete the route that they share. */
async function refuseSecondRoute(api: SlessApi, inputs: Inputs & TriggerInputs): Promise<void> {
  const isRival = (other: SlessObject): boolean =>
    other.type === "http" && other.function === inputs.function && other.name !== inputs.name;
  const listed = (await api.list("trigger")).find(isRival);
  if (listed && (await api.get("trigger", listed.name))) {
    throw new Problem(
      `the function "${inputs.function}" already has the HTTP trigger "${listed.name}", and has one route.`,
      {
        next: `Nothing was changed. To take that trigger over, set name: "${listed.name}" and adopt: true.`,
      },
    );
  }
}

function specOf({ name, type, schedule, function: target }: Inputs & TriggerInputs): TriggerSpec {
  return { name, type, schedule, function: target };
}
