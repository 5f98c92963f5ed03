// Create, update, read and delete, once for every type of resource.
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../src/problem";
import { resolveSettings } from "../../src/settings";
import type { AnyDefinition, Result, Step, WriteStep } from "./definition";
import { changedInputs, needsWork, savedOnly } from "./diff";
import { Unfinished } from "./failure";
import { mustExist, takeOver } from "./ownership";
import type { Run } from "./run";
import { accountOf, describeSite, hasVanished } from "./site";
import { defined, type Inputs, labelOf, type Props, type Saved, toSaved } from "./state";
import { beginStep, claim, speaker } from "./step";

type Written = { id: string; outs: Saved };

export function create(run: Run, definition: AnyDefinition, inputs: Inputs & Props): Promise<Written> {
  return write(run, definition, inputs, "create", async (step) => {
    // In a replacement, this run has just deleted or kept the object.
    const wasOurs = run.recall(definition.key(inputs))?.fate !== undefined;
    const live = await findLasting(step, definition, inputs);
    if (!live) return inputs.adopt && !wasOurs ? mustExist(definition, inputs) : definition.create(step, inputs);
    await takeOver(step, definition, inputs, () => wasOurs || definition.isMarked(step, live, inputs));
    return definition.update(step, inputs, live);
  });
}

/** One read proves nothing where a deleted object lingers: only one that outlasts that time is really there. */
async function findLasting(step: Step<unknown>, definition: AnyDefinition, inputs: Inputs & Props): Promise<unknown> {
  let live: unknown;
  await step.deadline.within(definition.cloud.lingerMs ?? 0, `the ${definition.noun} to go or stay`, async () => {
    live = await definition.find(step, inputs);
    return live ? undefined : "absent";
  });
  return live;
}

export async function update(
  run: Run,
  definition: AnyDefinition,
  id: string,
  saved: Saved<Props>,
  inputs: Inputs & Props,
): Promise<Written> {
  if (!needsWork(saved) && changedInputs(definition, saved, inputs).length === 0) {
    const values = Object.fromEntries(savedOnly(definition).map((key) => [key, inputs[key]]));
    return { id, outs: toSaved(inputs, { ...saved, ...values, site: inputs.site }) };
  }
  return write(run, definition, inputs, "update", async (step) => {
    const live = await definition.observe(step, saved, id);
    if (live) return definition.update(step, inputs, live, saved);
    if (!saved.__sless.unfinished) step.say(`the ${definition.noun} "${saved.name}" was deleted outside Pulumi.`);
    return definition.create(step, inputs, saved);
  });
}

async function write(
  run: Run,
  definition: AnyDefinition,
  inputs: Inputs & Props,
  timeout: "create" | "update",
  work: (step: WriteStep<unknown, object>) => Promise<Result<object>>,
): Promise<Written> {
  run.noteReached(inputs.__sless);
  let progress: Result<object> | undefined;
  const checkpoint = (result: Result<object>): void => {
    const clash = claim(run, definition, inputs, result.id);
    if (clash) throw new Problem(clash, { next: "Remove one of the two from the program." });
    progress = result;
  };
  const step = { ...beginStep(run, definition, inputs, timeout), checkpoint };
  try {
    const result = await guarded(definition, step, inputs, () => work(step));
    checkpoint(result);
    return { id: result.id, outs: toSaved(inputs, result.outputs) };
  } catch (error) {
    if (!progress) throw error;
    throw new Unfinished(error, progress.id, toSaved(inputs, progress.outputs, { unfinished: true }));
  }
}

/** Undefined only on proof that the object is gone. */
export async function read(
  run: Run,
  definition: AnyDefinition,
  id: string,
  saved: Saved<Props>,
): Promise<Saved | undefined> {
  if (await hasVanished(definition.cloud, saved.site, resolveSettings(run.sources))) return undefined;
  const step = beginStep(run, definition, saved, "update");
  const live = await observeOwn(step, definition, id, saved);
  if (!live) return undefined;

  const { values, repair } = await definition.refresh(step, live, saved);
  const now = defined<Saved<Props>>({ ...saved, ...values, __sless: { ...saved.__sless, repair } });
  const drifted = definition.updatedBy.filter((key) => !isDeepStrictEqual(saved[key], now[key]));
  if (drifted.length > 0) step.say(`${drifted.join(", ")} changed outside Pulumi.`);
  if (repair) step.say(`${repair}; the next \`pulumi up\` repairs that.`);
  return now;
}

export async function remove(run: Run, definition: AnyDefinition, id: string, saved: Saved<Props>): Promise<void> {
  const successor = run.successor(saved.__sless, definition.key(saved, id));
  // One that has only been checked is this resource itself, under an alias and `--replace`. Where data is at stake, we do not rely on that.
  if (successor && (run.wasReached(successor) || !definition.replaces)) {
    return speaker(run, saved.__sless)(`not deleting "${saved.name}", which is now ${labelOf(successor)}.`);
  }
  if (await hasVanished(definition.cloud, saved.site, resolveSettings(run.sources))) return;

  const step = beginStep(run, definition, saved, "delete");
  const fate = await guarded(definition, step, saved, async () =>
    definition.remove(step, await observeOwn(step, definition, id, saved), saved),
  );
  run.remember(definition.key(saved), { saved, fate: fate ?? "removed" });
}

/** To another account our objects look absent, which must never pass for "deleted". */
async function observeOwn(
  step: Step<unknown>,
  definition: AnyDefinition,
  id: string,
  saved: Saved<Props>,
): Promise<unknown> {
  const live = await definition.observe(step, saved, id);
  const account = accountOf(definition.cloud, resolveSettings(step.run.sources));
  if (account === saved.site.account || (live && (await definition.isSame?.(step, live, saved)) !== false)) return live;
  throw new Problem(
    `"${saved.name}" was made at ${describeSite(saved.site)}, and the token's account ${account ?? "unknown"} does not see it.`,
    { next: "Nothing was changed. Use a token of the account that made it." },
  );
}

function guarded<T>(definition: AnyDefinition, step: Step<unknown>, inputs: Props, work: () => Promise<T>): Promise<T> {
  return definition.around ? definition.around(step, inputs, work) : work();
}
