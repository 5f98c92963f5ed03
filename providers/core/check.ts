// Turns a program's arguments into the inputs that are saved, and reports all their faults at once.
import { z } from "zod";
import { printableByPulumi } from "../../src/base/printable";
import { Problem } from "../../src/base/problem";
import { explain, redact } from "../../src/base/redact";
import { resolveSettings, type SettingArguments, type Settings } from "../../src/base/settings";
import { parseArguments, type Refuse } from "./arguments";
import { checkCreate, checkReplace } from "./check-create";
import type { AnyDefinition } from "./definition";
import { namesOf } from "./fields";
import { generateName, markerOf } from "./naming";
import type { Run } from "./run";
import { locate } from "./site";
import { type Declaration, defined, type StateEntry, type Inputs, isOnSless, metaOf, type Props } from "./state";
import { beginStep, claim, speaker } from "./step";
import { isKnown } from "./unknown";

const SETTING = z.string().optional();

export interface CheckFailure {
  property: string;
  reason: string;
}

export async function check(
  run: Run,
  definition: AnyDefinition,
  olds: Props,
  news: Declaration,
): Promise<{ inputs: Props; failures: CheckFailure[] }> {
  const failures: CheckFailure[] = [];
  const refuse: Refuse = (property, reason) =>
    failures.push(asFailure(definition, news, property, printableByPulumi(reason)));
  const previous = olds.__sless ? (olds as Inputs & Props) : undefined;
  const replaced = previous ? undefined : replacedBy(run, news);

  const { inputs, settings } = readInputs(run, definition, news, previous ?? replaced, refuse);
  run.noteChecked(inputs.__sless, olds);
  const canAsk = isKnown(inputs.site) && !run.isOffline;
  const api = canAsk ? beginStep(run, definition, inputs, previous ? "update" : "create").api : undefined;
  const say = news.__sless.isEarly ? (): void => {} : speaker(run, inputs.__sless);
  const marker = markerOf(inputs.__sless);
  const hints = news.__sless;
  try {
    await definition.prepare?.({ inputs, previous, settings, api, run, marker, say, hints, refuse });
    claim(run, definition, inputs);
    if (inputs.adopt === true && settings.throwaway) {
      refuse("adopt", "a test environment deletes what it holds, so it adopts nothing.");
    }
    if (api && !previous && failures.length === 0) {
      await (replaced
        ? checkReplace(run, definition, inputs, replaced)
        : checkCreate(run, definition, inputs, news.__sless));
    }
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    refuse("", explain(error));
  }
  // A refused argument reads as unknown, and outside a preview the engine would report that in place of the failures.
  return { inputs: failures.length > 0 ? news : defined(inputs), failures };
}

/**
 * The resource that this check is to replace. The engine never says so: it checks a replacement like a create, with no
 * old inputs. After a diff that is the second check of the run. Under `--replace` it is the only one, and the sole sign
 * is that the program found the resource in the state.
 */
function replacedBy(run: Run, { __sless: meta }: Declaration): (StateEntry & Props) | undefined {
  const checked = run.previousInputs(meta) as StateEntry | undefined;
  const { entry } = meta;
  if (!checked?.__sless) return entry && { ...entry, name: entry.__sless.requestedName };
  return { ...checked, __sless: { ...checked.__sless, unproven: entry?.__sless.unproven } };
}

function readInputs(
  run: Run,
  definition: AnyDefinition,
  news: Declaration,
  earlier: (Inputs & Props) | undefined,
  refuse: Refuse,
): { inputs: Inputs & Props; settings: Settings } {
  const { cloud, fields, naming } = definition;
  // Under `ignoreChanges`, the engine hands back inputs that the last check derived.
  const derived = earlier ? ["site", ...namesOf(fields, (field) => field.derived)] : ["provider"];
  const given = Object.entries(news).filter(([name]) => !name.startsWith("__") && !derived.includes(name));
  const schema = Object.fromEntries([
    ...namesOf(fields, (field) => !field.derived).map((name) => [name, fields[name]!.schema] as const),
    ...cloud.arguments.map((name) => [name, SETTING] as const),
  ]);
  const { endpoint, namespace, ...args } = parseArguments(schema, Object.fromEntries(given), refuse);
  const place = { endpoint, namespace } as SettingArguments;
  const settings = resolveSettings(run.sources, place);

  const meta = metaOf(news.__sless, settings.stackId);
  // Under `--target`, the engine may not have shown us the stack's identity.
  const identity = isOnSless(meta.type) ? (run.identity ??= news.__sless.identity) : undefined;

  // An object keeps the name that it has. But a name that followed from the inputs goes on following them.
  const keepsName = earlier && (earlier.__sless.generated || earlier.name !== naming.follow?.({ ...args, ...earlier }));
  const chosen = (args.name ?? (keepsName ? earlier.name : naming.follow?.(args))) as string | undefined;
  const ours = generateName(meta.stack, meta.urn, naming);
  const name = chosen ?? ours;
  const generated = name === ours || (earlier?.name === name && earlier.__sless.generated) || undefined;
  // Under another name it is another object, which this stack makes.
  const isSameObject = !isKnown(name) || name.toLowerCase() === earlier?.name.toLowerCase();
  const adopted = args.adopt === true || (isSameObject && earlier?.__sless.adopted) || undefined;
  if (args.adopt === true && chosen === undefined) {
    refuse("name", `is required with adopt: it says which ${definition.noun} to take over.`);
  }

  const site = locate(cloud, settings, place, earlier?.site, refuse);
  const __sless = { ...meta, identity, generated, adopted };
  // A real token is of no use on a local cloud.
  const provider = settings.local ? undefined : news.provider;
  return { inputs: { ...args, name, provider, site, __sless }, settings };
}

/** The engine prints the value of the property that it is given, so only a plain one of a known argument is left to it. */
function asFailure({ fields }: AnyDefinition, news: Declaration, property: string, reason: string): CheckFailure {
  const isSecret = news.__sless.secrets?.some(([name]) => name === property.split(".")[0]);
  const mayShow =
    !isSecret && Object.hasOwn(fields, property) && !fields[property]!.secret && !fields[property]!.derived;
  if (mayShow && ["string", "number", "boolean"].includes(typeof news[property])) return { property, reason };
  return { property: "", reason: (property && `${property}: `) + (isSecret ? redact(reason) : reason) };
}
