import { CronPattern } from "croner";
import { z } from "zod";
import { Problem } from "../../../src/problem";
import type { SlessApi } from "../../../src/sless/api";
import { WAITS } from "../../../src/sless/assumptions";
import { createObject, deleteObject, differences, mustGet, readBack } from "../../../src/sless/objects";
import { awaitAnswer, awaitNoRoute, type Probe } from "../../../src/sless/route";
import type { SlessObject, TriggerSpec } from "../../../src/sless/wire";
import { oneOf } from "../../core/arguments";
import type { Definition, Result, WriteStep } from "../../core/definition";
import type { Inputs } from "../../core/state";
import { isKnown, knownOr } from "../../core/unknown";
import { attached, idOf, keyOf, naming, objectName, probe, sless, urlOf, warnOfLongName } from "./common";

interface TriggerInputs {
  function: string;
  type: "http" | "cron";
  schedule?: string;
  probe?: Probe | false;
  /** The function's. */
  revision?: string;
  url?: string;
}

const schedule = z
  .string()
  .transform((text) => text.trim().replace(/\s+/g, " ") || undefined)
  .refine(
    (text) => !text || isCron(text),
    'must be five cron fields (minute, hour, day, month, weekday), such as "*/15 * * * *".',
  );

/** As Kubernetes reads it: croner also takes seconds, years and L, W, # and +. */
function isCron(text: string): boolean {
  const plain = text.replace(/jul|wed/gi, "");
  if (text.split(" ").length !== 5 || /[LW#+]/i.test(plain)) return false;
  try {
    return Boolean(new CronPattern(text, undefined, { sloppyRanges: true }));
  } catch {
    return false;
  }
}

const { find, isMarked, isSame } = attached("trigger");

export const trigger: Definition<TriggerInputs, object, SlessObject, SlessApi> = {
  type: "sless.Trigger",
  noun: "trigger",
  cloud: sless,
  schema: {
    name: objectName.optional(),
    function: objectName,
    type: oneOf("http", "cron"),
    schedule: schedule.optional(),
    probe,
    revision: z.string().optional(),
  },
  naming,
  defaultName: (inputs) => (inputs.type === "cron" ? undefined : isKnown(inputs.type) ? inputs.function : inputs.type),
  timeout: "5m",
  updatedBy: ["function", "type", "schedule", "probe", "revision"],
  saves: ["url"],
  // An unknown function is one that is being replaced, and its route goes with it.
  replaces: (property) => ["name", "function", "type", "schedule"].includes(property),

  prepare(draft) {
    const { inputs, refuse } = draft;
    warnOfLongName(draft);
    if (inputs.type !== "cron") inputs.url = urlOf(inputs, inputs.function);
    if (inputs.type === "http" && inputs.schedule && isKnown(inputs.schedule))
      refuse("schedule", 'is only for the type "cron".');
    if (inputs.type !== "cron") return;
    if (!inputs.schedule) refuse("schedule", 'is required for the type "cron".');
    if (inputs.probe && Object.keys(inputs.probe).length > 0) refuse("probe", 'is only for the type "http".');
    inputs.probe = inputs.revision = undefined;
  },
  /** A replacement deletes first, so a mistyped function must not take a working URL down. */
  async vet({ api, run }, inputs, _saved, changed) {
    const isDeclared = run.isClaimed(keyOf("function", { site: inputs.site, name: inputs.function }));
    if (changed.includes("function") && !isDeclared) await mustGet(api, "function", inputs.function);
  },
  key: (inputs) => keyOf("trigger", inputs),
  reserves: ({ type, site, function: name }) =>
    type === "http"
      ? [
          {
            key: keyOf("route", { site, name }),
            because: "is an HTTP trigger of the same function, which has one route",
          },
        ]
      : [],

  find,
  observe: find,
  isMarked,
  isSame,
  compare: (_step, live, inputs) => differences(knownOr(specOf(inputs), live), live),

  async create(step, inputs) {
    await mustGet(step.api, "function", inputs.function);
    if (inputs.type === "http") await refuseSecondRoute(step.api, inputs);
    return publish(step, inputs);
  },

  async update(step, inputs, live, saved) {
    await mustGet(step.api, "function", inputs.function);
    const result = { id: idOf(inputs), outputs: {} };
    step.checkpoint(result);
    // A function that was deleted took the route with it, and only a new trigger brings that back.
    const holds = differences(specOf(inputs), live).length === 0 && !saved?.__sless.repair;
    if (holds && (!inputs.probe || (await awaitAnswer(step.api, inputs.function, inputs.probe, WAITS.cacheLagMs))))
      return result;
    await deleteObject(step.api, "trigger", inputs.name);
    return publish(step, inputs);
  },

  async refresh({ api }, live, saved) {
    const values = { function: live.function, type: live.type as TriggerInputs["type"], schedule: live.schedule };
    const orphaned = saved.__sless.repair !== undefined || !(await api.get("function", saved.function));
    return {
      values: { ...values, function: values.function ?? saved.function },
      repair: orphaned ? "its function was deleted" : undefined,
    };
  },

  async remove({ api }, _live, saved) {
    await deleteObject(api, "trigger", saved.name);
    if (saved.probe) await awaitNoRoute(api, saved.function, saved.probe);
  },
};

async function publish(step: WriteStep<SlessApi, object>, inputs: Inputs & TriggerInputs): Promise<Result<object>> {
  const result = { id: idOf(inputs), outputs: {} };
  await createObject(step.api, "trigger", specOf(inputs));
  step.checkpoint(result);
  await readBack(step.api, "trigger", specOf(inputs));
  if (inputs.probe) await awaitAnswer(step.api, inputs.function, inputs.probe);
  return result;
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
