import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../src/problem";
import { resolveSettings } from "../../src/settings";
import type { AnyDefinition, Step } from "./definition";
import { refuseForeign } from "./ownership";
import type { Run } from "./run";
import { describeSite, hasVanished, sameSite } from "./site";
import type { Inputs, Props, Saved } from "./state";
import { beginStep, claim } from "./step";
import { isKnown } from "./unknown";

export interface Diff {
  changes?: boolean;
  replaces?: string[];
  deleteBeforeReplace?: boolean;
}

/** The inputs whose change needs the platform. An unknown one may have changed. */
export function changedInputs(definition: AnyDefinition, saved: Saved<Props>, inputs: Inputs & Props): string[] {
  const names = [saved.name, saved.__sless.requestedName].map((name) => name.toLowerCase());
  const changed = definition.updatedBy.filter(
    (key) => !isDeepStrictEqual(saved[key], inputs[key]) && !definition.equivalent?.(key, saved, inputs),
  );
  return names.includes(inputs.name.toLowerCase()) ? changed : ["name", ...changed];
}

export function savedOnly(definition: AnyDefinition): string[] {
  return ["timeouts", ...(definition.saves ?? [])];
}

export function needsWork({ __sless: status }: Saved): boolean {
  return Boolean(status.unfinished || status.repair);
}

/** Compares inputs only, and sends no request unless one has changed. */
export async function diff(
  run: Run,
  definition: AnyDefinition,
  id: string,
  saved: Saved<Props>,
  inputs: Inputs & Props,
): Promise<Diff> {
  run.noteSame(saved, inputs);
  run.remember(definition.key(saved), { saved });
  const previous = run.previousInputs(inputs.__sless);

  const moved = !sameSite(saved.site, inputs.site);
  if (moved && isKnown(inputs.site)) {
    // What a stopped local cloud held is gone, so there is no data that a replacement could cost.
    if (await hasVanished(definition.cloud, saved.site, resolveSettings(run.sources))) return replace(["site"]);
    await confirmMove(run, definition, id, saved, inputs);
  }

  const changed = changedInputs(definition, saved, inputs);
  const known = changed.filter((key) => isKnown(inputs[key]));
  if (previous && known.length > 0 && isKnown(inputs.site)) {
    const step = beginStep(run, definition, inputs, "update");
    await definition.vet?.(step, inputs, saved, known, id);
    if (known.includes("name")) await vetNewName(step, definition, inputs);
  }
  const replaces = changed.filter((key) => definition.replaces?.(key, inputs[key]));
  if (replaces.length > 0) return replace(replaces);

  const clash = previous && claim(run, definition, inputs, id);
  if (clash) throw new Problem(clash, { next: "Remove one of the two from the program." });

  const toSave = savedOnly(definition).filter((key) => !isDeepStrictEqual(saved[key], inputs[key]));
  const all = [...changed, ...toSave, ...(moved ? ["site"] : [])];
  // Given no verdict, the engine compares the inputs itself: then it names what changed, and `replaceOnChanges` works.
  if (previous && all.some((key) => !isDeepStrictEqual(previous[key], inputs[key]))) return {};
  return { changes: all.length > 0 || needsWork(saved) };
}

/** A replacement deletes first, so a name that cannot be had must be refused before it. */
async function vetNewName(step: Step<unknown>, definition: AnyDefinition, inputs: Inputs & Props): Promise<void> {
  if (inputs.adopt || inputs.__sless.generated || !isKnown(definition.key(inputs).split(" "))) return;
  const live = await definition.find(step, inputs);
  if (live && !(await definition.isMarked(step, live, inputs))) refuseForeign(definition.noun, inputs);
}

function replace(replaces: string[]): Diff {
  return { changes: true, replaces, deleteBeforeReplace: true };
}

async function confirmMove(
  run: Run,
  definition: AnyDefinition,
  id: string,
  saved: Saved<Props>,
  inputs: Inputs,
): Promise<void> {
  const step = beginStep(run, definition, inputs, "update");
  const problem = (said?: string): Problem =>
    new Problem(
      `"${saved.name}" was made at ${describeSite(saved.site)}, and is not found at ${describeSite(inputs.site)}.`,
      {
        said,
        next: "Nothing was changed. Restore the endpoint, namespace or token, or use another stack for the other place.",
      },
    );
  const live = await definition.observe(step, saved, id).catch((error: unknown) => {
    throw error instanceof Problem ? problem(`There, ${error.message}`) : error;
  });
  if (!live || (await definition.isSame?.(step, live, saved)) === false) throw problem();
}
