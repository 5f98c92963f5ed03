// Create and update, once for every type of resource.
import type { AnyDefinition, AnyObservation, AnyState, Result, WriteStep } from "./definition";
import { changedFields, isStateOnly, needsWork } from "./diff";
import { Unfinished } from "./failure";
import { namesOf, needsPlatform } from "./fields";
import { describeUnproven, findByName, judgeTakeover, nothingToAdopt } from "./ownership";
import type { Run } from "./run";
import { type Inputs, type Props, type Saved, toSaved } from "./state";
import { beginStep, claim, keysOf, withLock } from "./step";

type Writing = WriteStep<unknown, object>;
type Written = { id: string; outs: Saved };

export function create(run: Run, definition: AnyDefinition, inputs: Inputs & Props): Promise<Written> {
  return write(run, definition, inputs, "create", async (step) => {
    const found = await findByName(step, definition, inputs);
    // In a replacement, this run has just deleted the object that was adopted.
    if (!found && inputs.adopt && !run.recall(definition.key(inputs))?.fate) throw nothingToAdopt(definition, inputs);
    return takeOverIfFound(step, definition, inputs, found ?? (await definition.create(step, inputs)));
  });
}

export async function update(
  run: Run,
  definition: AnyDefinition,
  state: AnyState,
  inputs: Inputs & Props,
): Promise<Written> {
  const { id, saved } = state;
  if (!needsWork(saved, inputs) && changedFields(definition, saved, inputs, needsPlatform).length === 0) {
    const values = Object.fromEntries(namesOf(definition.fields, isStateOnly).map((name) => [name, inputs[name]]));
    const { unproven, drifted, hasUnlistedDrift } = saved.__sless;
    const status = { unproven, drifted, hasUnlistedDrift };
    return { id, outs: toSaved(inputs, { ...saved, ...values, site: inputs.site }, status) };
  }
  return write(run, definition, inputs, "update", async (step) => {
    const found = await definition.observe(step, saved, state);
    if (found) {
      step.unproven = inputs.adopt ? undefined : saved.__sless.unproven;
      return definition.update(step, inputs, found.live, saved);
    }
    if (!saved.__sless.unfinished) step.say(`the ${definition.noun} "${saved.name}" was deleted outside Pulumi.`);
    return takeOverIfFound(step, definition, inputs, await definition.create(step, inputs, saved));
  });
}

/** `found` is an object that was already there, or else the result of making one. */
async function takeOverIfFound(
  step: Writing,
  definition: AnyDefinition,
  inputs: Inputs & Props,
  found: AnyObservation | Result<object>,
): Promise<Result<object>> {
  if (!("live" in found)) return found;
  const takeover = await judgeTakeover(step, definition, inputs, found);
  step.unproven = takeover.unproven;
  const what = `${definition.noun} "${inputs.name}"`;
  if (takeover.by === "adopt") step.say(`adopting the ${what}.`);
  else step.say(`taking over the existing ${what}.${describeUnproven(takeover)}`);
  return definition.update(step, inputs, found.live);
}

/** Runs a step that may write. Once the object exists, a failure too puts it into state. */
async function write(
  run: Run,
  definition: AnyDefinition,
  inputs: Inputs & Props,
  timeout: "create" | "update",
  work: (step: Writing) => Promise<Result<object>>,
): Promise<Written> {
  run.noteReached(inputs);
  let progress: Result<object> | undefined;
  const step: Writing = {
    ...beginStep(run, definition, inputs, timeout),
    checkpoint(result) {
      claim(run, definition, inputs, result.id);
      progress = result;
    },
  };
  const stateOf = ({ outputs }: Result<object>, unfinished?: true): Saved =>
    toSaved(inputs, outputs, { unfinished, unproven: step.unproven, drifted: [] });
  try {
    const result = await withLock(definition, step, inputs, () => work(step));
    step.checkpoint(result);
    const outs = stateOf(result);
    run.remember(keysOf(definition, inputs, result.id), { saved: outs });
    return { id: result.id, outs };
  } catch (error) {
    if (!progress) throw error;
    throw new Unfinished(error, progress.id, stateOf(progress, true));
  }
}
