// What is said, or refused, before the engine creates or replaces a resource. Nothing here writes.
import { Problem } from "../../src/base/problem";
import type { AnyDefinition, AnyObservation, Step } from "./definition";
import { describeUnproven, findByName, judgeTakeover, nothingToAdopt } from "./ownership";
import type { Run } from "./run";
import { type StateEntry, type Hints, type Inputs, labelOf, type Leaving, logicalName, type Props } from "./state";
import { beginStep, isKnownKey, speaker } from "./step";
import { isKnown } from "./unknown";

/** A look that only serves an announcement must not hold a preview for the whole of a create's timeout. */
const LOOK_MS = 20_000;
/** An endpoint that took this long to fail is not asked again for each further resource. */
const SILENCE_MS = 5000;

/** A replacement deletes first. What would be lost by that is refused, unless it has gone already. */
export async function checkReplace(
  run: Run,
  definition: AnyDefinition,
  inputs: Inputs & Props,
  replaced: StateEntry,
): Promise<void> {
  if (!isKnownKey(definition.key(inputs))) return;
  const found = await definition.observe(beginStep(run, definition, inputs, "create"), inputs);
  if (!found) return;
  const { contents } = await found.owner();
  if (contents || definition.holdsData) throw neverReplaced(definition, inputs, contents);
  if (replaced.__sless.unproven && inputs.name === replaced.name) throw neverReplaced(definition, inputs, UNPROVEN);
}

export const UNPROVEN = "may be another stack's, until an `up` with adopt: true says otherwise";

export function neverReplaced({ noun }: AnyDefinition, { name }: Inputs, contents = "holds data"): Problem {
  return new Problem(`the ${noun} "${name}" cannot be replaced: it ${contents}.`, {
    next: `Run without --replace (or \`pulumi state untaint\` it). For a new ${noun}, declare a second one and remove this one.`,
  });
}

/** Announces a takeover, and catches a rename that would swap an object that holds data for an empty one. */
export async function checkCreate(
  run: Run,
  definition: AnyDefinition,
  inputs: Inputs & Props,
  { preview, leaving = [] }: Hints,
): Promise<void> {
  const ofType = leaving.filter(({ __sless }) => __sless.type === definition.type);
  for (const entry of ofType) run.noteEntry(definition.key({ ...entry, name: entry.__sless.requestedName }), entry);
  for (const entry of ofType) run.noteEntry(definition.key({ ...entry }), entry);

  const key = definition.key(inputs);
  if (run.inState(key)) return;
  const mayBeRename = definition.holdsData && ofType.length > 0 && !run.settings().throwaway;
  let found: AnyObservation | undefined;
  if (isKnownKey(key) && (inputs.adopt === true || mayBeRename)) {
    const step = beginStep(run, definition, inputs, "create");
    found = await definition.observe(step, inputs);
    if (!found && inputs.adopt === true) throw nothingToAdopt(definition, inputs);
    if (found) await announce(step, definition, inputs, found);
  } else if (isKnownKey(key) && preview) {
    await lookAhead(run, definition, inputs);
  }
  if (mayBeRename && !found && !inputs.adopt) refuseRename(run, definition, inputs, leaving);
}

/** The create looks again, so a preview that cannot look goes on, and says what it does not know. */
async function lookAhead(run: Run, definition: AnyDefinition, inputs: Inputs & Props): Promise<void> {
  if (run.silentEndpoints.has(inputs.site.endpoint)) return;
  const step = beginStep(run, definition, inputs, LOOK_MS);
  const found = await findByName(step, definition, inputs).catch((error: unknown) => {
    if (!(error instanceof Problem)) throw error;
    if (LOOK_MS - step.deadline.remainingMs > SILENCE_MS) run.silentEndpoints.add(inputs.site.endpoint);
    step.say(`warning: whether \`up\` will take over an existing ${definition.noun} is unverified: ${error.message}`);
  });
  if (found) await announce(beginStep(run, definition, inputs, "create"), definition, inputs, found);
}

async function announce(
  step: Step<unknown>,
  definition: AnyDefinition,
  inputs: Inputs & Props,
  found: AnyObservation,
): Promise<void> {
  const takeover = await judgeTakeover(step, definition, inputs, found);
  const differences = await found.differences();
  const how =
    differences.length > 0 ? `differs from the arguments: ${differences.join("; ")}` : "matches the arguments";
  const what = takeover.by === "adopt" ? "adopt" : `take over the existing ${definition.noun}`;
  const unknowns = isKnown(inputs) ? "" : " Some of them are not known yet.";
  step.say(`will ${what} "${inputs.name}", which ${how}.${unknowns}${describeUnproven(takeover)}`);
}

/**
 * To Pulumi, a resource that is renamed or moved without an alias is one to delete and another to create. A generated
 * name follows the URN, so the new object would be empty. That cannot be told from a wish to swap one for another, so it
 * is refused only where data would be destroyed or the same name is asked for again, and is a warning otherwise.
 */
function refuseRename(run: Run, definition: AnyDefinition, inputs: Inputs & Props, leaving: Leaving[]): void {
  const ofType = leaving.filter(
    ({ __sless, site }) => __sless.type === definition.type && site.local === inputs.site.local,
  );
  // A namesake may yet turn out to be the same object, while the instance that it is on is unknown.
  const isUndecided = !isKnownKey(definition.key(inputs));
  const old = ofType.find(({ name }) => name === inputs.name) ?? ofType.find(({ hasNamesake }) => !hasNamesake);
  if (!old || (isUndecided && (old.hasNamesake || !isKnown(inputs.name)))) return;

  const oldName = logicalName(old.__sless.urn);
  const alias = oldName === logicalName(inputs.__sless.urn) ? "{ parent: its old parent }" : `{ name: "${oldName}" }`;
  const cause = `this would be a new, empty ${definition.noun}, while ${labelOf(old.__sless)} leaves the program with its data.`;
  const advice =
    `If you renamed or moved it, or its component, give that the option aliases: [${alias}]. ` +
    "After `pulumi state rename` of a component, rename each of its children too.";
  const isLost = ({ onDelete, __sless }: Leaving): boolean => onDelete === "delete" && !__sless.unproven;
  // An instance stops for the sake of a database too, which is checked only once the instance has been made.
  const isAskedForAgain = (entry: Leaving): boolean => entry.hasNamesake && "instanceId" in entry;
  if (!leaving.some((entry) => isAskedForAgain(entry) || (isLost(entry) && !entry.hasNamesake))) {
    return speaker(run, inputs.__sless)(`warning: ${cause} ${advice}`);
  }
  throw new Problem(cause, {
    next: `${advice} If you do mean to swap them, add the new one in one \`up\`, and remove the old one in another.`,
  });
}
