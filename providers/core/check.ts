import { z } from "zod";
import { Problem } from "../../src/problem";
import { explain, redact } from "../../src/redact";
import { resolveSettings, type SettingArguments, type Settings } from "../../src/settings";
import { COMMON_SCHEMA, parseArguments } from "./arguments";
import type { AnyDefinition, Cloud, Step } from "./definition";
import { generateName, markerOf } from "./naming";
import { mustExist } from "./ownership";
import type { Run } from "./run";
import { accountOf, endpointOf } from "./site";
import { defined, type Inputs, type Meta, type Props, type Site } from "./state";
import { beginStep, claim, speaker } from "./step";
import { isKnown, UNKNOWN } from "./unknown";

export interface Failure {
  property: string;
  reason: string;
}

/** Inputs as the program sends them. */
export type Declared = Props & { __sless: Meta & { programDir?: string } };

const DERIVED = ["site", "url", "codeHash"];

type Refuse = (property: string, reason: string) => void;

/** Turns a program's arguments into the inputs that are saved, and reports all their faults at once. */
export async function check(
  run: Run,
  definition: AnyDefinition,
  olds: Props,
  news: Declared,
): Promise<{ inputs: Props; failures: Failure[] }> {
  const failures: Failure[] = [];
  const refuse: Refuse = (property, reason) => failures.push(asFailure(news, property, reason));
  const previous = olds.__sless ? (olds as Inputs & Props) : undefined;

  const { inputs, settings } = readInputs(run, definition, news, previous, refuse);
  run.noteChecked(inputs.__sless, olds);
  const step = isKnown(inputs.site) ? beginStep(run, definition, inputs, previous ? "update" : "create") : undefined;
  const say = speaker(run, inputs.__sless);
  const marker = markerOf(inputs.__sless.stack);
  const { programDir = "." } = news.__sless;
  try {
    await definition.prepare?.({ inputs, previous, settings, api: step?.api, run, marker, say, programDir, refuse });
    const clash = claim(run, definition, inputs);
    if (clash) refuse("name", `${clash} Remove one of the two, or give it another name.`);
    if (inputs.adopt === true && settings.throwaway) {
      refuse("adopt", "a test environment deletes what it holds, so it adopts nothing.");
    }
    if (step && inputs.adopt === true && !previous && failures.length === 0)
      await previewAdoption(step, definition, inputs);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    refuse("", explain(error));
  }
  return { inputs: defined(inputs), failures };
}

function readInputs(
  run: Run,
  definition: AnyDefinition,
  news: Declared,
  previous: (Inputs & Props) | undefined,
  refuse: Refuse,
): { inputs: Inputs & Props; settings: Settings } {
  const { cloud } = definition;
  // Under `ignoreChanges`, the engine hands back inputs that the last check derived.
  const isDerived = (name: string): boolean =>
    name.startsWith("__") || (previous !== undefined && DERIVED.includes(name));
  const given = Object.fromEntries(Object.entries(news).filter(([name]) => !isDerived(name)));
  const siteSchema = Object.fromEntries(cloud.arguments.map((name) => [name, z.string().optional()]));
  const schema = { ...definition.schema, ...COMMON_SCHEMA, ...siteSchema };
  const { endpoint, namespace, ...args } = parseArguments(schema, given, refuse);
  const place = { endpoint, namespace } as SettingArguments;
  const settings = resolveSettings(run.sources, place);

  const { type, urn, secrets } = news.__sless;
  const stack = settings.stackId ?? news.__sless.stack;
  // For a replacement the engine checks a second time, without the old inputs.
  const earlier = previous ?? (definition.defaultName ? undefined : run.previousInputs(news.__sless));
  // A name that followed from the inputs goes on following them.
  const kept = earlier && earlier.name !== definition.defaultName?.(earlier) ? earlier.name : undefined;
  const chosen = (args.name ?? kept ?? definition.defaultName?.(args)) as string | undefined;
  const was = (earlier?.name === chosen ? earlier?.__sless : undefined) as Meta | undefined;
  const ours = generateName(stack, urn, definition.naming);
  const name = chosen ?? ours;
  const generated = name === ours || was?.generated || undefined;
  const adopted = args.adopt === true || previous?.__sless.adopted || undefined;
  if (args.adopt === true && chosen === undefined)
    refuse("name", `is required with adopt: it says which ${definition.noun} to take over.`);

  const site = locate(cloud, settings, place, previous?.site, refuse);
  return { inputs: { ...args, name, site, __sless: { type, urn, stack, secrets, generated, adopted } }, settings };
}

function locate(
  cloud: Cloud<unknown>,
  settings: Settings,
  place: SettingArguments,
  previous: Site | undefined,
  refuse: Refuse,
): Site {
  const attempt = (property: string, read: () => string | undefined): string | undefined => {
    try {
      return read();
    } catch (error) {
      refuse(property, explain(error));
      return UNKNOWN;
    }
  };
  const endpoint =
    settings.local || isKnown(place.endpoint) ? attempt("endpoint", () => endpointOf(cloud, settings)) : UNKNOWN;
  const account = attempt("", () => accountOf(cloud, settings));
  const namespace = isKnown(place.namespace, account)
    ? attempt("namespace", () => cloud.namespace?.(settings, previous))
    : UNKNOWN;
  return { endpoint: endpoint!, namespace, account, local: settings.local };
}

async function previewAdoption(step: Step<unknown>, definition: AnyDefinition, inputs: Inputs & Props): Promise<void> {
  const key = definition.key(inputs);
  if (!isKnown(key.split(" ")) || step.run.recall(key)?.fate) return;
  const live = (await definition.find(step, inputs)) ?? mustExist(definition, inputs);
  const differences = await definition.compare(step, live, inputs);
  const how =
    differences.length > 0 ? `differs from the arguments: ${differences.join("; ")}` : "matches the arguments";
  step.say(`will adopt "${inputs.name}", which ${how}.${isKnown(inputs) ? "" : " Some of them are not known yet."}`);
}

/** The engine prints the value of the property that it is given, so only a plain one is left to it. */
function asFailure(news: Declared, property: string, reason: string): Failure {
  const isSecret = news.__sless.secrets?.some(([name]) => name === property.split(".")[0]);
  if (!isSecret && ["string", "number", "boolean"].includes(typeof news[property])) return { property, reason };
  return { property: "", reason: (property && `${property}: `) + (isSecret ? redact(reason) : reason) };
}
