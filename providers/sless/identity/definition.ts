// A stack's identity: a random id, which it saves before anything else on sless and deletes last. Nothing on the
// platform stands for it. It has three uses:
// - Two stacks of one name, on two backends, derive the same names. The id, in each function's marker, tells them apart.
// - Its delete removes what a killed run has left.
// - Once it is saved, functions can be built ahead of their turn.
import { randomBytes } from "node:crypto";
import type { SlessApi } from "../../../src/clients/sless/api";
import type { Definition } from "../../core/definition";
import { commonFields, derived, type InputsOf } from "../../core/fields";
import type { Run } from "../../core/run";
import type { Gate } from "../../core/provider";
import { IDENTITY_TYPE, type Inputs } from "../../core/state";
import { isKnown } from "../../core/unknown";
import { sless } from "../shared/cloud";
import { naming } from "../shared/schemas";
import { planEarlyBuilds } from "./early-builds";
import { refuseNamesakeAt, refuseNamesakes } from "./namesakes";
import { dropStaleNotes, hasLeftovers, sweep } from "./sweep";

const fields = {
  ...commonFields,
  /** The identities that this stack had before it lost its state, whose functions it may take back. */
  predecessors: derived<string[]>("stateOnly"),
  /** The functions that the program adopts. When there is a new one, it may be a predecessor's. */
  adopting: derived<string[] | undefined>("ignore"),
};

const RESULT = { id: "identity", outputs: {} };

/** Tells the check of a new identity when its create has reached the state. */
function saving(run: Run, { __sless }: Inputs): Promise<{ done: Promise<void>; finish: () => Promise<void> }> {
  return run.once(`saving ${__sless.urn}`, async () => {
    let resolve: () => void;
    const done = new Promise<void>((given) => (resolve = given));
    return { done, finish: async () => resolve() };
  });
}

export const identity: Definition<InputsOf<typeof fields>, object, object, SlessApi> & Gate = {
  type: IDENTITY_TYPE,
  noun: "identity",
  cloud: sless,
  timeout: "10m",
  fields,
  naming,

  gate: refuseNamesakes,
  key: ({ __sless }) => `identity ${__sless.urn}`,
  async prepare({ inputs, previous, hints, run }) {
    const facts = hints.stackFacts!;
    run.identity ??= previous?.__sless.identity ?? facts.identity ?? randomBytes(4).toString("hex");
    inputs.__sless.identity = run.identity;
    run.savedObjects = facts.savedObjects;
    for (const id of facts.predecessors) run.predecessors.add(id);

    inputs.adopting = facts.adopting;
    const adoptsMore = facts.adopting.some((name) => !previous?.adopting?.includes(name));
    const mustLook = !previous || facts.isInDoubt || adoptsMore;
    if (mustLook && isKnown(inputs.site)) await refuseNamesakeAt(run, inputs, facts, { mayGoUnseen: hints.preview });
    inputs.predecessors = [...run.predecessors].sort();
    if (!hints.earlyBuilds?.length || run.isOffline) return;
    const isSaved = previous ? Promise.resolve() : (await saving(run, inputs)).done;
    await planEarlyBuilds(run, hints.earlyBuilds, isSaved);
  },

  async observe({ api, run }, inputs, state) {
    if (!state) return undefined;
    // A destroy has no program, so only its refresh can show the identity to the deletes that come before this one's.
    run.identity ??= inputs.__sless.identity;
    return {
      live: {},
      owner: () => ({}),
      differences: () => [],
      async current() {
        const wasKilled = await hasLeftovers(api, inputs.__sless.identity!);
        return { values: {}, repair: wasKilled ? "a run was killed while it made something" : undefined };
      },
    };
  },
  async create({ run }, inputs) {
    run.afterSave((await saving(run, inputs)).finish);
    return RESULT;
  },
  async update(step, inputs) {
    await dropStaleNotes(step, inputs.__sless.identity!);
    return RESULT;
  },
  delete: sweep,
};
