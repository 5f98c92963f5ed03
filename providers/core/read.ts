// Refresh, once for every type of resource.
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../src/base/problem";
import type { AnyDefinition, AnyObservation, AnyState, Step } from "./definition";
import { namesOf, needsPlatform, pick } from "./fields";
import type { Run } from "./run";
import { accountOf, describeSite, hasVanished } from "./site";
import { defined, type Props, type Saved } from "./state";
import { beginStep } from "./step";

/** How Pulumi's protocol marks a value as secret. */
const SECRET = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };

export interface Refreshed {
  props: object;
  /** The inputs as the platform has them: what `ignoreChanges` keeps, and what the next preview is compared with. */
  inputs?: Props;
}

/** Undefined only on proof that the object is gone. */
export async function read(run: Run, definition: AnyDefinition, state: AnyState): Promise<Refreshed | undefined> {
  const { saved } = state;
  if (await hasVanished(definition.cloud, saved.site, run.settings())) return undefined;
  const step = beginStep(run, definition, saved, "update");
  const found = await observeSaved(step, definition, state);
  if (!found) return undefined;

  const { values, repair } = await found.current(saved);
  const now = defined<Saved<Props>>({ ...saved, ...values, __sless: { ...saved.__sless, repair } });
  const changed = namesOf(definition.fields, needsPlatform).filter(
    (name) => !isDeepStrictEqual(saved[name], now[name]),
  );
  if (changed.length > 0) step.say(`${changed.join(", ")} changed outside Pulumi.`);
  if (repair) step.say(`${repair}; the next \`pulumi up\` repairs that.`);
  return changed.length > 0 ? withInputs(definition, saved, now) : { props: now };
}

/**
 * Rebuilds the inputs from the outputs, since the provider is not shown the saved ones.
 *
 * The engine keeps an input secret only where the old one was. A variable that somebody set on the platform may well be
 * a password, so each value of a secret field that did not come from the program is marked here. Earlier refreshes have
 * put such values into the outputs too, which is why their paths are saved.
 */
function withInputs({ fields }: AnyDefinition, saved: Saved<Props>, now: Saved<Props>): Refreshed {
  const { type, format, urn, stack, fullName, identity, secrets, generated, adopted } = saved.__sless;
  const { requestedName, drifted, hasUnlistedDrift } = saved.__sless;
  const marked: string[][] = [];
  const mark = (value: unknown, before: unknown, path: string[]): unknown => {
    const wasMarked = drifted?.some((other) => isDeepStrictEqual(other, path));
    if (!wasMarked && value?.constructor === Object && (path.length === 1 || before?.constructor === Object)) {
      const entries = Object.entries(value).map(([key, item]) => [
        key,
        mark(item, Object(before)[key], [...path, key]),
      ]);
      return Object.fromEntries(entries);
    }
    if (value === undefined || (!hasUnlistedDrift && !wasMarked && isDeepStrictEqual(value, before))) return value;
    marked.push(path);
    return { ...SECRET, value };
  };

  const inputs: Props = { ...pick(fields, now), name: requestedName, site: now.site };
  for (const name of namesOf(fields, ({ secret }) => secret)) inputs[name] = mark(now[name], saved[name], [name]);
  // After a failed update, the old inputs may lack the provider that the outputs have.
  if (now.provider) inputs.provider = { ...SECRET, value: now.provider };
  return defined({
    props: { ...now, __sless: { ...now.__sless, drifted: marked, hasUnlistedDrift: undefined } },
    inputs: { ...inputs, __sless: { type, format, urn, stack, fullName, identity, secrets, generated, adopted } },
  });
}

/** Finds the object in state. To another account our objects look absent, which must never pass for "deleted". */
export async function observeSaved(
  step: Step<unknown>,
  definition: AnyDefinition,
  state: AnyState,
): Promise<AnyObservation | undefined> {
  const { saved } = state;
  const found = await definition.observe(step, saved, state);
  const account = accountOf(definition.cloud, step.run.settings());
  if (account === saved.site.account || (found && (await found.isSaved?.(saved)) !== false)) return found;
  throw new Problem(
    `"${saved.name}" was made at ${describeSite(saved.site)}, and the token's account ${account ?? "unknown"} does not see it.`,
    { next: "Nothing was changed. Use a token of the account that made it." },
  );
}
