// Refuses a stack whose name a live stack on another backend has too, before it writes anything.
//
// A Nubes instance cannot carry a stack's identity: its description is set once, and it outlives a destroy. So live
// functions are the sign of a live stack. After a crash they have the identity that is in the state, and after a destroy
// there are none, so both go on with no argument.
import { Problem } from "../../../src/base/problem";
import { resolveSettings } from "../../../src/base/settings";
import type { SlessApi } from "../../../src/clients/sless/api";
import type { SlessObject } from "../../../src/clients/sless/wire";
import { Deadline } from "../../../src/base/http/deadline";
import { under } from "../../core/account";
import { identityIn, markerOf, mayBeOurs, wasAdopted } from "../../core/naming";
import type { Run } from "../../core/run";
import { locate } from "../../core/site";
import { type Declaration, IDENTITY_TYPE, type Inputs, metaOf, type StackFacts } from "../../core/state";
import { speaker } from "../../core/step";
import { isKnown } from "../../core/unknown";
import { markerOn, sless } from "../shared/cloud";

/** How long sless gets to answer: where the run can go on without its answer, and where it cannot. */
const LOOK_MS = { optional: 20_000, required: 300_000 };
/** Stands for the identity of a stack that was deployed before there were any. */
const NO_IDENTITY = "none";

type Workload = SlessObject & { type: string };

/** For a resource on Nubes, which does not wait for the stack's identity. */
export async function refuseNamesakes(run: Run, { __sless: declared }: Declaration): Promise<void> {
  const { stackFacts: facts, preview } = declared;
  if (!facts || declared.type === IDENTITY_TYPE) return;
  // A program with a database alone may be the twin of one that has functions too.
  const usesSless = facts.places.length > 0;
  const places: StackFacts["places"] = usesSless ? facts.places : [{ provider: run.sources.provider }];
  for (const { provider, ...place } of places) {
    const there = under(run, provider);
    const settings = resolveSettings(there.sources, place);
    // What is wrong with a place is for the resources there to report.
    const site = locate(sless, settings, place, undefined, () => {});
    const stack = { site, __sless: metaOf(declared, settings.stackId) };
    if (isKnown(site)) await refuseNamesakeAt(there, stack, facts, { mayGoUnseen: preview || !usesSless });
  }
}

/** Where the program adopts one of the other stack's functions, that stack is this one, from before it lost its state. */
export async function refuseNamesakeAt(
  run: Run,
  { site, __sless: meta }: Pick<Inputs, "site" | "__sless">,
  facts: StackFacts,
  { mayGoUnseen = false }: { mayGoUnseen?: boolean },
): Promise<void> {
  const settings = run.settings();
  // Its name is random.
  if (settings.throwaway) return;
  const api = sless.connect(site, settings, new Deadline(LOOK_MS[mayGoUnseen ? "optional" : "required"]));
  const live = await run.once(`workloads ${site.endpoint} ${site.namespace} ${site.account} ${mayGoUnseen}`, () =>
    listWorkloads(api).catch((error: unknown) => {
      if (!mayGoUnseen || !(error instanceof Problem)) throw error;
      run.silentEndpoints.add(site.endpoint);
      speaker(run, meta)(`warning: whether another stack of this name is live is unverified: ${error.message}`);
      return [];
    }),
  );

  const ourName = markerOf({ ...meta, identity: undefined });
  // Not by the endpoint, which may be changing to another way to the same platform.
  const here = facts.savedObjects.filter(({ namespace }) => namespace === site.namespace);
  const savedObjects = new Set(here.map(({ type, name }) => `${type} ${name}`));
  const namesakes = live.filter((one) => mayBeOurs(markerOn(one), ourName));
  const isInState = ({ type, name }: Workload): boolean => savedObjects.has(`${type} ${name}`);
  const identityOf = (one: Workload): string => identityIn(markerOn(one)!) ?? NO_IDENTITY;
  // A name that is an Output could be any, so it lets pass only what the other stack adopted too.
  const isAdopted = (one: Workload): boolean =>
    facts.adopting.includes(one.name) || (facts.adopting.includes("*") && wasAdopted(markerOn(one)!));

  const ours = new Set([run.identity, facts.identity, ...facts.predecessors]);
  // Functions with no identity are all one stack's, and this is it if its state holds one.
  if (namesakes.some(isInState)) ours.add(NO_IDENTITY);
  // A stack that has an identity is stopped at each function that it has lost, and may go on with the others.
  const strangers = namesakes.filter((one) => !(facts.identity && isInState(one)) && !ours.has(identityOf(one)));
  // If the other stack adopted it too, `adopt` is simply left over in a program that both run, and says nothing of the rest.
  for (const one of strangers.filter((one) => isAdopted(one) && !wasAdopted(markerOn(one)!))) {
    run.predecessors.add(identityOf(one));
  }
  const rivals = strangers.filter((one) => !isAdopted(one) && !run.predecessors.has(identityOf(one)));
  if (rivals.length > 0) throw anotherIsLive(meta.stack, rivals);
}

async function listWorkloads(api: SlessApi): Promise<Workload[]> {
  const [functions, services] = await Promise.all([api.list("function"), api.list("service")]);
  return [
    ...functions.map((one) => ({ ...one, type: "sless.Function" })),
    ...services.map((one) => ({ ...one, type: "sless.Service" })),
  ];
}

function anotherIsLive(stack: string, rivals: Workload[]): Problem {
  const names = rivals.map(({ name }) => `"${name}"`).sort();
  const some = names.length > 5 ? `${names.slice(0, 5).join(", ")} and ${names.length - 5} more` : names.join(", ");
  return new Problem(
    `another stack called "${stack}" is live: it runs ${some}, under another identity than this stack's. ` +
      "Both would use the same database.",
    {
      next:
        "Nothing was changed. To work on that stack, `pulumi login` to its backend. For one of your own, give this stack " +
        "another name or a sless:stackId. If they are this stack's own, whose state was lost or which a destroy " +
        "retained, give one of those functions adopt: true and its name, as plain text, and declare it before any `await`.",
    },
  );
}
