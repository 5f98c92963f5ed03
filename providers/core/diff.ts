// Compares inputs only, and sends no request unless one has changed.
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../src/base/problem";
import type { AnyDefinition, AnyState } from "./definition";
import { type Field, namesOf, needsPlatform } from "./fields";
import { judgeTakeover } from "./ownership";
import type { Run } from "./run";
import { describeSite, hasVanished, sameSite } from "./site";
import type { Inputs, Props, Saved } from "./state";
import { beginStep, claim, isKnownKey, keysOf } from "./step";
import { isKnown } from "./unknown";

export interface Diff {
  changes?: boolean;
  replaces?: string[];
  deleteBeforeReplace?: boolean;
}

/** The fields of some kind whose inputs differ from the saved values. An unknown one may differ. */
export function changedFields(
  { fields }: AnyDefinition,
  saved: Saved<Props>,
  inputs: Inputs & Props,
  ofKind: (field: Field) => boolean,
): string[] {
  const names = [saved.name, saved.__sless.requestedName].map((name) => name.toLowerCase());
  const isSame = (name: string): boolean =>
    name === "name"
      ? names.includes(inputs.name.toLowerCase())
      : isDeepStrictEqual(saved[name], inputs[name]) ||
        Boolean(fields[name]!.same?.(saved[name], inputs[name], inputs));
  return namesOf(fields, ofKind).filter((name) => !isSame(name));
}

export const isStateOnly = ({ onChange }: Field): boolean => onChange === "stateOnly";

/** Whether an update has work to do that no input shows. */
export function needsWork({ __sless: status }: Saved, inputs: Inputs): boolean {
  return Boolean(status.unfinished || status.repair || (status.unproven && inputs.adopt));
}

export async function diff(
  run: Run,
  definition: AnyDefinition,
  state: AnyState,
  inputs: Inputs & Props,
): Promise<Diff> {
  const { id, saved } = state;
  run.noteReached(inputs, saved);
  run.remember(keysOf(definition, saved, id), { saved });
  const previous = run.previousInputs(inputs.__sless);

  const moved = !sameSite(saved.site, inputs.site);
  if (moved && isKnown(inputs.site)) {
    // What a stopped local cloud held is gone, so there is no data that a replacement could cost.
    if (await hasVanished(definition.cloud, saved.site, run.settings())) return replace(["site"]);
    await confirmMove(run, definition, state, inputs);
  }

  const changed = changedFields(definition, saved, inputs, needsPlatform);
  const known = changed.filter((name) => isKnown(inputs[name]));
  if (previous && known.length > 0 && isKnown(inputs.site)) await validateChange(run, definition, state, inputs, known);
  const replaces = changed.filter((name) => {
    const { onChange } = definition.fields[name]!;
    return onChange === "replace" || (onChange === "replaceIfKnown" && known.includes(name));
  });
  if (replaces.length > 0) return replace(replaces);
  if (previous) claim(run, definition, inputs, id);

  const all = [...changed, ...changedFields(definition, saved, inputs, isStateOnly), ...(moved ? ["site"] : [])];
  // Given no verdict, the engine compares the inputs itself: then it names what changed, and `replaceOnChanges` works.
  if (previous && all.some((name) => !isDeepStrictEqual(previous[name], inputs[name]))) return {};
  // A delete is shown only what was saved, and must know the stack's identity.
  const lacksIdentity = ![undefined, saved.__sless.identity].includes(inputs.__sless.identity);
  return { changes: all.length > 0 || lacksIdentity || needsWork(saved, inputs) };
}

async function validateChange(
  run: Run,
  definition: AnyDefinition,
  state: AnyState,
  inputs: Inputs & Props,
  changed: string[],
): Promise<void> {
  const step = beginStep(run, definition, inputs, "update");
  await definition.validateChange?.(step, inputs, state, changed);
  refuseChanges(
    definition.noun,
    changed.filter((name) => definition.fields[name]!.onChange === "refuse"),
  );
  // A replacement deletes first, so a name that cannot be had must be refused before it.
  if (!changed.includes("name") || !isKnownKey(definition.key(inputs))) return;
  const found = await definition.observe(step, inputs);
  if (found) await judgeTakeover(step, definition, inputs, found);
}

/** Refuses changes that only a new, empty object could follow. */
export function refuseChanges(noun: string, properties: string[]): void {
  if (properties.length === 0) return;
  throw new Problem(
    `${[...new Set(properties)].join(", ")} cannot change: that would take a new ${noun}, without this one's data.`,
    {
      next: `Nothing was changed. Restore the old value; or declare a second ${noun}, move the data and remove this one.`,
    },
  );
}

function replace(replaces: string[]): Diff {
  return { changes: true, replaces, deleteBeforeReplace: true };
}

/** Another endpoint, namespace or account is only ever another way to the same object. */
async function confirmMove(run: Run, definition: AnyDefinition, state: AnyState, inputs: Inputs): Promise<void> {
  const { saved } = state;
  const problem = (said?: string): Problem =>
    new Problem(
      `"${saved.name}" was made at ${describeSite(saved.site)}, and is not found at ${describeSite(inputs.site)}.`,
      {
        said,
        next: "Nothing was changed. Restore the endpoint, namespace or token, or use another stack for the other place.",
      },
    );
  const step = beginStep(run, definition, inputs, "update");
  const found = await definition.observe(step, saved, state).catch((error: unknown) => {
    throw error instanceof Problem ? problem(`There, ${error.message}`) : error;
  });
  if (!found || (await found.isSaved?.(saved)) === false) throw problem();
}
