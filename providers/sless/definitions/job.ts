import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Problem } from "../../../src/problem";
import { shorten } from "../../../src/redact";
import type { SlessApi } from "../../../src/sless/api";
import { awaitJob, hasFailed, hasSucceeded, jobFailure, requireRunnable } from "../../../src/sless/jobs";
import { createObject, deleteObject, differences, readBack } from "../../../src/sless/objects";
import type { JobSpec, SlessObject } from "../../../src/sless/wire";
import type { Definition, Result, Step, WriteStep } from "../../core/definition";
import type { Inputs, Saved } from "../../core/state";
import { isKnown, knownOr } from "../../core/unknown";
import { attached, idOf, keyOf, naming, objectName, sless, warnOfLongName } from "./common";

interface JobInputs {
  function: string;
  event?: unknown;
  enabled: boolean;
  rerunOn?: unknown;
}

interface JobOutputs {
  phase: string;
  message: string;
  runId: number;
}

type Writing = WriteStep<SlessApi, JobOutputs>;

const RUN_INPUTS: (keyof JobInputs)[] = ["function", "event", "enabled", "rerunOn"];
const MAX_MESSAGE_LENGTH = 64 * 1024;
/** Our own phase for a run that was cleaned up before we saw it end. */
const LOST = "Unknown";

const { find, isMarked, isSame } = attached("job");

export const job: Definition<JobInputs, JobOutputs, SlessObject, SlessApi> = {
  type: "sless.Job",
  noun: "job",
  cloud: sless,
  schema: {
    name: objectName.optional(),
    function: objectName,
    event: z.unknown().optional(),
    enabled: z.boolean().default(true),
    rerunOn: z.unknown().optional(),
  },
  naming,
  timeout: "20m",
  updatedBy: RUN_INPUTS,
  // An unknown name may follow from a function that is being replaced, which is no reason to run again.
  replaces: (property, value) => property === "name" && isKnown(value),
  prepare: warnOfLongName,
  key: (inputs) => keyOf("job", inputs),

  find,
  /** The platform may clean up a job that has run. That is no reason to run it again, so its record stands in. */
  async observe(step, saved) {
    const live = await find(step, saved);
    if (live || saved.runId === 0 || hasFailed(saved)) return live;
    const { name, runId, message } = saved;
    const phase = hasSucceeded(saved) ? saved.phase : LOST;
    return { name, runId, message, phase, function: saved.function, eventJson: JSON.stringify(saved.event) };
  },
  isMarked: (step, live, inputs) =>
    (inputs.enabled && live.runId === runIdOf(step, inputs)) || isMarked(step, live, inputs),
  isSame,
  compare(_step, live, inputs) {
    const eventJson = isKnown(inputs.event) ? JSON.stringify(inputs.event) : undefined;
    return differences({ function: knownOr(inputs.function, live.function), eventJson }, live);
  },

  async create(step, inputs) {
    if (inputs.enabled) await requireRunnable(step.api, inputs.function);
    return start(step, inputs, runIdOf(step, inputs));
  },

  async update(step, inputs, live, saved) {
    if (inputs.adopt && !saved) return resultOf(inputs, live);
    const runId = saved && isSameRun(saved, inputs) ? saved.runId : runIdOf(step, inputs);
    const isThisRun = (live.runId ?? 0) === runId && live.function === inputs.function;
    if (isThisRun && live.phase === LOST) {
      throw new Problem(
        "its last run was cleaned up before its result was seen, so it may or may not have done its work.",
        {
          next: "Check what it did. To run it again, change rerunOn or use `pulumi up --replace`.",
        },
      );
    }
    if (isThisRun && !hasFailed(live) && inputs.event !== undefined && live.eventJson === undefined) {
      throw new Problem("sless did not keep the event of its last run, so that run went without it.", {
        next: "Run `pulumi-sless doctor --write` and set what it names. Then change rerunOn to run the job again.",
      });
    }
    if (isThisRun && !hasFailed(live)) return follow(step, inputs, live);

    if (inputs.enabled) await requireRunnable(step.api, inputs.function);
    await deleteObject(step.api, "job", inputs.name);
    return start(step, inputs, runId);
  },

  refresh: async (_step, live, saved) => ({
    values: (live.runId ?? 0) === saved.runId ? resultOf(saved, live).outputs : {},
  }),

  async remove({ api }, _live, { name }) {
    await deleteObject(api, "job", name);
  },
};

/** The run's id is a hash of the stack and of what it is for, so a run that outlived a crash is known by the next `up`. */
function runIdOf({ marker }: Step<SlessApi>, inputs: JobInputs): number {
  if (!inputs.enabled) return 0;
  const sorted = (_key: string, value: unknown): unknown =>
    value?.constructor === Object ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  const text = JSON.stringify([marker, inputs.function, inputs.event, inputs.rerunOn], sorted);
  return (createHash("sha256").update(text).digest().readUInt32BE() % (2 ** 31 - 1)) + 1;
}

function isSameRun(saved: Saved<JobInputs>, inputs: JobInputs): boolean {
  return RUN_INPUTS.every((key) => isDeepStrictEqual(saved[key], inputs[key]));
}

async function start(step: Writing, inputs: Inputs & JobInputs, runId: number): Promise<Result<JobOutputs>> {
  const spec: JobSpec = {
    name: inputs.name,
    function: inputs.function,
    runId,
    eventJson: JSON.stringify(inputs.event),
  };
  await createObject(step.api, "job", spec);
  step.checkpoint(resultOf(inputs, spec));
  return follow(step, inputs, await readBack(step.api, "job", spec));
}

async function follow(step: Writing, inputs: Inputs, live: SlessObject): Promise<Result<JobOutputs>> {
  if (!live.runId || hasSucceeded(live)) return resultOf(inputs, live);
  step.checkpoint(resultOf(inputs, live));
  const ended = await awaitJob(step.api, live.name, (seen) => step.checkpoint(resultOf(inputs, seen)));
  if (hasFailed(ended)) throw jobFailure(step.api, ended);
  return resultOf(inputs, ended);
}

function resultOf(inputs: Inputs, live: SlessObject): Result<JobOutputs> {
  const message = shorten(live.message ?? "", MAX_MESSAGE_LENGTH);
  return { id: idOf(inputs), outputs: { phase: live.phase ?? "Pending", message, runId: live.runId ?? 0 } };
}
