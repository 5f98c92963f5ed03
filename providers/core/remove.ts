// Delete, once for every type of resource. The engine sends the same call for a destroy, a rename and a replacement.
import { Problem } from "../../src/base/problem";
import { neverReplaced, UNPROVEN } from "./check-create";
import type { AnyDefinition, AnyState, Kept } from "./definition";
import { isLeftRunning } from "./keep";
import { observeSaved } from "./read";
import type { Run } from "./run";
import { hasVanished } from "./site";
import { labelOf, type Props, type Saved } from "./state";
import { beginStep, keysOf, speaker, withLock } from "./step";

export async function remove(run: Run, definition: AnyDefinition, state: AnyState): Promise<void> {
  const { id, saved } = state;
  if (await hasVanished(definition.cloud, saved.site, run.settings())) return;
  const say = speaker(run, saved.__sless);
  const keys = keysOf(definition, saved, id);

  // A resource of the program may still stand for this object. If it has another URN and the engine has gone on to create
  // it, it was renamed without an alias and has taken the object over: deleting that would destroy what is in use.
  // Otherwise it is this same resource, perhaps under an alias, which has been checked and is now being replaced.
  const holder = keys.map((key) => run.holder(key)).find(Boolean);
  if (holder && holder.urn !== run.presentUrn(saved) && run.wasReached(holder)) {
    return say(`not deleting "${saved.name}", which is now ${labelOf(holder)}.`);
  }
  // The check refuses these already, unless the program could not read the state.
  if (holder && definition.holdsData) throw neverReplaced(definition, saved);
  if (holder && saved.__sless.unproven) throw neverReplaced(definition, saved, UNPROVEN);

  const step = beginStep(run, definition, saved, "delete");
  const outcome = await withLock(definition, step, saved, async (): Promise<Kept | void> => {
    const found = await observeSaved(step, definition, state);
    if (found && saved.__sless.unproven === "live") return leftAlone(definition, saved);
    if (found && !holder && isLeftRunning(definition, saved)) {
      await definition.disown?.(step, saved, found.live);
      return leftRunning(definition, saved);
    }
    return definition.delete(step, saved, found?.live);
  });
  // The create that follows would take the old object back, and the engine would report a replacement.
  if (outcome && holder) throw new Problem(`it cannot be replaced: ${outcome.kept}`);
  if (outcome)
    say([outcome.kept, outcome.isBilled && howToStopPaying(saved), howToTakeBack(saved)].filter(Boolean).join(" "));
  run.remember(keys, { saved, fate: outcome ? "kept" : "removed" });
}

function leftAlone({ noun, holdsData }: AnyDefinition, saved: Saved): Kept {
  return {
    kept: `left the ${noun} "${saved.name}" as it is: this stack took it over without adopt, so it may be another stack's.`,
    // A database is paid for with its instance.
    isBilled: holdsData && !("instanceId" in saved),
  };
}

function leftRunning({ noun }: AnyDefinition, { name, onDelete }: Saved<Props>): Kept {
  const why = onDelete ? 'its onDelete is "retain"' : "it was adopted";
  return { kept: `kept the ${noun} "${name}", since ${why}. To remove it, ${TO_DELETE}.` };
}

const TO_DELETE = 'take it back with onDelete: "delete", and run `pulumi up` and then `pulumi destroy`';

function howToStopPaying({ __sless: { type } }: Saved): string {
  const first = type === "nubes.Postgres" ? " Do the same for its databases, or it stays." : "";
  return `It still costs money. To stop that and lose its data, ${TO_DELETE}.${first} Or delete it in the Nubes console.`;
}

/**
 * A generated name follows from the stack's name and the URN, and a delete is not told whether those have changed since.
 * So the advice is the one that always works: the arguments that adopt the object, as its program would give them.
 */
function howToTakeBack({ name, instanceName, owner, __sless: { urn, type } }: Saved<Props>): string {
  const [own, inDatabase] = [`name: "${name}"`, urn.includes("sless:index:Database$")];
  const ofDatabase: Record<string, string> = {
    "nubes.Postgres": `instance: { ${own} }`,
    "nubes.PostgresUser": `owner: "${name}"`,
    "nubes.PostgresDatabase": `${own}, owner: "${String(owner)}"`,
  };
  const args =
    (inDatabase && ofDatabase[type]) || own + (instanceName ? `, instanceName: "${String(instanceName)}"` : "");
  return `To take it back under any stack or resource name, give ${inDatabase ? "the Database" : "it"} adopt: true, ${args}.`;
}
