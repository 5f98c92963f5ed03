import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../../src/base/problem";
import { shorten } from "../../../src/base/redact";
import type { SlessApi } from "../../../src/clients/sless/api";
import {
  awaitJob,
  eventJsonOf,
  hasFailed,
  hasSucceeded,
  jobFailure,
  requireRunnable,
} from "../../../src/clients/sless/jobs";
import { createObject, deleteObject, differences, readBack } from "../../../src/clients/sless/objects";
import type { JobSpec, SlessObject } from "../../../src/clients/sless/wire";
import type { Definition, Result, WriteStep } from "../../core/definition";
import { settleKeep } from "../../core/keep";
import { pick } from "../../core/fields";
import { hashOfStack } from "../../core/naming";
import type { Inputs, Saved } from "../../core/state";
import { isKnown, knownOr } from "../../core/unknown";
import { asPartOfFunction, idOf, keyOf, sless, warnOfLongName } from "../shared/cloud";
import { hasOutputAsText, naming, OUTPUT_AS_TEXT } from "../shared/schemas";
import { pointAtDatabase } from "./database";
import { jobFields, type JobInputs, runFields } from "./fields";
import { sayPendingMigrations } from "./pending";
import { guardSeed } from "./seed";

interface JobOutputs {
  phase: string;
  message: string;
  runId: number;
}

type Writing = WriteStep<SlessApi, JobOutputs>;

const MAX_MESSAGE_LENGTH = 64 * 1024;
/** Our own phase for a run that was cleaned up before we saw it end. */
const LOST = "Unknown";

export const job: Definition<JobInputs, JobOutputs, SlessObject, SlessApi> = {
  type: "sless.Job",
  noun: "job",
  cloud: sless,
  timeout: "20m",
  fields: jobFields,
  naming,

  key: (inputs) => keyOf("job", inputs),
  prepare(draft) {
    warnOfLongName(draft);
    settleKeep(draft);
    if (hasOutputAsText(JSON.stringify(draft.inputs.event))) draft.refuse("event", OUTPUT_AS_TEXT);
    const { inputs, previous, run } = draft;
    if (inputs.isOfServer === true) {
      const reason =
        "starts a web server by a command, so a job has no handler to run. Give the job a function of its own, with a handler.";
      draft.refuse("function", reason);
    }
    sayPendingMigrations(draft);
    const { doubts } = inputs;
    // A ledger may have accepted the files already, and then it is the job that decides.
    const mayHaveLedger = previous || run.inState(keyOf("job", inputs)) || run.takesBackData;
    if (doubts && isKnown(doubts) && !mayHaveLedger) draft.refuse("", doubts);
  },

  async observe(step, inputs, state) {
    const live = (await step.api.get("job", inputs.name)) ?? (state && recordOf(state.saved));
    if (!live) return undefined;
    const { owner, isSaved } = asPartOfFunction(step, inputs, live);
    // The id of the run is a hash of the stack, so it serves as a marker.
    const isOurRun = (): boolean => inputs.enabled && live.runId === runIdOf(inputs);
    return {
      live,
      owner: async () => ({ ...(await owner()), marker: isOurRun() ? step.marker : undefined }),
      differences() {
        const eventJson = isKnown(inputs.event) ? eventJsonOf(inputs.event) : undefined;
        return differences({ function: knownOr(inputs.function, live.function), eventJson }, live);
      },
      current: (saved) => ({ values: (live.runId ?? 0) === saved.runId ? resultOf(saved, live).outputs : {} }),
      isSaved,
    };
  },

  async create(step, inputs) {
    const target = inputs.enabled ? await requireRunnable(step.api, inputs.function) : undefined;
    return start(step, inputs, runIdOf(inputs), target);
  },

  async update(step, inputs, live, saved) {
    if (inputs.adopt && !saved) return resultOf(inputs, live);
    const runId = saved && isSameRun(saved, inputs) ? saved.runId : runIdOf(inputs);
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

    const target = inputs.enabled ? await requireRunnable(step.api, inputs.function) : undefined;
    await deleteObject(step.api, "job", inputs.name);
    return start(step, inputs, runId, target);
  },

  delete: ({ api }, { name }) => deleteObject(api, "job", name),
};

/** The platform may clean up a job that has run. That is no reason to run it again, so its record stands in. */
function recordOf(saved: Saved<JobInputs, JobOutputs>): SlessObject | undefined {
  if (saved.runId === 0 || hasFailed(saved)) return undefined;
  const { name, runId, message } = saved;
  const phase = hasSucceeded(saved) ? saved.phase : LOST;
  return { name, runId, message, phase, function: saved.function, eventJson: eventJsonOf(saved.event) };
}

/** The run's id is a hash of the stack and of what it is for, so a run that outlived a crash is known by the next `up`. */
function runIdOf(inputs: Inputs & JobInputs): number {
  if (!inputs.enabled) return 0;
  const sorted = (_key: string, value: unknown): unknown =>
    value?.constructor === Object ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  const text = JSON.stringify(
    [hashOfStack(inputs.__sless.stack), inputs.function, inputs.event, inputs.rerunOn],
    sorted,
  );
  return (createHash("sha256").update(text).digest().readUInt32BE() % (2 ** 31 - 1)) + 1;
}

function isSameRun(saved: Saved<JobInputs>, inputs: JobInputs): boolean {
  return isDeepStrictEqual(pick(runFields, saved), pick(runFields, inputs));
}

async function start(
  step: Writing,
  inputs: Inputs & JobInputs,
  runId: number,
  target?: SlessObject,
): Promise<Result<JobOutputs>> {
  await guardSeed(step, inputs);
  await pointAtDatabase(step, inputs);
  const spec: JobSpec = {
    name: inputs.name,
    function: inputs.function,
    runId,
    eventJson: eventJsonOf(inputs.event, target),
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
