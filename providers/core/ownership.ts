// Whether a new resource may have an object that is already there, and what it may do with it later.
//
// Only the stack's state proves that an object is the stack's. Its name and its marker are both derived from the
// stack's name, and two stacks can derive the same: a new `dev` after the old one was renamed `prod`, or the source of a
// `pulumi state move`. (A stack whose namesake has live functions does not get this far: see sless/identity.)
// Refusing on such evidence is no answer either, because a
// crash, a restored state and a destroy that kept the data all leave objects that the next `up` must find again.
//
// So weak evidence is enough to use an object, and not enough to destroy it. A crash leaves only an object with nothing
// built on it. One with contents is saved as "unproven", and a delete leaves it as it was found until `adopt` says
// that it is ours. A marker of another stack is evidence against, and beats any name.
import { Problem } from "../../src/base/problem";
import type { AnyDefinition, AnyObservation, Owner, Step } from "./definition";
import { identityIn, mayBeOurs, readMarker } from "./naming";
import type { Inputs, Props, Unproven } from "./state";

export interface TakeoverTerms {
  /** What lets the resource have it: the user's word, the stack's own state, or its name or marker. */
  by: "adopt" | "state" | "name";
  unproven?: Unproven;
  contents?: string;
}

/** Returns on what terms the resource may take the object over, or refuses and so keeps it out of state. */
export async function judgeTakeover(
  step: Step<unknown>,
  definition: AnyDefinition,
  inputs: Inputs & Props,
  found: AnyObservation,
): Promise<TakeoverTerms> {
  if (inputs.adopt) return { by: "adopt" };
  // A resource was renamed without an alias, and goes on with the object of the one that is leaving.
  const entry = step.run.inState(definition.key(inputs));
  if (entry) return { by: "state", unproven: entry.__sless.unproven };

  const { marker, parent, contents, idle } = await found.owner();
  const reading = marker === undefined ? undefined : readMarker(marker, step.marker);
  const isRival = reading === "namesake" && !step.run.predecessors.has(identityIn(marker!)!);
  if (isRival || reading === "foreign" || reading === "copied id") {
    throw belongsToAnother(definition.noun, inputs, reading);
  }
  if (!reading && !inputs.__sless.generated && !isPartOfOurs(step, parent)) {
    throw new Problem(
      `the ${definition.noun} "${inputs.name}" already exists, and nothing shows that this stack made it.`,
      {
        next: "Nothing was changed. Choose another name, or set adopt: true to take it over.",
      },
    );
  }

  // No other stack can derive the names of a throwaway stack, whose own is random.
  if (step.run.settings().throwaway) return { by: "name" };
  const isParentUnproven = parent && step.run.recall(parent.key)?.saved.__sless.unproven === "live";
  // We never write a marker with only one part, so such an object cannot come from an interrupted run of ours.
  if (!contents && !isParentUnproven && reading !== "same id") return { by: "name" };
  step.run.takesBackData ||= contents !== undefined;
  return { by: "name", unproven: idle ? "idle" : "live", contents };
}

/** An adopted parent says nothing of its parts, which whoever made it may still be managing. */
function isPartOfOurs({ run, marker }: Step<unknown>, parent: Owner["parent"]): boolean {
  if (!parent) return false;
  const holder = run.holder(parent.key);
  return (
    mayBeOurs(parent.marker, marker) ||
    (holder !== undefined && !holder.adopted && run.recall(parent.key) !== undefined)
  );
}

function belongsToAnother(noun: string, { name, __sless }: Inputs, reading: ReturnType<typeof readMarker>): Problem {
  const ifOurs = `If it is this stack's own, from before a rename or a move, set adopt: true and name: "${name}".`;
  if (reading === "copied id") {
    return new Problem(
      `the ${noun} "${name}" already exists, and belongs to another stack whose sless:stackId is "${__sless.stack}" too.`,
      {
        next: `Nothing was changed. Run \`pulumi config rm sless:stackId\`, or give this stack an id of its own. ${ifOurs}`,
      },
    );
  }
  const change = __sless.generated
    ? "That stack has or once had this one's name: set sless:stackId, so that this one generates other names."
    : "Choose another name.";
  return new Problem(`the ${noun} "${name}" already exists, and carries the marker of another stack.`, {
    next: `Nothing was changed. ${change} ${ifOurs}`,
  });
}

/** What an unproven object is spared. */
export function describeUnproven({ unproven, contents }: TakeoverTerms): string {
  if (!unproven) return "";
  const fate = unproven === "idle" ? "never delete it" : "never delete or suspend it";
  const it = contents ? `It ${contents}, and` : "It";
  return ` ${it} may be another stack's, so this one will ${fate}, unless you set adopt: true.`;
}

export function nothingToAdopt({ noun }: AnyDefinition, { name, site }: Inputs): Problem {
  return new Problem(`there is no ${noun} "${name}" to adopt at ${site.endpoint}.`, {
    next: "Nothing was created. Check the name, or remove adopt to create it.",
  });
}

/** Looks for the object by its name. One read proves nothing where a deleted object lingers: it must outlast that. */
export async function findByName(
  step: Step<unknown>,
  definition: AnyDefinition,
  inputs: Inputs & Props,
): Promise<AnyObservation | undefined> {
  let found: AnyObservation | undefined;
  await step.deadline.within(definition.cloud.lingerMs ?? 0, `the ${definition.noun} to go or stay`, async () => {
    found = await definition.observe(step, inputs);
    return found ? undefined : "absent";
  });
  return found;
}
