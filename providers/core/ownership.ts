import { Problem } from "../../src/problem";
import type { Step } from "./definition";
import type { Inputs } from "./state";

interface Named {
  noun: string;
}

export function mustExist({ noun }: Named, { name, site }: Inputs): never {
  throw new Problem(`there is no ${noun} "${name}" to adopt at ${site.endpoint}.`, {
    next: "Nothing was created. Check the name, or remove adopt to create it.",
  });
}

/** Lets a resource take an object that is already there, or refuses and so keeps it out of state. */
export async function takeOver(
  step: Step<unknown>,
  { noun }: Named,
  inputs: Inputs,
  isOurs: () => Promise<boolean> | boolean,
): Promise<void> {
  if (inputs.adopt) return step.say(`adopting the ${noun} "${inputs.name}".`);
  if (inputs.__sless.generated || (await isOurs())) {
    return step.say(`recovering the ${noun} "${inputs.name}", which this stack made earlier.`);
  }
  refuseForeign(noun, inputs);
}

export function refuseForeign(noun: string, { name }: Inputs): never {
  throw new Problem(`the ${noun} "${name}" already exists, and nothing shows that this stack made it.`, {
    next: "Nothing was changed. Choose another name, or set adopt: true to take it over.",
  });
}
