// Keeps a note on the platform for as long as a new object is in no state. sweep.ts says why.
import { Deadline, TimedOut } from "../../../src/base/http/deadline";
import { explain } from "../../../src/base/redact";
import type { SlessApi } from "../../../src/clients/sless/api";
import { dropNote, writeNote } from "../../../src/clients/sless/leftovers";
import type { Kind } from "../../../src/clients/sless/wire";
import type { Definition, WriteStep } from "../../core/definition";
import { type Inputs, isWorkload } from "../../core/state";
import { dropStaleNotes } from "./sweep";

const DROP_MS = 60_000;

/** `kind` is that of the object which the definition's create makes under the resource's name. */
export function withCreateNote<I, O, Live>(
  kind: Kind,
  definition: Definition<I, O, Live, SlessApi>,
): Definition<I, O, Live, SlessApi> {
  /** Runs a step that brings the resource into the state, and drops the note once the engine has saved it. */
  async function thenDropNote<T>(
    step: WriteStep<SlessApi, O>,
    { name, __sless: { identity } }: Inputs,
    work: (step: WriteStep<SlessApi, O>) => Promise<T>,
  ): Promise<T> {
    if (!identity) return work(step);
    const drop = (): Promise<void> =>
      dropNote(step.api.withDeadline(new Deadline(DROP_MS)), identity, { kind, name }).catch((error: unknown) =>
        step.say(`warning: run \`pulumi up --refresh\` to tidy up: ${explain(error)}`),
      );
    let isSaved = false;
    const checkpoint: typeof step.checkpoint = (result) => {
      step.checkpoint(result);
      isSaved = true;
    };
    try {
      const result = await work({ ...step, checkpoint });
      step.run.afterSave(drop);
      return result;
    } catch (error) {
      // After a timeout, the object may be there and in no state.
      if (isSaved || !(error instanceof TimedOut)) step.run.afterSave(drop);
      throw error;
    }
  }

  return {
    ...definition,
    async delete(step, saved, live) {
      if (saved.__sless.identity && step.run.identity) await dropStaleNotes(step, step.run.identity);
      return definition.delete(step, saved, live);
    },
    async create(step, inputs, saved) {
      const { name, __sless: meta } = inputs;
      if (meta.identity) await dropStaleNotes(step, meta.identity);
      if (saved || !meta.identity || isRetained(inputs)) return definition.create(step, inputs, saved);
      await writeNote(step.api, meta.identity, { kind, name });
      return thenDropNote(step, inputs, (noting) => definition.create(noting, inputs));
    },
    async update(step, inputs, live, saved) {
      const { name, __sless: meta } = inputs;
      if (meta.identity) await dropStaleNotes(step, meta.identity);
      if (!meta.identity || meta.adopted || saved?.__sless.identity)
        return definition.update(step, inputs, live, saved);
      // Without `saved`, it is being taken back, perhaps from a killed run. With it, its marker is about to get an
      // identity that the state does not show for it yet.
      if (saved && isWorkload(meta.type) && !step.unproven && !isRetained(inputs)) {
        await writeNote(step.api, meta.identity, { kind, name });
      } else if (saved) return definition.update(step, inputs, live, saved);
      return thenDropNote(step, inputs, (noting) => definition.update(noting, inputs, live, saved));
    },
  };
}

export function isRetained({ onDelete, __sless }: Inputs & { onDelete?: unknown }): boolean {
  return onDelete === "retain" || __sless.retained === true;
}
